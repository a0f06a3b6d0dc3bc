import csv
import io

import polars as pl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from models_app.models import Dataset, SavedModel
from models_app.services.spreadsheets import csv_chunks
from tests.client import Refused
from tests.spine.samples import LOG, ROLES, chain


def names(api, url):
    return [each["name"] for each in api.get(url)["results"]]


def test_search_covers_names_descriptions_and_tags_in_any_case(api):
    api.send("PATCH", chain(api, name="Погода").url, {"description": "Daily rain", "tags": ["Demo"]})
    chain(api, name="Demonstration")
    assert names(api, "models/?search=ПОГОД+rain") == names(api, "chains/?tag=demo") == ["Погода"]
    assert names(api, "models/?search=demo&ordering=name") == ["Demonstration", "Погода"]
    assert names(api, "models/?kind=graphs") == []


def test_what_is_deleted_waits_in_the_bin(api):
    model = chain(api, name="Mine")
    api.send("DELETE", model.url)
    assert (api.send("GET", model.url).status_code, names(api, "models/"), names(api, "bin/")) == (404, [], ["Mine"])
    assert b"Mine" in api.browser.get("/bin/").content
    api.send("POST", f"bin/{model.id}/restore/")
    assert model.run("forecast").summary["most_likely"]


def test_deleting_a_dataset_names_its_models_and_breaks_none(api):
    dataset = api.upload(LOG)
    model = api.post("chains/", dataset=dataset.id, name="Weather", **ROLES)
    refused = api.send("DELETE", dataset.url)
    assert refused.status_code == 409 and "Weather" in refused.json()["detail"]
    api.send("DELETE", f"{dataset.url}?confirm=true")
    assert [each["kind"] for each in api.get("bin/")["results"]] == ["datasets"]
    api.send("DELETE", f"bin/{dataset.id}/")
    assert not Dataset.objects.exists()
    assert model.run("append", values=["sun", "rain"]).run("forecast").rows("forecast")


def test_overrides_read_the_stored_original_again(api):
    dataset = api.upload("a,b\n1,2\n3,4\n")
    assert dataset.run("reread", header=False).summary["rows"] == 3
    with pytest.raises(Refused):
        dataset.run("reread", encoding="no-such-encoding")
    assert api.get(dataset.url)["summary"]["rows"] == 3
    assert api.download(f"{dataset.url}files/1/") == b"a,b\n1,2\n3,4\n"


def test_a_long_table_pages_downloads_and_becomes_a_dataset(api):
    model = api.post("chains/", sequences=[[str(step) for step in range(1501)]], ends="open")
    table = model.body["tables"]["transitions"]
    assert (len(table["rows"]), table["count"]) == (1000, len(model.rows("transitions")))
    page = api.get(f"{table['url']}&limit=20&offset=990")
    assert page["results"] == model.rows("transitions")[990:1010] and "offset=1010" in page["next"]
    assert api.download(f"{table['url']}&format=csv").count(b"\r\n") == table["count"] + 1
    assert api.post(f"{model.url}tables/transitions/dataset/").summary["rows"] == table["count"]


def test_no_text_in_a_download_runs_as_a_formula():
    typed = ["=1+1", "+cmd", "-2+3", "@sum", "\t=x", " =1", "-5", "-1.5e3", "plain", "é,\n"]
    content = b"".join(csv_chunks(pl.DataFrame({"=name": typed, "*": [-1.5] * len(typed)})))
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert content.startswith(b"\xef\xbb\xbf") and header == ["'=name", "*"]
    assert rows == [[text, "-1.5"] for text in [*(f"'{text}" for text in typed[:6]), *typed[6:]]]


@pytest.mark.parametrize("url", ["/", "/datasets/", "/bin/", "/api/v1/models/", "/api/v1/chains/", "/api/v1/datasets/"])
def test_a_list_makes_as_many_queries_for_ten_thousand_as_for_ten(api, url):
    model, dataset = SavedModel.objects.get(pk=chain(api).id), Dataset.objects.get(pk=api.upload(LOG).id)

    def queries_with(count):
        for sample in (model, dataset):
            fields = {field.attname: getattr(sample, field.attname) for field in sample._meta.fields[1:]}
            type(sample).objects.bulk_create(type(sample)(**fields) for _ in range(count if sample is model else 10))
        with CaptureQueriesContext(connection) as queries:
            assert api.browser.get(url).status_code == 200
        return len(queries)

    assert queries_with(9) == queries_with(9_990)
