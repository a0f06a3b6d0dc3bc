import gzip
import json

import pytest
from pytest import approx

from models_app.intake.stored import open_table
from models_app.services.model_files import FORMAT
from tests.releases.record import HERE, essence
from tests.server import Server, Session


def assert_holds(now, then, where):
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where} > {key}")
    elif isinstance(then, list):
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, where)
    else:
        assert now == (approx(then, rel=1e-5, abs=1e-7) if isinstance(then, float) else then), where


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_site_and_its_model_files_open_and_give_the_same_answers(number, tmp_path):
    folder, server = HERE / f"format-{number}", Server(tmp_path, MARKOVSITE_WARM_UP="false")
    server.manage("restore", str(folder / "site.zip"))
    try:
        server.start()
        api = Session(server.url, server.manage("create_token", "analyst"), "analyst", "a long test password")
        api.sign_in()
        for slug, then in json.loads(gzip.decompress((folder / "answers.json.gz").read_bytes())).items():
            imported = api.upload((folder / f"{slug}.markov").read_bytes(), "model.markov", "models/import/")
            for model in (api.get(then["path"]).json(), imported):
                assert_holds(essence(model), then["model"], slug)
                assert_holds(
                    essence(api.run(f"{model['url']}{then['operation']}/", **then["arguments"])), then["answer"], slug
                )
                assert api.get(model["page"]).ok
            api.run(f"{then['path']}refit/")
    finally:
        server.stop()


def test_a_stored_table_with_packed_columns_opens_whole():
    folder = HERE / "packed-table"
    table = open_table(json.loads((folder / "description.json").read_text()), lambda: folder / "table.parquet")
    assert table.text("sky").to_list() == ["rain", "Rain", "rain", None] * 5001
    assert table.labels("sky").to_list() == ["rain", "rain", "rain", None] * 5001
    assert table.text("size").to_list() == ["1,50", "2", "NA", "2"] * 5001
    assert table.numbers("size").to_list() == [1.5, 2, None, 2] * 5001
