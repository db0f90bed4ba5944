"""The cores and memory that this process can really have, which in a container are less than the host's."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil

# For each version of Linux's control groups: its folder, its limit, its use, and the cache that it can drop.
_CONTROL_GROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": (
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
}


def cores() -> int:
    """Count the cores that affinity and any CPU quota allow."""
    import joblib

    return int(joblib.cpu_count())


def free_memory(root: Path = Path("/")) -> int:
    """Count the bytes that can be used before the machine, or any control group round us, runs short."""
    return min([psutil.virtual_memory().available, *_room_in_control_groups(root)])


def _room_in_control_groups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    if not listing.exists():
        return
    for line in listing.read_text(encoding="utf-8").splitlines():
        _, controller, group = line.split(":", 2)
        if controller in _CONTROL_GROUPS:
            mount, limit, used, cache = _CONTROL_GROUPS[controller]
            own = Path(group.lstrip("/"))
            for folder in (root / mount / each for each in (own, *own.parents)):
                with contextlib.suppress(OSError, ValueError, KeyError):  # This group sets no limit.
                    counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    room = int((folder / limit).read_text()) - int((folder / used).read_text())
                    yield room + int(counts[cache])
