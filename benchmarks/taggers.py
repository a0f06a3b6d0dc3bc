"""CRF training against CRFsuite, on the same attributes and the same objective.

Our time includes working out the attributes. CRFsuite's is its training alone, on attributes already loaded.
"""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite

from benchmarks.harness import Row, Suite, best_time, named, peer_time, public_data
from models_app.compute.tagging.crf import fit_crf
from models_app.compute.tagging.features import find_attributes, known_attributes
from models_app.compute.tagging.tagging import tag
from models_app.intake.read import read_text
from models_app.kinds.contract import Inputs
from models_app.kinds.taggers.examples import ROLES, requests
from models_app.kinds.taggers.options import TaggerOptions
from models_app.kinds.taggers.reading import read_for_fit

suite = Suite("taggers")
REGULARISATION = TaggerOptions().fields["regularisation"].default


def _read(text, options):
    read = read_for_fit(Inputs(options, read_text(text)))
    return read.tokens, read.sequences.labels


def _items(tokens, views):
    """Each sequence as CRFsuite takes it."""
    names = [list(map(str, views.attributes[start:stop].tolist())) for start, stop in pairwise(views.pointers)]
    steps = [[name for view in row for name in names[view]] for row in views.of_steps.tolist()]
    return [pycrfsuite.ItemSequence(steps[start:stop]) for start, stop in pairwise(tokens.offsets)]


def _race(job, train_text, test_text, options):
    (tokens, labels), (unseen, truth) = _read(train_text, options), _read(test_text, options)
    names, actual = np.array(labels.names), np.array(truth.names)[truth.codes]
    index, views = find_attributes(tokens)
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.set_params({"c2": REGULARISATION / 2, "feature.possible_transitions": True})
    for items, (start, stop) in zip(_items(tokens, views), pairwise(tokens.offsets), strict=True):
        trainer.append(items, names[labels.codes[start:stop]].tolist())

    model = fit_crf(tokens, labels.codes, len(names), REGULARISATION)
    seconds = best_time(lambda: fit_crf(tokens, labels.codes, len(names), REGULARISATION), 2, warm=False)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "model")
        peer_seconds = peer_time(lambda: trainer.train(path), 1, warm=False)
        tagger = pycrfsuite.Tagger()
        tagger.open(path)
        theirs = [label for items in _items(unseen, known_attributes(unseen, index)) for label in tagger.tag(items)]
    ours = names[tag(model, unseen).labels]
    note = (
        f"held-out accuracy {np.mean(ours == actual):.2%} against {np.mean(theirs == actual):.2%}; "
        f"objective {model.objective:.1f} against {trainer.logparser.last_iteration['loss']:.1f}"
    )
    return Row(job, seconds, named("python-crfsuite", "L-BFGS"), peer_seconds, peer_seconds / seconds, 2, note=note)


def _treebank(part):
    return public_data(f"sequences/en_ewt-ud-{part}.conllu").read_text("utf-8")


@suite.case
def parts_of_speech():
    yield _race("Train a CRF: 25,000 English words, 17 labels", _treebank("dev"), _treebank("test"), {})


@suite.case
def fine_labels():
    yield _race("Train a CRF: 25,000 English words, 49 labels", _treebank("dev"), _treebank("test"), {"label": "xpos"})


@suite.case
def spans():
    train, test = (requests(count, seed).content.decode() for count, seed in ((20_000, 1), (1_000, 2)))
    yield _race("Train a CRF: 20,000 generated requests, 7 labels", train, test, ROLES)


if __name__ == "__main__":
    suite.main()
