"""Kernels, their matrices, and what every kernel machine shares. Public, for any plugin."""

from typing import TYPE_CHECKING

from marginlab.kernels.duels import Duel, DuelFit, Duels, FitTable, field_of
from marginlab.kernels.functions import Kernel, gamma_grid, make_kernel
from marginlab.kernels.gram import (
    DENSE_ROWS,
    CachedGram,
    DenseGram,
    Gram,
    LinearGram,
    add_rows,
    gather,
    squared_norm,
)
from marginlab.kernels.machine import KernelCore
from marginlab.kernels.sizes import affordable_rows, suits_linear_kernel
from marginlab.lazy import lazy_exports

if TYPE_CHECKING:
    from marginlab.kernels.estimator import KernelMachine

__all__ = [
    "DENSE_ROWS",
    "CachedGram",
    "DenseGram",
    "Duel",
    "DuelFit",
    "Duels",
    "FitTable",
    "Gram",
    "Kernel",
    "KernelCore",
    "KernelMachine",
    "LinearGram",
    "add_rows",
    "affordable_rows",
    "field_of",
    "gamma_grid",
    "gather",
    "make_kernel",
    "squared_norm",
    "suits_linear_kernel",
]
__getattr__ = lazy_exports(__name__, {"KernelMachine": "estimator"})
