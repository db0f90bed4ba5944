"""A learner that lives in a Python file or a notebook. The parent only reads it, and a job runs it."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from marginlab.errors import UsageError, suggest
from marginlab.plugin.notebooks import notebook_sources

ENDINGS = (".py", ".ipynb")
# Among a learner's sources, an instructor's lines that run after its own, as if they were its last.
ADAPTER = "instructor-adapter.py"


@dataclass(frozen=True)
class LearnerFile:
    """A learner's code, ready to travel to a job.

    Attributes:
        member: The name to take from the file, if the user gave one.
        sources: The file and the neighbours that it imports, as Python, by path from its folder.
    """

    path: Path
    member: str | None
    sources: dict[str, bytes]

    def imports(self) -> set[str]:
        """Collect the modules that any of the sources names."""
        return {name for source in self.sources.values() for name in imported_names(source)}


def read_learner_file(path: Path, member: str | None = None) -> LearnerFile:
    """Read a file and the neighbours that it imports, without running any."""
    path = path.absolute()
    sources: dict[str, bytes] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        name = file.relative_to(path.parent).as_posix()
        if name in sources:
            continue
        try:
            content = file.read_bytes()
            sources |= notebook_sources(name, content) if file.suffix == ".ipynb" else {name: content}
        except ValueError as error:
            raise UsageError(f"Cannot read the learner file {name}: {error}.") from None
        except OSError as error:
            hint = suggest(file.name, [near.name for near in file.parent.glob("*.py")])
            raise UsageError(f"Cannot read the learner file {name}: {error.strerror}.{hint}") from None
        for top in sorted({module.partition(".")[0] for module in imported_names(sources[name])}):
            waiting += [*path.parent.glob(f"{top}.py"), *path.parent.glob(f"{top}/**/*.py")]
    return LearnerFile(path, member, sources)


def parse_source(source: bytes | str) -> ast.Module | None:
    """Parse code, or give None if that fails. The job that runs it will say why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def imported_names(source: bytes) -> Iterator[str]:
    """List the modules that a source imports."""
    for node in ast.walk(parse_source(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
