"""The cache of finished jobs: a file for each, named by its key. Any fault here costs only time."""

import contextlib
import hashlib
import io
import os
import platform
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import msgspec

from marginlab.engine.history import cache_folder
from marginlab.engine.keys import Code, hash_of, named_files
from marginlab.execution import wire
from marginlab.execution.inputs import Watched, stamp
from marginlab.execution.jobs import Outcome
from marginlab.execution.resources import Resources
from marginlab.plugin.learners import Learner

MOST_BYTES, MOST_JOBS = 2**30, 20_000


@dataclass(frozen=True)
class _Conditions:
    """The stamps of what a job was seen to use, which must all hold for its answer to stand."""

    files: dict[str, str]
    variables: dict[str, str]
    libraries: dict[str, str]
    out_of_sight: bool
    memory_limit: float


class Cache:
    """One command's use of the cache.

    Attributes:
        is_on: Under the inline executor it is not, since a debugger is there to see jobs run.
        asked, reused: How many jobs were looked for, and how many were found.
    """

    def __init__(self, resources: Resources) -> None:
        self.is_on = resources.cache and resources.executor != "inline"
        self.folder, self.code = cache_folder(), Code()
        self.asked = self.reused = 0
        self._resources, self._stamp, self._has_grown = resources, cache(stamp), False

    def key(self, learner: Learner, work: Any, problem: tuple[str, set[str]] | None) -> str | None:
        """Name a job by all that it is sent, and the code that that names. `problem` is hashed already."""
        sent = self.is_on and problem and hash_of((replace(learner, label="", written=""), work))
        if not (sent and problem):
            return None
        code = sorted(self.code.closure({"marginlab", *sent[1], *problem[1], *learner.modules()}).items())
        parts = sent[0], problem[0], code, sys.version, platform.machine()
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:40]

    def get(self, key: str | None, returns: Any) -> Outcome[Any] | None:
        """Give a job's outcome, if it is here and running it again would give the same."""
        self.asked += 1
        if key is None:
            return None
        path = self.folder / f"{key}.job"
        try:
            content = path.read_bytes()
            if content[:32] != _checksum(key, content[32:]):
                return None
            *frames, conditions = wire.receive(io.BytesIO(content[32:]))  # type: ignore[arg-type]
        except OSError:
            return None
        outcome = wire.decode(frames, returns)
        if outcome.value is None or outcome.seconds > self._resources.time_limit:
            return None
        if not self._hold(msgspec.json.decode(conditions, type=_Conditions)):
            return None
        with contextlib.suppress(OSError):
            path.touch()
        self.reused += 1
        return outcome

    def put(self, key: str, learner: Learner, outcome: Outcome[Any], watched: Watched[Any]) -> None:
        """Keep a job's outcome, with the stamps of what it used."""
        inputs = watched.inputs
        named = {path: self._stamp(path) for path in named_files(learner)} | inputs.probed
        conditions = _Conditions(
            {path: each for path, each in named.items() if os.path.abspath(path) not in inputs.written}
            | inputs.read,
            {name: _variable(name) for name in inputs.variables},
            {name: self.code.package(name)[0] for name in inputs.libraries},
            inputs.out_of_sight or bool(self._resources.scheduler),  # A cluster has libraries of its own.
            self._resources.memory_limit,
        )
        content: Any = io.BytesIO()
        wire.send(content, [*wire.encode(outcome), msgspec.json.encode(conditions)])
        with contextlib.suppress(OSError):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(".job", "draft-", self.folder)
            self._has_grown = True
            with open(descriptor, "wb") as file:
                file.write(_checksum(key, content.getvalue()) + content.getvalue())
            os.replace(draft, self.folder / f"{key}.job")

    def trim(self) -> None:
        """Delete the jobs that were used longest ago, until the rest are within the limits."""
        with contextlib.suppress(OSError):
            paths = [*self.folder.glob("*.job"), *self.folder.glob("*.seen")] if self._has_grown else []
            entries = [(path.stat(), path) for path in paths]
            size = 0
            for count, (status, path) in enumerate(sorted(entries, key=lambda each: -each[0].st_mtime)):
                size += status.st_size
                if size > MOST_BYTES or count >= MOST_JOBS:
                    path.unlink(missing_ok=True)

    def _hold(self, conditions: _Conditions) -> bool:
        return (
            (self._resources.resume or not conditions.out_of_sight)
            and conditions.memory_limit <= self._resources.memory_limit
            and all(self._stamp(path) == then for path, then in conditions.files.items())
            and all(_variable(name) == then for name, then in conditions.variables.items())
            and all(self.code.package(name)[0] == then for name, then in conditions.libraries.items())
        )


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _variable(name: str) -> str:
    """Stamp an environment variable. Its value may be a secret, so it is not kept."""
    return hashlib.sha256(ascii(os.environ.get(name)).encode()).hexdigest()[:16]
