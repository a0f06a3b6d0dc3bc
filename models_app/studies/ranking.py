"""Ranks methods that were tested on the same held-out cases, and says whether the lead is more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.figures.bars import bars
from models_app.report import Chart, Report, Sheet
from models_app.wording import percent


@dataclass(frozen=True)
class Entry:
    """One method's results: for each case, whether it was right, and its log-loss."""

    method: str
    name: str
    right: Bools
    losses: Floats


def rank(entries: Sequence[Entry], baseline: tuple[str, float], groups: Ints, cases: str) -> Report:
    """baseline: its name and accuracy. groups: cases with the same number, such as one sentence's, err together."""
    ranked = sorted(entries, key=lambda entry: (-entry.right.mean(), entry.losses.mean()))
    best, (baseline_name, baseline_accuracy) = ranked[0], baseline
    rows = [
        {
            "method": entry.method,
            "name": entry.name,
            "accuracy": entry.right.mean(),
            "log_loss": entry.losses.mean(),
            "behind": best.right.mean() - entry.right.mean(),
            "margin": _margin(best.right, entry.right, groups),
        }
        for entry in ranked
    ]
    frame = pl.DataFrame(rows).with_columns(clearly_behind=pl.col("behind") > pl.col("margin"))
    names = frame["name"].to_list()
    accuracy = bars(
        [*names, baseline_name],
        {"Accuracy": [*frame["accuracy"], baseline_accuracy]},
        f"Held-out {cases} labelled rightly",
        written=percent,
        label_width=32,
    )
    loss = bars(names, {"Log-loss": frame["log_loss"].round(3)}, "Log-loss", label_width=32)
    caption = "A method is clearly behind the best where the gap exceeds its margin, the 95% range of chance."
    return Report(
        finding=_finding(frame, baseline_accuracy, cases),
        summary={"best": best.method, "accuracy": rows[0]["accuracy"], "baseline_accuracy": baseline_accuracy},
        tables={"methods": Sheet(frame, "Methods", caption)},
        figures={
            "accuracy": Chart(accuracy, "How often each is right", "All were tested on the same held-out data."),
            "log_loss": Chart(loss, "How sound its probabilities are", "Lower is better. Sure mistakes cost the most."),
        },
    )


def _margin(best: Bools, other: Bools, groups: Ints) -> float:
    """Half the width of a 95% interval for the paired difference in accuracy."""
    differences = best.astype(float) - other
    by_group = np.bincount(groups, differences - differences.mean())
    return float(1.96 * np.sqrt((by_group**2).sum()) / len(differences))


def _finding(frame: pl.DataFrame, baseline: float, cases: str) -> str:
    best, rivals = frame.row(0, named=True), frame[1:].filter(~pl.col("clearly_behind"))["name"].to_list()
    if best["accuracy"] <= baseline:
        return f"No method beats the baseline, which is right for {percent(baseline)} of held-out {cases}."
    lead = f"{best['name']} does best, with {percent(best['accuracy'])} of held-out {cases} right."
    if not rivals:
        return f"{lead} Its lead is more than chance." if len(frame) > 1 else lead
    others = f"{rivals[0]} is" if len(rivals) == 1 else f"{len(rivals)} others are"
    return f"{lead} {others} so close that the gap could be chance."
