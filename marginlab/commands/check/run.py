"""Running the checks in jobs, so that a hang or a crash has a name too."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Literal

from marginlab.commands.check.judging import Judge
from marginlab.errors import FailureKind, describe
from marginlab.execution.jobs import Job, Outcome
from marginlab.execution.pool import Pool, open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.checks import CHECKS, Passed, run_check, run_while_passing
from marginlab.plugin.learners import Learner, modules_to_preload, resolve_learner
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text, Verbatim
from marginlab.report.outputs import TEXTS, Reportable
from marginlab.words import counted

CHECK_SECONDS = 60.0
CHECK_MODULES = ("marginlab.plugin.checks",)
ALGORITHM = "algorithm"

# Failures that can strike in any check, with better advice than the check's own.
_ADVICE: dict[FailureKind | None, str] = {
    "syntax": "Correct that line. Running the file with python shows the place.",
    "forbidden import": "Remove the import, and write that part yourself.",
    "missing module": "Use installed packages only, and keep your own modules beside the learner. In a "
    "plugin, import those as `from .module import name`.",
    "usage": "Make the parameters that are given agree with those of `__init__`.",
    "permission": "Work from X and y alone: use no other file, no network and no other process.",
    "memory": "Look for an array or a list that keeps growing.",
    "timeout": "It had at most 80 rows. Put a limit on every loop's rounds.",
    "crash": "Look for an index out of bounds in compiled code, or a misuse of ctypes.",
    "exit": "Never call sys.exit in a method.",
    "several learners": "Add that line at the end of the file, with the class that you mean.",
    "arguments": "Give a default to every parameter but the data.",
    "grid": "Write it as {'depth': [1, 2, 3]}, or as a staticmethod (X, params) that returns that.",
    "no learner": "Define a class with the methods fit(X, y) and predict(X).",
}


@dataclass(frozen=True)
class Finding:
    """One check of one learner.

    Attributes:
        status: A check is skipped if it does not apply, and blocked by an earlier failure.
        mend: How to fix a failure.
        output: What the learner printed.
        kind: The kind of failure, if the job failed.
        notes: What was done to make the learner keep the contract.
        nearness: For a wrong algorithm, from 0 to 1, how near it came. A known slip has 1.
    """

    check: str
    status: Literal["passed", "failed", "timeout", "skipped", "blocked"]
    message: str = ""
    mend: str = ""
    output: str = ""
    kind: FailureKind | None = None
    notes: list[str] = field(default_factory=list)
    nearness: float = 0.0

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "timeout")


class Checked(Reportable):
    """What `check` found. In a test, write `assert checked.passed, str(checked)`.

    Attributes:
        learner: The learner's name.
        findings: Each check's `status` and `message`.
        like: The learner that it was judged as, if any.
    """

    command, endings = "check", TEXTS

    def __init__(self, learner: str, findings: list[Finding], like: str | None = None) -> None:
        self.learner, self.findings, self.like = learner, findings, like

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failed]

    @property
    def passed(self) -> bool:
        return not self.failures

    succeeded = passed

    def document(self, details: bool = False) -> Document:
        passed, applicable = tally(self.findings)
        verdict = f"Passed all {passed} checks that apply."
        if self.failures:
            verdict = f"Failed {counted(len(self.failures), 'check')}, and passed {passed} of {applicable}."
        if self.like:
            is_judged = self.findings[-1].status in ("passed", "failed") and not self.findings[-1].kind
            verdict = f"It could not be judged as {self.like}."
            if is_judged:
                verdict = f"It {'computes' if self.passed else 'does not compute'} what {self.like} does."
        blocks = [Heading(self.learner), Text(verdict, "strong"), *findings_blocks(self.findings)]
        return Document(f"Checks of {self.learner}", blocks)

    def members(self) -> dict[str, Any]:
        return {"learner": self.learner, "like": self.like, "passed": self.passed, "checks": self.findings}

    def records(self) -> Iterable[dict[str, Any]]:
        return map(asdict, self.findings)


def check(
    learner: Any,
    *,
    like: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: float | None = None,
) -> Checked:
    """Check a learner against the contract, or judge whether it computes a known algorithm.

    Args:
        learner: A name, a file, a class or a model.
        like: The algorithm to judge it as, such as "svm:kernel=linear,C=1". It replaces the other checks.
        seed: Draws the problems for `like`.
        time_limit: Seconds for each check. By default 60.
        memory_limit: Gigabytes for each check. By default 4.

    Returns:
        The findings. `passed` says whether no check failed.
    """
    found = resolve_learner(learner)
    resources = Resources(
        time_limit=CHECK_SECONDS if time_limit is None else time_limit,
        memory_limit=Resources.memory_limit if memory_limit is None else memory_limit,
    )
    with open_pool(resources, modules_to_preload([found], *CHECK_MODULES)) as pool:
        if like is None:
            return Checked(found.label, run_checks([found], pool)[0])
        return Checked(found.label, judge_algorithms([found], pool, Judge(like, seed)), like)


def run_checks(learners: Sequence[Learner], pool: Pool, names: Iterable[str] = CHECKS) -> list[list[Finding]]:
    """Give each learner's findings.

    One job runs as many checks as pass. Each of the rest gets a job of its own: the gates one after another,
    and then the others at once.
    """
    names, pool = list(names), replace(pool, title="Checking")
    gates, seconds = [name for name in names if CHECKS[name].gate], pool.resources.time_limit / 4
    first = [
        Job(partial(run_while_passing, names, each, seconds), dict[str, Passed], 2**16) for each in learners
    ]
    found = [
        {name: _success(name, passed) for name, passed in (outcome.value or {}).items()}
        for outcome in pool.map(first)
    ]
    for stage in [*([gate] for gate in gates), [name for name in names if name not in gates]]:
        sound = [index for index, each in enumerate(found) if not any(f.failed for f in each.values())]
        places = [(index, name) for index in sound for name in stage if name not in found[index]]
        jobs = [Job(partial(run_check, name, learners[index]), Passed, 2**14) for index, name in places]
        for (index, name), outcome in zip(places, pool.map(jobs), strict=True):
            passed, advice = outcome.value, CHECKS[name].advice
            found[index][name] = _success(name, passed) if passed else _failure(name, outcome, advice)
    return [[each.get(name, Finding(name, "blocked")) for name in names] for each in found]


def judge_algorithms(learners: Sequence[Learner], pool: Pool, judge: Judge) -> list[Finding]:
    """Find whether each learner computes the judge's algorithm."""
    findings = []
    advice = "Work a problem of a few rows by hand, and compare each step with what your code does."
    for outcome in replace(pool, title="Judging").map([judge.job(each) for each in learners]):
        if not (solved := outcome.value):
            findings.append(_failure(ALGORITHM, outcome, CHECKS["two classes"].advice))
            continue
        try:
            found = judge(solved.predictions)
        except Exception as error:  # A family is a plugin's code, and its fault must cost no other learner.
            message = f"it could not be judged, through a fault in marginlab: {describe(error)}"
            findings.append(Finding(ALGORITHM, "failed", message, kind="exception"))
            continue
        status: Any = "passed" if found.is_right else "failed"
        mend = "" if found.is_right or found.nearness == 1 else advice
        findings.append(
            Finding(ALGORITHM, status, found.reason, mend, "", None, solved.notes, found.nearness)
        )
    return findings


def _success(name: str, passed: Passed) -> Finding:
    return Finding(name, "skipped" if passed.skipped else "passed", passed.skipped[:100], notes=passed.notes)


def _failure(name: str, outcome: Outcome[Any], advice: str) -> Finding:
    status: Any = "timeout" if outcome.status == "timeout" else "failed"
    if (name, status) != ("loads", "timeout"):
        advice = _ADVICE.get(outcome.kind, advice)
    return Finding(name, status, outcome.message, advice, outcome.output, outcome.kind)


def tally(findings: Sequence[Finding]) -> tuple[int, int]:
    """Count the checks that passed, and those that apply."""
    return sum(f.status == "passed" for f in findings), sum(f.status != "skipped" for f in findings)


def findings_blocks(findings: Sequence[Finding]) -> Iterator[Block]:
    """Show each check's result, what is wrong and how to fix it, and how the learner was called."""
    rows = [[finding.check, _result(finding)] for finding in findings if finding.status != "blocked"]
    if len(findings) > 1:
        yield Table(["check", "result"], "ll", rows)  # type: ignore[arg-type]
    for finding in findings:
        if finding.failed:
            message, _, code = finding.message.partition("\n")
            yield Text(f"{finding.check}: {message}", "bad")
            for text in filter(None, [code, "\n".join(finding.output.splitlines()[-8:])]):
                yield Verbatim(text)
            if finding.mend and not code:
                yield Text(f"How to fix it: {finding.mend}")
    if blocked := len(findings) - len(rows):
        yield Text(f"The other {blocked} checks cannot run until then.", "faint")
    if notes := list(dict.fromkeys(note for finding in findings for note in finding.notes)):
        yield Notes(notes[:12])


def _result(finding: Finding) -> Text:
    if finding.status == "skipped":
        return Text(f"skipped: {finding.message}", "faint")
    return Text("FAILED", "bad") if finding.failed else Text("passed")
