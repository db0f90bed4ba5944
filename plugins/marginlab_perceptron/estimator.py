"""The perceptron as a scikit-learn classifier."""

from marginlab.kernels import KernelMachine
from marginlab_perceptron.core import PerceptronCore


class Perceptron(PerceptronCore, KernelMachine):
    __doc__ = PerceptronCore.__doc__
