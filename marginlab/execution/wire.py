"""How jobs and answers cross a pipe: as lists of frames, in which each array is a frame and is not copied.

A job is pickled. Its answer is JSON, checked against the type that was expected and never unpickled,
because unpickling would run a learner's code in the command.
"""

import struct
from collections.abc import Sequence
from io import RawIOBase
from typing import Any

import msgspec

from marginlab.execution.jobs import Outcome

Frame = bytes | bytearray | memoryview

# A worker prints this after each job, so that the reader knows that it has all of the job's output.
END_OF_OUTPUT = b"\0marginlab: end of output\0"

_SIZE = struct.Struct("<Q")
_END = 2**64 - 1
_CHUNK = 2**20


def send(pipe: RawIOBase, frames: Sequence[Frame]) -> None:
    """Write each frame after its size, and then a mark for the end."""
    for part in *(each for frame in frames for each in (_SIZE.pack(len(frame)), frame)), _SIZE.pack(_END):
        rest = memoryview(part)
        while rest:
            rest = rest[pipe.write(rest[:_CHUNK]) :]


def receive(pipe: RawIOBase, limit: float = float("inf")) -> list[bytearray]:
    """Read what `send` wrote. Raises EOFError if the pipe closes, and ValueError past `limit` bytes."""
    frames = []
    while (size := _SIZE.unpack(_read(pipe, _SIZE.size))[0]) != _END:
        limit -= size + 64  # Even an empty frame takes memory.
        if limit < 0:
            raise ValueError("the message is too long")
        frames.append(_read(pipe, size))
    return frames


def _read(pipe: RawIOBase, size: int) -> bytearray:
    frame = bytearray(size)
    rest = memoryview(frame)
    while rest:
        if not (count := pipe.readinto(rest[:_CHUNK])):
            raise EOFError
        rest = rest[count:]
    return frame


def encode(outcome: Outcome[Any]) -> list[Frame]:
    """Turn an outcome into frames: its arrays, and last the JSON that refers to them."""
    frames: list[Frame] = []

    def from_numpy(value: Any) -> Any:
        if value.ndim == 0:
            return value.item()
        frames.append(value.astype("<f8", copy=False).ravel().view("u1").data)
        return {"shape": value.shape, "frame": len(frames) - 1}

    text = msgspec.json.encode(outcome, enc_hook=from_numpy)
    return [*frames, text]


def decode(frames: Sequence[Frame], returns: Any) -> Outcome[Any]:
    """Read an outcome whose value is a `returns`. Anything else gives a failed outcome."""
    import numpy as np

    def to_numpy(_: type, value: dict[str, Any]) -> Any:
        return np.frombuffer(frames[value["frame"]], "<f8").reshape(value["shape"])

    try:
        outcome = msgspec.json.decode(frames[-1], type=Outcome[returns], dec_hook=to_numpy)
    except (ValueError, TypeError, LookupError, RecursionError, msgspec.MsgspecError):
        outcome = Outcome("ok")
    if outcome.status == "ok" and outcome.value is None:
        return Outcome("failed", message="sent back an answer that cannot be read", kind="bad answer")
    return outcome
