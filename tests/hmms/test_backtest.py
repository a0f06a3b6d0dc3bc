import numpy as np
import pytest
from pytest import approx

from models_app.compute.hmm.backtest import Trial
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Effort
from models_app.compute.hmm.model import Hmm
from tests.client import Refused


def backtest(api, symbols, **options):
    text = symbols if isinstance(symbols, str) else "\n".join(["seen", *(f"s{symbol}" for symbol in symbols)])
    return api.upload(text).run("backtest", **options)


def test_a_second_order_habit_is_won_by_a_model_that_looks_two_back(api):
    random, symbols = np.random.default_rng(0), [0, 1]
    for _ in range(1500):
        symbols.append((symbols[-1] + symbols[-2] + (random.random() < 0.1)) % 4)
    result = backtest(api, symbols)
    assert result.lookup("ranking", "model", value="as_good_as_best")["Window of 2"]
    assert not result.lookup("ranking", "model", value="as_good_as_best")["Chain of order 1"]
    assert result.summary["accuracy"] == approx(0.9, abs=0.05)
    assert result.column("ranking", "log_loss") == sorted(result.column("ranking", "log_loss"))
    fit = result.summary["fit"]
    assert api.post(f"{fit['kind']}/", **fit["options"]).body["status"] == "ready"
    assert set(result.figures()) == {"log_loss", "accuracy"}


def test_lasting_regimes_are_won_by_hidden_states(api):
    shown = Categorical(np.array([[0.4, 0.4, 0.1, 0.1], [0.1, 0.1, 0.4, 0.4]]))
    symbols = Hmm(np.array([1.0, 0]), np.array([[0.98, 0.02], [0.02, 0.98]]), shown).simulate(1, 2000, 0)[1][0]
    assert "HMM" in backtest(api, symbols).summary["best"]


def test_nothing_beats_the_baseline_on_noise(api):
    symbols = np.random.default_rng(1).choice(3, 500, p=[0.6, 0.3, 0.1])
    result = backtest(api, symbols)
    assert "No model clearly beats" in result.finding
    assert (result.summary["steps_tested"], result.summary["baseline_accuracy"]) == (
        100,
        approx(np.mean(symbols[400:] == 0)),
    )


def test_no_prediction_depends_on_its_own_step_or_any_later():
    codes = np.random.default_rng(0).integers(3, size=200).astype(np.int32)

    def predictions(codes):
        trial = Trial(codes, np.array([0, 200]), np.ones(200), 3, np.arange(200) >= 150)
        return [trial.commonest(), *trial.chains(2, 0.5), trial.window(3), trial.hidden(2, Effort(2, 20))]

    for one, other in zip(predictions(codes), predictions(np.append(codes[:170], (codes[170:] + 1) % 3)), strict=True):
        assert one.chances[:20] == approx(other.chances[:20])
        assert list(one.guesses[:21]) == list(other.guesses[:21])


def test_with_times_the_future_begins_at_one_moment_for_every_case(api):
    rows = [f"{case},{day},{'ab'[day % 2]}" for case, days in (("x", range(60)), ("y", range(60, 101))) for day in days]
    result = backtest(api, "\n".join(["case,day,seen", *rows]), value="seen", group="case", time="day")
    assert "everything after 80" in result.notes
    assert result.summary["steps_tested"] == 20


@pytest.mark.parametrize(
    ("symbols", "message"), [([0, 1] * 5, "at least 10 steps"), (range(100), "symbols that recur")]
)
def test_data_that_cannot_be_tested_is_refused(api, symbols, message):
    with pytest.raises(Refused, match=message):
        backtest(api, symbols)
