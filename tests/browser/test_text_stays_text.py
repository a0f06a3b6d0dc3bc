"""A name that looks like markup or a formula is shown as it was typed, wherever it turns up."""

import csv
import io

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
LINK = "<a href='/bin/'>b</a></script>"
FORMULA = "=1+1"
ROWS = [(MARKUP, FORMULA, LINK)[row * row % 7 % 3] for row in range(60)]


def table():
    text = io.StringIO()
    csv.writer(text).writerows(
        [[MARKUP, LINK, FORMULA], *([label, row % 5 + len(label), row % 7] for row, label in enumerate(ROWS))]
    )
    return text.getvalue()


FITS = {
    "chains": {"value": MARKUP},
    "hmms": {"value": MARKUP, "states": 2},
    "graphs": {"columns": [MARKUP, LINK]},
    "clusterings": {"columns": [LINK, FORMULA], "clusters": 2},
    "classifiers": {"target": MARKUP, "columns": [LINK, FORMULA], "method": "naive-bayes"},
    "taggers": {"value": FORMULA, "label": MARKUP, "method": "hmm"},
}


def assert_inert(page):
    expect(page.locator("plotly-chart:not(.drawn)")).to_have_count(0)
    expect(page.locator("main img[src=x], svg a, main a[href='/bin/']")).to_have_count(0)
    expect(page.locator("main")).to_contain_text(MARKUP)


@pytest.mark.parametrize("kind", FITS)
def test_in_pages_charts_reports_and_downloads(kind, page, analyst, tmp_path):
    dataset = analyst.upload(table(), name="names.csv")
    model = analyst.run(f"{kind}/", dataset=dataset["id"], name=MARKUP, **FITS[kind])
    analyst.patch(model["url"], json={"description": LINK, "tags": [MARKUP]})
    link = analyst.post(f"{model['url']}links/", json={}).json()["page"]
    (tmp_path / "report.html").write_bytes(analyst.get(f"{model['url']}export/?to=html").content)
    tabs = [model["page"] + tab for tab in ("", "tables/", "versions/", "edit/")]
    for address in ["/", dataset["page"], link, *tabs, (tmp_path / "report.html").as_uri()]:
        page.goto(address)
        assert_inert(page)
    for sheet in model["tables"].values():
        rows = csv.reader(io.StringIO(analyst.get(f"{sheet['url']}&format=csv").content.decode("utf-8-sig")))
        assert not [cell for row in rows for cell in row if cell.startswith("=")]
