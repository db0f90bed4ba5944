"""The bounds that apply to a fitted two-class perceptron: on its true error, and on its updates."""

import math
from typing import TYPE_CHECKING

import numpy as np

from marginlab.analysis import claims
from marginlab.analysis.bounds import RHOS, freund_schapire_bound, novikoff_bound
from marginlab.analysis.claims import Bound
from marginlab.analysis.hulls import widest_margin

if TYPE_CHECKING:
    from marginlab_perceptron.core import PerceptronCore


def error_bounds(model: "PerceptronCore", X: np.ndarray, y: np.ndarray, delta: float) -> list[Bound]:
    """List the bounds on true error.

    For compression, a row that caused no update left no trace, so the others determine the last hypothesis.
    Shuffling does no harm: the order of visits depends on the rows' places alone, never on their values.
    """
    outputs = _signs(model, y) * model.decision_function(X)
    if model.average:
        compression = Bound("compression", None, "it needs average=false")
    elif len(model.duels_[0].coef) != len(y):
        compression = Bound("compression", None, "it was trained on only some of the rows")
    else:
        compression = claims.compression(outputs, model.support_, delta)
    return claims.kernel_bounds(model, X, outputs, delta, compression)


def update_bounds(model: "PerceptronCore", X: np.ndarray, y: np.ndarray) -> list[Bound]:
    """List the bounds on updates. The bias is the weight of a constant feature, so the kernel is K + 1."""

    def on_updates(name: str, value: float | None, reason: str) -> Bound:
        return Bound(name, value, reason, "training", model.n_updates_, "updates")

    kernel, signs = model.kernel_, _signs(model, y)
    if kernel.is_indefinite(X):
        return [
            on_updates(name, None, "the kernel is indefinite") for name in ("Novikoff", "Freund-Schapire")
        ]
    diagonal = kernel.diagonal(X) + 1
    radius = math.sqrt(diagonal.max())
    norm = math.hypot(model.weight_norm_[0], model.intercept_[0])
    own = signs * model.decision_function(X) / norm if norm > 0 else np.zeros(len(y))

    # Both theorems hold for any weights that we care to compare with, so the best ones found are used.
    widest = max(widest_margin(lambda i: kernel(X, X[[i]])[:, 0] + 1, diagonal, signs), own.min())
    soft, margin = min(
        (freund_schapire_bound(radius, math.hypot(*np.maximum(0, g - own)), g, model.n_iter_), g)
        for g in (radius * RHOS).tolist()
    )
    return [
        on_updates(
            "Novikoff", novikoff_bound(radius**2, widest**-2), f"radius {radius:.3g}, margin {widest:.2g}"
        )
        if widest > 0
        else on_updates("Novikoff", None, "no separator of the rows was found"),
        on_updates("Freund-Schapire", soft, f"at margin {margin:.2g}"),
    ]


def _signs(model: "PerceptronCore", y: np.ndarray) -> np.ndarray:
    return np.where(y == model.classes_[1], 1.0, -1.0)
