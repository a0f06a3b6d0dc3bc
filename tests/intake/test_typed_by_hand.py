import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import read_text
from models_app.kinds.contract import Inputs
from models_app.kinds.sequence_options import read_sequences


def runs_in(text):
    sequences = read_sequences(Inputs({"text": text}))
    steps = [sequences.symbols[code] if code >= 0 else None for code in sequences.codes]
    return {name: steps[sequences.offsets[at] : sequences.offsets[at + 1]] for at, name in enumerate(sequences.ids)}


@pytest.mark.parametrize(
    "text",
    [
        'id,state\n="007",up\n="010",down\n="007",up\n',
        'id,state\r\n"=""007""",up\r\n"=""010""",down\r\n"=""007""",up\r\n',
        "'id','state'\n'007','up'\n'010','down'\n'007','up'\n",
        "id; state\n'007'; 'up'\n'010'; 'down'\n'007'; 'up'",
        "“id”,“state”\n“007”,“up”\n“010”,“down”\n“007”,“up”\n",
        '"id,state"\n"007,up"\n"010,""down"""\n"007,up"\n',
        "id，state\n007，up\n010，down\n007，up\n",
    ],
)
def test_any_way_of_quoting_gives_the_same_table(read, text):
    table = read(text)
    assert {name: table.text(name).to_list() for name in table.names} == {
        "id": ["007", "010", "007"],
        "state": ["up", "down", "up"],
    }


@pytest.mark.parametrize(
    "cells",
    [
        ["'tis", "rock 'n' roll", "dogs'"],
        ["pick-up-order", "pick-up", "pick-up", "pick-up-order", "drop-off", "pick-up"],
        ["A-1-2", "A-1-3", "A-2-1", "A-2-2"],
        ["2026-01-01", "2026-01-02", "2026-02-01", "2026-02-02"],
        ["你好，世界", "再见", "你好，朋友"],
    ],
)
def test_apostrophes_hyphens_and_commas_within_labels_stay(read, cells):
    table = read("label\n" + "\n".join(cells))
    assert (table.text("label").to_list(), table.roles) == (cells, {"value": "label"})


def test_hyphenated_words_in_a_line_stay_whole():
    assert runs_in("log-in log-out log-in log-out") == {"1": ["log-in", "log-out"] * 2}


def test_a_single_quoted_cell_may_hold_the_separator_and_quotes(read):
    assert read("n,name\n1,'Ely, Cambs'\n2,'O''Neil \"Jr\"'\n").text("name").to_list() == ["Ely, Cambs", 'O\'Neil "Jr"']


@pytest.mark.parametrize(
    "text",
    [
        *(f"a{mark}b{mark}b\nb{mark}a\n" for mark in (" --> ", "==>", " >> ", "  >  ", " ⇒ ", "-", " - ", "，", "、")),
        '"a","b","b"\n"b","a"\n',
        '"a" "b" "b"\n"b" "a"\n',
        "'a', 'b', 'b'\n'b', 'a'\n",
        '"a > b > b"\n"b > a"\n',
        '"a" -> "b" -> "b"\n"b" -> "a"\n',
        '"a,b,b"\n"b,a"\n',
        "path\na-b-b\nb-a\n",
    ],
)
def test_any_way_of_parting_steps_gives_the_same_sequences(text):
    assert list(runs_in(text).values()) == [["a", "b", "b"], ["b", "a"]]


@pytest.mark.parametrize(
    "text", ["u1,a,b,b\nu2,b,a\n", "u1 a b b\nu2 b a\n", "u1: a > b > b\nu2: b > a\n", "u1,a,b,b\nu2,b,a,\n"]
)
def test_an_id_at_the_start_of_each_line_is_no_state(text):
    assert runs_in(text) == {"u1": ["a", "b", "b"], "u2": ["b", "a"]}


@pytest.mark.parametrize(
    "text", ["s1,s3,s3\ns2,s3\n", "ad,shop,shop\nmail,shop\n", "1,3,3\n2,3\n", "ad1 > a > b\nad2 > b"]
)
def test_a_first_state_that_never_recurs_is_no_id(text):
    assert [len(run) for run in runs_in(text).values()] == [3, 2]


def test_a_log_without_a_header_is_not_taken_for_a_sequence_a_row():
    with pytest.raises(InputError, match="column_3"):
        runs_in("ann,2026-01-13,up\nann,2026-01-14,down\nbo,2026-01-13,up\n")


def test_gaps_and_merged_spellings_in_a_line_are_noted():
    notes = " ".join(read_sequences(Inputs({"text": "Rain rain sun NA rain"})).notes)
    assert "'Rain' as 'rain'" in notes
    assert "'NA' counts as missing" in notes


def test_a_header_that_may_be_a_rare_label_is_noted():
    assert "'fog', was taken for the header" in read_text("fog\n" + "sun\nrain\n" * 4).notes[0]


def test_chinese_prose_is_read_in_characters():
    assert (
        read_text("昨天夜里河水上涨，到了早晨，低处的田地都被淹没了，村里没有人记得更潮湿的春天。").roles["split"]
        == "characters"
    )


@pytest.mark.parametrize(
    ("text", "cause"), [("@relation w\n@attribute a {x,y}\n@data\nx\n", "ARFF"), ("@r1\nACGT\n+\nIIII\n", "FASTQ")]
)
def test_formats_that_are_not_read_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


def test_strings_of_symbols_may_have_any_header():
    assert list(runs_in("Weather\nSSRRS\nRRSS\n").values()) == [list("SSRRS"), list("RRSS")]


def test_numbered_periods_are_in_the_order_of_their_numbers():
    text = "when,state\nWeek 10,b\nWeek 9,a\nweek 11,c\nWeek 13,d\n"
    sequences = read_sequences(Inputs({"text": text, "value": "state", "time": "when"}))
    assert sequences.codes.tolist() == [0, 1, 2, -1, 3]
    with pytest.raises(InputError, match="Row 1 of 'when'"):
        read_sequences(Inputs({"text": text.replace("Week 9", "Day 9"), "value": "state", "time": "when"}))


@pytest.mark.parametrize("label", ["stage {}", "stage number {}", "late{} stage"])
def test_a_header_that_its_labels_repeat_is_still_a_header(label):
    labels = [label.format(number) for number in (1, 2, 1, 3)]
    table = read_text("\n".join(["stage", *labels, "done"]))
    assert table.labels("stage").to_list() == [*labels, "done"]


def test_sequences_that_begin_alike_have_no_header():
    assert read_text("home\nhome cart\nhome search cart\nhome cart pay done").layout == "lines"
