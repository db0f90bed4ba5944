"""The run file: a summary for other programs, then the record from which marginlab redraws and resumes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from marginlab.errors import InputError
from marginlab.results.migration import from_format_1
from marginlab.results.record import Record
from marginlab.storage import write_whole

FORMAT = 2
T = TypeVar("T")


@dataclass(frozen=True)
class _Header:
    format: int
    command: str = "compare"


@dataclass(frozen=True)
class _RunFile:
    record: Record

    def __post_init__(self) -> None:
        labels = {tuple(each.label for each in data.learners) for data in self.record.datasets}
        if len(labels) != 1 or () in labels:
            raise ValueError("its datasets do not share their learners")


def to_json(**members: Any) -> str:
    """Write JSON, indented for reading, with lists of numbers on one line, and a `record` on one line."""
    record = members.pop("record", None)
    lines = _members(msgspec.to_builtins({"format": FORMAT, **members}), "  ")
    if record:
        lines.append('  "record": ' + msgspec.json.encode(record).decode())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _members(value: dict[str, Any], indent: str) -> list[str]:
    return [f"{indent}{_indented(key, indent)}: {_indented(item, indent)}" for key, item in value.items()]


def _indented(value: Any, indent: str) -> str:
    deeper = indent + "  "
    if isinstance(value, dict) and value:
        return "{\n" + ",\n".join(_members(value, deeper)) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(deeper + _indented(item, deeper) for item in value) + f"\n{indent}]"
    return msgspec.json.encode(value).decode()


def written_by(path: Path) -> str:
    """Name the command that saved a JSON file."""
    return _decode(path, _Header).command


def read_saved(path: Path, shape: type[T]) -> T:
    """Read a saved file of this format or an older one as the given type."""
    if (written := _decode(path, _Header).format) > FORMAT:
        raise InputError(f"{path} is in format {written}, from a newer marginlab. Upgrade to read it.")
    return _decode(path, shape, from_format_1 if written == 1 else None)


def read_record(path: Path) -> Record:
    return read_saved(path, _RunFile).record


def _decode(path: Path, shape: type[T], migrate: Callable[[Any], None] | None = None) -> T:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if migrate is None:
            return msgspec.json.decode(text, type=shape)
        migrate(saved := msgspec.json.decode(text))
        return msgspec.convert(saved, shape)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged, or is no run file from marginlab's -o: {error}.") from None


def beside(path: Path) -> Path:
    """Name the file that keeps progress while the run file holds something not yet to be replaced."""
    return path.with_name(f"{path.name}.partial")


class Checkpoint:
    """Saves a run as its jobs finish, spending at most a twentieth of the time on it.

    `earlier` is what a resumed run starts from. A file that is there already stays whole until the new run
    has finished, unless it is this same run, cut short.
    """

    def __init__(self, run_file: Path | None = None, resume: bool = False) -> None:
        found = [path for path in (run_file, beside(run_file)) if path.exists()] if run_file else []
        self.earlier = [read_record(path) for path in found] if resume else []
        self.unsaved = False
        is_ours = found == [run_file] and resume and not self.earlier[0].finished
        self.path = beside(run_file) if run_file and found and not is_ours else run_file
        self._is_new = self.path not in found
        self._due = 0.0

    def save(self, record: Record, now: bool = False) -> None:
        start = time.monotonic()
        if self.path and self.unsaved and (now or start >= self._due):
            write_whole(self.path, to_json(finished=False, record=record).encode())
            self.unsaved = False
            self._due = start + 20 * (time.monotonic() - start)

    def undo(self) -> None:
        """Leave no new file, when the command turns out to be a mistake."""
        if self.path and self._is_new:
            self.path.unlink(missing_ok=True)
        self.path = None
