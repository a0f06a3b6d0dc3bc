from itertools import product

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from models_app.compute.segment import potts
from models_app.compute.segment.potts import Field, label_pixels, tally
from models_app.compute.segment.segmenting import segment
from models_app.kinds.segmentations.examples import landscape


def energy(pixels, labels, field):
    """Of one labelling or, along a first axis, of many."""
    misfit = ((pixels - field.colours[labels]) ** 2).sum(axis=(-3, -2, -1)) / (2 * field.variance)
    borders = sum((np.diff(labels, axis=axis) != 0).sum(axis=(-2, -1)) for axis in (-2, -1))
    return misfit + field.smoothness * borders


def agreement(labels, truth):
    counts = np.bincount(labels.ravel().astype(int) * 4 + truth.ravel(), minlength=16).reshape(4, 4)
    return counts[linear_sum_assignment(-counts)].sum() / truth.size


@pytest.mark.parametrize(("shape", "count"), [((3, 4), 2), ((1, 7), 3), ((7, 1), 3), ((1, 1), 2)])
@pytest.mark.parametrize("seed", range(5))
def test_the_least_energy_is_found_on_a_tiny_image(shape, count, seed):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, 256, (*shape, 3), np.uint8)
    field = Field(rng.uniform(0, 255, (count, 3)), 5000.0, 0.7)
    every = np.array(list(product(range(count), repeat=shape[0] * shape[1]))).reshape(-1, *shape)
    found = tally(pixels, label_pixels(pixels, field), field)
    assert found.energy == pytest.approx(energy(pixels, every, field).min())


@pytest.mark.parametrize("noise", [45, 90])
def test_smoothing_beats_plain_colour_clustering(noise):
    pixels, truth = landscape(240, 160, noise)
    plain, smoothed = segment(pixels, 4, 0.0, 0), segment(pixels, 4, 1.5, 0)
    assert agreement(smoothed.labels, truth) > 0.98
    assert max(agreement(plain.labels, truth), agreement(smoothed.by_colour, truth)) < 0.9


def test_tiles_leave_no_seams(monkeypatch):
    pixels, _ = landscape(240, 160)
    whole = segment(pixels, 4, 1.5, 0)
    monkeypatch.setattr(potts, "TILE", 50)
    assert np.mean(label_pixels(pixels, whole.field) != whole.labels) < 0.001


def test_a_flat_drawing_keeps_its_thin_lines():
    pixels = np.full((40, 40, 3), 255, np.uint8)
    pixels[7] = pixels[:, 21] = 0
    assert (segment(pixels, 2, 1.5, 0).labels == (pixels[..., 0] == 0)).all()


def test_a_speck_of_colour_in_a_large_drawing_gets_its_segment():
    pixels = np.full((900, 900, 3), 255, np.uint8)
    pixels[1, 1:3] = (255, 0, 0)
    assert segment(pixels, 2, 1.5, 0).tally.sizes.tolist() == [900 * 900 - 2, 2]
