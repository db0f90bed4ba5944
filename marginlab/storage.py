"""Writing files so that nothing is lost: never over an input, and whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from marginlab.errors import InputError


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Called before any work is done, so that a mistake costs no time."""
    if os.path.exists(path) and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Give a file name.")
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(folder, os.W_OK) or (os.path.exists(path) and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied.")


def write_whole(path: Path, content: bytes) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
