"""A dataset that no straight line can split."""

import numpy as np


def spirals(rows: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two arms of a turn and a half, each the other's mirror image through the origin."""
    rng = np.random.default_rng(seed)
    arm = rng.integers(2, size=rows)
    radius = rng.uniform(0.15, 1, rows)
    angle = 3 * np.pi * radius + np.pi * arm
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return X + rng.normal(0, noise, X.shape), np.array(["first", "second"])[arm]
