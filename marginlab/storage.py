"""Writing files so that nothing is lost: never over an input or another run's output, and never in part."""

import contextlib
import hashlib
import itertools
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from marginlab.errors import InputError

_IN_USE = "another program, such as Excel, has it open"


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Raise InputError if an output cannot be written. Call it before any work, so that none is wasted."""
    if os.path.exists(path) and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Give a file name.")
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(folder, os.W_OK) or (os.path.exists(path) and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied.")


def _check_not_open(path: Path) -> None:
    try:
        if os.path.isfile(path) and os.access(path, os.W_OK):
            path.open("r+b").close()
    except PermissionError:
        raise InputError(f"Cannot write {path}: {_IN_USE}. Close it, or choose another name.") from None


@contextlib.contextmanager
def reserve(paths: Iterable[Path]) -> Iterator[None]:
    """Keep other runs from these outputs until the block ends, or raise InputError if one is in use.

    The lock is the system's, on a hidden file beside the output, so even `kill -9` releases it. One thread
    may reserve a file twice.
    """
    with contextlib.ExitStack() as held:
        for path in paths:
            from filelock import FileLock, Timeout

            _check_not_open(path)
            target = Path(os.path.normcase(os.path.realpath(path)))
            name = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
            file = target.parent / f".marginlab-{name}.lock"
            if not os.path.isdir(target.parent) or not os.access(target.parent, os.W_OK):
                continue  # check_writable says what is wrong.
            lock = FileLock(file, timeout=0, is_singleton=True)
            try:
                held.enter_context(lock)
            except Timeout:
                advice = "Wait for it to finish, or choose another name."
                raise InputError(f"Another run is writing {path}. {advice}") from None
            except OSError as error:
                raise InputError(f"Cannot write {path}: {error.strerror}.") from None
            if lock.lock_counter == 1 and os.name != "nt":  # On Windows, releasing the lock deletes it.
                held.callback(file.unlink, missing_ok=True)
        yield


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step. If it is in use, save under a name beside it and raise InputError."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        for pause in (0.05, 0.2, 1, 0):  # On Windows, a virus scanner holds any new file for a moment.
            with contextlib.suppress(PermissionError):
                draft.replace(target)
                return
            time.sleep(pause)
        names = (target.with_stem(f"{target.stem} ({number})") for number in itertools.count(2))
        spare = draft.rename(next(name for name in names if not name.exists()))
        raise InputError(f"Cannot write {path}: {_IN_USE}. It is saved as {spare.name} instead.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
