import numpy as np
import pytest

from models_app.intake.bins import bin_names, cuts_of, even_cuts
from models_app.intake.cases import Variable, cases_of, variable_of
from models_app.intake.read import read_text


def column(values):
    return read_text("x,other\n" + "".join(f"{value},a\n" for value in values))


def test_bins_have_round_ends_and_about_equal_counts():
    for seed in range(100):
        random = np.random.default_rng(seed)
        values = random.lognormal(size=400) * 10.0 ** random.integers(-9, 9) + random.choice([0, -1, 1.7e5])
        cuts = even_cuts(values, 4)
        assert (np.abs(np.bincount(np.searchsorted(cuts, values, side="right")) - 100) <= 30).all()
        assert cuts_of(bin_names(cuts)) == tuple(cuts)
    assert even_cuts(np.arange(0.37, 100, 0.1), 2) == [50]


def test_a_value_that_most_rows_share_gets_a_bin_of_its_own():
    values = np.concatenate([np.zeros(900), np.arange(1.0, 101)])
    counts = np.bincount(np.searchsorted(even_cuts(values, 3), values, side="right"))
    assert len(counts) == 3
    assert counts.min() > 25


@pytest.mark.parametrize(
    "names", [("no", "yes"), ("under 5",), ("under 5", "6 and over"), ("under nan", "nan and over")]
)
def test_other_names_are_not_bins(names):
    assert cuts_of(names) == ()


def test_states_come_in_their_natural_order():
    assert variable_of(column(["10", "9", "-1", "9.0"]), "x", 4, "columns").states == ("-1", "9", "10")
    assert variable_of(column(["1", "2"] * 200 + ["3+"]), "x", 4, "columns").states == ("1", "2", "3+")
    assert variable_of(column(["b10", "b9", "A"]), "x", 4, "columns").states == ("A", "b9", "b10")


def test_new_rows_may_give_a_number_or_the_name_of_its_bin():
    age = Variable("x", bin_names([18, 65]))
    assert cases_of(column([17.9, 18, "", 1000, -3]), [age]).codes[:, 0].tolist() == [0, 1, -1, 2, 0]
    mixed = cases_of(column(["under 18", "70", "old"]), [age])
    assert (mixed.codes[:, 0].tolist(), mixed.strangers) == ([0, 2, -1], {age: ["old"]})


def test_a_label_finds_its_state_however_it_is_spelled():
    assert cases_of(column(["2.0", "1", "3"]), [Variable("x", ("1", "2"))]).codes[:, 0].tolist() == [1, 0, -1]
    assert cases_of(column(["YES", "NA", ""]), [Variable("x", ("NA", "yes"))]).codes[:, 0].tolist() == [1, 0, -1]
