import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import read_text

LOG = read_text(
    "case,when,step,age,dose\n"
    "A,2026-01-30 09:00,admit,85,1\n"
    "A,2026-01-31 23:00,Test,,5\n"
    "B,2026-02-01 08:00,admit,40,\n"
    "B,2026-02-02 08:00,test,,2.0\n"
    "C,2026-02-03 08:00,test,,NA\n"
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"step": "admit"}, [1, 3]),
        ({"STEP": ["TEST"]}, [2, 4, 5]),
        ({"step": {"not": ["admit"]}, "case": ["A", "C"]}, [2, 5]),
        ({"dose": [2]}, [4]),
        ({"dose": {"min": 2, "max": "5"}}, [2, 4]),
        ({"dose": {"missing": True}}, [3, 5]),
        ({"when": {"max": "2026-01-31"}}, [1, 2]),
        ({"when": {"min": "2026-01-31 23:00", "max": "1 Feb 2026"}}, [2, 3]),
        ({"when": "2026-02"}, [3, 4, 5]),
        ({"age": {"min": 65}}, [1]),
    ],
)
def test_a_filter_keeps_rows_with_their_numbers(where, rows):
    chosen = LOG.select(where)
    assert (chosen.row_numbers.to_list(), chosen.rows, chosen.rows_read) == (rows, len(rows), 5)
    assert chosen.text("when").to_list() == [LOG.text("when")[row - 1] for row in rows]


def test_a_value_given_once_holds_for_its_whole_case():
    assert LOG.select({"age": {"min": 65}}, group="case").row_numbers.to_list() == [1, 2]
    assert LOG.select({"age": {"not": [85]}}, group="case").row_numbers.to_list() == [3, 4, 5]
    assert LOG.select({"dose": {"min": 2}}, group="case").row_numbers.to_list() == [2, 4]


def test_the_notes_say_what_was_dropped_and_why():
    assert LOG.select({"step": "admit"}).notes_on("case") == ["The filter 'step' is 'admit' dropped 3 rows of 5."]


@pytest.mark.parametrize(
    ("where", "recode", "message"),
    [
        ({"stage": "admit"}, None, "'step'"),
        ({"step": "admitted"}, None, "'admit', 'test'"),
        ({"age": {"min": 100}}, None, "No row"),
        ({"age": {"min": "old"}}, None, "'old'"),
        ({"step": {"min": 1}}, None, "Row 1 of 'step'"),
        ({"when": {"min": "03/04/2026"}}, None, "2026-01-31"),
        (None, {"step": {"admitted": "in"}}, "'admit'"),
        (None, {"step": {"bins": [1]}}, "Row 1 of 'step'"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(where, recode, message):
    with pytest.raises(InputError, match=message):
        LOG.select(where, recode)


def test_new_data_need_not_have_all_that_the_rules_name():
    chosen = LOG.select({"ward": "east", "step": ["admit", "leave"]}, {"step": {"leave": "out"}}, new_data=True)
    assert chosen.rows == 2
    assert "'ward'" in chosen.selection_notes[0]


def test_labels_are_merged_swapped_or_made_missing():
    assert LOG.select(recode={"step": {"test": "admit", "admit": "test"}}).labels("step")[:2].to_list() == [
        "test",
        "admit",
    ]
    assert LOG.select(recode={"dose": {"2": "", "NA": "0"}}).numbers("dose").to_list() == [1, 5, None, None, 0]
    assert LOG.select(recode={"age": {"": "unknown"}}).labels("age")[1] == "unknown"


def test_numbers_are_binned():
    binned = LOG.select(recode={"dose": {"bins": [2, 5]}})
    assert binned.labels("dose").to_list() == ["under 2", "5 and over", None, "2 to under 5", None]
    assert binned.column("dose").type == "text"
    assert LOG.select(recode={"age": {"bins": [65], "names": ["young", "old"]}}).labels("age")[0] == "old"


def test_every_column_of_a_panel_is_recoded_at_once():
    panel = read_text("id,jan,feb\n1,school,college\n2,college,work\n").select(recode={"*": {"college": "school"}})
    assert [panel.labels(name).to_list() for name in ("jan", "feb")] == [["school"] * 2, ["school", "work"]]
