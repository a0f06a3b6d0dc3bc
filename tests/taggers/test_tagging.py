import pytest

from models_app.kinds.taggers.examples import ROLES, requests
from tests.client import Refused

VERBS, ADVERBS = ["walked", "talked", "jumped", "cooked", "kicked"], ["slowly", "sadly", "badly", "madly", "oddly"]


@pytest.fixture
def tagger(api):
    return api.fit("taggers", requests().content, **ROLES)


def test_pasted_text_is_cut_into_sentences_words_and_spans(tagger):
    text = "Is there a train to Santa Cruz on 9 May? We leave Madrid on Friday and fly to Oslo."
    answer = tagger.run("tag", text=text)
    assert [(row["sequence"], row["text"], row["label"]) for row in answer.rows("spans")] == [
        ("1", "Santa Cruz", "TO"),
        ("1", "9 May", "DAY"),
        ("2", "Madrid", "FROM"),
        ("2", "Friday", "DAY"),
        ("2", "Oslo", "TO"),
    ]
    assert all(0 < confidence <= 1 for confidence in answer.column("tags", "confidence"))


def test_a_labelled_dataset_is_scored_by_label_and_span(api, tagger):
    answer = tagger.run("tag", dataset=api.upload(requests(30, seed=5).content).id)
    assert answer.summary["accuracy"] > 0.98 and answer.summary["span_f1"] > 0.95
    assert answer.column("span_scores", "label") == ["DAY", "FROM", "TO"]
    assert "?" in answer.column("tags", "value")
    assert answer.figures()


def test_the_report_names_the_strongest_clues(tagger):
    assert tagger.lookup("weights", "label", "feature", value="weight")["B-FROM", "previous word is “from”"] > 1
    assert tagger.summary["accuracy"] > tagger.summary["baseline_accuracy"]
    assert tagger.figures()


@pytest.mark.parametrize("method", ["crf", "hmm"])
def test_an_unknown_word_is_judged_by_its_ending(api, method):
    words = [[word] for word in VERBS + ADVERBS]
    tagger = api.post("taggers/", sequences=words, labels=[["verb"]] * 5 + [["adverb"]] * 5, method=method)
    assert tagger.run("tag", sequences=[["glimmered"], ["wildly"]]).column("tags", "label") == ["verb", "adverb"]
    assert tagger.figures()


def test_the_hmm_counts_its_transitions(api):
    tagger = api.post("taggers/", sequences=[list("xxyx"), list("y")], labels=[list("abab"), list("a")], method="hmm")
    assert tagger.lookup("transitions", "from", "to")["a", "b"] == pytest.approx(2.1 / 2.2)


@pytest.mark.parametrize("method", ["crf", "hmm"])
def test_letter_case_tells_words_apart(api, method):
    rows = "".join(f"{n},Bill,name\n{n + 50},bill,thing\n" for n in range(20))
    tagger = api.fit("taggers", "sentence,word,label\n" + rows, method=method, **ROLES)
    assert tagger.summary["accuracy"] == 1


def test_extra_columns_inform_the_crf(api):
    rows = "".join(f"{n // 4},x,{n * 37 % 101},{'high' if n * 37 % 101 > 50 else 'low'}\n" for n in range(400))
    data = api.upload("sentence,word,level,label\n" + rows)
    tagger = api.post("taggers/", dataset=data.id, columns=["level"], **ROLES)
    assert tagger.run("tag", dataset=data.id).summary["accuracy"] > 0.97
    assert "less reliable" in tagger.run("tag", sequences=[["x"]]).notes


def test_a_step_without_a_label_is_only_context(api):
    tagger = api.post("taggers/", sequences=[list("abc")] * 4, labels=[["x", None, "y"]] * 4)
    assert tagger.summary["steps"] == 8
    assert "4 steps had no label" in tagger.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sequences": [["a", "b"]]}, "holds each step's label"),
        ({"sequences": [["a", "b"]], "labels": [["x"]]}, "one label for each step"),
        ({"sequences": [["a", "b"]], "labels": [["x", "x"]]}, "from 2 to 300"),
        ({"text": requests(5).content.decode(), "columns": ["label"], **ROLES}, "give the answer away"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, options, message):
    with pytest.raises(Refused, match=message):
        api.post("taggers/", **options)


def test_the_twins_are_compared_on_the_same_sequences(api):
    study = api.upload(requests(100).content).run("compare-taggers", **ROLES)
    crf, hmm = study.rows("methods")
    assert (crf["method"], hmm["method"]) == ("crf", "hmm")
    assert crf["accuracy"] > hmm["accuracy"] > study.summary["baseline_accuracy"]
    assert crf["span_f1"] > hmm["span_f1"]
    assert study.figures()


def test_a_text_file_is_cut_up_as_pasted_text_is(api, tagger):
    text = "We leave Lima on Friday.\nOn Monday, I want to get to Oslo.\n"
    uploaded = tagger.run("tag", dataset=api.upload(text, "requests.txt").id)
    assert uploaded.rows("tags") == tagger.run("tag", text=text).rows("tags")


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_pasted_conll_is_read_as_columns(tagger, gap):
    text = "to O\nOslo B-TO\n\nfrom O\nLima B-FROM\n".replace(" ", gap)
    assert tagger.run("tag", text=text).summary.items() >= {"sequences": 2, "steps": 4, "accuracy": 1}.items()


def test_a_cell_may_hold_a_whole_sequence(api):
    data = "dna,parts\n" + "ACGTTTAA,eeeiiiee\nGGTTTCCA,eeiiieee\n" * 5
    tagger = api.fit("taggers", data, value="dna", label="parts", split="characters")
    assert "".join(tagger.run("tag", text="CATTTG").column("tags", "label")) == "eeiiie"
