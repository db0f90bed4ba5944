"""What margins say of single rows: how many a learner can decide safely, and whose labels to check."""

from collections.abc import Iterator

from marginlab.analysis.selective import SHARES
from marginlab.commands.compare.margins import MOST_CURVES
from marginlab.engine.record import DatasetRecord
from marginlab.engine.results import DatasetSummary
from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Panel, Section, Series, Table, Text
from marginlab.words import counted

_QUOTED = (0.5, 0.8, 0.9, 1.0)


def surest_rows(summary: DatasetSummary) -> Iterator[Block]:
    """Show each learner's error against the share of rows that it is surest of."""
    curves = {r.learner: r.selective_errors for r in summary.results if r.selective_errors and not r.baseline}
    if not curves:
        return
    shares, drawn = SHARES.tolist(), sorted(curves, key=lambda name: curves[name][-1])[:MOST_CURVES]
    series = [Series(name, shares, curve) for name, curve in curves.items() if name in drawn]
    panel = Panel(
        "Error on the surest rows", "share of rows decided", "error", series, percent=True, percent_x=True
    )
    rows = [
        [name, *(numbers.percent(curve[shares.index(q)]) for q in _QUOTED)] for name, curve in curves.items()
    ]
    table = Table(["error on the surest", *(f"{q:.0%}" for q in _QUOTED)], "l" + "r" * len(_QUOTED), rows)
    caption = "Each learner decides only the rows with its largest margins, and leaves the rest."
    yield Section("How much can be decided safely", [table, Chart(caption, [panel], "surest")])


def labels_to_check(
    summary: DatasetSummary, data: DatasetRecord, most: int = 20, folded: bool = False
) -> Iterator[Block]:
    """List the first few suspect labels, with their lines."""
    if not (suspects := summary.suspect_labels):
        return
    in_file = bool(data.files and data.lines)
    why = "too many for overlap between the classes" if summary.label_noise else "which overlap may explain"
    text = (
        f"The learners are sure of another label for {counted(len(suspects), 'row')}, {why}. "
        + ("A column that the table lacks could explain them too. " if summary.label_noise else "")
        + (f"Lines are those of {data.test_name or data.files[0]}." if in_file else "Rows count from 1.")
        + (f" These are the likeliest {most}; the JSON has all." if len(suspects) > most else "")
    )
    rows = [[str(each.line), each.label, each.suggested] for each in suspects[:most]]
    table = Table(["line" if in_file else "row", "label", "likelier"], "rll", rows)
    yield Section("Labels to check", [Text(text, "faint"), table], folded, counted(len(suspects), "row"))
