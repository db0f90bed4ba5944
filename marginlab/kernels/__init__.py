"""Kernels, their matrices, and what every kernel machine shares. Public, for any plugin."""

from marginlab.kernels.duels import Duel, DuelFit, Duels, FitTable, field_of
from marginlab.kernels.functions import Kernel, gamma_grid, is_wide_and_sparse, make_kernel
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
from marginlab.kernels.machine import KernelMachine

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
    "KernelMachine",
    "LinearGram",
    "add_rows",
    "field_of",
    "gamma_grid",
    "gather",
    "is_wide_and_sparse",
    "make_kernel",
    "squared_norm",
]
