"""Where a forecast or a simulation starts from."""

from dataclasses import dataclass, field

import numpy as np

from models_app.compute.arrays import Floats
from models_app.compute.chain.forecast import mixed, standing
from models_app.compute.errors import InputError, quoted, unknown
from models_app.intake.sequences.model import Sequences
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.paths import has_outcomes, outcomes
from models_app.kinds.contract import Inputs
from models_app.kinds.probabilities import distribution_over
from models_app.kinds.sequence_options import read_sequences
from models_app.wording import counted

LEAST_TO_HIDE_A_START = 10


@dataclass(frozen=True)
class Origin:
    """`now` is a distribution over the walk's nodes. `words` opens a sentence. `shows_rows` if it tells of the data."""

    now: Floats
    words: str
    notes: list[str] = field(default_factory=list)
    shows_rows: bool = False


def given_origin(chain: Chain, inputs: Inputs) -> Origin | None:
    start, history = inputs.options.get("start"), inputs.options.get("history")
    if start is not None and history is not None:
        raise InputError("Give either `start` or `history`, not both.", "start")
    if start is not None:
        shares = distribution_over(chain.states, start, "The start's probabilities", "start")
        backs_off = "A start says nothing of earlier states, so the first steps back off to a shorter context."
        notes = [backs_off] if chain.order > 1 else []
        words = f"After {quoted(chain.states[shares.argmax()])}" if shares.max() == 1 else "From this start"
        return Origin(_over_nodes(chain, shares), words, notes)
    if history is None:
        return None
    run = read_sequences(Inputs({"history": history}), fitted=chain.reading, known=chain.states)
    if len(run.symbols) > len(chain.states):
        raise unknown("state", run.symbols[len(chain.states)], chain.states, "history")
    latest = " > ".join(chain.states[code] if code >= 0 else "?" for code in run.codes[-chain.order :])
    origin = where_now(chain, run)
    return Origin(origin.now, f"After {quoted(latest, 80)}", origin.notes)


def where_now(chain: Chain, data: Sequences) -> Origin:
    nodes, lags, depths = standing(chain.counts, chain.walk, data.codes, data.offsets)
    weights = (nodes >= 0) * (1.0 if data.weights is None else data.weights[data.offsets[1:] - 1])
    if not weights.any():
        raise InputError("No sequence has a state that the chain knows.")
    used = weights > 0
    words = "From where the sequence stands now" if len(data) == 1 else "From where the sequences stand now"
    now = mixed(chain.walk, nodes[used], lags[used], weights[used])
    return Origin(now, words, context_notes(chain, nodes[used], depths[used]), True)


def context_notes(chain: Chain, nodes: np.ndarray, depths: np.ndarray) -> list[str]:
    notes = []
    if short := int(
        np.count_nonzero((depths < chain.order) & (chain.walk.state_of[nodes] < len(chain.states) - chain.endings))
    ):
        whose = "The last" if len(nodes) == 1 else f"For {counted(short, 'sequence')}, the last"
        used = f"the last {depths[0]}" if len(nodes) == 1 else "a shorter context"
        notes.append(f"{whose} {chain.order} states are no context that was seen, so the chain backed off to {used}.")
    for state in np.intersect1d(nodes, chain.never_left)[:3]:
        rule = "every next state is taken to be as likely" if chain.settings.smoothing else "it is taken to stay there"
        notes.append(f"{quoted(chain.states[state])} was never left in the data, so {rule}.")
    return notes


def beginning(chain: Chain, sees_rows: bool) -> Origin:
    """How a new sequence begins. The beginnings of a few would give them away, so a visitor gets the usual mix."""
    data, count = chain.data, len(chain.states)
    if data is None:
        return Origin(_over_nodes(chain, chain.shares), "From an even start")
    few = len(data) < LEAST_TO_HIDE_A_START
    firsts = data.codes[data.offsets[:-1]]
    weights = (
        sum(outcomes(data)[:2])
        if has_outcomes(data)
        else None
        if data.weights is None
        else data.weights[data.offsets[:-1]]
    )
    shares: np.ndarray = np.bincount(firsts + 1, weights, count + 1)[1:]
    if (few and not sees_rows) or not shares.any():
        shares = chain.shares * (np.arange(count) < count - chain.endings)
        shares = shares if shares.any() else chain.shares
        return Origin(_over_nodes(chain, shares / shares.sum()), "From the usual mix of states")
    return Origin(_over_nodes(chain, shares / shares.sum()), "For a new sequence", shows_rows=few)


def default_origin(chain: Chain, sees_rows: bool) -> Origin:
    """Where the fitted sequences stand, unless they have ended or may not be seen."""
    if chain.data is None or chain.endings or not sees_rows:
        return beginning(chain, sees_rows)
    return where_now(chain, chain.data)


def _over_nodes(chain: Chain, shares: Floats) -> Floats:
    return np.append(shares, np.zeros(chain.walk.nodes - len(shares)))
