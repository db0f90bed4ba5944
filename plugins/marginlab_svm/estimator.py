"""The SVM as a scikit-learn classifier."""

from marginlab.kernels import KernelMachine
from marginlab_svm.core import SVMCore


class SVM(SVMCore, KernelMachine):
    __doc__ = SVMCore.__doc__
