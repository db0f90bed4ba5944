"""Kernels, their matrices, and what every kernel machine shares. Public, for any plugin."""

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
from marginlab.kernels.machine import KernelMachine
from marginlab.kernels.sizes import affordable_rows, suits_linear_kernel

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
    "affordable_rows",
    "field_of",
    "gamma_grid",
    "gather",
    "make_kernel",
    "squared_norm",
    "suits_linear_kernel",
]
