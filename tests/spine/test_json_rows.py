from datetime import datetime

import orjson
import polars as pl
import pytest

from models_app.report import json_rows, to_json

PLAIN = {
    '^"odd"$': ['a "b"\n\0', "é\u2028", None],
    "*": [0.1 + 0.2, float("nan"), 5e-324],
    "count": [2**62, -1, None],
    "flag": [True, False, None],
    "state": pl.Series(["x", "y", None], dtype=pl.Enum(["x", "y"])),
}


@pytest.mark.parametrize("more", [{}, {"time": [datetime(2026, 1, 2, 3, 4)] * 3}])
def test_a_long_table_is_written_as_a_short_one_is(more):
    short = pl.DataFrame(PLAIN | more)
    assert orjson.loads(to_json(json_rows(pl.concat([short] * 200)))) == orjson.loads(to_json(short.to_dicts())) * 200
