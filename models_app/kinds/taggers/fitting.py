"""Fits a tagger, and tests another like it on held-out sequences."""

import numpy as np

from models_app.compute.arrays import Bools, Ints
from models_app.compute.classify.validation import FOLDS, confusion
from models_app.compute.errors import InputError, listed
from models_app.compute.parallel import parallel_map, thread_count
from models_app.compute.progress import listening, stage
from models_app.compute.tagging.crf import Crf, fit_crf
from models_app.compute.tagging.hmm import fit_hmm
from models_app.compute.tagging.spans import span_scheme
from models_app.compute.tagging.tagging import Scorer, commonest_labels, step_folds, tag
from models_app.compute.tagging.tokens import Tokens
from models_app.intake.sequences.model import Coded
from models_app.intake.table import Table
from models_app.kinds.contract import Cost, Inputs, Suggestion
from models_app.kinds.sequence_options import sequence_size
from models_app.kinds.taggers.model import Marks, Tagger
from models_app.kinds.taggers.reading import Read, read_for_fit
from models_app.wording import counted

MOST_LABELS = 300
_ROLE_NAMES = {
    "value": ("word", "token", "form", "tokens", "words"),
    "label": ("label", "tag", "upos", "pos", "ner", "bio", "labels", "tags"),
    "group": ("sentence", "sentence_id", "sentence#", "sent_id", "sequence", "id"),
}


def fit(inputs: Inputs) -> Tagger:
    options = inputs.options
    if options["method"] == "hmm" and options.get("columns"):
        raise InputError("Only the CRF can use extra columns.", "columns")
    read = read_for_fit(inputs)
    labels, tokens = labels_of(read), read.tokens

    held, labelled = step_folds(tokens.offsets, FOLDS, options["seed"]) == 0, labels.codes >= 0
    testing = options["test"] and labelled[held].any() and labelled[~held].any()

    def fit_on(steps: Bools) -> Scorer:
        # The two fits run side by side, and the longer one speaks for both.
        with stage(0.05, 1.0) if steps.all() else listening(lambda fraction, doing: None):
            settings = len(labels.names), options["regularisation"]
            return fit_method(options["method"], tokens.take(steps), labels.codes[steps], *settings)

    fitted, *trial = parallel_map(fit_on, [np.ones_like(held), ~held] if testing else [np.ones_like(held)])
    tested = baseline = None
    if trial:
        unseen = tokens.take(held)
        tested = mark(labels.names, labels.codes[held], tag(trial[0], unseen).labels, unseen.offsets)
        guessed = commonest_labels(tokens, labels.codes, ~held)
        baseline = float(np.mean((guessed == labels.codes)[held & labelled]))

    notes = list(read.sequences.notes)
    if gaps := int(np.sum(~labelled)):
        notes.append(
            f"{counted(gaps, 'step')} had no label, and served only as context. If a blank means “none”, write O."
        )
    if isinstance(fitted, Crf) and not fitted.converged:
        notes.append("The weights did not settle. Raise the regularisation.")
    return Tagger(
        fitted,
        labels.names,
        np.bincount(labels.codes[labelled], minlength=len(labels.names)),
        read.sequences.symbols,
        read.extras,
        read.sequences.reading,
        read.reads_words,
        len(read.sequences),
        tested,
        baseline,
        tuple(notes),
    )


def labels_of(read: Read) -> Coded:
    labels = read.sequences.labels
    if labels is None:
        raise InputError("Choose the column that holds each step's label or, with lists, give `labels`.", "label")
    if not 2 <= len(labels.names) <= MOST_LABELS:
        found = f"{len(labels.names):,}" + f": {listed(labels.names, 5)}" * bool(labels.names)
        raise InputError(f"A tagger needs from 2 to {MOST_LABELS} different labels, and this has {found}.", "label")
    return labels


def fit_method(method: str, tokens: Tokens, labels: Ints, count: int, regularisation: float) -> Scorer:
    return fit_crf(tokens, labels, count, regularisation) if method == "crf" else fit_hmm(tokens, labels, count)


def mark(names: tuple[str, ...], actual: Ints, predicted: Ints, offsets: Ints) -> Marks:
    """Steps without an actual label do not count."""
    scheme, labelled = span_scheme(names), actual >= 0
    spans = None if scheme is None else scheme.matches(actual, np.where(labelled, predicted, -1), offsets)
    return Marks(names, confusion(actual[labelled], predicted[labelled], len(names)), spans)


def estimate(inputs: Inputs) -> Cost:
    return method_cost(inputs, inputs.options["method"], 2 if inputs.options["test"] else 1)


def method_cost(inputs: Inputs, method: str, fits: int) -> Cost:
    size, table, labels = sequence_size(inputs), inputs.table, 20
    if table and (name := inputs.options.get("label") or table.roles.get("label")):
        labels = min(table.column(name, "label").distinct, MOST_LABELS)
    cells, windows = size.steps * labels, 5 + 3 * len(inputs.options.get("columns", ()))
    if method == "hmm":
        return size.cost + Cost(fits * (0.01 + 1e-5 * size.symbols + 3e-8 * cells), 40 * cells + 1e3 * size.symbols)
    seconds = fits * (0.02 + cells * (3e-7 * windows + 1e-8 * labels))
    each = 30 * cells + 60 * windows * size.steps + size.symbols * (6e3 + 40 * labels)
    return size.cost + Cost(seconds, each * min(fits, thread_count()))


def suggest(table: Table) -> Suggestion | None:
    if "label" in table.roles:
        return Suggestion("Its words come with labels, so it can learn to label new text.", 0.95, dict(table.roles))
    named = {
        role: next((table.column(name).name for name in names if table.has(name)), None)
        for role, names in _ROLE_NAMES.items()
    }
    if not (named["value"] and named["label"]):
        return None
    options = {role: name for role, name in named.items() if name}
    if (
        any(" " in word for word, _ in table.column(options["label"]).commonest)
        or table.column(options["value"]).is_prose
    ):
        options["split"] = "words"
    return Suggestion(f"Learn to give each “{options['value']}” its “{options['label']}”.", 0.9, options)
