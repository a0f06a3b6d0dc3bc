"""A long file takes quicker roads than a short one, and must arrive at the same table."""

import csv
import io

import numpy as np
import orjson
import polars as pl
import pytest

from models_app.compute.errors import InputError
from models_app.compute.numbering import number_hashes
from models_app.compute.survey import has_tidy_cells
from models_app.intake import packing, records
from models_app.intake.cases import Variable, cases_of, variable_of
from models_app.intake.sequences.read import Wanted, read_table
from models_app.intake.sequences.roles import Roles
from models_app.intake.sequences.symbols import encode
from models_app.intake.stored import open_table, write_table

CELLS = {
    "sky": ["Rain", "rain", "rain", "sun", "NA", "", "01", "1"],
    "size": ["1,5", "2,25", "#DIV/0!", "", "1,50"],
    "price": ["$1,200.50", "$3", "($7)"],
    "mixed": ["1,5"] * 9 + ["2.5", "3.5"],
    "day": ["30.01.2026", "1.2.2026", "", "NA", "3 March 2026"],
    "count": ["1", "2", "2.0", "10"],
    "user": ["NA", "u1", "U1", "Total"],
}
COPIES = 300


@pytest.fixture
def short_and_long(read, tmp_path):
    rows = pl.DataFrame({name: np.resize(cells, 77)[::-1] for name, cells in CELLS.items()}).write_csv(separator=";")
    header, _, body = rows.partition("\n")
    long, path = read(f"{header}\n{body * COPIES}"), tmp_path / "table"
    assert all(long.packed(name).codes is not None for name in CELLS)
    return read(rows), open_table(orjson.loads(orjson.dumps(write_table(long, path))), lambda: path)


def test_a_packed_table_holds_what_its_rows_would_in_a_short_file(short_and_long):
    short, long = short_and_long
    assert long.understood == short.understood
    for column, packed in zip(short.columns, long.columns, strict=True):
        name = column.name
        assert long.text(name).to_list() == short.text(name).to_list() * COPIES
        assert (
            long.labels(name, keep=["NA", "RAIN"]).to_list()
            == short.labels(name, keep=["NA", "RAIN"]).to_list() * COPIES
        )
        if column.type != "text":
            assert long.load(name, "values").whole.to_list() == short.load(name, "values").whole.to_list() * COPIES
        assert (packed.missing, packed.strays) == (column.missing * COPIES, column.strays * COPIES)
        assert packed.commonest == tuple((label, count * COPIES) for label, count in column.commonest)
        for same in ("type", "distinct", "low", "high", "marks", "folds", "whole", "is_id"):
            assert getattr(packed, same) == getattr(column, same), (name, same)


def test_symbols_states_and_subsets_of_a_packed_table_are_those_of_its_rows(short_and_long):
    short, long = short_and_long
    for name in CELLS:
        few, many = (encode(table.packed_labels(name)) for table in (short, long))
        assert (many.names, many.codes.tolist()) == (few.names, few.codes.tolist() * COPIES)
        assert variable_of(long, name, 4, "") == variable_of(short, name, 4, "")
    variables = [Variable("count", ("2", "1")), Variable("sky", ("SUN", "snow"))]
    few, many = (cases_of(table, variables) for table in (short, long))
    assert (many.strangers, many.codes.tolist()) == (few.strangers, few.codes.tolist() * COPIES)
    assert encode(long.select({"sky": ["sun"]}).packed_labels("sky")).names == ("sun",)


def test_the_entries_of_many_packed_columns_come_back_from_the_file(read, tmp_path):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {f"c{index}": f"{index}x" + pl.Series(random.integers(6000, size=24_000)).cast(str) for index in range(14)}
    )
    path = tmp_path / "table"
    stored = open_table(write_table(read(frame.write_csv()), path), lambda: path)
    assert "entries_3" in pl.read_parquet_schema(path)
    assert pl.DataFrame([stored.text(name) for name in frame.columns]).equals(frame)


@pytest.mark.parametrize("distinct", [1, 50, 3000])
def test_cells_are_numbered_by_first_appearance(distinct, monkeypatch):
    monkeypatch.setattr(packing, "_PIECE", 37)
    cells = [f"cell {each}" if each else None for each in np.random.default_rng(0).integers(distinct, size=5000)]
    found, numbering = list(dict.fromkeys(cells)), packing.number(pl.Series(cells, dtype=pl.String))
    assert [found[code] for code in numbering.codes] == cells
    assert numbering.firsts.tolist() == [cells.index(cell) for cell in found]
    assert numbering.counts.tolist() == [cells.count(cell) for cell in found]


def test_cells_that_share_one_hash_stay_apart():
    hashes, checks = np.array([[7, 7, 7, 8], [1, 2, 1, 1]], np.uint64)
    assert number_hashes([(hashes, checks)], 4).codes.tolist() == [0, 1, 0, 2]


def test_no_untidy_cell_passes_for_tidy():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(3000):
        rows = [
            ["".join(random.choice(list('aaaaaaaaaaaab ,"\n\r\t'), random.integers(4))) for _ in "ab"] for _ in "ab"
        ]
        text = io.StringIO(newline="")
        quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
        csv.writer(text, lineterminator="\r\n", quoting=quoting).writerows(rows)
        verdicts.add(is_tidy := has_tidy_cells(text.getvalue().encode(), ord(","), 2))
        for cell in (cell for row in rows for cell in row) if is_tidy else ():
            assert cell == cell.strip() and "\r" not in cell and (cell or quoting == csv.QUOTE_MINIMAL), rows
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("last", "meant"),
    [('12" pipe', '12" pipe'), ('"a, b"', "a, b"), (' "a"', "a"), (" padded\t", "padded"), ("end\xa0", "end")],
)
def test_quotes_and_padding_far_down_a_long_file_are_read_as_in_a_short_one(read, last, meant):
    table = read("part,size\n" + '3" nail,1\nbolt,2\n' * 6000 + f"{last},3\n")
    assert table.text("part").to_list() == ['3" nail', "bolt"] * 6000 + [meant]
    assert table.numbers("size")[-1] == 3


@pytest.mark.parametrize("copies", [1, 7000])
def test_the_steps_of_a_panel_and_of_paths_are_tidied_together(read, copies):
    rows = [["Rain", "rain", "NA"], ["rain", "sun", "RAIN"], ["sun", "rain", "Sun"]] * copies
    panel = read("m1,m2,m3\n" + "\n".join(map(",".join, rows)))
    paths = read("path\n" + "\n".join(map(" > ".join, rows)))
    for table, roles in ((panel, Roles(first_step="m1", last_step="m3")), (paths, Roles(value=("path",), split=">"))):
        sequences = read_table(table, roles, Wanted())
        steps = [step for step in sequences.observed.series("step") if step]
        assert steps == ["rain", "rain", "rain", "sun", "rain", "sun", "rain", "sun"] * copies


@pytest.mark.parametrize("batch", [1, 2, 3, 100])
def test_json_has_the_same_rows_and_columns_wherever_its_batches_end(read, contents, monkeypatch, batch):
    monkeypatch.setattr(records, "BATCH", batch)
    rows = [
        {"n": 1, "user": None, "s": "a"},
        {},
        {},
        {},
        {"user": {"name": "Ann"}},
        {"user": {"age": 3}, "user.age": 4},
    ]
    found = contents(read(orjson.dumps([*rows, {"user": None}]), "rows.json"))
    assert list(found) == ["n", "user.name", "user.age", "s", "user.age_2"]
    assert found["user.age"] == [None] * 5 + [3, None] and found["s"] == ["a"] + [None] * 6


def test_a_fault_in_json_lines_is_placed_as_the_line_was_typed(read):
    with pytest.raises(InputError, match=r"Line 2 .* column 12"):
        read('{"a":1}\n   {"a":1} x\n', "rows.jsonl")


def test_a_subtotal_in_one_of_several_files_is_named_by_its_own_row(read):
    table = read({"a.csv": "region,n\nN,1\nS,2\nE,3", "b.csv": "region,n\nN,1\nTotal,2\nE,3\nW,4"})
    assert any(note.startswith("In 'b.csv': Row 2 has 'Total'") for note in table.notes)


def test_nested_keys_count_together_towards_the_limit_on_columns(read):
    wide = {f"group{group}": dict.fromkeys(map(str, range(6000)), 1) for group in range(2)}
    with pytest.raises(InputError, match="columns"):
        read(orjson.dumps([wide, {}]), "rows.json")
