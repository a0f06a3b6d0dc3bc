import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from models_app.compute.classify.text import Corpus, Texts
from models_app.kinds.classifiers.examples import sentences
from tests.client import Refused

GERMAN = "Morgen besuchen wir unsere Freunde in den Bergen."


def as_texts(runs, alphabet):
    return Texts(np.concatenate(runs), np.cumsum([0, *map(len, runs)]), alphabet)


def log_likelihood(known, text, order, symbols):
    runs = Counter(tuple(known[step - order : step + 1]) for step in range(order, len(known)))
    contexts = Counter(tuple(known[step - order : step]) for step in range(order, len(known)))
    return sum(
        math.log(runs[tuple(text[step - order : step + 1])] + 0.5)
        - math.log(contexts[tuple(text[step - order : step])] + 0.5 * symbols)
        for step in range(order, len(text))
    )


@pytest.mark.parametrize("order", [0, 1, 3])
def test_probabilities_follow_from_the_textbook_counts(order):
    first, second, new = np.random.default_rng(order).integers(0, 4, (3, 60))
    new[7] = 4
    model = Corpus(as_texts([first, second], 4), np.arange(2), 2, order, 0.5).fit(1.0)
    scores = [np.mean([log_likelihood(known, new, each, 5) for each in range(order + 1)]) for known in (first, second)]
    found = model.probabilities(as_texts([new], 4))[0]
    assert found == pytest.approx(softmax(np.array(scores) / math.sqrt(60)), rel=1e-5)
    evidence = model.evidence(as_texts([new], 4), np.array([0]), np.array([1]))
    assert evidence.sum() == pytest.approx(math.log(found[0] / found[1]))


def test_held_out_scores_are_those_of_a_model_that_never_saw_the_texts():
    runs, labels = list(np.random.default_rng(0).integers(0, 6, (9, 30))), np.arange(9) % 2
    scores = Corpus(as_texts(runs, 6), labels, 2, 2, 0.1).scores(np.arange(7), np.array([7, 8]))[-1]
    apart = Corpus(as_texts(runs[:7], 6), labels[:7], 2, 2, 0.1).fit(1.0)
    assert softmax(scores, axis=1) == pytest.approx(apart.probabilities(as_texts(runs[7:], 6)), rel=1e-5)


@pytest.mark.parametrize("order", [0, 2])
def test_thirty_times_the_text_wins_no_more_often(order):
    odds, rng = 1 / np.arange(1, 301), np.random.default_rng(0)
    runs = list(rng.choice(300, (1020, 100), p=odds / odds.sum()))
    model = Corpus(as_texts(runs[:620], 300), (np.arange(620) < 20).astype(int), 2, order, 0.1).fit(1.0)
    assert 0.3 < model.probabilities(as_texts(runs[620:], 300)).argmax(axis=1).mean() < 0.7


def test_a_pasted_text_gets_ranked_classes_and_its_fragments(api):
    model = api.fit("classifiers", sentences().content, target="language")
    assert (model.summary["method"], model.summary["unit"]) == ("markov-text", "characters")
    assert model.summary["accuracy"] >= 0.9
    answer = model.run("classify", text=GERMAN)
    assert answer.summary["label"] == "German"
    assert {row["fragment"] for row in answer.rows("reasons")} == set(GERMAN.lower().split())
    assert set(answer.figures()) == {"labels", "reasons"}
    assert model.figures()


@pytest.mark.parametrize("unit", ["characters", "words"])
@pytest.mark.parametrize("text", ["это совсем другой язык", None])
def test_a_text_unlike_any_is_called_a_guess(api, unit, text):
    model = api.fit("classifiers", sentences().content, target="language", unit=unit, order=1)
    answer = model.run("classify", rows=[{"text": text}, {"text": "the train"}])
    assert "a guess: 1 text" in answer.notes
    assert answer.column("predictions", "probability")[0] < 0.5


def test_one_long_text_for_each_class_is_enough(api):
    lines = [line.split(",", 1) for line in sentences().content.decode().replace('"', "").splitlines()[1:]]
    whole = {name: " ".join(text for language, text in lines if language == name) for name, _ in lines}
    data = "language,text\n" + "".join(f'{name},"{text}"\n' for name, text in whole.items())
    model = api.fit("classifiers", data, target="language", method="markov-text")
    assert model.summary["rows_used"] == 4 and model.summary["accuracy"] > 0.8
    assert model.run("classify", text=GERMAN).summary["label"] == "German"


def test_two_short_texts_give_an_answer(api):
    model = api.fit("classifiers", "who,text\nann,aa\nbob,b\n", target="who", method="markov-text")
    assert model.run("classify", text="aaa").summary["label"] == "ann"


def test_a_class_without_text_is_refused(api):
    with pytest.raises(Refused, match="No row of 'bob'"):
        api.fit("classifiers", "who,text\nann,hello\nbob,\n", target="who", method="markov-text")
