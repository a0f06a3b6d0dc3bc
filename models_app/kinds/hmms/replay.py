"""Questions that run a model over sequences: which states lay behind them, and how surprising they are."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.errors import quoted
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.trellis import Trellis, forward, smooth, viterbi
from models_app.compute.trellis.potentials import sequence_sums
from models_app.figures.curve import Line, curves
from models_app.intake.sequences.model import Sequences
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.hmms import charts
from models_app.kinds.hmms.describe import usual_shares, where_now
from models_app.kinds.hmms.fit import glimpse_of, pass_cost
from models_app.kinds.hmms.model import HiddenModel, Model, WindowModel
from models_app.kinds.hmms.observing import Subject, observations, subject_of, subject_size
from models_app.kinds.hmms.windows import backing_off, spelt
from models_app.report import Chart, Report, Sheet
from models_app.wording import counted, number, percent

_MOST_PEAKS = 1000
_MOST_SURPRISES = 20


def estimate_decode(model: Model, inputs: Inputs) -> Cost:
    size, states = subject_size(model, inputs), len(model.states)
    once = pass_cost(size.steps, states) if isinstance(model, HiddenModel) else Cost(size.steps * 5e-7)
    return size.cost + Cost(3 * once.seconds, once.bytes) + Cost(size.steps * states * 1e-7, size.steps * states * 130)


def estimate_score(model: Model, inputs: Inputs) -> Cost:
    size = subject_size(model, inputs)
    return size.cost + pass_cost(size.steps, len(model.states) if isinstance(model, HiddenModel) else 8, size.columns)


def trellis_of(model: HiddenModel, sequences: Sequences, midway: bool) -> Trellis:
    seen = observations(sequences, model.emission_name, len(model.symbols))
    hmm = replace(model.hmm, start=usual_shares(model)) if midway else model.hmm
    return hmm.trellis(seen.data, seen.offsets)


def impossible_note(log_likelihoods: Floats, subject: Subject) -> list[str]:
    if not len(impossible := np.flatnonzero(np.isneginf(log_likelihoods))):
        return []
    first = quoted(subject.sequences.ids[int(impossible[0])])
    whose = f"Sequence {first}" + f" and {len(impossible) - 1:,} more" * (len(impossible) > 1)
    return [subject.said(f"{whose} cannot happen under this model. The steps that it rules out were passed over.")]


def _step_frame(model: Model, sequences: Sequences, answers: dict[str, pl.Series | Floats | Ints]) -> pl.DataFrame:
    """A row for each step: where it is, what was seen, the answers, and the columns to keep."""
    if model.symbols:
        seen = [pl.Series("value", (*sequences.symbols, None), pl.String).gather(sequences.codes)]
    else:
        names = model.columns if isinstance(model, HiddenModel) and len(model.columns) > 1 else ("value",)
        seen = [
            pl.Series(name, values, nan_to_null=True) for name, values in zip(names, sequences.values.T, strict=True)
        ]
    frame = sequences.step_frame()
    if sequences.rows is not None:
        frame = frame.with_columns(row=pl.Series(sequences.rows).replace(0, None))
    frame = beside(frame, seen, reserved=set(answers)).hstack(
        [pl.Series(name, values) for name, values in answers.items()]
    )
    return beside(frame, [] if sequences.carried is None else sequences.carried.get_columns())


def beside(frame: pl.DataFrame, columns: list[pl.Series], reserved: set[str] | None = None) -> pl.DataFrame:
    """With the user's own columns added, under other names where theirs are taken."""
    for column in columns:
        name = column.name
        while name in frame.columns or name in (reserved or ()):
            name += " (data)"
        frame = frame.hstack([column.alias(name)])
    return frame


def decode(model: Model, inputs: Inputs) -> Report:
    subject = subject_of(model, inputs)
    if isinstance(model, WindowModel):
        return _predict_each(model, subject)
    sequences, public, names = subject.sequences, subject.public, pl.Series("state", model.states)
    trellis = trellis_of(model, sequences, inputs.options["midway"])
    path, filtered, smoothed = viterbi(trellis), forward(trellis).probabilities, smooth(trellis).probabilities
    steps, states = np.divmod(np.arange(smoothed.size), len(names))
    keys = sequences.step_frame()[steps].with_columns(names.gather(states))
    past = "Uses only the observations up to each step. This is the one for backtests."
    hindsight = "Uses the whole sequence, the future included, so it must not be used in a backtest."
    runs = _runs(sequences, path.states, names)
    tables = {
        "path": Sheet(
            _step_frame(model, sequences, {"state": names.gather(path.states)}),
            "Most likely path (with hindsight)",
            hindsight,
            public,
        ),
        "runs": Sheet(
            runs, "Spells in each state", "The most likely path, with a row for each unbroken spell.", public
        ),
        "filtered": Sheet(
            keys.with_columns(probability=filtered.ravel()), "As known at the time (filtered)", past, public
        ),
        "smoothed": Sheet(
            keys.with_columns(probability=smoothed.ravel()), "With hindsight (smoothed)", hindsight, public
        ),
    }
    if len(sequences) > 1:
        changes = counted(len(runs) - len(sequences), "time")
        finding = f"The most likely paths of {len(sequences):,} sequences change state {changes}."
    else:
        course = (
            f"is {' > '.join(charts.named(model.states, path.states))}"
            if len(path.states) <= 6
            else f"changes state {counted(len(runs) - 1, 'time')}"
        )
        finding = f"The most likely path {course}. The last step is in {where_now(model, filtered[-1])}."
    summary = {
        "log_probability": float(path.log_probabilities.sum()),
        "sequences": len(sequences),
        "steps": sequences.steps,
    }
    figures = {"timeline": charts.timeline_chart(model, sequences, glimpse_of(path.states, smoothed), public)}
    notes = impossible_note(path.log_probabilities, subject) + subject.notes
    return Report(subject.said(finding), summary, frozenset(summary if public else ()), {}, tables, figures, notes)


def _runs(sequences: Sequences, path: Ints, names: pl.Series) -> pl.DataFrame:
    begins = np.diff(path, prepend=-1) != 0
    begins[sequences.offsets[:-1]] = True
    firsts = np.flatnonzero(begins)
    lengths = np.diff(firsts, append=len(path))
    owners = np.searchsorted(sequences.offsets, firsts, side="right") - 1
    runs = {
        "sequence": sequences.ids.gather(owners),
        "state": names.gather(path[firsts]),
        "first_step": firsts - sequences.offsets[owners] + 1,
        "steps": lengths,
    }
    if sequences.times is not None:
        runs |= {"from": sequences.times.gather(firsts), "to": sequences.times.gather(firsts + lengths - 1)}
    return pl.DataFrame(runs)


def _predict_each(model: WindowModel, subject: Subject) -> Report:
    """A window model's states are in plain sight, so its path is what it would have predicted at each step."""
    windows, sequences, names = model.windows, subject.sequences, pl.Series("state", model.states)
    contexts = windows.runs.trace(sequences.codes, sequences.offsets).contexts
    predicted, given = windows.favourites[contexts], sequences.codes >= 0
    chances = windows.next_symbols[contexts, predicted]
    answers = {"window": spelt(model, contexts), "state": names.gather(predicted), "probability": chances}
    cells = windows.next_symbols[contexts].tocoo()
    filtered = sequences.step_frame()[cells.row].with_columns(names.gather(cells.col), probability=cells.data)
    tables = {
        "path": Sheet(
            _step_frame(model, sequences, answers),
            "The prediction at each step",
            "Made from the window before it.",
            subject.public,
        ),
        "filtered": Sheet(filtered, "Each symbol's chance, given the window", public=subject.public),
    }
    accuracy = float((predicted == sequences.codes)[given].mean())
    summary = {
        "log_probability": float(np.log(chances).sum()),
        "accuracy": accuracy,
        "sequences": len(sequences),
        "steps": sequences.steps,
    }
    finding = (
        f"The model predicts {percent(accuracy)} of these {counted(given.sum(), 'symbol')} from the window before each."
    )
    notes = [*map(subject.said, backing_off(model, contexts)), *subject.notes]
    if not subject.public:
        notes.append(
            "These are the symbols that the model learned from, so it does better here than it would on new ones."
        )
    return Report(
        subject.said(finding), summary, frozenset(summary if subject.public else ()), tables=tables, notes=notes
    )


def score(model: Model, inputs: Inputs) -> Report:
    subject = subject_of(model, inputs)
    sequences, public, offsets = subject.sequences, subject.public, subject.sequences.offsets
    unknown = sequences.codes >= len(model.symbols) if model.symbols else np.zeros(sequences.steps, np.bool_)
    given = (sequences.codes >= 0) & ~unknown if model.symbols else Gaussian.observed(sequences.values.T)
    if isinstance(model, WindowModel):
        evidence = np.log(
            model.windows.blended(model.windows.runs.trace(sequences.codes, offsets).contexts, sequences.codes)
        )
    else:
        evidence = forward(trellis_of(model, sequences, inputs.options["midway"])).evidence
    evidence = np.where(given, evidence, 0.0)
    surprise = np.where(given, 0.0 - evidence, np.where(unknown, np.inf, np.nan))
    scores = _scores(sequences, evidence, surprise, given, unknown)
    steps = _step_frame(model, sequences, {"surprise": pl.Series(surprise, nan_to_null=True)})
    ranks = np.nan_to_num(surprise, nan=-np.inf, posinf=np.inf)
    worst = np.argpartition(-ranks, min(_MOST_SURPRISES, len(ranks)) - 1)[:_MOST_SURPRISES]
    worst = worst[np.lexsort((worst, -ranks[worst]))]
    meaning = "Surprise is minus the log-likelihood of a step, given those before it."
    tables = {
        "scores": Sheet(
            scores, "Each sequence", "The most unusual first: by unknown symbols, then by likelihood per step.", public
        ),
        "surprises": Sheet(steps[worst[~np.isnan(surprise[worst])]], "The most surprising steps", meaning, public),
        "steps": Sheet(
            steps, "Every step", meaning + " It is blank for a gap, an unknown symbol or an impossible step.", public
        ),
    }
    each = sequence_sums(evidence, offsets)
    total = float(
        each.sum() if sequences.weights is None else sequence_sums(evidence * sequences.weights, offsets).sum()
    )
    summary = {
        "log_likelihood": total,
        "per_step": float(each.sum() / max(given.sum(), 1)),
        "sequences": len(sequences),
        "unseen": int(unknown.sum()),
    }
    notes = impossible_note(each, subject) + subject.notes
    if unknown.any():
        notes.append(subject.said("An unknown symbol flags its sequence, and counts as a gap in its log-likelihood."))
    if isinstance(model, WindowModel):
        notes.append(subject.said("Shorter windows are blended in, so that no known symbol is impossible."))
    top = steps.row(int(worst[0]), named=True)
    place = f"step {top['step']:,}" + (
        f" ({str(top['time']).removesuffix(' 00:00:00').removesuffix('.0')})" if top.get("time") is not None else ""
    )
    finding = f"The most surprising observation is at {place}."
    if len(sequences) > 1:
        finding = f"The most unusual of {len(sequences):,} sequences is {quoted(scores['sequence'][0])}."
    finding += f" The log-likelihood is {number(total)}." if np.isfinite(total) else ""
    key_figures = {"log_likelihood": "Log-likelihood", "per_step": "Per step"}
    figures = {"surprise": _surprise_chart(sequences, surprise, public)}
    return Report(
        subject.said(finding), summary, frozenset(summary if public else ()), key_figures, tables, figures, notes
    )


def _scores(sequences: Sequences, evidence: Floats, surprise: Floats, given: Bools, unknown: Bools) -> pl.DataFrame:
    firsts = sequences.offsets[:-1]
    steps, totals = np.add.reduceat(given, firsts, dtype=np.int64), np.add.reduceat(evidence, firsts)
    unseen = np.add.reduceat(unknown, firsts, dtype=np.int64)
    per_step = totals / np.where(steps > 0, steps, np.nan)
    peaks = _peaks(surprise, firsts)
    frame = pl.DataFrame(
        {
            "sequence": sequences.ids,
            "steps": steps,
            "log_likelihood": totals,
            "per_step": per_step,
            "unseen": unseen,
            "worst_step": pl.Series(
                np.where(np.isnan(surprise[peaks]), np.nan, peaks - firsts + 1), nan_to_null=True
            ).cast(pl.Int64),
        }
    )
    return beside(frame, sequences.per_sequence().get_columns())[np.lexsort((per_step, -unseen))]


def _peaks(values: Floats, firsts: Ints) -> Ints:
    """Where each stretch has its first largest value."""
    values = np.where(np.isnan(values), -np.inf, values)
    tops = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, firsts), np.diff(firsts, append=len(values))))
    return tops[np.searchsorted(tops, firsts)]


def _surprise_chart(sequences: Sequences, surprise: Floats, public: bool) -> Chart:
    firsts = np.linspace(0, len(surprise), min(len(surprise), _MOST_PEAKS), endpoint=False).astype(np.int64)
    peaks = _peaks(np.where(np.isinf(surprise), np.nan, surprise), firsts)
    x, title = charts.time_axis(sequences, peaks)
    caption = "A peak is an observation that the model did not expect."
    caption += f" Shows the highest in each of {len(peaks):,} stretches." * (len(peaks) < len(surprise))
    return Chart(
        curves([Line("Surprise", x, surprise[peaks])], title, "Surprise"), "Surprise at each step", caption, public
    )
