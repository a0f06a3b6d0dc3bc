"""Answers which sequences are unusual."""

from dataclasses import replace

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.chain.scoring import Scores, score
from models_app.compute.errors import InputError, quoted
from models_app.intake.sequences.model import Coded, Sequences
from models_app.kinds.chains.evidence import Evidence
from models_app.kinds.chains.forecasting import with_kept
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.parts import public
from models_app.kinds.chains.paths import Paths, paths_of
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.sequence_options import gives_sequences, read_sequences, sequence_size, unknown_note
from models_app.report import Report, Sheet
from models_app.wording import counted, percent

_MOST_UNUSUAL = 25
_RANKED = (
    "The most unusual come first: those with moves never seen before, and then by how likely their average step is."
)


def estimate_score(chain: Chain, inputs: Inputs) -> Cost:
    size = sequence_size(inputs, chain.reading)
    if chain.data and (inputs.options.get("within") or not gives_sequences(inputs)):
        size = replace(size, steps=size.steps + chain.data.steps)
    return size.cost + Cost(len(chain.counts.counts) * 5e-8, len(chain.counts.counts) * 50)


def score_sequences(chain: Chain, inputs: Inputs) -> Report:
    chain, is_new = chain.within(inputs), gives_sequences(inputs)
    if is_new:
        data = read_sequences(inputs, fitted=chain.reading, known=chain.states)
    elif chain.data is not None and inputs.sees_rows:
        data = replace(chain.data, carried=None, notes=())
    else:
        raise InputError("Give the sequences to score.", "text")
    paths = _ended(chain, data, inputs.options.get("ends") != "open")
    trace = chain.counts.trace(paths.codes, paths.offsets)
    scores = score(chain.counts, chain.settings.smoothing, trace, paths.codes, paths.offsets)
    ranking = scores.ranking()
    frame = with_kept(_frame(chain, paths, scores, ranking), data, ranking)

    weights = np.ones(len(data)) if data.weights is None else data.weights[data.offsets[:-1]]
    possible, flagged = float(weights @ scores.log_likelihood), int(np.count_nonzero(scores.unseen))
    notes = [*unknown_note(data, len(chain.states)), *data.notes]
    if impossible := int(np.count_nonzero(scores.impossible)):
        notes.append(
            f"{counted(impossible, 'sequence')} had a step with no chance at all, so the log-likelihood is empty. "
            "The figure per step goes by the other steps."
        )
    summary = {"log_likelihood": None if impossible else possible, "log_likelihood_of_possible_steps": possible}
    summary |= {"sequences": len(data), "flagged": flagged}
    report = Report(_finding(frame, flagged), summary, tables={"scores": Sheet(frame, "Scores", _RANKED)}, notes=notes)
    return public(report, is_new and inputs.table is None)


def _ended(chain: Chain, data: Sequences, may_end: bool) -> Paths:
    """A path with several endings is scored without one, since which it came to is not known."""
    end = len(chain.states) - 1
    if not (may_end and chain.endings == 1):
        return paths_of(data, None)
    return paths_of(data, np.where(data.codes[data.offsets[1:] - 1] == end, -1, end))


def describe_unusual(evidence: Evidence) -> Report:
    chain, paths = evidence.chain, evidence.paths
    if len(paths.data) < 3 or chain.endings > 1:
        return Report()
    scores = score(chain.counts, chain.settings.smoothing, evidence.trace, paths.codes, paths.offsets)
    frame = _frame(chain, paths, scores, scores.ranking(_MOST_UNUSUAL)).drop("unseen", "log_likelihood")
    caption = "The fitted sequences whose average step is least likely, each with its least likely move."
    return Report(tables={"unusual": Sheet(frame, "The most unusual cases", caption)})


def _frame(chain: Chain, paths: Paths, scores: Scores, chosen: Ints) -> pl.DataFrame:
    data, worst = paths.data, scores.worst[chosen]
    at, names = paths.offsets[chosen] + np.maximum(worst, 0), max(data.symbols, chain.states, key=len)
    target = Coded(np.where(worst >= 0, paths.codes[at], -1), names).series("to")
    source = Coded(np.where(worst > 0, paths.codes[at - 1], -1), names).series("from")
    frame = pl.DataFrame(
        {
            "sequence": data.ids.gather(chosen),
            "steps": scores.steps[chosen],
            "log_likelihood": np.where(scores.impossible[chosen] > 0, np.nan, scores.log_likelihood[chosen]),
            "per_step": scores.per_step[chosen],
            "unseen": scores.unseen[chosen],
            "worst_step": pl.Series(worst + 1).replace(0, None),
            "worst_move": (source + " > " + target).fill_null(target),
            "worst_probability": np.where(worst >= 0, np.exp(scores.worst_log[chosen]), np.nan),
        }
    ).fill_nan(None)
    if data.times is None:
        return frame
    return frame.with_columns(
        time=data.times.gather(data.offsets[chosen] + np.clip(worst, 0, data.lengths[chosen] - 1))
    )


def _finding(frame: pl.DataFrame, flagged: int) -> str:
    top = frame.row(0, named=True)
    if top["worst_move"] is None:
        return "No sequence has two states in a row, so there is nothing to score."
    move = f"its least likely move is {quoted(top['worst_move'], 100)} ({percent(top['worst_probability'])})"
    if len(frame) == 1:
        return f"In this sequence of {counted(top['steps'], 'move')}, {move.replace('its', 'the', 1)}."
    strange = f" {counted(flagged, 'sequence')} had a step that was never seen before." if flagged else ""
    return f"The most unusual of {len(frame):,} is {quoted(top['sequence'])}: {move}.{strange}"
