import enum
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from models_app.kinds.storage import decode, encode
from models_app.report import Public


class Mood(enum.StrEnum):
    CALM = "calm"


@dataclass(frozen=True)
class Leaf:
    mood: Mood


@dataclass(frozen=True)
class Holder:
    value: Any
    leaves: tuple[Leaf | None, ...] = ()
    scratch: dict = field(default_factory=dict, init=False)


def round_trip(value):
    return decode(Holder, *encode(Holder(value))).value


@pytest.mark.parametrize(
    "value",
    [
        None, True, 3, 1.0, float("-inf"), "é", b"\0\1", (1, ("a", 2.5)), [1, [2]], frozenset({"a"}),
        {"$": 1, (1, 2): [None]}, Public("seen"), datetime(2026, 1, 2, tzinfo=UTC), Leaf(Mood.CALM),
    ],
)  # fmt: skip
def test_a_plain_value_comes_back_with_its_type(value):
    assert (round_trip(value), type(round_trip(value))) == (value, type(value))


@pytest.mark.parametrize(
    "array", [np.arange(12.0).reshape(3, 4).T, np.zeros((0, 2), np.int32), np.array(True), np.array(["2026"], "M8[us]")]
)
def test_an_array_comes_back_ready_for_a_kernel(array):
    again = round_trip((b"odd", array))[1]
    np.testing.assert_array_equal(again, array, strict=True)
    assert again.flags.writeable and again.flags.c_contiguous and again.flags.aligned


def test_tables_and_sparse_matrices_come_back_whole():
    frame = pl.DataFrame({"state": ["01", None], "p": [0.5, float("inf")]})
    table, column, matrix = round_trip((frame, frame["state"], sparse.csr_array(np.eye(3))))
    assert table.equals(frame) and column.equals(frame["state"])
    np.testing.assert_array_equal(matrix.toarray(), np.eye(3))


@pytest.mark.parametrize("node", [b'{"$":"Popen"}', b'{"$":"array","dtype":"O","shape":[1],"at":[0,8]}'])
def test_nothing_is_built_that_the_model_does_not_declare(node):
    with pytest.raises(KeyError):
        decode(Holder, b'{"$":"Holder","value":%s}' % node, bytes(8))
