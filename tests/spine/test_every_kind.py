"""What the spine promises of every kind, tried on each of its examples."""

import io
import random
import zipfile

import orjson
import pytest
from django.test import Client

from models_app.models import Caller
from models_app.services import examples
from models_app.studies.registry import KINDS
from tests.client import Answer, Refused
from tests.spine.samples import chain, share


@pytest.fixture(params=examples.GALLERY)
def example(request, api):
    made, arguments = examples.create(Caller(api.user), request.param, {})
    return Answer(api, api.get(made.api_path)), examples.GALLERY[request.param][1].operation, arguments


def content(answer):
    return answer.summary, answer.finding, answer.notes, {name: answer.rows(name) for name in answer.body["tables"]}


def test_an_example_is_drawn_asked_shared_and_moved_whole(api, example):
    model, operation, arguments = example
    assert model.finding and model.figures()
    for tab in ("", "tables/", "versions/", "sharing/", "settings/", "edit/", "preview/", "compare/"):
        assert api.browser.get(model.page + tab).status_code == 200, tab
    assert Client().get(share(api, model)["page"]).status_code == 200
    assert b"<plotly-chart" in api.download(f"{model.url}export/?to=html")

    imported = api.upload(api.download(f"{model.url}export/"), "moved.markov", to="models/import/")
    assert imported.id != model.id and content(imported) == content(model)
    assert content(model.run("refit"))[0].keys() == model.summary.keys()

    answer = model.run(operation, **arguments)
    answer.figures()
    assert answer.finding and content(imported.run(operation, **arguments)) == content(answer)
    assert api.browser.post(f"{model.page}ask/{operation}/", arguments, "application/json").status_code == 200


def test_a_model_file_and_a_copy_carry_the_history_aliases_and_details(api, outsider):
    model = chain(api, name="Players")
    model.run("refit", order=2)
    api.send("PATCH", model.url, {"description": "Who scores next", "tags": ["sport"]})
    api.send("POST", f"{model.url}aliases/", {"alias": "production", "version": 1})
    imported = outsider.upload(api.download(f"{model.url}export/"), "players.markov", to="models/import/")
    for twin in (imported, model.run("copy")):
        assert [twin.body[key] for key in ("name", "description", "tags", "version")] == [
            "Players",
            "Who scores next",
            ["sport"],
            2,
        ]
        assert twin.api.get(f"{twin.url}?version=production")["summary"] == model.summary
        assert twin.api.get(f"{twin.url}versions/")["results"][0]["options"] == {"text": "332312131", "order": 2}


def rewritten(packed, name, change):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(packed)) as source, zipfile.ZipFile(result, "w") as target:
        for member in source.namelist():
            target.writestr(member, change(source.read(member)) if member == name else source.read(member))
    return result.getvalue()


@pytest.mark.parametrize("slug", KINDS)
def test_a_file_with_scrambled_content_gives_a_model_that_answers_or_a_clear_error(api, slug):
    example = KINDS[slug].examples[0]
    made, arguments = examples.create(Caller(api.user), f"{slug}-{example.slug}", {})
    packed, chooser = api.download(f"{made.api_path}export/"), random.Random(0)

    def scrambled(content):
        changed = bytearray(content)
        digits = [place for place, byte in enumerate(content[:5000]) if 48 <= byte <= 57] or [0]
        changed[chooser.choice(digits)] = chooser.choice(b"0123456789")
        return bytes(changed)

    for _ in range(12):
        try:
            model = api.upload(rewritten(packed, "versions/1/model.json", scrambled), "a.markov", to="models/import/")
            assert model.run(example.operation, **arguments).body["status"] == "ready"
        except Refused as refusal:
            assert "our side" not in str(refusal)


def test_a_damaged_file_is_refused_with_nothing_imported(api, outsider):
    model = chain(api)
    model.run("refit", order=2)
    packed = api.download(f"{model.url}export/")

    def manifest(**changes):
        return rewritten(packed, "manifest.json", lambda text: orjson.dumps(orjson.loads(text) | changes))

    damaged = [
        b"not a zip",
        packed[: len(packed) // 2],
        packed[:200] + bytes(20) + packed[220:],
        rewritten(packed, "versions/2/data.bin", lambda block: block[:-100]),
        rewritten(packed, "versions/2/data.bin", lambda block: b"\x7f" * len(block)),
        manifest(kind="graphs"),
        manifest(aliases={"production": 9}),
        manifest(versions=[]),
    ]
    for file in damaged:
        with pytest.raises(Refused):
            outsider.upload(file, "model.markov", to="models/import/")
    with pytest.raises(Refused, match="newer"):
        outsider.upload(manifest(format=99), "model.markov", to="models/import/")
    assert outsider.get("models/")["count"] == 0
