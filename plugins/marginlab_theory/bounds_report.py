"""What `bounds` reports, and its layout: a table across learners, then each learner's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from marginlab.analysis.claims import Bound, is_vacuous
from marginlab.report import numbers
from marginlab.report.document import (
    Block,
    Chart,
    Document,
    Heading,
    Intervals,
    Notes,
    Panel,
    Section,
    Series,
    Table,
    Text,
    Verdict,
)
from marginlab.toolkit import DatasetSummary, Result, Settings, caveats, learner_notes, title
from marginlab.words import counted, listed

_DIVIDED = {"groups": ", in whole groups", "blocks": ", in blocks", "time": ", in time order"}


@dataclass(frozen=True)
class BoundedResult(Result):
    """One learner's errors, and its bounds with the test-set bound first."""

    bounds: tuple[Bound, ...] = ()


@dataclass(frozen=True)
class BoundedDataset(DatasetSummary):
    """The results on one dataset, the sizes of its parts, and why its rows were not simply shuffled."""

    results: list[BoundedResult]  # type: ignore[assignment]
    aside_rows: int
    train_rows: int
    split_note: str = ""


def bounds_document(datasets: Sequence[BoundedDataset], settings: Settings, delta: float) -> Document:
    """Lay out the report, one dataset after another."""
    learners = [result.learner for result in datasets[0].results]
    blocks = [block for data in datasets for block in _dataset(data, settings, delta)]
    return Document(f"Bounds on {listed((data.name for data in datasets), 3)}", blocks, learners)


def _dataset(data: BoundedDataset, settings: Settings, delta: float) -> Iterator[Block]:
    yield Heading(title(data))
    yield Text(_protocol_line(data, settings), "faint")
    if data.split_note:
        yield Text(data.split_note)
    yield Verdict(_conclusion(data, delta), caveats(data))
    yield _overview(data)
    yield from _intervals(data)
    for result in data.results:
        if len(result.bounds) > 1:
            yield Section(f"{result.learner}: test error {_shown(result.error)}", list(_learner(result)))
    if notes := [*data.notes, *_scope(data), *learner_notes(data)]:
        yield Notes(notes)


def _protocol_line(data: BoundedDataset, settings: Settings) -> str:
    fixed = "scaling and tuning" if any(result.params for result in data.results) else "scaling"
    if data.aside_rows:
        train = f"{data.aside_rows:,} rows fix {fixed}, {data.train_rows:,} train"
    else:
        train = f"{data.train_rows:,} rows fix {fixed} and also train"
    return f"{train}, {data.test_rows:,} test{_DIVIDED.get(data.split, '')}, seed {settings.seed}"


def _conclusion(data: BoundedDataset, delta: float) -> str:
    """Sum up the bounds. None is singled out, since the least of several does not keep their confidence."""
    ran = [result for result in data.results if result.bounds and not result.baseline]
    if not ran:
        return "No bounds: no learner but the baseline ran."
    if ran[0].bounds[0].kind != "guarantee":
        return f"There is {ran[0].bounds[0].reason}. The numbers below are estimates."
    limits = listed(f"{_shown(result.bounds[0].value)} for {result.learner}" for result in ran)
    each = " each" if len(ran) > 1 else ""
    first = f"With {100 * (1 - delta):.12g}% confidence{each}, the test rows limit true error to {limits}."
    own = [b for result in ran for b in result.bounds[1:] if b.kind == "guarantee" and b.value is not None]
    if not own:
        return first
    if informative := sum(not is_vacuous(bound) for bound in own):
        verb = "gets" if informative == 1 else "get"
        share = f"{informative} of {counted(len(own), 'guarantee')}"
        return f"{first} From training rows alone, {share} {verb} under 50%."
    return f"{first} From training rows alone, no guarantee gets under 50%."


def _overview(data: BoundedDataset) -> Table:
    rows: list[list[str | Text]] = []
    for result in data.results:
        if result.bounds:
            errors = result.train_error, result.error, result.bounds[0].value
            rows.append([result.learner, *map(_shown, errors)])
        else:
            rows.append([result.learner, Text(f"{result.status}: {result.message}", "bad")])
    return Table(["learner", "training error", "test error", "test-set bound"], "lrrr", rows)


def _intervals(data: BoundedDataset) -> Iterator[Intervals]:
    """Draw a bar from each test error to its test-set bound, and to each guarantee under 100%."""
    spans, owners = [], []
    for result in data.results:
        for bound in result.bounds:
            if result.baseline or result.error is None or bound.value is None:
                continue
            if bound is result.bounds[0] or (bound.kind == "guarantee" and bound.value < 1):
                name = f"{result.learner}: {bound.name}"
                spans.append((name, result.error, min(result.error, bound.value), bound.value))
                owners.append(result.learner)
    if spans:
        axis = "from test error up to each bound"
        yield Intervals("Bounds on the true error", axis, spans, colours_of=owners)


def _learner(result: BoundedResult) -> Iterator[Block]:
    if result.params:
        chosen = ", ".join(f"{name} = {numbers.value(values[0])}" for name, values in result.params.items())
        yield Text(f"Tuned to {chosen}", "faint")
    yield Table(["bound", "at most", "standing"], "lrl", [_row(bound) for bound in result.bounds])
    for bound in result.bounds:
        if len(bound.curve) == len(bound.measured_curve) > 1:
            rounds = list(range(1, len(bound.curve) + 1))
            curves = [
                Series("bound", rounds, bound.curve, "guide"),
                Series(bound.name, rounds, bound.measured_curve, colour_of=result.learner),
            ]
            name, percent = f"{result.learner} in training", bound.unit == "error"
            panel = Panel(name, "round", bound.name, curves, log_x=True, percent=percent)
            yield Chart("", [panel])


def _row(bound: Bound) -> list[str | Text]:
    if bound.value is None:
        return [Text(each, "faint") for each in (bound.name, "-", f"does not apply: {bound.reason}")]
    said = [bound.reason] if bound.reason else []
    if bound.measured is not None:
        unit = "" if bound.unit == "error" else f" {bound.unit}"
        said.insert(0, f"in fact {_shown(bound.measured, bound.unit)}{unit}")
    standing = f"{bound.kind}: {'; '.join(said)}" if said else bound.kind
    value = _shown(bound.value, bound.unit)
    if is_vacuous(bound):
        return [Text(each, "faint") for each in (bound.name, value, f"vacuous {standing}")]
    return [bound.name, value, standing]


def _shown(value: float | None, unit: str = "error") -> str:
    """Write an error as a percentage, and a count as a whole number."""
    if value is None:
        return "-"
    if unit != "error":
        return numbers.value(int(value + 1e-9) if value < 1e9 else value)
    if 0 < value < 1e-4:
        return "<0.01%"
    if value < 10:
        return numbers.percent(value)
    return f"{value:,.0%}" if value < 1e4 else f"{value:.1e}"


def _scope(data: BoundedDataset) -> Iterator[str]:
    if len(data.classes) > 2:
        yield "With more than two classes, only the test-set bound applies."
    elif silent := [r.learner for r in data.results if len(r.bounds) == 1 and not r.baseline]:
        yield f"Only the test-set bound is known for {listed(silent)}."
    own = [bound for result in data.results for bound in result.bounds[1:] if bound.value is not None]
    if any(map(is_vacuous, own)):
        yield "Vacuous means 50% or more, which a coin achieves."
    if any(bound.kind == "estimate" for bound in own):
        yield "An estimate has no confidence level."
    if sum(bound.kind == "guarantee" for result in data.results for bound in result.bounds) > 1:
        yield "Each guarantee stands alone. To use the least of n, divide --delta by n."
