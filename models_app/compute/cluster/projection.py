"""Lays points out in three dimensions, the first two of which are the flattest faithful picture."""

from dataclasses import dataclass

import numpy as np

from models_app.compute.arrays import Floats, Ints
from models_app.compute.distances import POWERS, Points, pairwise
from models_app.compute.parallel import parallel_map, spans

_AXES = 3
_LANDMARKS = 150
_SAMPLE = 5000
_WIDEST_FOR_COMPONENTS = 500


@dataclass(frozen=True)
class Projection:
    """Principal components of coordinates; under other metrics, landmark MDS (de Silva and Tenenbaum 2004).

    Both are linear: in the coordinates, or in the squared distances to the landmarks.
    shares: how much of the spread each axis shows.
    """

    centre: Floats
    basis: Floats
    shares: Floats
    landmarks: Points | None = None

    def place(self, points: Points) -> Floats:
        def place_span(span: tuple[int, int]) -> Floats:
            part = points[slice(*span)]
            features = part.values if self.landmarks is None else pairwise(part, self.landmarks) ** 2
            return (features - self.centre) @ self.basis

        return np.concatenate(parallel_map(place_span, spans(len(points), 8192)))


def project(points: Points, centres: Ints | None = None) -> Projection:
    """`centres` are points that must be among the landmarks."""
    rng = np.random.default_rng(0)
    if points.metric in POWERS and points.values.shape[1] <= _WIDEST_FOR_COMPONENTS:
        sample = points[rng.choice(len(points), min(len(points), _SAMPLE), replace=False)].values
        centred = sample - sample.mean(axis=0)
        _, vectors, shares = _leading(centred.T @ centred)
        return Projection(sample.mean(axis=0), vectors, shares)
    chosen = rng.choice(len(points), min(len(points), _LANDMARKS), replace=False)
    landmarks = points[chosen if centres is None else np.union1d(chosen, centres[:_LANDMARKS])]
    squared = pairwise(landmarks, landmarks) ** 2
    centre = squared.mean(axis=0)
    values, vectors, shares = _leading(-0.5 * (squared - centre - centre[:, None] + centre.mean()))
    stretch = np.divide(-0.5, np.sqrt(values), out=np.zeros(_AXES), where=shares > 1e-12)
    return Projection(centre, vectors * stretch, shares, landmarks)


def _leading(symmetric: Floats) -> tuple[Floats, Floats, Floats]:
    """The largest eigenvalues, their vectors with a fixed sign, and their shares. Zeros fill in for any lacking."""
    values, vectors = np.linalg.eigh(symmetric)
    values, lacking = np.maximum(values[::-1], 0), max(0, _AXES - len(values))
    vectors = vectors[:, ::-1][:, :_AXES]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    leading = np.pad(values[:_AXES], (0, lacking))
    return leading, np.pad(vectors, ((0, 0), (0, lacking))), leading / (values.sum() or 1.0)
