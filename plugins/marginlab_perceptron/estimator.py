"""The perceptron as a scikit-learn classifier."""

from marginlab.kernels import KernelMachine
from marginlab_perceptron.core import FLOAT32_ROWS, PerceptronCore


class Perceptron(PerceptronCore, KernelMachine):
    __doc__ = PerceptronCore.__doc__
    _float32_rows_if_averaged = FLOAT32_ROWS
