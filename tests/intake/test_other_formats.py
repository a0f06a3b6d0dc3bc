import gzip
import io
import json
from datetime import date, datetime

import openpyxl
import orjson
import polars as pl
import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import table_from_frame, table_from_rows
from models_app.intake.stored import open_table, write_table

EXPECTED = {"day": [datetime(2026, 3, 4), datetime(2026, 3, 5)], "state": ["01", "1"], "size": [1.234, None]}
RECORDS = [{"day": "2026-03-04", "state": "01", "size": 1.234}, {"day": "2026-03-05", "state": 1, "size": None}]
COLUMNS = {name: [record[name] for record in RECORDS] for name in EXPECTED}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(frame):
    frame.write_parquet(saved := io.BytesIO())
    return saved.getvalue()


SHEET = [["Sizes"], [], [None, *EXPECTED], [None, date(2026, 3, 4), "01", 1.234], [None, date(2026, 3, 5), 1, "#N/A"]]
FORMS = {
    "objects": json.dumps(RECORDS, indent=1),
    "lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "under a comment": "// sizes\n" + json.dumps(RECORDS),
    "python's NaN": json.dumps(RECORDS).replace("null", "NaN"),
    "wrapped": json.dumps({"count": 2, "results": RECORDS}),
    "columns": json.dumps(COLUMNS),
    "pandas columns": json.dumps({name: dict(enumerate(values)) for name, values in COLUMNS.items()}),
    "pandas split": json.dumps({"columns": list(EXPECTED), "data": [list(record.values()) for record in RECORDS]}),
    "lists": json.dumps([list(EXPECTED), *(list(record.values()) for record in RECORDS)]),
    "parquet": parquet(pl.DataFrame(EXPECTED)),
    "xlsx": workbook(empty=[], first=[["Sent by the shop"]], sizes=SHEET),
    "gzipped xlsx": gzip.compress(workbook(sizes=SHEET)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_table(read, contents, form):
    assert contents(read(FORMS[form], "upload")) == EXPECTED


def test_nested_objects_become_columns_and_lists_become_paths(read, contents):
    table = read('[{"user": {"name": "ann"}, "steps": ["a", "b"]}, {"user": null, "steps": ["b"]}]')
    assert contents(table) == {"user.name": ["ann", None], "steps": ["a > b", "b"]}


def test_a_sheet_is_chosen_by_name_or_number(read):
    book = workbook(first=[["x"], [1]], Second=[["y"], [2]])
    assert "'Second'" in read(book).notes[0]
    assert read(book, sheet="second").names == read(book, sheet="2").names == ["y"]
    with pytest.raises(InputError, match="'first', 'Second'"):
        read(book, sheet="third")


def test_several_files_make_one_table(read, contents):
    table = read({"a.csv": "Day,state\n1,sun\n", "b.csv": "state;day\nfog;2\n", "c.csv": "3,sun\n4,fog\n"})
    assert contents(table) == {
        "Day": [1, 2, 3, 4],
        "state": ["sun", "fog", "sun", "fog"],
        "file": ["a.csv", "b.csv", "c.csv", "c.csv"],
    }


def test_each_file_of_one_column_is_a_sequence(read):
    assert read({"a": "state\nx\ny\n", "b": "state\ny\n"}).roles == {"value": "state", "group": "file"}
    assert read({"a": "a b b\nb a\n", "b": "a b\nb a\n"}).text("sequence").len() == 4


def test_files_of_different_kinds_are_refused(read):
    with pytest.raises(InputError, match=r"b\.csv"):
        read({"a.csv": "x,y\n1,2\n", "b.csv": "p,q\n1,2\n"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"x\n1\n" * 99)[:-9], "gzip"),
        (FORMS["xlsx"][:500], "workbook"),
        (FORMS["parquet"][:-20], "Parquet"),
        (FORMS["objects"][:-9], "JSON is not valid at line"),
        (FORMS["lines"] + '{"day"', "Line 3"),
        ("[" * 100_000, "nested"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        ("<html><body>Sign in</body></html>", "web page"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_damaged_file_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("UPLOAD_BYTES", "x\n" + "1\n" * 100),
        ("UNPACKED_BYTES", gzip.compress(b"1\n" * 10_000)),
        ("UNPACKED_BYTES", FORMS["xlsx"]),
        ("COLUMNS", ",".join(f"c{n}" for n in range(101)) + "\n" + ",".join("1" * 101)),
        ("CELLS", "x,y\n" + "1,2\n" * 100),
        ("CELL_BYTES", "n,text\n1," + "a" * 101),
    ],
    ids=lambda value: str(value)[:14],
)
def test_each_limit_is_named_when_it_is_passed(read, monkeypatch, limit, content):
    monkeypatch.setenv(f"MARKOVSITE_MAX_{limit}", "100")
    with pytest.raises(InputError, match=f"MARKOVSITE_MAX_{limit}"):
        read(content)


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(saved := io.BytesIO())
    with pytest.raises(InputError, match="area"):
        read(saved.getvalue())


def test_a_result_keeps_its_states_as_they_are(contents):
    frame = pl.DataFrame({"state": ["NA", "Rain", "rain"], "p": [0.125, float("nan"), 1e-20]})
    assert contents(table_from_frame(frame)) == {"state": ["NA", "Rain", "rain"], "p": [0.125, None, 1e-20]}


def test_inline_rows_may_leave_columns_out(contents):
    table = table_from_rows([{"x": 1.5, "wet": True}, {"x": "2", "n": 3.0}])
    assert contents(table) == {"x": [1.5, 2], "wet": ["true", None], "n": [None, 3]}
    assert table.labels("n")[1] == "3"


def test_a_stored_table_is_the_same_and_opens_its_file_only_when_read(read, contents, tmp_path):
    table = read("day;sky;size\n30.01.2026;Rain;1,5\n31.01.2026;rain;NA\n")
    description = orjson.loads(orjson.dumps(write_table(table, tmp_path / "[1].parquet")))
    opened = []
    stored = open_table(description, lambda: opened.append(1) or tmp_path / "[1].parquet")
    assert (stored.columns, stored.notes, opened) == (table.columns, table.notes, [])
    assert (contents(stored), opened) == (contents(table), [1])
