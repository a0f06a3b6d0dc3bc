import math

from pytest import approx


def test_the_fitted_data_scores_the_fits_likelihood(api):
    chain = api.post("chains/", text="a > b > a\nb > b\na > a > b\n")
    assert chain.run("score").summary["log_likelihood"] == approx(chain.summary["log_likelihood"])
    assert chain.run("score", sequences=[["b"]]).summary["log_likelihood"] == approx(math.log(2 / 4))
    assert chain.run("score", sequences=[["b", "a"]], ends="open").summary["log_likelihood"] == approx(math.log(1 / 4))


def test_unseen_steps_rank_first_and_then_the_average_step_and_never_the_length(api):
    chain = api.post("chains/", matrix={"a": {"a": 0.8, "b": 0.2}, "b": {"a": 1}})
    batch = {"long": ["a"] * 200, "odd": list("aab"), "unseen": list("abba"), "unknown": list("azaq"), "lone": ["a"]}
    scored = chain.run("score", sequences=batch)
    assert scored.column("scores", "sequence") == ["unknown", "unseen", "odd", "long", "lone"]
    assert scored.column("scores", "unseen") == [2, 1, 0, 0, 0]
    assert scored.column("scores", "worst_move")[:3] == ["a > z", "b > b", "a > b"]
    assert scored.column("scores", "worst_step")[:3] == [2, 3, 3]
    assert scored.column("scores", "log_likelihood")[:3] == [None, None, approx(math.log(0.16))]
    assert scored.summary["log_likelihood"] is None
    assert "'q', 'z'" in scored.notes


def test_with_smoothing_an_unseen_step_is_flagged_and_still_has_a_likelihood(api):
    (row,) = (
        api.post("chains/", text="ababa", smoothing=1).run("score", sequences=[["a", "a", None, "b"]]).rows("scores")
    )
    assert (row["steps"], row["unseen"], row["log_likelihood"]) == (1, 1, approx(math.log(1 / 4)))


def test_typed_text_is_split_as_the_states_are(api):
    chain = api.post("chains/", sequences=[["New York", "Rome", "New York", "New York"]])
    assert chain.run("score", text="New York > Rome").summary["log_likelihood"] == approx(math.log(1 / 2))
