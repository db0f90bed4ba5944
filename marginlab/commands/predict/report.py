"""The result of `predict`: which learner labelled the new rows, why that one, and what it said."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.analysis.margins import own
from marginlab.commands.compare.headline import headline
from marginlab.commands.compare.run import Run
from marginlab.commands.predict.jobs import Sureness
from marginlab.data.schema.apply import Rows
from marginlab.errors import InputError
from marginlab.evaluation.job import Answer
from marginlab.evaluation.saved import Card, write_model
from marginlab.options import require
from marginlab.report import numbers
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text, Verdict
from marginlab.report.outputs import Reportable
from marginlab.words import counted, distinct_names, listed

if TYPE_CHECKING:
    import pandas as pd

MODEL = ".joblib"
SHOWN_ROWS = 20


class Labelling(Reportable):
    """The labels that one learner gave to new rows. `print` gives the report.

    Attributes:
        learner: Its name.
        labels: Each row's label, of the data's own type. It is None for a row that `max_error` left out.
        confidence: The chance that each label is right, or None for a learner with no scores.
        comparison: The run by which the learner was chosen just now, if there was one.
    """

    command, endings = "predict", (".csv", ".xlsx", ".json", ".html", ".md", MODEL)

    def __init__(
        self,
        card: Card,
        packed: bytes,
        rows: Rows,
        answer: Answer[Sureness],
        max_error: float | None,
        labels: Any,
        comparison: Run | None = None,
    ) -> None:
        assert answer.extra
        self._card, self._packed, self._rows, self._labels = card, packed, rows, labels
        self._said, self._unit, self._max_error = answer.as_predictions(), answer.fit.margin_unit, max_error
        self.learner, self.comparison, self.confidence = card.learner, comparison, answer.extra.confidence
        self._errors, self._is_labelled = answer.extra.errors, np.ones(len(self._said), bool)
        if max_error is not None and len(self._said):
            if self.confidence is None:
                raise InputError(f"{card.learner} has no confidence, so --max-error cannot choose rows.")
            enough = [
                cutoff
                for cutoff, error in zip(answer.extra.cutoffs, self._errors, strict=True)
                if error <= max_error
            ]
            self._is_labelled = self.confidence >= min(enough, default=np.inf)
        self.labels = self._or_none(np.asarray(labels)[self._said.labels])

    def to_frame(self) -> "pd.DataFrame":
        """Give a row for each new row, with its index if it had one, and labels of the data's own type."""
        import pandas as pd

        own = pd.Series(self._labels[self._said.labels])
        frame = pd.DataFrame(self._columns())
        frame["prediction"] = (
            own if self._is_labelled.all() else own.convert_dtypes().where(self._is_labelled)
        )
        return frame if self._rows.index is None else frame.set_axis(self._rows.index)

    def sheet(self, kind: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns())

    def render(self, name: str) -> bytes:
        if not name.endswith(MODEL):
            return super().render(name)
        require(bool(self._packed), "The model was not kept. Give predict output='model.joblib'.")
        return write_model(self._card, self._packed)

    def members(self) -> dict[str, Any]:
        columns = self._columns()
        values = zip(*(each.tolist() for each in columns.values()), strict=True)
        return {
            "learner": self.learner,
            "metric": self._card.metric,
            "params": self._card.params,
            "margin_unit": self._unit,
            "max_error": self._max_error,
            "labelled": int(self._is_labelled.sum()),
            "comparison": self.comparison and self.comparison.datasets[0],
            "predictions": [dict(zip(columns, row, strict=True)) for row in values],
        }

    def document(self, details: bool = False) -> Document:
        """Make the report. With `details` it shows the comparison too, and more rows."""
        card, run = self._card, self.comparison
        blocks: list[Block] = [Heading(card.title), Text(card.trained, "faint")] if card.title else []
        blocks.append(Verdict(" ".join(self._verdict()), card.caveats))
        blocks += [Text(card.choice)] if card.choice else []
        blocks += self._table(1000 if details else SHOWN_ROWS) if len(self._said) else []
        if notes := [*self._rows.notes, *self._on_known_labels(), *card.notes]:
            blocks.append(Notes(notes))
        if run and details:
            blocks += [
                Heading("The comparison"),
                *headline(run.datasets[0], run.record.datasets[0], card.settings),
            ]
        learners = [each.learner for each in run.datasets[0].results] if run else []
        return Document(f"Predictions for {self._rows.name}", blocks, learners)

    def _or_none(self, labels: np.ndarray) -> np.ndarray:
        return (
            labels
            if self._is_labelled.all()
            else np.where(self._is_labelled, labels.astype(object), np.array(None))
        )

    def _columns(self) -> dict[str, np.ndarray]:
        """Give the output's columns. Of two classes, one's scores would only mirror the other's."""
        said, classes = self._said, self._card.schema.classes
        columns = {
            "line": self._rows.lines,
            "prediction": self._or_none(np.array(classes, object)[said.labels]),
        }
        if self.confidence is not None:
            columns["confidence"] = self.confidence.round(6)
        if said.margins is not None:
            columns["margin"] = own(said.margins, said.labels)
        shown = range(len(classes)) if self._card.positive is None else [self._card.positive]
        for name, values in ("margin", said.margins), ("probability", said.probabilities):
            columns |= {f"{name}_{classes[k]}": values[:, k] for k in shown if values is not None}
        if self._rows.identifier is None:
            return columns
        name, cells = self._rows.identifier
        return {distinct_names([*columns, name])[-1]: cells, **columns}

    def _verdict(self) -> Iterator[str]:
        total, counts = len(self._said), np.bincount(self._said.labels[self._is_labelled])
        if not total:
            yield f"{self.learner} is trained. To label rows, give predict the saved model and their file."
            return
        rows, limit = f"{counted(total, 'row')} of {self._rows.name}", f"{100 * (self._max_error or 0):g}%"
        tally = listed(
            f"{self._card.schema.classes[k]}: {counts[k]:,}" for k in np.argsort(-counts) if counts[k]
        )
        if self._max_error is None:
            yield f"{self.learner} labelled {rows} ({tally})."
        elif counts.sum():
            share = numbers.percent(counts.sum() / total)
            some = f"{counts.sum():,} of the {rows} ({share})"
            yield f"{self.learner} is sure enough for an error of {limit} on {some}."
            yield f"It labelled those ({tally}), and left the rest blank."
        else:
            yield f"No row is sure enough for an error of {limit}, so all {rows} are blank."
            if (least := min(self._errors)) > self._max_error:
                yield f"The least that {self.learner} can promise on any share is {numbers.percent(least)}."

    def _table(self, most: int) -> Iterator[Block]:
        """Show the first rows or, for a rare class, those that are flagged, the likeliest first."""
        said, sought, shown = self._said, self._card.positive, np.arange(len(self._said))
        if self._card.rare and sought is not None:
            shown = np.flatnonzero((said.labels == sought) & self._is_labelled)
            shown = (
                shown
                if said.margins is None
                else shown[np.argsort(-said.margins[shown, sought], kind="stable")]
            )
            label = self._card.schema.classes[sought]
            yield Text(
                f"Flagged as {label}, the likeliest first:"
                if len(shown)
                else f"No row is flagged as {label}."
            )
        columns = {name: values[shown[:most]] for name, values in self._columns().items()}
        names = list(columns)[: list(columns).index("prediction") + 1]
        cells = [[str("" if value is None else value) for value in columns[name]] for name in names]
        if "confidence" in columns:
            names, cells = [*names, "confidence"], [*cells, list(map(numbers.percent, columns["confidence"]))]
        rows: list[list[str | Text]] = [list(row) for row in zip(*cells, strict=True)]
        if len(shown) > most:
            rows.append([Text(f"and {len(shown) - most:,} more. -o FILE.csv saves every row.", "faint")])
        if rows:
            yield Table(
                names, "".join("r" if name in ("line", "confidence") else "l" for name in names), rows
            )

    def _on_known_labels(self) -> Iterator[str]:
        y = self._rows.y
        if y is not None and (known := (y >= 0) & self._is_labelled).any():
            wrong = self._said.labels[known] != y[known]
            yield (
                f"{counted(len(wrong), 'row')} of {self._rows.name} came with a label, which was not used. "
                f"The prediction differs from it in {wrong.sum():,} ({numbers.percent(wrong.mean())})."
            )
