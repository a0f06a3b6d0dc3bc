from itertools import pairwise

import numpy as np
import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import read_text
from models_app.intake.sequences.continuing import continued
from models_app.intake.sequences.model import Sequences
from models_app.kinds import storage
from models_app.kinds.contract import Inputs
from models_app.kinds.sequence_options import read_sequences, sequence_size

LOG = """case,when,activity,ward
B,2026-01-05 09:00,arrive,
A,2026-01-05 09:40,test,
A,2026-01-05 09:07,arrive,north
A,2026-01-05 09:40,leave,
B,2026-01-05 13:21,leave,south
"""
LOG_ROLES = {"value": "activity", "group": "case", "time": "when"}


def read(file=None, settings=None, **options):
    return read_sequences(Inputs(options, file and read_text(file)), **(settings or {}))


def spelt(sequences):
    names = [name or "_" for name in sequences.observed.series("name")]
    return [" ".join(names[start:stop]) for start, stop in pairwise(sequences.offsets)]


def series(times):
    return "when,state\n" + "".join(f"{time},{'ab'[index % 2]}\n" for index, time in enumerate(times))


def test_a_log_is_put_in_order_by_case_and_time_and_ties_keep_their_order():
    log = read(LOG, keep=["ward"], **LOG_ROLES)
    assert spelt(log) == ["arrive leave", "arrive test leave"]
    assert (log.ids.to_list(), log.rows.tolist()) == (["B", "A"], [1, 5, 3, 2, 4])
    assert (log.reading.step, log.reading.ends) == ("event", True)
    assert log.per_sequence()["ward"].to_list() == ["south", "north"]


@pytest.mark.parametrize(
    ("times", "step", "expected"),
    [
        (["2026-01-31", "2026-02-28", "2026-03-31", "2026-05-31"], "month", "a b a _ b"),
        (["2026-01-01", "2026-04-01", "2026-10-01", "2027-01-01"], "quarter", "a b _ a b"),
        ([202611, 202612, 202701, 202703], "month", "a b a _ b"),
        (["2026-01-01", "2026-01-02", "2026-01-03", "2026-01-06"], "day", "a b a _ _ b"),
        (["2026-01-02", *(f"2026-01-0{day}" for day in (5, 6, 7, 8, 9)), "2026-01-12"], "working day", "a b a b a b a"),
        (["2026-01-01 09:00", "2026-01-01 09:15", "2026-01-01 09:30"], "15-minute step", "a b a"),
        ([1, 2, 3, 5], "step", "a b a _ b"),
        (["2026-01-01", "2026-01-03", "2026-01-10", "2026-01-11", "2026-02-01"], "event", "a b a b a"),
    ],
)
def test_an_absent_period_of_a_regular_grid_is_a_gap(times, step, expected):
    found = read(series(times), value="state", time="when")
    assert (found.reading.step, spelt(found), found.reading.ends) == (step, [expected], False)


def test_a_mistyped_year_does_not_fill_the_memory_with_gaps():
    times = [f"2026-01-01 00:00:{second:02}" for second in range(50)] + ["2206-01-01 00:00:00"]
    assert read(series(times), value="state", time="when").steps < 200_000


def test_an_idle_time_splits_a_log_into_visits():
    visits = read(LOG, idle=60, **LOG_ROLES)
    assert (spelt(visits), visits.ids.to_list()) == (["arrive", "leave", "arrive test leave"], ["B", "B", "A"])


def test_repeats_collapse_within_a_sequence_only():
    assert spelt(read(sequences=[["a", "a", "b"], ["b", "b", None, "b"]], collapse=True)) == ["a b", "b _ b"]


def test_a_panel_keeps_inner_gaps_and_drops_its_padding():
    panel = read("id,w,m1,m2,m3\nx,2,a,,b\ny,1,b,a,\nz,1,,,\n", first_step="m1", last_step="m3", group="id", weight="w")
    assert (spelt(panel), panel.weights.tolist()) == (["a _ b", "b a"], [2, 2, 2, 1, 1])
    assert (panel.rows_read, panel.rows_used, panel.reading.ends) == (3, 2, False)


@pytest.mark.parametrize(("text", "ends"), [("a > b > b\nb>a >\n", True), ("a b b\nb a\n", False), ("abb\nba", False)])
def test_pasted_lines_are_sequences_and_paths_end(text, ends):
    found = read(text=text, **({"split": "characters"} if text == "abb\nba" else {}))
    assert (spelt(found), found.reading.ends) == (["a b b", "b a"], ends)


def test_symbols_are_in_natural_order():
    assert read(sequences=[["s10", "s9", 10, 9, "B", "a"]]).symbols == ("9", "10", "a", "B", "s9", "s10")


def test_numbers_come_with_nan_for_a_gap():
    numeric = {"numeric": True}
    columns = read("t,x,y\n1,0.5,1\n2,NA,2\n4,1.5,3\n", numeric, value=["x", "y"], time="t").values
    np.testing.assert_equal(columns, [[0.5, 1], [np.nan, 2], [np.nan, np.nan], [1.5, 3]])
    np.testing.assert_equal(read(None, numeric, sequences=[[[1, 2], None]]).values, [[1, 2], [np.nan, np.nan]])
    with pytest.raises(InputError, match="'many', not a number"):
        read(None, numeric, sequences=[[1, "many"]])


def test_new_data_is_read_as_the_model_was_and_unknown_symbols_come_last():
    old = read(LOG, **LOG_ROLES)
    later = "case,when,activity\nC,2026-02-01 10:00,arrive\nB,2026-02-01 11:00,abscond\n"
    new = read(later, {"fitted": old.reading, "known": old.symbols})
    assert new.symbols == (*old.symbols, "abscond")
    assert spelt(continued(old, new)) == ["arrive leave abscond", "arrive test leave", "arrive"]


def test_continuing_a_grid_minds_absent_periods_and_refuses_old_ones():
    old = read(series([1, 2, 3]), value="state", time="when")
    settings = {"fitted": old.reading, "known": old.symbols}
    assert spelt(continued(old, read(series([5, 6]), settings))) == ["a b a _ a b"]
    assert spelt(continued(old, read(None, settings, values="ba"))) == ["a b a b a"]
    with pytest.raises(InputError, match="already runs to 3"):
        continued(old, read(series([3, 4]), settings))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Choose the column"),
        ({"value": "activty"}, "activity"),
        ({"first_step": "ward", "last_step": "case"}, "comes before"),
        ({"value": "case", "group": "case"}, "cannot be the `group`"),
        ({"value": "activity", "idle": 5}, "needs a time column"),
        ({"value": "activity", "text": "ab"}, "only one of"),
    ],
)
def test_wrong_roles_are_refused_with_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        read(LOG, **options)


def test_a_negative_weight_is_refused_with_its_row():
    with pytest.raises(InputError, match="Row 2 of 'n' is -1"):
        read("path,n\na > b,1\nb > a,-1\n", value="path", split=">", weight="n")


def test_sequences_survive_storage():
    log = read(LOG, keep=["ward"], **LOG_ROLES)
    again = storage.decode(Sequences, *storage.encode(log))
    again.check()
    assert (spelt(again), again.reading) == (spelt(log), log.reading)


def test_the_size_is_known_before_loading():
    size = sequence_size(Inputs(LOG_ROLES, read_text(LOG)))
    assert (size.steps, size.symbols, size.sequences) == (5, 3, 2)


@pytest.mark.parametrize("cases", [3, 2000])
def test_a_shuffled_log_is_ordered_as_a_stable_sort_would(cases):
    random = np.random.default_rng(cases)
    rows = [
        (f"c{case}", time)
        for case, time in zip(random.integers(0, cases, 6000), random.integers(0, 9, 6000), strict=True)
    ]
    text = "case,time,state\n" + "".join(f"{case},{time},s{time}\n" for case, time in rows)
    first_seen = {case: place for place, (case, _) in reversed(list(enumerate(rows)))}
    expected = sorted(range(len(rows)), key=lambda row: (first_seen[rows[row][0]], rows[row][1]))
    assert (read(text, value="state", group="case", time="time", step="event").rows - 1).tolist() == expected


def test_series_that_were_read_as_one_are_pointed_out():
    text = "day,town,sky\n" + "".join(f"{day},{town},s{day}\n" for day in (1, 2, 3) for town in ("Ayr", "Ely"))
    assert "If 'town' tells cases apart" in read(text, value="sky", time="day").notes[-1]


def test_bins_are_in_rising_order():
    assert read("x\n12\n1\n7\n", recode={"x": {"bins": [5, 10]}}).symbols == ("under 5", "5 to under 10", "10 and over")
