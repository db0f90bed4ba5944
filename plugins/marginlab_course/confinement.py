"""Confining a job for good: few files, no privileges, and few system calls.

Nothing is readable unless it is granted, and a grant is for Python's libraries, never for a folder that
merely happens to be on its path. The parent draws up the grants once, and each job applies them.
"""

import ctypes
import importlib.machinery
import importlib.util
import os
import struct
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from marginlab_course import landlock, seccomp

if sys.platform != "win32":
    import resource

FILE_BYTES = 64 * 2**20
OPEN_FILES = 256

_SHARED_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM = (
    *("/etc/ld.so.cache", "/etc/localtime", "/usr/share/zoneinfo", "/dev/urandom", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
)
_HARMLESS_VARIABLES = (
    *("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONUSERBASE", "NUMBA_CACHE_DIR"),
)
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_V3, _CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2


@dataclass(frozen=True)
class Confinement:
    """What a job may read: `grants` of Landlock rights on paths, and the part of sys.path that they serve."""

    grants: tuple[tuple[str, int], ...]
    search_path: tuple[str, ...]

    def __call__(self) -> None:
        """Confine this process. Raises OSError if any part is missing, so nothing runs half confined."""
        if sys.platform != "linux":
            raise OSError("it needs Linux")
        if len(os.listdir("/proc/self/task")) > 1:
            raise OSError("another thread is running, and would stay free")
        sys.path[:] = self.search_path
        importlib.machinery.PathFinder.find_spec("_")  # Lists each folder of the path, while that is allowed.
        for limit, most in (resource.RLIMIT_FSIZE, FILE_BYTES), (resource.RLIMIT_NOFILE, OPEN_FILES):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
        _drop_privileges()
        own = [("/proc/self", landlock.READ), (os.devnull, landlock.WRITE)]
        landlock.restrict([*self.grants, *own, (tempfile.gettempdir(), landlock.WRITE)])
        seccomp.restrict()


def bare_environment() -> dict[str, str]:
    """Give the fork server's variables. Clearing others in a job would leave their values in its memory."""
    return {name: os.environ[name] for name in _HARMLESS_VARIABLES if name in os.environ}


def plan_confinement(private: Iterable[Path], packages: Iterable[str] = ()) -> Confinement:
    """Grant the installed libraries, marginlab and `packages`, but nothing `private`, even among them."""
    entries = {os.path.abspath(entry): _real(entry) for entry in sys.path}
    standard = _real(sysconfig.get_path("stdlib"))
    libraries = {
        folder
        for folder in entries.values()
        if folder.is_relative_to(standard) or (folder.is_dir() and any(folder.glob("*.dist-info")))
    }
    packages = ["marginlab", str(__package__), *packages]
    named = {place for package in packages for place in package_places(package)}
    hidden = {*map(_real, private), *(place / "datasets/data" for place in package_places("sklearn"))}

    # Other Python installations lie among the shared libraries, with their own copies of what is hidden.
    others = {standard / "site-packages", standard / "dist-packages"}
    prefixes = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    linked = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    shared = {_real(folder) for folder in (*_SHARED_LIBRARIES, *prefixes)}
    others |= {python for folder in shared for python in folder.glob("python*")}
    shared |= {_real(file) for folder in linked if folder for file in Path(folder).glob("*.so*")}

    grants = {(str(folder), landlock.LIST) for folder in libraries | named if folder.is_dir()}
    for root in {*libraries, *named, *shared, *map(_real, _SYSTEM)}:
        below = {other for other in others if root in other.parents}
        grants |= {(str(place), landlock.READ) for place in _around(root, hidden | below)}
    useful = libraries | {place.parent for place in named}
    return Confinement(tuple(sorted(grants)), tuple(path for path in entries if entries[path] in useful))


def package_places(name: str) -> list[Path]:
    """Find where a top-level package or module lives, without importing it."""
    spec = importlib.util.find_spec(name)
    if spec is None:
        return []
    return [_real(place) for place in spec.submodule_search_locations or [spec.origin or ""] if place]


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _around(place: Path, hidden: set[Path]) -> Iterator[Path]:
    """List the parts of a place that hold nothing hidden, since Landlock can only allow."""
    inside = {each for each in hidden if each.is_relative_to(place)}
    if not inside:
        yield place
    elif place not in inside and place.is_dir() and os.access(place, os.R_OK):
        for child in place.iterdir():
            if not child.is_symlink():
                yield from _around(child, inside)


def _drop_privileges() -> None:
    """Drop every capability but root's to read libraries that others own. Landlock still limits that."""
    libc = ctypes.CDLL(None, use_errno=True)
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_V3, 0))
    sets = (ctypes.c_uint32 * 6)()
    failed = libc.capget(header, sets)
    kept = sets[0] & _CAP_DAC_READ_SEARCH
    failed = failed or libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept))
    if failed or libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise OSError(f"privileges cannot be dropped: {os.strerror(ctypes.get_errno())}")
