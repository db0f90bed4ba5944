"""A job, its outcome, and the Executor that turns one into the other."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from marginlab.errors import FailureKind
from marginlab.execution.resources import Resources

T = TypeVar("T")

# "misuse" is the user's mistake, such as an unknown parameter, rather than the learner's.
Status = Literal["ok", "failed", "timeout", "misuse"]


@dataclass(frozen=True)
class Job(Generic[T]):
    """A piece of work that may run a learner's code.

    Attributes:
        work: Called with no arguments. It is pickled, together with the data and the Learner that it holds.
        returns: The type of its answer, made of dataclasses, lists and arrays. Arrays arrive as float64.
        reply_limit: The most bytes that its answer may take.
        threads: The cores that it may use.
    """

    work: Callable[[], T]
    returns: Any
    reply_limit: int = 2**31
    threads: int = 1


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """How a job ended.

    Attributes:
        value: The answer, if the status is "ok".
        message: Otherwise the cause in one line, and `kind` its category.
        output: The start of what the job printed.
        seconds: How long it ran, by the clock that its time limit uses.
    """

    status: Status
    value: T | None = None
    message: str = ""
    output: str = ""
    seconds: float = 0.0
    kind: FailureKind | None = None


class Executor(Protocol):
    """Runs jobs under limits. Whatever a learner does, its job ends with an outcome."""

    @property
    def slots(self) -> int:
        """The most jobs that run at once."""

    def has_room(self, running: int) -> bool:
        """Whether another job may be submitted while this many are unfinished."""

    def submit(self, job: Job[T], resources: Resources) -> Future[Outcome[T]]:
        """Start a job. The future raises InputError only if the executor itself can no longer work."""

    def close(self) -> None:
        """Stop the jobs that are running, and return when no process is left."""
