"""The support vector machine, solved by SMO."""

from typing import TYPE_CHECKING

from marginlab import lazy_exports

if TYPE_CHECKING:
    from marginlab_svm.estimator import SVM

__all__ = ["SVM"]
__getattr__ = lazy_exports(__name__, {"SVM": "estimator"})
