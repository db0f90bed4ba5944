"""Seeded synthetic problems. Each takes the labels and a generator, and draws a row for each label."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
from numpy.random import Generator

from marginlab import Dataset, Feature, InputError

MAX_ROWS = 5_000_000


def separable(y: np.ndarray, rng: Generator) -> np.ndarray:
    """Class 1 where 3 x1 + 4 x2 > 0. No point lies within 0.5 of that line, so a hard margin exists."""
    along, across = rng.uniform(-2, 2, len(y)), (2 * y - 1) * rng.uniform(0.5, 2, len(y))
    return np.outer(along, [0.8, -0.6]) + np.outer(across, [0.6, 0.8])


def xor(y: np.ndarray, rng: Generator) -> np.ndarray:
    """Class 1 where x1 x2 > 0. No point lies within 0.1 of an axis, so the product has a margin."""
    first = rng.choice([-1.0, 1.0], len(y))
    signs = np.column_stack([first, first * (2 * y - 1)])
    return signs * rng.uniform(0.1, 1.0, (len(y), 2))


def moons(y: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw two interlocking half circles, with noise of deviation 0.2."""
    arc = _on_unit_circle(rng.uniform(0, np.pi, len(y)))
    return np.where(y[:, None] == 1, np.array([1.0, 0.5]) - arc, arc) + rng.normal(0, 0.2, arc.shape)


def circles(y: np.ndarray, rng: Generator) -> np.ndarray:
    """Radius 1 against radius 0.5, with noise of deviation 0.1."""
    ring = _on_unit_circle(rng.uniform(0, 2 * np.pi, len(y)))
    return ring * np.where(y == 1, 0.5, 1.0)[:, None] + rng.normal(0, 0.1, ring.shape)


def twonorm(y: np.ndarray, rng: Generator) -> np.ndarray:
    """Unit normals in 20 dimensions whose means lie 4 apart, so the best error is Phi(-2) = 2.275%."""
    return rng.standard_normal((len(y), 20)) + (2 * y[:, None] - 1) * 2 / np.sqrt(20)


def ringnorm(y: np.ndarray, rng: Generator) -> np.ndarray:
    """N(0, 4 I) round a unit normal whose mean is 1/sqrt(20) in each of 20 dimensions."""
    noise = rng.standard_normal((len(y), 20))
    return np.where(y[:, None] == 1, noise + 1 / np.sqrt(20), 2 * noise)


def waveform(y: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw a random blend of two of three triangular waves, plus unit noise. The pair is the class."""
    peaks = np.array([(7, 11), (7, 15), (11, 15)])[y]
    waves = np.maximum(0, 6 - np.abs(np.arange(1, 22) - peaks[:, :, None]))
    blend = rng.uniform(size=(len(y), 1))
    return blend * waves[:, 0] + (1 - blend) * waves[:, 1] + rng.standard_normal((len(y), 21))


def _on_unit_circle(angle: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angle), np.sin(angle)])


DRAWS: dict[str, Callable[[np.ndarray, Generator], np.ndarray]] = {
    draw.__name__: draw for draw in (separable, xor, moons, circles, twonorm, ringnorm, waveform)
}


def generate(name: str, rows: int, seed: int) -> Dataset:
    """Draw rows and their classes independently, as the bounds assume. Classes are equal only on average."""
    count = 3 if name == "waveform" else 2
    if not isinstance(rows, Integral) or not 4 <= rows <= MAX_ROWS:
        raise InputError(f"{name}: rows must be a whole number from 4 to {MAX_ROWS:,}, not {rows!r}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"{name}: seed must be a whole number, 0 or more, not {seed!r}.")
    rng = np.random.default_rng(seed)
    y = rng.integers(count, size=rows)
    while len(np.unique(y)) < count:
        y = rng.integers(count, size=rows)
    X = DRAWS[name](y, rng)
    features = tuple(Feature(f"x{index + 1}") for index in range(X.shape[1]))
    return Dataset(name, X, y, tuple(str(label) for label in range(count)), features, published=True)
