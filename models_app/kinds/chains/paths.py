"""Sequences as a chain counts them: with the ending that each came to."""

from dataclasses import dataclass, replace

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.intake.sequences.model import Sequences

END, CONVERSION, NO_CONVERSION = "(end)", "(conversion)", "(no conversion)"
OUTCOMES = ("conversions", "nulls", "conversion_value")


@dataclass(frozen=True)
class Paths:
    """`data`, with one more step at the close of each sequence where there are `endings` (sequences,)."""

    data: Sequences
    endings: Ints | None
    codes: Ints
    offsets: Ints
    weights: Floats | None

    def along(self, values: np.ndarray) -> np.ndarray:
        """A value for each step of the data, as one for each step here."""
        return values if self.endings is None else _closed(self.data, values, values[self.data.offsets[1:] - 1])


def paths_of(data: Sequences, endings: Ints | None) -> Paths:
    if endings is None:
        return Paths(data, None, data.codes, data.offsets, data.weights)
    offsets = data.offsets + np.arange(len(data.offsets))
    paths = Paths(data, endings, _closed(data, data.codes, endings), offsets, None)
    return paths if data.weights is None else replace(paths, weights=paths.along(data.weights))


def _closed(data: Sequences, values: np.ndarray, last: np.ndarray) -> np.ndarray:
    return np.insert(values, data.offsets[1:], last)


def has_outcomes(data: Sequences) -> bool:
    return data.carried is not None and "conversions" in data.carried.columns


def outcomes(data: Sequences) -> tuple[Floats, Floats, Floats]:
    """(sequences,) how often each converted, how often it did not, and what its conversions were worth."""
    assert data.carried is not None
    given = {
        name: np.maximum.reduceat(data.carried[name].fill_null(0).to_numpy(), data.offsets[:-1])
        for name in OUTCOMES
        if name in data.carried.columns
    }
    won = given["conversions"]
    lost = given.get("nulls", (won == 0).astype(np.float64))
    weights = 1.0 if data.weights is None else data.weights[data.offsets[:-1]]
    return won * weights, lost * weights, given.get("conversion_value", 0.0) * weights * (won > 0)


def ending_names(data: Sequences) -> tuple[str, ...]:
    """The absorbing states to add, in further brackets where the data already has such a name."""
    names: tuple[str, ...] = (END,) if data.reading.ends else ()
    if has_outcomes(data):
        names = (CONVERSION, NO_CONVERSION)
    if names == (END,) and END in data.symbols and np.all(data.codes[data.offsets[1:] - 1] == data.symbols.index(END)):
        return ()
    while set(names) & set(data.symbols):
        names = tuple(f"({name})" for name in names)
    return names


def fitted_paths(data: Sequences) -> Paths:
    """A path that both converted and did not is counted twice, once with each ending."""
    first_ending = len(data.symbols)
    if not has_outcomes(data):
        return paths_of(data, np.full(len(data), first_ending) if ending_names(data) else None)
    counts = np.concatenate(outcomes(data)[:2])
    failed, chosen = np.divmod(np.flatnonzero(counts), len(data))
    assert data.carried is not None
    others = data.carried.drop(OUTCOMES, strict=False)
    both = replace(data, carried=others if others.width else None, weights=None).subset(chosen)
    return paths_of(replace(both, weights=np.repeat(counts[counts > 0], both.lengths)), first_ending + failed)
