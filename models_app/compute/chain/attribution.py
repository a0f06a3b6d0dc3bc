"""Removal effects (Anderl, Becker, von Wangenheim and Schumann, 2016), solved exactly rather than simulated."""

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.counting import count_contexts
from models_app.compute.chain.solving import Transient
from models_app.compute.chain.structure import reaching
from models_app.compute.chain.walk import lift
from models_app.compute.progress import report_progress

MOST_CHANNELS = 2_000


def removal_effects(
    codes: Ints, offsets: Ints, weights: Floats, channels: int, order: int, values: Floats
) -> tuple[Floats, Floats]:
    """(channels,) the shares of conversions, and of their value, that are lost if paths stop at each channel.

    Every path ends in the code `channels`, for a conversion, or the one after. `values` (paths,) is their summed worth.
    """
    # With a symbol before each path, its first steps have contexts of their own.
    start, won = channels + 2, channels
    codes, weights = np.insert(codes, offsets[:-1], start), np.insert(weights, offsets[:-1], weights[offsets[:-1]])
    offsets = offsets + np.arange(len(offsets))
    counts = count_contexts(codes, offsets, channels + 3, order, weights)
    walk, last_contexts = lift(counts), counts.trace(codes, offsets).contexts[offsets[1:] - 1]
    converted = walk.state_of == won
    live = reaching(walk.moves, converted, ~converted) & ~converted
    if not live[start]:
        return np.zeros(channels), np.zeros(channels)

    worth = np.bincount(last_contexts, values, len(counts.totals))
    paid = np.flatnonzero(worth[1:]) + 1
    earned = np.bincount(walk.node_of[paid], worth[paid] / counts.totals[paid], walk.nodes)
    rewards = np.column_stack((walk.moves @ converted.astype(np.float64), earned))
    origin = (np.arange(walk.nodes) == start).astype(np.float64)
    system = Transient(walk.moves, live, MOST_CHANNELS + 1)
    expected, visits = system.gathered(rewards[live]), system.visits(origin[live])
    whole = origin[live] @ expected

    lost = np.zeros((channels, 2))
    states = walk.state_of[live]
    inverse = system.gathered(np.eye(len(states))) if len(states) <= MOST_CHANNELS + 1 else None
    for channel in np.unique(states[states < channels]):
        report_progress(channel / channels, "Removing each channel in turn")
        if inverse is None:
            rest = live & (walk.state_of != channel)
            lost[channel] = whole - Transient(walk.moves, rest).visits(origin[rest]) @ rewards[rest]
        else:
            own = np.flatnonzero(states == channel)
            first_visits = np.linalg.solve(inverse[np.ix_(own, own)].T, visits[own])
            lost[channel] = first_visits @ expected[own]
    effects = np.clip(lost / np.where(whole > 0, whole, 1), 0, 1)
    return effects[:, 0], effects[:, 1]
