"""A shipped dataset by its name, for scripts and tests."""

from typing import Any

from marginlab import Dataset, InputError
from marginlab_datasets.plugin import marginlab_datasets


def load(name: str, **params: Any) -> Dataset:
    """Load a shipped dataset, as in `load("sonar")` or `load("twonorm", rows=400, seed=3)`."""
    specs = {spec.name: spec for spec in marginlab_datasets()}
    if name not in specs:
        raise InputError(f"No shipped dataset is called '{name}'. Choose from {', '.join(specs)}.")
    spec = specs[name]
    if key := min(params.keys() - spec.params.keys(), default=None):
        raise InputError(f"{name} has no parameter '{key}'. It takes {', '.join(spec.params) or 'none'}.")
    assert callable(spec.factory)
    return spec.factory(**{**spec.params, **params})
