"""A hidden Markov model's report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats
from models_app.compute.errors import listed, quoted
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import CLOSE_BIC
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.outlook import moments
from models_app.kinds.hmms import charts
from models_app.kinds.hmms.charts import rounded
from models_app.kinds.hmms.model import HiddenModel, Training
from models_app.report import Chart, Public, Report, Sheet
from models_app.wording import counted, number

_MOST_CELLS_LISTED = 100_000
_LONG_RUN = 1000


def grid_frame(
    headings: tuple[str, str], rows: Sequence[str], columns: Sequence[str], probabilities: Floats
) -> pl.DataFrame:
    """A row for each cell. A large grid leaves out the cells that are as good as zero."""
    down, across = np.nonzero(probabilities > (1e-12 if probabilities.size > _MOST_CELLS_LISTED else -1))
    names = [pl.Series(heading, labels, pl.String) for heading, labels in zip(headings, (rows, columns), strict=True)]
    return pl.DataFrame(
        [names[0].gather(down), names[1].gather(across), pl.Series("probability", probabilities[down, across])]
    )


def usual_shares(model: HiddenModel) -> Floats:
    """How the fitted steps divide among the states or, without any, how a long run would."""
    return model.training.shares if model.training else model.hmm.ahead(model.hmm.start, _LONG_RUN).mean(axis=0)


def typical(model: HiddenModel, state: int) -> str:
    """What a state looks like, in a few words."""
    emission = model.hmm.emission
    if isinstance(emission, Categorical):
        chances = emission.probabilities[state]
        ranked = np.argsort(-chances, kind="stable")[:3]
        enough = ranked[: 1 + np.searchsorted(chances[ranked].cumsum(), 2 / 3)]
        names = " or ".join(quoted(model.symbols[symbol], 30) for symbol in enough)
        return f"{'mostly' if chances[enough].sum() > 0.5 else 'often'} {names}"
    means = moments(emission)[0][state]
    return ", ".join(f"{name} about {number(mean)}" for name, mean in zip(model.columns[:3], means, strict=False))


def where_now(model: HiddenModel, belief: Floats) -> str:
    state = int(belief.argmax())
    return f"{model.states[state]} ({rounded(belief[state])} likely; {typical(model, state)})"


def describe(model: HiddenModel) -> Report:
    hmm, training, shares = model.hmm, model.training, usual_shares(model)
    fit = training.fit if training else None
    summary: dict[str, Any] = {
        "states": list(model.states),
        "state_count": hmm.states,
        "emission": model.emission_name,
        "source": model.source,
        "parameters": hmm.parameters(),
        **{name: getattr(fit, name, None) for name in ("log_likelihood", "iterations", "converged", "aic", "bic")},
    }
    key_figures = {"state_count": "Hidden states"}
    if training:
        summary |= {"sequences": len(training.sequences), "observations": training.fit.observations}
        key_figures |= {"observations": "Observations", "log_likelihood": "Log-likelihood", "bic": "BIC"}
    public, tables = frozenset(summary), _tables(model, shares)
    if training and len(training.now) == 1:
        summary["current_state"] = model.states[training.now[0].argmax()]
        key_figures = {"state_count": "Hidden states", "current_state": "State now", **key_figures}
    return Report(
        finding=_finding(model, shares),
        summary=summary,
        public_summary=public,
        key_figures=key_figures,
        tables=tables,
        figures=_figures(model, shares),
        notes=[*map(Public, [*_warnings(model), *model.notes]), *(training.sequences.notes if training else ())],
        page={
            "states": list(model.states),
            "descriptions": tables["states"].frame.select("state", "typical").rows(),
            "not_asked": ["append"],
            "example": _example(model),
            "has_data": training is not None,
            "midway": model.start_is_anecdotal,
            "step": model.reading.step,
        },
    )


def _finding(model: HiddenModel, shares: Floats) -> str:
    training, states = model.training, counted(model.hmm.states, "hidden state")
    if training and training.comparison is not None:
        if model.hmm.states == 1:
            return Public("The data shows no sign of separate regimes: one state describes it best.")
        opening = f"The data is best described by {states}."
    else:
        how = {"learned": "learned from the data", "counted": "counted from the known ones", "typed": "as typed"}
        opening = f"{states}, {how.get(model.source, 'refined on the data')}."
    if training is None or len(training.now) > 1:
        commonest = int(shares.argmax())
        return Public(
            f"{opening} The commonest is {model.states[commonest]}, at {rounded(shares[commonest])} of steps."
        )
    following = training.now[0] @ model.hmm.transitions
    state = int(following.argmax())
    coming = "to stay there" if state == training.now[0].argmax() else f"to move to {model.states[state]}"
    now = where_now(model, training.now[0])
    return f"{opening} It is now in {now}, and most likely {coming} next ({rounded(following[state])})."


def _example(model: HiddenModel) -> str:
    """Observations as one would type them."""
    emission, states = model.hmm.emission, [0, 0, model.hmm.states - 1]
    if isinstance(emission, Categorical):
        return " > ".join(model.symbols[symbol] for symbol in emission.probabilities[states].argmax(axis=1))
    means = moments(emission)[0][states]
    steps = [
        " ".join(f"{mean:.3g}" if isinstance(emission, Gaussian) else f"{mean:.0f}" for mean in step) for step in means
    ]
    return ("; " if len(model.columns) > 1 else " ").join(steps)


def _tables(model: HiddenModel, shares: Floats) -> dict[str, Sheet]:
    hmm, states, training = model.hmm, model.states, model.training
    leaving = 1 - hmm.transitions.diagonal()
    overview = {
        "state": states,
        "typical": [typical(model, state) for state in range(hmm.states)],
        "share": shares,
        "mean_stay": pl.Series(1 / np.where(leaving > 1e-9, leaving, np.nan), nan_to_null=True),
    }
    stay = f"The mean stay is in {model.reading.step}s, and blank for a state that is never left."
    tables = {
        "states": Sheet(pl.DataFrame(overview), "The states", stay, public=True),
        "start": Sheet(pl.DataFrame({"state": states, "probability": hmm.start}), "Start", public=True),
        "transitions": Sheet(grid_frame(("from", "to"), states, states, hmm.transitions), "Transitions", public=True),
        "emissions": Sheet(_emissions(model), "What each state shows", public=True),
    }
    if isinstance(hmm.emission, Gaussian) and hmm.emission.full:
        tables["correlations"] = Sheet(
            _correlations(model, hmm.emission), "Correlations within each state", public=True
        )
    if training and training.comparison is not None:
        tables["comparison"] = Sheet(
            training.comparison, "Numbers of states compared", "The lowest BIC wins.", public=True
        )
    if training:
        best = training.now.argmax(axis=1)
        now = {
            "sequence": training.sequences.ids,
            "state": pl.Series(states).gather(best),
            "probability": training.now.max(axis=1),
        }
        tables["current"] = Sheet(pl.DataFrame(now), "Where each sequence stands now")
    return tables


def _emissions(model: HiddenModel) -> pl.DataFrame:
    emission = model.hmm.emission
    if isinstance(emission, Categorical):
        return grid_frame(("state", "symbol"), model.states, model.symbols, emission.probabilities)
    if isinstance(emission, Gaussian):
        names = {"state": np.repeat(model.states, len(model.columns)), "column": model.columns * len(model.states)}
        return pl.DataFrame({**names, "mean": emission.means.ravel(), "sd": emission.sds.ravel()})
    return pl.DataFrame({"state": model.states, "rate": emission.rates})


def _correlations(model: HiddenModel, emission: Gaussian) -> pl.DataFrame:
    state, first, second = np.nonzero(np.triu(np.ones_like(emission.covariances), 1))
    covariances, columns = emission.covariances[state, first, second], pl.Series(model.columns)
    return pl.DataFrame(
        {
            "state": pl.Series(model.states).gather(state),
            "column": columns.gather(first),
            "with": columns.gather(second),
            "correlation": covariances / emission.sds[state, first] / emission.sds[state, second],
            "covariance": covariances,
        }
    )


def _figures(model: HiddenModel, shares: Floats) -> dict[str, Chart]:
    emission, training, figures = model.hmm.emission, model.training, {}
    if training:
        figures["timeline"] = charts.timeline_chart(model, training.sequences, training.glimpse)
    if isinstance(emission, Categorical):
        figures["emissions"] = charts.symbol_chart(model, emission, shares)
    elif training:
        figures |= charts.distribution_charts(model, emission, training)
    if training and training.comparison is not None:
        figures["comparison"] = charts.comparison_chart(training.comparison)
    figures |= charts.chain_charts(model.states, model.hmm.transitions, shares)
    if training and training.fit.traces:
        figures["likelihood"] = charts.climb_chart(training.fit)
    return figures


def _warnings(model: HiddenModel) -> list[str]:
    training, emission, notes = model.training, model.hmm.emission, []
    if training is None:
        return []
    fit = training.fit
    if not fit.converged:
        notes.append(
            f"The fit was still improving after {counted(fit.iterations, 'iteration')}. Allow more, and refit."
        )
    if training.comparison is not None:
        notes += _doubts_about_count(training, training.comparison)
    if model.hmm.parameters() > fit.observations / 3:
        notes.append(
            f"The model fits {model.hmm.parameters():,} numbers to only {counted(fit.observations, 'observation')}, "
            "so it may describe chance rather than a pattern."
        )
    if rare := charts.named(model.states, np.flatnonzero(training.shares * fit.observations < 0.5)):
        notes.append(f"The data never uses {listed(rare)}, so it says nothing about them.")
    if isinstance(emission, Gaussian):
        narrow = np.flatnonzero((emission.sds <= emission.floors * 1.001).any(axis=1))
        if len(narrow):
            notes.append(
                f"The spread of {listed(charts.named(model.states, narrow))} is held at a floor. "
                "Such a state stands for a repeated value or an outlier, which may not be a regime."
            )
    if model.source == "counted" and (labels := training.sequences.labels):
        is_left = (labels.codes[:-1] >= 0) & (labels.codes[1:] >= 0)
        is_left[training.sequences.offsets[1:-1] - 1] = False
        if len(never := np.setdiff1d(np.arange(model.hmm.states), labels.codes[:-1][is_left])):
            notes.append(
                f"Nothing ever followed {listed(charts.named(model.states, never))}, so what comes next is a guess."
            )
    return notes


def _doubts_about_count(training: Training, comparison: pl.DataFrame) -> list[str]:
    if comparison["chosen"][-1]:
        return [
            f"The search stopped at {counted(len(comparison), 'state')}, and more may fit better. Give a number to try."
        ]
    rivals = comparison.filter(~pl.col("chosen"), pl.col("bic") < training.fit.bic + CLOSE_BIC).sort("bic")["states"]
    return [f"A model with {counted(rivals[0], 'state')} is nearly as good."] if len(rivals) else []
