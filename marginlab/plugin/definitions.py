"""Taking the definitions from a learner's file, whatever its demo does. This belongs inside a job."""

import __future__

import ast
import hashlib
import importlib.machinery as machinery
import importlib.util
import re
import symtable
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from marginlab.errors import UsageError, failure_kind, suggest
from marginlab.plugin.files import ADAPTER, LearnerFile
from marginlab.plugin.remedies import no_learner
from marginlab.plugin.signatures import FIT, find_methods, matching

_DEFINITIONS = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_WORK = ast.Call | ast.Import | ast.ImportFrom | ast.For | ast.While


class _Unavailable:
    """Stands for what a failed statement would have defined. Using it raises that statement's error."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def _fail(self, *_: Any, **__: Any) -> Any:
        raise self._error

    __call__ = __getitem__ = __iter__ = __len__ = __float__ = __mro_entries__ = _fail

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else self._error


@dataclass
class Script:
    """A file that is run statement by statement, into `module`.

    All runs as in Python until a statement starts to train something, or fails. That is taken for the
    start of a demo. From there only definitions and constants run, and whatever sets the names that they use.
    """

    module: ModuleType
    statements: list[ast.stmt] = field(default_factory=list)
    failures: list[BaseException] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def run(self, path: Path, member: str = "learner") -> "Script":
        """Run a file. Raises if it does not parse, or if a learner's own definition fails."""
        tree = ast.parse(path.read_bytes(), str(path))
        self.statements, namespace = tree.body, vars(self.module)
        imported = {name for each in tree.body if _is_import(each) for name in _bound(each)}
        # In a notebook, an import from __future__ may come in any cell.
        flags = __future__.annotations.compiler_flag if "annotations" in imported else 0
        codes = [compile(ast.Module([each], []), path, "exec", flags, True) for each in tree.body]
        functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
        needed, in_demo = _needed(tree.body, member), False
        for each, code in zip(tree.body, codes, strict=True):
            changed = _bound(each) | ((_receivers(each) | _set_by_calls(each, functions)) - imported)
            if not (changed & needed or "*" in changed):
                if not in_demo and _trains(each, functions):
                    in_demo = True
                    self.notes.append(f"Its demo, from line {each.lineno}, was not run.")
                if in_demo and any(isinstance(node, _WORK) for node in _run_at_once(each)):
                    continue
            try:
                exec(code, namespace)
            except (Exception, SystemExit) as error:
                is_learner = isinstance(each, ast.ClassDef) and matching(_bound(each, inside=True), FIT)
                kind = failure_kind(error)
                is_borrowed = isinstance(each, ast.ClassDef) and kind == "forbidden import"
                if is_learner or is_borrowed or member in _bound(each) or kind == "memory":
                    # A name may be undefined only because an earlier import failed.
                    is_sequel = self.failures and isinstance(error, NameError)
                    raise (self.failures[0] if is_sequel else error) from None
                namespace |= dict.fromkeys(_bound(each) & needed, _Unavailable(error))
                if not in_demo and not _is_import(each):
                    in_demo = True
                    self.notes.append(
                        f"Line {each.lineno} raised {type(error).__name__}, so only definitions were taken."
                    )
                self.failures.append(error)
        return self


class _NeighbourLoader(machinery.SourceFileLoader):
    """Imports a module that lies beside the learner, without its demo."""

    def exec_module(self, module: ModuleType) -> None:
        Script(module).run(Path(self.path))


def load_definitions(file: LearnerFile) -> Script:
    """Run a learner's file, and then its adapter if it has one."""
    path = _folder(file) / file.path.name
    folder = str(path.parent)
    sys.path.append(folder)  # Last, so that a neighbour called random.py hides nothing.
    loaders = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (_NeighbourLoader, [".py"])
    sys.path_importer_cache[folder] = machinery.FileFinder(folder, *loaders)
    try:
        name = "learner_" + hashlib.sha256(bytes(path)).hexdigest()[:12]
        if path.stem.isidentifier() and path.stem not in sys.modules:
            found = importlib.util.find_spec(path.stem)  # By its own name, processes that it starts find it.
            name = path.stem if found and found.origin == str(path) else name
        spec = importlib.util.spec_from_loader(name, machinery.SourceFileLoader(name, str(path)))
        assert spec
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        cloudpickle.register_pickle_by_value(module)
        script = Script(module).run(path, file.member or "learner")
        return script.run(path.parent / ADAPTER) if ADAPTER in file.sources else script
    finally:
        del sys.path_importer_cache[folder]


def load_learner_file(file: LearnerFile) -> tuple[Any, list[str]]:
    """Give a file's class, factory or ready model, and notes on how it was found."""
    script = load_definitions(file)
    namespace, member = vars(script.module), file.member
    if member is None:
        return _only_learner(script, file.path.name), script.notes
    if member not in namespace:
        raise UsageError(f"{file.path.name} has no '{member}'.{suggest(member, namespace)}")
    return namespace[member], script.notes


def _folder(file: LearnerFile) -> Path:
    """Give the file's own folder if this process sees the same sources there, or else a copy."""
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


def _only_learner(script: Script, file: str) -> Any:
    """Choose whatever is called `learner`, or else the one learner that is no part of another."""
    namespace = {name: each for name, each in vars(script.module).items() if type(each) is not _Unavailable}
    if "learner" in namespace and find_methods(namespace["learner"]):
        return namespace["learner"]
    uses = {
        name: {node.id for node in ast.walk(each) if isinstance(node, ast.Name)} - _bound(each)
        for each in script.statements
        if isinstance(each, _DEFINITIONS | ast.Assign | ast.AnnAssign)
        for name in _bound(each)
    }
    values = {name: namespace[name] for name in uses if name in namespace}
    found = {name: each for name, each in values.items() if find_methods(each, at_a_pinch=False)}
    found = found or {
        name: each for name, each in values.items() if isinstance(each, type) and find_methods(each)
    }
    found = found or {name: each for name, each in namespace.items() if _is_own_learner(each, script.module)}
    # Scripts often end by trying their class out. Such a model has a demo's settings, or even its training.
    if classes := tuple(each for each in found.values() if isinstance(each, type)):
        tried = {name for each in script.statements if _trains(each) for name in _receivers(each)}
        found = {
            name: each
            for name, each in found.items()
            if isinstance(each, type)
            or not (isinstance(each, classes) or hasattr(each, "classes_") or name in tried)
        }
    parts = {part for name in found for part in _reach(uses, name)}
    outermost = [name for name in found if name not in parts]
    if len(outermost) == 1:
        [chosen] = outermost
        users = [name for name, each in values.items() if callable(each) and chosen in uses[name]]
        if users := [name for name in users if name not in found and not re.search("main|test|demo", name)]:
            script.notes.append(f"Its learner was taken to be {chosen}, though {users[0]} builds on that.")
        return found[chosen]
    if found:
        last = list(found)[-1]
        raise UsageError(
            f"{file} holds several learners: {', '.join(found)}. "
            f"Choose one with a line such as `learner = {last}`, or as {file}::{last}.",
            "several learners",
        )
    if script.failures and not any(isinstance(each, _DEFINITIONS) for each in script.statements):
        raise script.failures[0]
    raise no_learner(script.statements, namespace, file)


def _is_own_learner(value: Any, module: ModuleType) -> bool:
    """Tell whether something is a learner's class from a file beside the module."""
    home = getattr(sys.modules.get(value.__module__), "__file__", None) if isinstance(value, type) else None
    return bool(home and Path(home).parent == Path(str(module.__file__)).parent and find_methods(value))


def _reach(uses: dict[str, set[str]], start: str) -> set[str]:
    """Collect the other names that a definition uses, directly or through others."""
    reached = set(uses.get(start, ()))
    while more := {name for each in reached for name in uses.get(each, ())} - reached:
        reached |= more
    return reached - {start}


def _is_import(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """Walk a statement, but not into its definitions, nor into a block that only a script runs."""
    if not (isinstance(node, ast.If) and "__name__" in ast.dump(node.test)):
        yield node
        if not isinstance(node, _DEFINITIONS | ast.Lambda):
            for child in ast.iter_child_nodes(node):
                yield from _run_at_once(child)


def _bound(statement: Any, inside: bool = False) -> set[str]:
    """Collect the names that a statement defines, or that the body of a class does."""
    names = set()
    for node in (node for each in (statement.body if inside else [statement]) for node in _run_at_once(each)):
        if isinstance(node, _DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _receivers(statement: ast.stmt) -> set[str]:
    """Collect the names whose objects a statement may change, as in `model.fit(X, y)` or `table[0] = 1`."""
    nodes = list(_run_at_once(statement))
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    return {getattr(getattr(node, "value", None), "id", "") for node in stored + called} - {""}


def _trains(statement: ast.stmt, functions: Iterable[str] = ()) -> bool:
    """Tell whether a statement calls a method such as `fit`, or one of these functions for its effect."""
    nodes = list(_run_at_once(statement))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for_effect = [getattr(node.value, "func", None) for node in nodes if isinstance(node, ast.Expr)]
    return bool(matching((getattr(each, "attr", "") for each in called), FIT)) or any(
        getattr(each, "id", "") in functions for each in for_effect
    )


def _set_by_calls(statement: ast.stmt, functions: dict[str, ast.FunctionDef]) -> set[str]:
    """Collect the file's own names that are set by the functions which a statement calls, if none trains."""
    names: set[str] = set()
    for call in _run_at_once(statement):
        if function := functions.get(getattr(getattr(call, "func", None), "id", "")):
            if any(map(_trains, function.body)):
                return set()
            local = _bound(function, inside=True) | {each.arg for each in function.args.args}
            names |= set().union(*map(_receivers, function.body)) - local
            names.update(*(node.names for node in ast.walk(function) if isinstance(node, ast.Global)))
    return names


def _needed(statements: list[ast.stmt], member: str) -> set[str]:
    """Collect the names that a file's definitions use, and those from which these are made in turn."""
    needed = {member}
    for each in statements:
        if any(isinstance(node, _DEFINITIONS) for node in ast.walk(each)) or member in _bound(each):
            needed |= _globals_read(each) | _bound(each)
    for each in reversed(statements):
        if _bound(each) & needed:
            needed |= _globals_read(each)
    return needed


def _globals_read(statement: ast.stmt) -> set[str]:
    """Collect the module's names that a statement reads, by Python's own rules of scope."""
    read, scopes = set(), [symtable.symtable(ast.unparse(statement), "", "exec")]
    for scope in scopes:
        read |= {each.get_name() for each in scope.get_symbols() if each.is_global() and each.is_referenced()}
        scopes += scope.get_children()
    return read
