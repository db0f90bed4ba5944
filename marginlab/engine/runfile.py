"""The run file: a summary for other programs, then the record from which marginlab redraws and resumes."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from marginlab.engine.record import Record
from marginlab.errors import InputError
from marginlab.storage import write_whole

FORMAT = 1


@dataclass(frozen=True)
class _Header:
    format: int


@dataclass(frozen=True)
class _RunFile:
    record: Record


def to_json(**members: Any) -> str:
    """Indented for reading, with lists of numbers on one line, and a `record` on one line."""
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


def read_record(path: Path) -> Record:
    try:
        content = path.read_text(encoding="utf-8-sig")
        written = msgspec.json.decode(content, type=_Header).format
        if written > FORMAT:
            raise InputError(f"{path} is in format {written}, from a newer marginlab. Upgrade to read it.")
        record = msgspec.json.decode(content, type=_RunFile).record
        labels = {tuple(each.label for each in data.learners) for data in record.datasets}
        if len(labels) != 1 or () in labels:
            raise ValueError("its datasets do not share their learners")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError:
        raise
    except (ValueError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged, or is no run file from `compare -o`: {error}.") from None
    return record


class Checkpoint:
    """Keeps a run file up to date as jobs finish, spending at most a twentieth of the time on it."""

    def __init__(self, path: Path | None, record: Record) -> None:
        self.unsaved = False
        self._path, self._record = path, record
        self._before = path.read_bytes() if path and path.exists() else None
        self._due = 0.0

    def save(self, now: bool = False) -> None:
        start = time.monotonic()
        if self._path and self.unsaved and (now or start >= self._due):
            write_whole(self._path, to_json(finished=False, record=self._record).encode())
            self.unsaved = False
            self._due = start + 20 * (time.monotonic() - start)

    def undo(self) -> None:
        """Put back what was there, when the command turns out to be a mistake."""
        if self._path and self._due and self._before is None:
            self._path.unlink(missing_ok=True)
        elif self._path and self._due and self._before is not None:
            write_whole(self._path, self._before)
