"""Names that are imported on first use, so that listings and `--help` load no numerical library."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def resolve(path: Any) -> Any:
    """Import the object that `package.module:name` or `package.module.name` names, unless it is one."""
    if not isinstance(path, str):
        return path
    module, _, name = path.rpartition(":" if ":" in path else ".")
    return getattr(importlib.import_module(module), name)


def lazy_exports(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Make a module-level `__getattr__` that finds each name in its home, a submodule of `package`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return resolve(f"{package}.{homes[name]}:{name}")

    return find
