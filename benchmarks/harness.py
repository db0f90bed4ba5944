"""Timing us and a peer in turn, and printing the ratio beside its target."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """One measurement. `agrees` says whether the two answers matched, and `detail` how closely."""

    work: str
    ours: float
    peer: float
    peer_name: str
    target: float
    agrees: bool
    detail: str = ""

    @property
    def ratio(self) -> float:
        return self.peer / self.ours


def race(*runners: Callable[[], Any], repeats: int = 3) -> list[tuple[float, Any]]:
    """Each runner's best time and its answer. They take turns, so drift in the machine hits all alike."""
    best: list[tuple[float, Any]] = [(float("inf"), None)] * len(runners)
    for _ in range(repeats):
        for index, runner in enumerate(runners):
            start = time.perf_counter()
            answer = runner()
            best[index] = (min(best[index][0], time.perf_counter() - start), answer)
    return best


def show(rows: Iterable[Row]) -> bool:
    """Print each row as it arrives, and say whether all the answers agreed."""
    agreed = True
    for row in rows:
        met = "met" if row.ratio >= row.target else "MISSED"
        answers = "agree" if row.agrees else "DISAGREE"
        print(
            f"{row.work:<36}{row.ours:8.3f} s  {row.peer_name} {row.peer:.3f} s  {row.ratio:.1f}x "
            f"(target {row.target:g}x, {met})  answers {answers} {row.detail}",
            flush=True,
        )
        agreed &= row.agrees
    return agreed
