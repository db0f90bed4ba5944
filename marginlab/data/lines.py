"""A text's lines as ranges of its bytes, so that a large file is never cut into strings and joined again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from marginlab.data.blocks import map_blocks


@dataclass(frozen=True, eq=False)
class Lines(Sequence[str]):
    """Line i is `data[starts[i]:ends[i]]`, in UTF-8. A line is edited by moving its start or its end."""

    data: bytes
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, text: str) -> Self:
        data = text.encode()
        codes = np.frombuffer(data, np.uint8)
        found = map_blocks(lambda at: at.start + np.flatnonzero(codes[at] == ord("\n")), len(data) + 1, 2**20)
        breaks = np.concatenate(found)
        return cls(data, np.append(0, breaks + 1), np.append(breaks, len(data)))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, at: Any) -> Any:
        return (
            list(self.take(at))
            if isinstance(at, slice)
            else self.data[self.starts[at] : self.ends[at]].decode()
        )

    def __iter__(self) -> Iterator[str]:
        return (self.data[start:end].decode() for start, end in zip(self.starts, self.ends, strict=True))

    @property
    def sizes(self) -> np.ndarray:
        return self.ends - self.starts

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.data, self.starts[rows], self.ends[rows])

    def joined(self) -> bytes:
        if (self.starts[1:] == self.ends[:-1] + 1).all():
            return self.data[self.starts[0] : self.ends[-1]]
        return b"\n".join(self.data[start:end] for start, end in zip(self.starts, self.ends, strict=True))

    def count(self, line: str) -> int:
        alike = (self.sizes == len(line.encode())) & self.has_byte(self.starts, line[:1])
        return list(self.take(alike)).count(line)

    def has_byte(self, places: np.ndarray, characters: str) -> np.ndarray:
        """A quick first test of many lines: whether the byte at each place may be of these characters."""
        return np.isin(
            np.frombuffer(self.data, np.uint8).take(places, mode="clip"), list(characters.encode())
        )

    def clear(self, at: int | slice) -> None:
        self.starts[at] = self.ends[at]
