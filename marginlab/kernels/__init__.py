"""Kernels, their matrices, and what every kernel machine shares. Public, for any plugin."""

from marginlab.kernels.duels import Duel, DuelFit
from marginlab.kernels.functions import Kernel, gamma_grid, make_kernel
from marginlab.kernels.gram import DENSE_ROWS, CachedGram, DenseGram, Gram, LinearGram, add_rows, squared_norm
from marginlab.kernels.machine import KernelMachine

__all__ = [
    "DENSE_ROWS",
    "CachedGram",
    "DenseGram",
    "Duel",
    "DuelFit",
    "Gram",
    "Kernel",
    "KernelMachine",
    "LinearGram",
    "add_rows",
    "gamma_grid",
    "make_kernel",
    "squared_norm",
]
