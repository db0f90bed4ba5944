"""What is sent to a worker, and what comes back.

A job is pickled. Its answer is plain data, checked against the type that was expected and never unpickled,
because unpickling would run a learner's code in the parent.
"""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import msgspec

from marginlab.errors import FailureKind

T = TypeVar("T")

# "misuse" is the user's mistake, such as an unknown parameter, rather than the learner's.
Status = Literal["ok", "failed", "timeout", "misuse"]


@dataclass(frozen=True)
class Job(Generic[T]):
    """`work()` runs in a process of its own and gives a `returns`: dataclasses, lists, float arrays.

    reply_limit: the most bytes that its answer may take.
    threads: the cores that it may use.
    """

    work: Callable[[], T]
    returns: Any
    reply_limit: int = 2**31
    threads: int = 1


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """`output` is the start of what the job printed. `value` is there only if the status is ok."""

    status: Status
    value: T | None = None
    message: str = ""
    output: str = ""
    seconds: float = 0.0
    kind: FailureKind | None = None


def encode(outcome: Outcome[Any]) -> bytes:
    return msgspec.json.encode(outcome, enc_hook=_from_numpy)


def decode(reply: bytes, returns: Any) -> Outcome[Any]:
    try:
        outcome = msgspec.json.decode(reply, type=Outcome[returns], dec_hook=_to_numpy)
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.MsgspecError):
        outcome = Outcome("ok")
    if outcome.status == "ok" and outcome.value is None:
        return Outcome("failed", message="sent back an answer that cannot be read", kind="bad answer")
    return outcome


def _from_numpy(value: Any) -> Any:
    if value.ndim == 0:
        return value.item()
    return {"shape": value.shape, "data": base64.b64encode(value.astype("<f8").tobytes()).decode()}


def _to_numpy(_: type, value: dict[str, Any]) -> Any:
    import numpy as np

    return np.frombuffer(base64.b64decode(value["data"]), "<f8").reshape(value["shape"])
