import random
from datetime import datetime, timedelta

import polars as pl
import pytest

from models_app.compute.errors import InputError
from models_app.intake.packing import Packed
from models_app.intake.read import read_text


def column_of(cells, **overrides):
    return read_text("name\tx\n" + "".join(f"r{row}\t{cell}\n" for row, cell in enumerate(cells)), overrides)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "+2", "-3.5", ".5", "1e3", "2.5E-1"], [1, 2, -3.5, 0.5, 1000, 0.25]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,5", "2,04582E+05", "3"], [1.5, 204582, 3]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "5.5"], [1234, 5.5]),
        (["1,200", "950"], [1200, 950]),
        (["1.234", "5,5"], [1234, 5.5]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["1\xa0234,5", "12\u202f000"], [1234.5, 12000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["−3", "(4.5)", "6-", "１２"], [-3, -4.5, -6, 12]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["5 kg", "6.5kg"], [5, 6.5]),
        (["1", "NA", "", "n/a", "#DIV/0!", "NaN", "?"], [1, *[None] * 6]),
    ],
)
@pytest.mark.parametrize("copies", [1, 600])
def test_the_whole_column_decides_how_numbers_are_written(cells, numbers, copies):
    table = column_of(cells * copies)
    assert (table.column("x").type, table.numbers("x").to_list()) == ("number", numbers * copies)


def test_one_cell_far_down_settles_the_decimal_mark():
    assert column_of(["1.250"] * 5_000 + ["2,5"]).numbers("x")[0] == 1250


@pytest.mark.parametrize("text", ["k\tx\na\t1,234\nb\t2,345\n", "k;x\na;1.234\nb;2.345\n"])
def test_numbers_that_read_two_ways_are_asked_about(text):
    with pytest.raises(InputError, match="decimal"):
        read_text(text).numbers("x")
    assert {read_text(text, {"decimal": mark}).numbers("x")[0] for mark in ".,"} == {1234, 1.234}


def test_another_column_settles_the_decimal_mark():
    assert read_text("x;y\n1.234;0,5\n").numbers("x")[0] == 1234
    assert read_text("x;y\n1.234;0.5\n").numbers("x")[0] == 1.234


@pytest.mark.parametrize("stray", ["about 5", "inf", "5 lb"])
def test_a_stray_cell_is_named_when_its_column_is_used(stray):
    table = column_of(["1.5", "2.5", stray, "4", "5"])
    assert table.column("x").type == "number"
    with pytest.raises(InputError, match=f"Row 3 of 'x' is '{stray}'"):
        table.numbers("x")
    assert table.select({"x": {"not": [stray]}}).numbers("x").to_list() == [1.5, 2.5, 4, 5]


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1-5", "6+"],
        ["1", "2", "3", "2", "4+"],
        ["01", "1", "2"],
        ["1a", "2a"],
        ["1.2.10", "1.3.11"],
        ["5 kg", "5 g"],
    ],
)
def test_codes_are_text(cells):
    assert column_of(cells).column("x").type == "text"


@pytest.mark.parametrize(
    "format",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%y", "%d.%m.%Y", "%d.%m.%y", "%d-%m-%Y"),
        *("%d %b %Y", "%d-%b-%y", "%B %-d, %Y", "%A, %-d %B %Y", "%Y年%-m月%-d日", "%b. %d, %Y", "%d%b%Y"),
        *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S,%f", "%Y%m%dT%H%M%SZ"),
        *("%-m/%-d/%Y %-I:%M:%S %p", "%d/%m/%Y, %-H:%M", "%d/%b/%Y:%H:%M:%S +0000", "%a, %d %b %Y %H:%M:%S GMT"),
        *("%a %b %e %H:%M:%S %Y", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y"),
    ],
)
def test_times_come_back_as_they_were_written(format):
    generator = random.Random(1)
    times = [datetime(2020, 1, 1) + timedelta(seconds=generator.uniform(0, 2e8)) for _ in range(200)]
    cells = [time.strftime(format) for time in times]
    plain = format.replace("%-", "%").replace("%e", "%d")
    table = column_of(cells)
    assert table.column("x").type == "time"
    assert table.times("x").to_list() == [datetime.strptime(cell, plain) for cell in cells]


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2026-03-04T10:00:00+02:00", "2026-03-04 08:00"),
        ("2026-03-04 10:00 -0530", "2026-03-04 15:30"),
        ("2026-03-04 10:00:00+01", "2026-03-04 09:00"),
        ("2026-03-04 10:00 EST", "2026-03-04 15:00"),
        ("Wed Mar 04 2026 10:00:00 GMT+0100 (CET)", "2026-03-04 09:00"),
        ("2026-03-04T10:00:00.123456789Z", "2026-03-04 10:00:00.123456"),
        ("March 4th, 2026 at 3 pm", "2026-03-04 15:00"),
        ("4. März 2026", "2026-03-04"),
        ("4 de marzo de 2026", "2026-03-04"),
        ("03.04.2026", "2026-04-03"),
        ("2026-Q2", "2026-04-01"),
        ("2026-W02", "2026-01-05"),
        ("9:30", "1970-01-01 09:30"),
    ],
)
def test_other_spellings_of_a_time(cell, time):
    assert column_of([cell]).times("x")[0] == datetime.fromisoformat(time)


@pytest.mark.parametrize(
    ("name", "cell", "time"),
    [
        ("when", "20260130", "2026-01-30"),
        ("month", "202601", "2026-01-01"),
        ("date", "46052.3854166667", "2026-01-30 09:15"),
        ("timestamp", "1769764500", "2026-01-30 09:15"),
        ("created_at", "1769764500250", "2026-01-30 09:15:00.25"),
    ],
)
def test_dates_written_as_numbers(name, cell, time):
    table = read_text(f"k,{name}\na,{cell}\n")
    assert (table.times(name)[0], table.numbers(name)[0]) == (datetime.fromisoformat(time), float(cell))


@pytest.mark.parametrize(("name", "cell"), [("salary", "46052"), ("sales", "202601"), ("order id", "20260130")])
def test_other_numbers_are_not_taken_for_dates(name, cell):
    assert read_text(f"k,{name}\na,{cell}\n").column(name).type == "number"


def test_a_column_may_mix_dates_with_times():
    times = column_of(["2026-03-04", "2026-03-04 10:00", "2026-03-04T10:00:01.5", "5 Mar 2026"]).times("x")
    assert [time.isoformat()[8:] for time in times] == [
        "04T00:00:00",
        "04T10:00:00",
        "04T10:00:01.500000",
        "05T00:00:00",
    ]


def test_dates_that_read_two_ways_are_asked_about():
    cells = ["03/04/2026", "04/04/2026"]
    assert "03/04/2026" in column_of(cells).notes[0]
    with pytest.raises(InputError, match="day-first or month-first"):
        column_of(cells).times("x")
    assert column_of(cells, dates="month-first").times("x")[0] == datetime(2026, 3, 4)
    assert column_of(cells * 3_000 + ["04/13/2026"]).times("x")[0] == datetime(2026, 3, 4)
    assert read_text("a,b\n03/04/2026,25/04/2026\n").times("a")[0] == datetime(2026, 4, 3)


@pytest.mark.parametrize("stray", ["01/31/2026", "30/02/2026", "soon"])
def test_a_date_unlike_the_rest_is_named(stray):
    with pytest.raises(InputError, match=f"Row 2 of 'x' is '{stray}'"):
        column_of(["30/01/2026", stray, "31/01/2026", "01/02/2026"]).times("x")


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "1", "TRUE", "None"],
        ["AA", "Aa", "aa"],
        ["AaBb", "AABB", "aabb"],
        ["a", "A", "a"],
        ["Co", "CO", "Co"],
        ["iii", "III", "IV", "iv"],
        ["aBc", "AbC", "abc"],
    ],
)
def test_labels_stay_as_typed(cells):
    assert column_of(cells).labels("x").to_list() == cells


@pytest.mark.parametrize("copies", [1, 500])
def test_a_word_takes_its_commonest_spelling(copies):
    table = column_of(["Rain", "rain", "RAIN", "Rain", "no", "No", "no"] * copies)
    assert table.labels("x").to_list() == (["Rain"] * 4 + ["no"] * 3) * copies
    assert table.column("x").distinct == 2
    assert "'rain' as 'Rain'" in table.notes[0]
    assert table.take([1]).labels("x").to_list() == ["Rain"]


def test_the_case_switch_overrides_either_way():
    assert column_of(["Rain", "rain"], case="keep").labels("x").to_list() == ["Rain", "rain"]
    assert column_of(["a", "A", "a"], case="merge").labels("x").to_list() == ["a"] * 3


def test_missing_marks_are_counted_and_can_be_changed():
    cells = ["a", "", "NA", "N/A", "NaN", "#N/A", "null", "?"]
    assert column_of(cells).labels("x").to_list() == ["a"] + [None] * 7
    assert "6 cells" in column_of(cells).notes[0]
    assert column_of(cells, missing=["a"]).labels("x").to_list() == [None, None, *cells[2:]]


def test_a_number_that_marks_a_missing_value_may_have_decimals():
    assert column_of(["1.5", "-999", "-999.0"], missing=["-999"]).numbers("x").to_list() == [1.5, None, None]


def test_an_id_or_a_state_of_the_model_is_never_missing():
    table = read_text("case id,region\nNA,NA\nNB,europe\n")
    assert table.labels("case id").to_list() == ["NA", "NB"]
    assert table.ids("region").to_list() == ["NA", "europe"]
    assert table.labels("region", keep=["NA", "Europe"]).to_list() == ["NA", "Europe"]


def test_pieces_of_cells_follow_the_same_rules():
    pieces = pl.Series(["Ads", "ads", "ads", "NA", "?"])
    assert column_of(["a"]).tidy(Packed(pieces), keep=["?"])[0].whole.to_list() == ["ads", "ads", "ads", None, "?"]
