"""The perceptron, in its dual form with kernels and in its primal form."""

from typing import TYPE_CHECKING

from marginlab import lazy_exports

if TYPE_CHECKING:
    from marginlab_perceptron.estimator import Perceptron

__all__ = ["Perceptron"]
__getattr__ = lazy_exports(__name__, {"Perceptron": "estimator"})
