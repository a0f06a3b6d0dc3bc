"""Which channels the conversions are owed to."""

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats
from models_app.compute.chain.attribution import MOST_CHANNELS, removal_effects
from models_app.compute.errors import quoted
from models_app.figures.bars import MOST_BARS, bars
from models_app.kinds.chains.evidence import Evidence
from models_app.kinds.chains.parts import only
from models_app.kinds.chains.paths import has_outcomes, outcomes
from models_app.report import Chart, Report, Sheet
from models_app.wording import number, percent

_MOST_COMPARED = 6


def describe_attribution(evidence: Evidence) -> Report:
    chain, paths, data = evidence.chain, evidence.paths, evidence.chain.data
    if data is None or paths.weights is None or not has_outcomes(data):
        return Report()
    channels = len(data.symbols)
    if channels > MOST_CHANNELS:
        return Report(
            notes=[f"Removal effects are worked out for at most {MOST_CHANNELS:,} channels. Merge some with `recode`."]
        )
    won, lost, value = outcomes(data)
    values = np.concatenate((value[won > 0], np.zeros(np.count_nonzero(lost))))
    effects, value_effects = removal_effects(paths.codes, paths.offsets, paths.weights, channels, chain.order, values)

    given = np.flatnonzero(data.codes >= 0)
    firsts, stops = np.searchsorted(given, data.offsets[:-1]), np.searchsorted(given, data.offsets[1:])
    touched = firsts < stops
    touches = {"first_touch": data.codes[given[firsts[touched]]], "last_touch": data.codes[given[stops[touched] - 1]]}
    columns = {"state": chain.names.head(channels), "removal_effect": effects, "conversions": _shared(effects, won)}
    columns |= {name: np.bincount(codes, won[touched], channels) for name, codes in touches.items()}
    summary = {"conversions": float(won.sum()), "conversion_rate": float(won.sum() / (won + lost).sum())}
    if "conversion_value" in chain.settings.columns:
        summary["conversion_value"] = float(value.sum())
        columns["value"] = _shared(value_effects, value)
        columns |= {f"{name}_value": np.bincount(codes, value[touched], channels) for name, codes in touches.items()}
    ranked = np.argsort(-effects, kind="stable")
    frame = pl.DataFrame(columns)[ranked]

    notes = ["Smoothing plays no part in the attribution."] if chain.settings.smoothing else []
    if "nulls" not in chain.settings.columns:
        notes.append("With no column of non-conversions, each path without a conversion was counted as one.")
    top, few = frame.head(MOST_BARS), frame.head(_MOST_COMPARED)
    removal = bars(
        top["state"].to_list(), {"Lost": top["removal_effect"]}, written=percent, colours=ranked[:MOST_BARS].tolist()
    )
    credit = {"Markov chain": few["conversions"], "First touch": few["first_touch"], "Last touch": few["last_touch"]}
    credited = bars(
        few["state"].to_list(),
        credit,
        "Conversions",
        written=lambda share: number(round(share, 0 if share >= 100 else 1)),
    )
    return Report(
        finding=f"You would miss {quoted(frame['state'][0])} most: "
        f"without it, {percent(effects.max())} of conversions would be lost.",
        summary=summary,
        key_figures={"conversions": "Conversions"},
        tables={
            "attribution": Sheet(
                frame, "Attribution", "Conversions are shared out in proportion to the removal effects."
            )
        },
        figures={
            "removal": Chart(
                removal,
                "What each channel is worth",
                "The share of conversions lost if every path through the channel stopped there."
                + only(len(top), channels, "strongest"),
            ),
            "attribution": Chart(
                credited,
                "Conversions credited",
                "By the chain, and by giving all the credit to a path's first or last channel."
                + only(len(few), channels, "strongest"),
            ),
        },
        notes=notes,
    )


def _shared(effects: Floats, amounts: Floats) -> Floats:
    return effects / (effects.sum() or 1) * amounts.sum()
