"""A learner that lives in a Python file. The parent only reads it; a job imports it."""

import ast
import hashlib
import importlib.util
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from marginlab.errors import UsageError, suggest


@dataclass(frozen=True)
class LearnerFile:
    """`sources` holds the file and the neighbours it imports, by path from its folder, to travel with it."""

    path: Path
    member: str | None
    sources: dict[str, bytes]

    def imports(self) -> set[str]:
        return {name for source in self.sources.values() for name in imported_names(source)}


def read_learner_file(path: Path, member: str | None = None) -> LearnerFile:
    path = path.absolute()
    sources: dict[str, bytes] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        name = file.relative_to(path.parent).as_posix()
        if name in sources:
            continue
        try:
            sources[name] = file.read_bytes()
        except OSError as error:
            hint = suggest(file.name, [near.name for near in file.parent.glob("*.py")])
            raise UsageError(f"Cannot read the learner file {name}: {error.strerror}.{hint}") from None
        for top in sorted({module.partition(".")[0] for module in imported_names(sources[name])}):
            waiting += [*path.parent.glob(f"{top}.py"), *path.parent.glob(f"{top}/**/*.py")]
    return LearnerFile(path, member, sources)


def imported_names(source: bytes) -> Iterator[str]:
    """The modules that a source names. One that does not parse names none, and its job says why."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def load_learner_file(file: LearnerFile) -> Any:
    """Import the file and return its class, factory or ready model."""
    path = _folder(file) / file.path.name
    sys.path.append(str(path.parent))  # Last, so that a neighbour called random.py hides nothing.
    name = "learner_" + hashlib.sha256(bytes(path)).hexdigest()[:12]
    if path.stem.isidentifier() and path.stem not in sys.modules:
        found = importlib.util.find_spec(path.stem)  # Under its own name, processes that it starts find it.
        name = path.stem if found and found.origin == str(path) else name
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    cloudpickle.register_pickle_by_value(module)
    spec.loader.exec_module(module)
    if file.member is None:
        return _only_learner(module, file)
    if not hasattr(module, file.member):
        raise UsageError(f"{path.name} has no '{file.member}'.{suggest(file.member, vars(module))}")
    return getattr(module, file.member)


def _folder(file: LearnerFile) -> Path:
    """The file's own folder if this process sees the same sources there, or else a copy."""
    try:
        if all((file.path.parent / name).read_bytes() == source for name, source in file.sources.items()):
            return file.path.parent
    except OSError:
        pass
    folder = Path(tempfile.mkdtemp())
    for name, source in file.sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(source)
    return folder


def _only_learner(module: ModuleType, file: LearnerFile) -> Any:
    """Whatever is called `learner`, or else the one learner that is no part of another."""
    uses: dict[str, set[str]] = {}
    for node in ast.parse(file.sources[file.path.name]).body:
        names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
        if isinstance(node, ast.ClassDef):
            uses[node.name] = {name.id for name in names} - {node.name}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
            uses |= {name.id: read - {name.id} for name in names if isinstance(name.ctx, ast.Store)}
    found = {
        name: value
        for name, value in vars(module).items()
        if (name in uses or name == "learner") and hasattr(value, "fit") and hasattr(value, "predict")
    }
    if "learner" in found:
        return found["learner"]
    # Scripts often end by trying their class out. Such a model has a demo's settings, or even its training.
    classes = tuple(value for value in found.values() if isinstance(value, type))
    if classes:
        found = {
            name: value
            for name, value in found.items()
            if isinstance(value, type) or not (isinstance(value, classes) or hasattr(value, "classes_"))
        }
    outermost = [name for name in found if not any(name in uses[other] for other in found)]
    if len(outermost) == 1:
        return found[outermost[0]]
    name = file.path.name
    if not found:
        raise UsageError(f"{name} defines no class with both fit and predict.")
    raise UsageError(
        f"{name} holds several learners: {', '.join(found)}. "
        f"Choose one with a line such as `learner = {list(found)[-1]}`, or as {name}::{list(found)[-1]}."
    )
