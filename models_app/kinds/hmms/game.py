"""Rock-paper-scissors against a window model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from rest_framework import serializers

from models_app.intake.sequences.model import Coded, Sequences
from models_app.kinds.hmms.windows import window_chart, window_model
from models_app.kinds.options import Options, seed_field
from models_app.report import Figure
from models_app.wording import counted, number

THROWS = ("scissors", "rock", "paper")
"""Each is beaten by the next."""

MOST_ROUNDS = 10_000
WINDOWS = range(1, 7)


class GameOptions(Options):
    throws = serializers.RegexField("^[012]*$", allow_blank=True, default="", max_length=MOST_ROUNDS)
    window = serializers.IntegerField(default=2, min_value=WINDOWS[0], max_value=WINDOWS[-1])
    seed = seed_field()


@dataclass(frozen=True)
class Plan:
    """The model's throw for the coming round, why it chose that, and a chart of all that it has learnt."""

    throw: int
    reason: str
    learnt: Figure | None = None


def plan(options: dict[str, Any]) -> Plan:
    """From the rounds already played, and nothing else."""
    codes = np.array([int(throw) for throw in options["throws"]], np.int32)
    random = np.random.default_rng([options["seed"], len(codes)])
    if len(codes) < 2:
        return Plan(int(random.integers(3)), "It had too little to go on, so it threw at random.")
    width = min(options["window"], len(codes) - 1)
    model = window_model(Sequences(Coded(codes, THROWS), np.array([0, len(codes)]), pl.Series(["1"])), width)
    runs = model.windows.runs
    context = runs.context_after(codes)
    expected, used = int(model.windows.favourites[context]), int(runs.lengths(np.array(context)))
    followers, counts = runs.followers(context)
    record = f"{THROWS[expected]} {number(counts[followers == expected][0])} of {counted(counts.sum(), 'time')}"
    recent = " then ".join(THROWS[code] for code in codes[len(codes) - used :])
    reason = f"After {recent}, you had thrown {record}." if used else f"In all, you had thrown {record}."
    if used < width:
        reason = (
            f"It had not seen what follows your last {counted(width, 'throw')}, so it looked back less far. {reason}"
        )
    return Plan((expected + 1) % 3, f"It expected {THROWS[expected]}. {reason}", window_chart(model).figure)
