"""A worked plugin: kernel ridge classification, and two spirals to try it on."""

from marginlab import lazy_exports

__getattr__ = lazy_exports(__name__, {"KernelRidge": "ridge"})
