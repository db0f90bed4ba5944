"""Hashing what is sent to a job, together with the code that it names."""

import ast
import hashlib
import inspect
import os
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from marginlab.execution.inputs import INSTALLED, quick_stamp, stamp
from marginlab.plugin.files import parse_source
from marginlab.plugin.learners import Learner
from marginlab.plugin.registry import installed

_IMPORT = re.compile(rb"^\s*(?:from\s+(\w+)[\w.]*\s+import|import\s+([\w., ]+))", re.M)


class _Hasher(pickle.Pickler):
    """Pickles into a hash, and notes the packages of the classes and functions that it meets."""

    def __init__(self) -> None:
        self.digest, self.packages = hashlib.sha256(), set[str]()
        super().__init__(SimpleNamespace(write=self._write), protocol=5)
        self.fast = True  # With no memo, equal values hash alike whether or not they are one object.

    def _write(self, data: Any) -> None:
        self.digest.update(data.raw() if isinstance(data, pickle.PickleBuffer) else data)

    def reducer_override(self, value: Any) -> Any:
        if inspect.isclass(value) or inspect.isroutine(value):
            self.packages.add(str(getattr(value, "__module__", "builtins")).partition(".")[0])
        return NotImplemented


def hash_of(value: Any) -> tuple[str, set[str]] | None:
    """Hash a value, and list the packages that it needs. Code from a script or a notebook has no hash."""
    hasher = _Hasher()
    try:
        hasher.dump(value)
    except Exception:
        return None
    return None if "__main__" in hasher.packages else (hasher.digest.hexdigest(), hasher.packages)


class Code:
    """Stamps of packages, as they are when a command first asks. Nothing is imported."""

    def __init__(self) -> None:
        self.plugins = {plugin.module.partition(".")[0] for plugin in installed().plugins}
        self.package = cache(self._package)

    def closure(self, modules: Iterable[str]) -> dict[str, str]:
        """Stamp these modules' packages, and those that they import in turn, as far as the libraries."""
        stamps: dict[str, str] = {}
        waiting = {module.partition(".")[0] for module in modules}
        while waiting := waiting - stamps.keys() - sys.stdlib_module_names:
            name = waiting.pop()
            stamps[name], imports = self.package(name)
            waiting |= set() if name == "marginlab" else imports  # Jobs say which of the core's they used.
        return stamps

    def _package(self, name: str) -> tuple[str, set[str]]:
        """Stamp a library by its installation, and a plugin or the user's own package by all its files."""
        try:
            spec = find_spec(name)
        except (ImportError, ValueError):
            spec = None
        if spec is None:
            return "", set()
        places = [
            *(spec.submodule_search_locations or ()),
            *([str(spec.origin)] if spec.has_location else ()),
        ]
        if name not in self.plugins and all(place.startswith(INSTALLED) for place in places):
            return " ".join(quick_stamp(place) for place in places[-1:]), set()
        files = sorted({file for place in map(Path, places) for file in (place, *place.rglob("*"))})
        files = [file for file in files if "__pycache__" not in file.parts and file.is_file()]
        sources = (file.read_bytes() for file in files if file.suffix == ".py")
        named = b" ".join(b" ".join(match) for source in sources for match in _IMPORT.findall(source))
        content = repr([(file.name, stamp(str(file))) for file in files]).encode()
        return hashlib.sha256(content).hexdigest(), set(re.findall(r"(?<![.\w])\w+", named.decode()))


def named_files(learner: Learner) -> Iterator[str]:
    """List the files that a learner's code or parameters name. Compiled code may open them unseen."""
    texts = [
        value for value in (*learner.params.values(), *learner.spec.params.values()) if type(value) is str
    ]
    folders = [Path()]
    if learner.file:
        folders.append(learner.file.path.parent)
        trees = filter(None, map(parse_source, learner.file.sources.values()))
        constants = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
        texts += [node.value for node in constants if isinstance(node.value, str)]
    paths = {str(folder / text) for text in texts for folder in folders}
    return (path for path in paths if os.path.isfile(path))
