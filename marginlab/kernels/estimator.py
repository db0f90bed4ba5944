"""A kernel machine as a scikit-learn classifier. Nothing else in this package imports scikit-learn."""

from marginlab.estimator import Estimator
from marginlab.kernels.machine import KernelCore


class KernelMachine(Estimator, KernelCore):
    """A `KernelCore` with scikit-learn's checks of input, its tags and its methods."""
