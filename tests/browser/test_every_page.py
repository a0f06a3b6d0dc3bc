"""Each page in both themes and at both widths: no script error, no sideways scroll, nothing serious from axe-core."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from models_app.services.examples import GALLERY
from models_app.studies.registry import KINDS

LOOKS = {"light": {"width": 1360, "height": 900}, "dark": {"width": 380, "height": 800}}


def faults_of(page):
    expect(page.locator("job-progress, plotly-chart:not(.drawn)")).to_have_count(0)
    found = []
    for scheme, size in LOOKS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth", timeout=20_000)
        violations = Axe().run(page).response["violations"]
        found += [
            (page.url, scheme, each["id"], each["nodes"][0]["html"][:200])
            for each in violations
            if each["impact"] in ("serious", "critical")
        ]
    return found


def test_the_pages_around_the_models(page, new_page, analyst):
    dataset = analyst.upload("状态,Очень длинное название столбца без единого сокращения\n晴天,1\n下雨,2\n晴天,3\n")
    model = analyst.run("chains/", dataset=dataset["id"], value="状态", name="Достопримечательности" * 6)
    analyst.run(f"{model['url']}refit/", smoothing=1)
    tabs = [model["page"] + tab for tab in ("", "tables/", "versions/", "compare/?version=1", "sharing/", "settings/")]
    faults = []
    for address in [
        "/",
        "/datasets/",
        "/examples/",
        "/team/",
        "/tokens/",
        "/bin/",
        "/nowhere/",
        dataset["page"],
        *tabs,
    ]:
        page.goto(address)
        faults += faults_of(page)
    signed_out = new_page()
    signed_out.goto("/")
    assert not faults + faults_of(signed_out)


@pytest.mark.parametrize("slug", KINDS)
def test_a_kinds_form_its_first_example_and_the_answer_to_its_question(slug, page):
    page.goto(f"/new/{slug}/")
    faults = faults_of(page)
    page.goto("/examples/")
    page.locator(f"form[action='/examples/{next(name for name in GALLERY if name.startswith(slug))}/'] button").click()
    page.locator(".ask > details[open] button.primary").click()
    expect(page.locator("#answer .finding")).to_be_visible()
    assert not faults + faults_of(page)


def test_the_api_reference_works_offline(page):
    page.goto("/api/v1/docs/")
    page.locator("#operations-tag-chains").click()
    expect(page.get_by_text("/api/v1/chains/{id}/forecast/")).to_be_visible()
