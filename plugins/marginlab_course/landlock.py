"""Landlock, the kernel's limit on which files a process may open. See landlock(7)."""

import ctypes
import functools
import os
import stat
import struct
from collections.abc import Iterable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture in use.
_PATH_BENEATH = _ASK_VERSION = 1

_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = (1 << bit for bit in (7, 8, 13, 14))
_EVERYTHING = (1 << 15) - 1
_FOR_FILES = _READ_FILE | _WRITE_FILE | _TRUNCATE

LIST = _READ_DIR
READ = _READ_FILE | _READ_DIR
WRITE = READ | _WRITE_FILE | _TRUNCATE | _MAKE_DIR | _MAKE_FILE | _REMOVE_DIR | _REMOVE_FILE | _REFER

# Before this version, any file could still be emptied.
_LEAST_VERSION = 3


def restrict(grants: Iterable[tuple[str, int]]) -> None:
    """Limit this thread and its children to these rights, each on a path and all below it."""
    try:
        version = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        version = 0
    if version < _LEAST_VERSION:
        raise OSError("it needs Linux 6.2 or later, with Landlock turned on")
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", _EVERYTHING), 8, 0)
    for path, rights in grants:
        try:
            place = os.open(path, os.O_PATH)
        except OSError:
            continue
        if not stat.S_ISDIR(os.fstat(place).st_mode):
            rights &= _FOR_FILES
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        os.close(place)
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(*arguments: int | bytes | None) -> int:
    result: int = _libc().syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(f"Landlock failed: {os.strerror(ctypes.get_errno())}")
    return result
