"""From what the user wrote to a Dataset: a file, a registered name, or data already in memory."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from marginlab.data.dataset import Dataset
from marginlab.data.options import Reading
from marginlab.errors import InputError, describe, suggest
from marginlab.lazy import resolve
from marginlab.options import keywords, override
from marginlab.plugin.naming import parse
from marginlab.plugin.registry import installed
from marginlab.plugin.specs import DatasetSpec


@keywords(Reading, without=["output"])
def load_dataset(source: Any, *, seed: int = 0, **reading: Any) -> Dataset:
    """Read a dataset.

    Args:
        source: A file, a shipped dataset's name, "openml:ID", a DataFrame, or an `(X, y)` pair.
        seed: For a dataset that is generated.
        **reading: `target`, `test`, `group`, `time`, `keep`, `drop`, `category`, `encoding` and `sheet`,
            as on the command line.
    """
    return resolve_dataset(source, override(Reading(**reading), reading), seed)


def resolve_dataset(source: Any, reading: Reading, seed: int) -> Dataset:
    """Read a source with its options. A file comes before a registered dataset of the same name."""
    if not isinstance(source, str) or os.path.isfile(source):
        return _load(source, reading)
    specs = installed().datasets
    name = source.partition(":")[0].lower()
    if name == "openml":
        return _load(_fetch_openml(source), reading, source)
    spec = next((spec for spec in specs.values() if spec.name.lower() == name), None)
    if spec:
        return replace(_load(_make(spec, parse(source)[1], seed), reading), name=source, published=True)
    if not os.path.exists(source) and not Path(name).suffix and os.sep not in source:
        nearby = [entry.name for entry in os.scandir() if entry.is_file()]
        hint = suggest(name, [*specs, *nearby]) or " `marginlab datasets` lists the names."
        hint = f" For the learner, write -l {source}." if name in installed().learners else hint
        raise InputError(f"There is no file or dataset called '{source}'.{hint}")
    return _load(source, reading)


def _load(source: Any, reading: Reading, name: str | None = None) -> Dataset:
    if isinstance(source, Dataset) and reading.test is None and reading == Reading():
        return source
    # Imported late: a shipped dataset needs no reader, and so no pandas.
    from marginlab.data.load import load

    return load(source, reading, name)


def _make(spec: DatasetSpec, given: dict[str, Any], seed: int) -> Any:
    if name := min(given.keys() - spec.params.keys(), default=None):
        hint = suggest(name, spec.params) or f" It takes {', '.join(spec.params) or 'none'}."
        raise InputError(f"The dataset {spec.name} has no parameter '{name}'.{hint}")
    seeded = {"seed": seed} if "seed" in spec.params else {}
    try:
        return resolve(spec.factory)(**{**spec.params, **seeded, **given})
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The dataset {spec.name} failed to load: {describe(error)}") from error


def _fetch_openml(source: str) -> Any:
    from sklearn.datasets import fetch_openml

    if not (number := source.partition(":")[2]).isdecimal():
        raise InputError(f"{source}: give the dataset's number at OpenML, as in openml:61.")
    try:
        found = fetch_openml(data_id=int(number), n_retries=1)
    except (OSError, ValueError, LookupError) as error:
        raise InputError(f"Cannot fetch {source} ({describe(error)}). Check it and the network.") from None
    return found.data if found.target is None else (found.data, found.target)
