"""Reading the JSON that a command saved, in this format or an older one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec

from marginlab.engine.migration import migrate
from marginlab.errors import InputError
from marginlab.report.formats.saved import FORMAT
from marginlab.report.outputs import Provenance

T = TypeVar("T")


@dataclass(frozen=True)
class Header:
    """What the JSON of every command has."""

    format: int
    command: str = "compare"
    provenance: Provenance = field(default_factory=Provenance)


def read_saved(path: Path, shape: type[T]) -> T:
    """Read a saved file of this format or an older one as the given type."""
    if (written := _decode(path, Header).format) > FORMAT:
        raise InputError(f"{path} is in format {written}, from a newer marginlab. Upgrade to read it.")
    return _decode(path, shape, written)


def _decode(path: Path, shape: type[T], written: int = FORMAT) -> T:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if written == FORMAT:
            return msgspec.json.decode(text, type=shape)
        migrate(saved := msgspec.json.decode(text), written)
        return msgspec.convert(saved, shape)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged, or is no run file from marginlab's -o: {error}.") from None
