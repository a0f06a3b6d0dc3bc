import csv
import gzip
import io
import random
from datetime import datetime

import pytest

from models_app.compute.errors import InputError

HEADER = "user,day,état,amount"
BODY = ["u1,2026-01-30,café,1.5", "u1,2026-01-31,thé,20", "u2,2026-01-30,thé,-3.25", "u2,2026-02-01,café,4"]
EXPECTED = {
    "user": ["u1", "u1", "u2", "u2"],
    "day": [datetime(2026, 1, 30), datetime(2026, 1, 31), datetime(2026, 1, 30), datetime(2026, 2, 1)],
    "état": ["café", "thé", "thé", "café"],
    "amount": [1.5, 20, -3.25, 4],
}


def under_header(text, extra):
    return text.replace("\n", f"\n{extra}\n", 1)


def quote_all(text):
    return "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in text.splitlines())


SPELLINGS = {
    "clean": lambda text: text,
    "no last line end": str.rstrip,
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "windows line ends, quotes and blank lines": lambda text: ("# a b\n\n" + quote_all(text) + "\n\n").replace(
        "\n", "\r\n"
    ),
    "windows line ends and spaces": lambda text: text.replace(",", " ").replace("\n", "\r\n"),
    "mac line ends": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": lambda text: text.encode("utf-16-le"),
    "european": lambda text: text.replace(",", ";").replace(".", ",").encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bars": lambda text: text.replace(",", "|"),
    "markdown": lambda text: under_header(
        "".join(f"| {line.replace(',', ' | ')} |\n" for line in text.splitlines()), "|---|---|:--|--:|"
    ),
    "code fence": lambda text: f"```csv\n{text}```\n",
    "one space": lambda text: text.replace(",", " "),
    "aligned": lambda text: "".join("".join(f"{c:>12}" for c in line.split(",")) + "\n" for line in text.splitlines()),
    "aligned under a title": lambda text: "Drinks of the first quarter of the year\n\n" + text.replace(",", "  "),
    "aligned with decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Drinks\n" + text,
    "title with a comma": lambda text: "Drinks, first quarter,\n,,\n" + text,
    "title over semicolons": lambda text: "Drinks, first quarter\n" + text.replace(",", ";"),
    "export details": lambda text: "Exported:,2026-03-01\nBy:,sales\n\n" + text,
    "group names": lambda text: "who,,what,\n" + text,
    "repeated group names": lambda text: "who,who,what,what\n" + text,
    "comments": lambda text: "# drinks, by day\n\n# from the till\n" + text,
    "comment among rows": lambda text: text.replace("u2", "# second user\nu2", 1),
    "header as a comment": lambda text: "# " + text,
    "empty rows": lambda text: "\n" + under_header(text, "").replace("u2", ",,,\n  \nu2", 1) + ",,,\n\n",
    "empty columns": lambda text: "".join(f",{line.replace(',', ',,', 1)}\n" for line in text.splitlines()),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "trailing separators below the header": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing separator in the header": lambda text: text.replace("\n", ",\n", 1),
    "stray spaces": lambda text: text.replace(",", " , ").replace("thé", "thé\xa0"),
    "quoted": quote_all,
    "spaces around quotes": lambda text: quote_all(text).replace(",", " , "),
    "decomposed accents": lambda text: text.replace("é", "e\u0301", 3),
    "letter case": lambda text: text.replace("thé", "Thé", 1),
    "units": lambda text: under_header(text, ",,,EUR"),
    "units in every column": lambda text: under_header(text, "[id],[date],[name],[EUR]"),
    "totals": lambda text: text + "Total,,,22.25\n",
    "totals and a footer": lambda text: text + ",,Grand total:,22.25\n\nSource: the till\n",
    "joined exports": lambda text: text.replace("u2", f"{HEADER}\nu2", 1),
}


@pytest.mark.parametrize("copies", [1, 900], ids=["small", "large"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(read, contents, spelling, copies):
    table = read(SPELLINGS[spelling]("\n".join([HEADER, *BODY * copies, ""])))
    assert contents(table) == {name: values * copies for name, values in EXPECTED.items()}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["größer", "Müller", "café"]),
        ("cp1251", ["дождь", "солнце", "облачно"]),
        ("gbk", ["晴天", "下雨", "多云转阴"]),
        ("big5", ["晴天", "下雨", "多雲轉陰"]),
    ],
)
def test_older_encodings_are_recognised(read, encoding, words):
    text = "day,weather\n" + "".join(f"{day},{word}\n" for day, word in enumerate(words * 2))
    assert read(text.encode(encoding)).labels("weather").to_list() == words * 2


@pytest.mark.parametrize("end", ["\n", ""])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_a_file_is_read_rightly(read, encoding, end):
    assert read(("n,drink\n" + "1,tea\n" * 100_000 + f"2,café{end}").encode(encoding)).text("drink")[-1] == "café"


def test_cyrillic_that_starts_far_down_is_recognised(read):
    text = "n,sky\n" + "1,sun\n" * 50_000 + "2,дождь\n3,солнце\n4,облачно\n" * 20
    assert read(text.encode("cp1251")).text("sky")[-1] == "облачно"


def test_a_large_file_in_two_encodings_is_refused_at_the_line(read):
    with pytest.raises(InputError, match="Line 100,002 is not utf-8"):
        read(("n,drink\n" + "1,thé\n" * 100_000).encode() + "2,café\n".encode("cp1252"))


@pytest.mark.parametrize("rows", [8, 4_000])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_cells_come_back_as_the_csv_module_wrote_them(read, rows, delimiter):
    generator = random.Random(rows)
    pieces = ["a", "b c", ",", ";", '"', "\n", "é", "\t", "|", "'", "\\"]
    cells = [["x" + "".join(generator.choices(pieces, k=3)) + "y" for _ in range(2)] for _ in range(rows)]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows(
        [["n", "left", "right"], *([n, *row] for n, row in enumerate(cells))]
    )
    table = read(written.getvalue())
    assert [list(row) for row in zip(table.text("left"), table.text("right"), strict=True)] == cells


@pytest.mark.parametrize("copies", [1, 3_000])
def test_inch_marks_do_not_join_rows(read, copies):
    table = read("n,part\n" + '1,5" pipe\n2,valve\n3,7" pipe\n' * copies)
    assert table.text("part").to_list() == ['5" pipe', "valve", '7" pipe'] * copies


@pytest.mark.parametrize("before", [3, 20_000])
@pytest.mark.parametrize(("line", "message"), [('2,"open', "quotation mark"), ("2,Smith, John", "3 cells")])
def test_a_row_that_would_be_misread_is_refused_by_number(read, before, line, message):
    with pytest.raises(InputError, match=f"Row {before + 2:,} .*{message}"):
        read("n,name\n" + "1,Ann\n" * before + f"{line}\n3,Bo\n")


@pytest.mark.parametrize("before", [3, 20_000])
def test_a_short_row_is_noted(read, before):
    table = read("n,name,age\n" + "1,Ann,30\n" * before + "2,Bo\n")
    assert table.numbers("age")[-1] is None
    assert f"row {before + 2:,}" in table.notes[0]


def test_an_aligned_row_with_a_cell_left_out_is_refused(read):
    with pytest.raises(InputError, match="Row 3 "):
        read("x  y  z\n1  2  3\n4     6\n7  8  9\n1  1  1\n")


def test_totals_and_units_are_named_in_notes_and_can_be_kept(read):
    text = "item,weight\n,kg\nnut,1\nbolt,2\nTotal,3\n"
    assert ["kg" in note or "Total" in note for note in read(text).notes] == [True, True]
    assert read(text, keep_rows=True).rows == 4


def test_totals_without_a_label_are_found_by_their_sum(read):
    assert read("item,weight\nnut,1.5\nbolt,2\nscrew,4\n,7.5\n").rows == 3
    assert read("item,weight\nnut,1.5\nbolt,2\nscrew,4\n,7\n").rows == 4


def test_subtotals_among_the_rows_are_noted(read):
    table = read("item,weight\nnut,1\nbolt,2\nSubtotal,3\nscrew,4\n")
    assert "Row 3" in table.notes[0] and "Subtotal" in table.notes[0]


@pytest.mark.parametrize("last", ["4,average", "4,total", "4,"])
def test_an_ordinary_last_row_is_kept(read, last):
    assert read(f"day,rating\n1,good\n2,poor\n3,good\n{last}\n").rows == 4


def test_columns_get_distinct_names_that_match_loosely(read):
    table = read("Case ID,x,x,,X\n1,2,3,4,5\n")
    assert table.names == ["Case ID", "x", "x_2", "column_4", "X"]
    assert [table.column(name).name for name in ("caseid", " CASE  id", "x", "X")] == ["Case ID", "Case ID", "x", "X"]
    with pytest.raises(InputError, match="'Case ID'"):
        table.column("case")


@pytest.mark.parametrize(
    "content", [b"", b"\n \n", b",,\n,,\n", b"\xef\xbb\xbf", b"user,day,state\n", b"# nothing\n", b"[]"]
)
def test_a_file_without_rows_is_refused(read, content):
    with pytest.raises(InputError, match="empty"):
        read(content)


def test_overrides_win(read, contents):
    text = "junk,junk,junk\na:b\n1,5:-\n2,5:x\n"
    assert contents(read(text, skip=1, delimiter=":", decimal=",", missing=["-"])) == {
        "a": [1.5, 2.5],
        "b": [None, "x"],
    }
    assert read("x,y\n1,2\n", header=False).rows == 2
    assert read("1,2\n3,4\n", header=True).names == ["1", "2"]
    assert read("state\nłódź\n".encode("cp1250"), encoding="cp1250").text("state")[0] == "łódź"
