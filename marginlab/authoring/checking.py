"""Running the contract's checks, each in a job of its own, so that a hang or a crash has a name too."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.pool import Pool, open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.checks import CHECKS, run_check
from marginlab.plugin.learners import Learner, modules_to_preload, resolve_learner
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Table, Text, Verbatim
from marginlab.report.outputs import Reportable
from marginlab.results.runfile import to_json

if TYPE_CHECKING:
    import pandas as pd

CHECK_SECONDS = 60.0
CHECK_MODULES = ("marginlab.plugin.checks",)

# Faults that can strike in any check, by words of their message, with better advice than the check's own.
_MENDS = {
    "SyntaxError": "Correct that line. Running the file with python shows the place.",
    "is forbidden": "Remove the import, and write that part yourself.",
    "ModuleNotFoundError": "Use installed packages only, and keep your own modules beside the learner.",
    "PermissionError": "Work from X and y alone: use no other file, no network and no other process.",
    "ran out of memory": "Look for an array or a list that keeps growing.",
    "crashed:": "Look for an index out of bounds in compiled code, or a misuse of ctypes.",
    "called sys.exit": "Never call it in a method. Put script code under `if __name__ == '__main__':`.",
    "several learners": "Add that line at the end of the file, with the class that you mean.",
    "__init__() missing": "Give every parameter of __init__ a default.",
    "tuning_grid": "Write it as {'depth': [1, 2, 3]}, or as a staticmethod (X, params) that returns that.",
    "defines no class": "Define a class with the methods fit(X, y) and predict(X).",
}


@dataclass(frozen=True)
class Finding:
    """One check of one learner. It is skipped if it does not apply, and blocked by an earlier failure."""

    check: str
    status: Literal["passed", "failed", "timeout", "skipped", "blocked"]
    message: str = ""
    mend: str = ""
    output: str = ""

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "timeout")


class Checked(Reportable):
    """One learner's findings. In a test, write `assert checked.passed, str(checked)`."""

    endings = (".json", ".html", ".md", ".tex", ".csv")

    def __init__(self, learner: str, findings: list[Finding]) -> None:
        self.learner, self.findings = learner, findings

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failed]

    @property
    def passed(self) -> bool:
        return not self.failures

    def document(self, details: bool = False) -> Document:
        passed, applicable = tally(self.findings)
        verdict = f"Passed all {passed} checks that apply."
        if self.failures:
            verdict = (
                f"Failed {numbers.count(len(self.failures), 'check')}, and passed {passed} of {applicable}."
            )
        blocks = [Heading(self.learner), Text(verdict, "strong"), *findings_blocks(self.findings)]
        return Document(f"Checks of {self.learner}", blocks)

    def to_json(self) -> str:
        return to_json(learner=self.learner, passed=self.passed, checks=self.findings)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(asdict, self.findings))


def check(learner: Any, *, time_limit: float | None = None, memory_limit: float | None = None) -> Checked:
    """Check a learner against the contract. Give a name, a file, a class or a model."""
    found = resolve_learner(learner)
    resources = Resources(
        time_limit=CHECK_SECONDS if time_limit is None else time_limit,
        memory_limit=Resources.memory_limit if memory_limit is None else memory_limit,
    )
    with open_pool(resources, modules_to_preload([found], *CHECK_MODULES)) as pool:
        return Checked(found.label, run_checks([found], pool)[0])


def run_checks(learners: Sequence[Learner], pool: Pool, names: Iterable[str] = CHECKS) -> list[list[Finding]]:
    """Each learner's findings. The gates run one after another, and then all the rest at once."""
    names = list(names)
    gates = [name for name in names if CHECKS[name].gate]
    found: list[dict[str, Finding]] = [{} for _ in learners]
    for stage in [*([gate] for gate in gates), [name for name in names if name not in gates]]:
        sound = [index for index, each in enumerate(found) if not any(f.failed for f in each.values())]
        places = [(index, name) for index in sound for name in stage]
        jobs = [Job(partial(run_check, name, learners[index]), str, 2**14) for index, name in places]
        for (index, name), outcome in zip(places, pool.map(jobs), strict=True):
            found[index][name] = _finding(name, outcome)
    return [[each.get(name, Finding(name, "blocked")) for name in names] for each in found]


def _finding(name: str, outcome: Outcome[str]) -> Finding:
    if outcome.status == "ok":
        return Finding(name, "skipped" if outcome.value else "passed", (outcome.value or "")[:100])
    if outcome.status == "timeout":
        mend = CHECKS[name].mend if name == "loads" else "It had 60 rows. Put a limit on every loop's rounds."
        return Finding(name, "timeout", outcome.message, mend, outcome.output)
    mend = next((mend for sign, mend in _MENDS.items() if sign in outcome.message), CHECKS[name].mend)
    return Finding(name, "failed", outcome.message, mend, outcome.output)


def tally(findings: Sequence[Finding]) -> tuple[int, int]:
    """How many checks passed, of how many that apply."""
    return sum(f.status == "passed" for f in findings), sum(f.status != "skipped" for f in findings)


def findings_blocks(findings: Sequence[Finding]) -> Iterator[Block]:
    rows = [[finding.check, _result(finding)] for finding in findings if finding.status != "blocked"]
    yield Table(["check", "result"], "ll", rows)  # type: ignore[arg-type]
    for finding in findings:
        if finding.failed:
            yield Text(f"{finding.check}: {finding.message}", "bad")
            if finding.output:
                yield Verbatim("\n".join(finding.output.splitlines()[-8:]))
            yield Text(f"To mend it: {finding.mend}")
    if blocked := len(findings) - len(rows):
        yield Text(f"The other {blocked} checks cannot run until then.", "faint")


def _result(finding: Finding) -> Text:
    if finding.status == "skipped":
        return Text(f"skipped: {finding.message}", "faint")
    return Text("FAILED", "bad") if finding.failed else Text("passed")
