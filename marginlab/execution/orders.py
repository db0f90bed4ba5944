"""A job as it is sent to another process, and the outcome that is read from the reply."""

import hashlib
import io
import signal
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cloudpickle

from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.resources import Resources
from marginlab.execution.supervisor import WALL_FACTOR, Ending, Limits
from marginlab.execution.wire import Frame, decode
from marginlab.plugin.learners import Learner

# A job's data, with the copies that preprocessing and tuning make, is allowed for on top of the limit.
DATA_COPIES = 4

_WINDOWS_EXCEPTIONS = 0x80000000  # From here up, an exit code is the exception that ended the process.


@dataclass(frozen=True)
class Order:
    """A pickled job. `frames` is emptied once it is sent, to free the data.

    `owners` identifies the learners in it that might leave state behind. Only orders with the same owners
    may share a process, and one with None shares with no other.
    """

    frames: list[Frame]
    size: int
    limits: Limits
    reply_limit: int
    owners: frozenset[bytes] | None


class Reply(NamedTuple):
    """What came back. `answer` is None if there was none, and empty if it could not be read."""

    answer: list[bytearray] | None
    output: bytes
    ending: Ending


class _Pickler(cloudpickle.Pickler):
    """Notes each Learner that it meets, so that no caller has to say whose code a job runs."""

    learners: tuple[Learner, ...] = ()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Learner):
            self.learners += (value,)
        return super().reducer_override(value)


def make_order(job: Job[Any], resources: Resources) -> Order:
    """Pickle a job. Its arrays are not copied, so they must not change until it has run."""
    pickled, arrays = io.BytesIO(), list[Any]()
    pickler = _Pickler(pickled, protocol=5, buffer_callback=arrays.append)
    pickler.dump(job.work)
    frames = [b"%d" % job.threads, pickled.getvalue(), *(array.raw() for array in arrays)]
    size = sum(map(len, frames))
    memory = resources.memory_limit * 2**30 + DATA_COPIES * size
    limits = Limits(resources.time_limit, resources.processor_time, memory)
    owners = frozenset(
        hashlib.sha256(cloudpickle.dumps((each.label, each.spec.factory))).digest()
        for each in pickler.learners
        if not all(spec.stateless for spec in each.specs)
    )
    # What a guard does cannot be undone, and a job with no learner, such as a saved model's, has no owner.
    is_alone = not pickler.learners or any(each.guard for each in pickler.learners)
    return Order(frames, size, limits, job.reply_limit, None if is_alone else owners)


def read_reply(reply: Reply, returns: Any, resources: Resources) -> Outcome[Any]:
    """Turn a reply into the outcome of a job whose answer is a `returns`."""
    if reply.answer is None or reply.ending.exceeded:
        outcome = _without_answer(reply.ending, resources)
    else:
        outcome = decode(reply.answer, returns)
    output = reply.output.decode(errors="replace").replace("\r\n", "\n")
    return replace(outcome, message=outcome.message[:500], output=output, seconds=reply.ending.seconds)


def _without_answer(ending: Ending, resources: Resources) -> Outcome[Any]:
    code, seconds = ending.exit_code or 0, resources.time_limit
    if ending.exceeded == "time":
        how = f", idle for most of {WALL_FACTOR * seconds:g} s" if ending.seconds <= seconds else ""
        message = f"ran past the time limit of {seconds:g} s{how}; raise it with --time-limit"
        return Outcome("timeout", message=message, kind="timeout")
    if ending.exceeded == "memory":
        limit = f"the limit is {resources.memory_limit:g} GB; raise it with --memory-limit"
        return Outcome("failed", message=f"ran out of memory: {limit}", kind="memory")
    if code >= _WINDOWS_EXCEPTIONS:
        return Outcome("failed", message=f"crashed: Windows exception 0x{code:X}", kind="crash")
    if code == -9:
        advice = "if the machine ran out of memory, lower --jobs"
        return Outcome("failed", message=f"crashed: killed (signal 9); {advice}", kind="crash")
    if code < 0:
        cause = (signal.strsignal(-code) or "unknown").lower().partition(":")[0]
        return Outcome("failed", message=f"crashed: {cause} (signal {-code})", kind="crash")
    return Outcome("failed", message=f"exited with status {code} before it answered", kind="exit")
