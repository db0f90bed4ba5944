"""The bounds that apply to a fitted two-class SVM."""

from typing import TYPE_CHECKING

import numpy as np

from marginlab.analysis import claims
from marginlab.analysis.bounds import radius_margin_estimate, xi_alpha_estimate
from marginlab.analysis.claims import Bound
from marginlab.analysis.hulls import enclosing_ball

if TYPE_CHECKING:
    from marginlab_svm.core import SVMCore

ESTIMATES = ("support vector share", "xi-alpha", "radius-margin")


def svm_bounds(svm: "SVMCore", X: np.ndarray, y: np.ndarray, delta: float, is_exact: bool) -> list[Bound]:
    """List the bounds. `is_exact` says that the tolerance was tight enough to pin down the optimum."""
    outputs = np.where(y == svm.classes_[1], 1.0, -1.0) * svm.decision_function(X)
    alpha, C = np.zeros(len(y)), float(svm.C)
    alpha[svm.support_] = abs(svm.dual_coef_[0])
    if why := _why_not_optimal(svm, X, alpha, C):
        unproved = [Bound(name, None, why, "estimate") for name in ESTIMATES]
        return claims.kernel_bounds(svm, X, outputs, delta, Bound("compression", None, why)) + unproved
    compression = claims.compression(outputs, svm.support_, delta)
    if not is_exact:
        why = f"with tol={svm.tol:g} the support vectors do not determine the fit"
        [compression] = claims.as_estimates([compression], why)
    share = len(svm.support_) / len(y)
    return [
        *claims.kernel_bounds(svm, X, outputs, delta, compression),
        Bound("support vector share", share, "limits leave-one-out error", "estimate"),
        _xi_alpha(svm, X, alpha, outputs, C),
        _radius_margin(svm, X, alpha, C),
    ]


def _why_not_optimal(svm: "SVMCore", X: np.ndarray, alpha: np.ndarray, C: float) -> str:
    """Say why the fit may move when rows that are not support vectors are removed, or return ""."""
    if len(svm.duels_[0].coef) != len(alpha):
        return "it was trained on only some of the rows"
    if not svm.fit_facts()["converged"]:
        return "the solver did not converge"
    if svm.class_weight is not None:
        return "the classes are weighted"
    if svm.kernel_.is_indefinite(X):
        return "the kernel is indefinite"
    if svm.loss == "hinge" and not ((alpha > 0) & (alpha < C * (1 - 1e-9))).any():
        return "no support vector is on the margin"
    return ""


def _xi_alpha(svm: "SVMCore", X: np.ndarray, alpha: np.ndarray, outputs: np.ndarray, C: float) -> Bound:
    if svm.loss != "hinge" and np.isfinite(C):
        return Bound("xi-alpha", None, "it needs the hinge loss", "estimate")
    kernel, spread = svm.kernel_, 1.0
    if kernel.form != "rbf":
        least = min(kernel(X[start : start + 256], X).min() for start in range(0, len(alpha), 256))
        spread = kernel.diagonal(X).max() - least
    value = xi_alpha_estimate(alpha, outputs, spread)
    return Bound("xi-alpha", value, "limits leave-one-out error", "estimate")


def _radius_margin(svm: "SVMCore", X: np.ndarray, alpha: np.ndarray, C: float) -> Bound:
    """Estimate from radius over margin. Squared slacks are a hard margin with 1 / 2C on the diagonal."""
    if svm.loss == "hinge" and np.isfinite(C):
        return Bound("radius-margin", None, "it needs C=inf or loss=squared_hinge", "estimate")
    ridge, rows = 1 / (2 * C), np.arange(len(alpha))
    squared_radius = enclosing_ball(
        lambda i: svm.kernel_(X, X[[i]])[:, 0] + ridge * (rows == i), svm.kernel_.diagonal(X) + ridge
    )
    squared_norm = svm.weight_norm_[0] ** 2 + ridge * alpha @ alpha
    sizes = f"radius {squared_radius**0.5:.3g}, margin {squared_norm**-0.5:.3g}"
    return Bound(
        "radius-margin", radius_margin_estimate(squared_radius, squared_norm, len(alpha)), sizes, "estimate"
    )
