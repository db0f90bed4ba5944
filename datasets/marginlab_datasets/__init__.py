"""The datasets that marginlab ships: public tables with their credits, and seeded generators."""

from typing import TYPE_CHECKING

from marginlab import lazy_exports

if TYPE_CHECKING:
    from marginlab_datasets.by_name import load

__all__ = ["load"]

__getattr__ = lazy_exports(__name__, {"load": "by_name"})
