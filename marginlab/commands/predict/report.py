"""The report of `predict`: which learner labelled the new rows, why that one, and what it said."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from marginlab.analysis.margins import own
from marginlab.commands.compare.conclusion import conclusion
from marginlab.commands.compare.headline import caveats, headline, title
from marginlab.data.schema.apply import Rows
from marginlab.engine.record import DatasetRecord, Fold
from marginlab.engine.summary import DatasetSummary, overview
from marginlab.plugin.contract import Fact
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text, Verdict
from marginlab.settings import Settings
from marginlab.words import counted

SHOWN_ROWS = 20


@dataclass(frozen=True, eq=False)
class Labelled:
    """What one learner said of new rows. `summary` is of the comparison that chose it, if there was one."""

    learner: str
    fold: Fold
    rows: Rows
    data: DatasetRecord
    settings: Settings
    summary: DatasetSummary | None


def prediction_document(done: Labelled, details: bool) -> Document:
    """Make the report. With `details` it lists every row, and shows the comparison."""
    data, summary, fit = done.data, done.summary, done.fold.fit
    counts = np.bincount(done.fold.predictions, minlength=len(data.classes))
    tally = ", ".join(f"{data.classes[k]}: {counts[k]:,}" for k in np.argsort(-counts)[:6] if counts[k])
    tally += ", ..." * bool(np.count_nonzero(counts) > 6)
    rows = counted(len(done.rows.lines), "row")
    chosen = ", ".join(f"{name} = {numbers.value(value)}" for name, value in fit.params.items())
    trained = fit.facts.get(Fact.TRAINED_ON) or f"all {overview(data).rows:,} rows"
    blocks: list[Block] = [
        Heading(title(overview(data))),
        Text(f"Trained on {trained}" + f", with {chosen}" * bool(chosen), "faint"),
        Verdict(f"{done.learner} labelled {rows} of {done.rows.name} ({tally}).", list(_caveats(done))),
    ]
    if summary:
        blocks.append(Text(f"It was chosen as the best by {summary.metric_title}. {conclusion(summary)}"))
    blocks.append(_table(done, None if details else SHOWN_ROWS))
    if notes := [*done.rows.notes, *_on_known_labels(done), *fit.notes, *data.notes]:
        blocks.append(Notes(notes))
    if summary and details:
        blocks += [Heading("The comparison"), *headline(summary, data, done.settings)]
    learners = [each.label for each in data.learners]
    return Document(f"Predictions for {done.rows.name}", blocks, learners)


def _caveats(done: Labelled) -> Iterator[str]:
    yield from caveats(done.summary) if done.summary else done.data.caveats
    if done.fold.fit.facts.get(Fact.CONVERGED) is False:
        yield "The fit did not converge."
    if done.data.metric == "auc" and done.data.task.positive is not None:
        rare = done.data.classes[done.data.task.positive]
        yield (
            f"AUC judges the ranking and sets no threshold, so few rows may be labelled {rare}. Rank them by "
            f"margin_{rare}, or tune the threshold with --metric balanced, --metric f1 or --cost."
        )


def _table(done: Labelled, most: int | None) -> Table:
    said, classes = done.fold.as_predictions().take(slice(most)), done.data.classes
    columns = {"line": [f"{line:,}" for line in done.rows.lines[:most]]}
    columns["prediction"] = [classes[label] for label in said.labels]
    if said.margins is not None:
        columns[f"{done.fold.fit.margin_unit} margin"] = list(
            map(numbers.margin, own(said.margins, said.labels))
        )
    if said.probabilities is not None:
        columns["probability"] = list(map(numbers.percent, own(said.probabilities, said.labels)))
    rows: list[list[str | Text]] = [list(row) for row in zip(*columns.values(), strict=True)]
    if hidden := len(done.rows.lines) - len(rows):
        rows.append(["", Text(f"and {hidden:,} more. -o FILE.csv saves them all.", "faint")])
    return Table(list(columns), "rlrr"[: len(columns)], rows)


def _on_known_labels(done: Labelled) -> Iterator[str]:
    y = done.rows.y
    if y is not None and (known := y >= 0).any():
        wrong = np.array(done.fold.predictions)[known] != y[known]
        yield (
            f"{counted(len(wrong), 'row')} of {done.rows.name} came with a label, which was not used. "
            f"The prediction differs from it in {wrong.sum():,} ({numbers.percent(wrong.mean())})."
        )
