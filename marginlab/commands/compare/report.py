"""The whole report of a comparison, and its methods paragraph."""

from collections.abc import Iterator, Sequence

from marginlab.analysis.margins import UNITS
from marginlab.commands.compare.across import across
from marginlab.commands.compare.conclusion import conclusion
from marginlab.commands.compare.details import details
from marginlab.commands.compare.headline import headline, title
from marginlab.engine.ranks import MeanRanks
from marginlab.engine.record import Record
from marginlab.engine.results import DatasetSummary
from marginlab.plugin.contract import Fact
from marginlab.plugin.metrics import make_metric
from marginlab.report.document import Block, Document, Heading, Section, Text
from marginlab.words import listed

_SCALING = {
    "standard": "standardised (two-valued columns were left as 0 and 1)",
    "range": "scaled to -1..1",
    "none": "left unscaled",
}


def comparison_document(
    record: Record, datasets: Sequence[DatasetSummary], ranks: MeanRanks | None, detailed: bool
) -> Document:
    """Make the report of a comparison. With several datasets their ranking leads, and each is folded."""
    blocks: list[Block] = [*across(record, datasets, ranks, detailed)]
    for summary, data in zip(datasets, record.datasets, strict=True):
        own = [*headline(summary, data, record.protocol), *(details(summary, data) if detailed else ())]
        if ranks:
            blocks.append(Section(title(summary), own, folded=True, summary=conclusion(summary), level=1))
        else:
            blocks += [Heading(title(summary)), *own]
    if detailed:
        methods = [Text(_methods(record, datasets)), Text(_provenance(record), "faint")]
        blocks.append(Section("Methods", methods, folded=True, level=1))
    learners = [result.learner for result in datasets[0].results]
    blocks += _pointer(record, datasets)
    names = f"{len(datasets)} datasets" if len(datasets) > 3 else listed(d.name for d in datasets)
    return Document(f"Learners compared on {names}", blocks, learners)


def _pointer(record: Record, datasets: Sequence[DatasetSummary]) -> Iterator[Text]:
    """Point to `explain`, if there are two learners to tell apart, or labels to check."""
    command = record.explain_command or "marginlab.explain, with the same arguments"
    if len(datasets) == 1 and datasets[0].label_noise and datasets[0].suspect_labels:
        yield Text(f"To see which, and why learners differ: {command}", "command")
    elif sum(not (each.baseline or each.failure) for each in record.datasets[0].learners) > 1:
        yield Text(f"To see why: {command}", "command")


def _methods(record: Record, datasets: Sequence[DatasetSummary]) -> str:
    settings = record.protocol
    results = [result for data in datasets for result in data.results]
    folded, held = any(not data.test_rows for data in datasets), any(data.test_rows for data in datasets)
    metrics = [make_metric(data.metric, data.task) for data in record.datasets]
    units = dict.fromkeys(result.margin_unit for result in results if result.margin_unit)
    sentences = [
        f"All learners were trained and tested on the same splits, made with seed {settings.seed}.",
        "Missing values were imputed, categories one-hot encoded and features "
        f"{_SCALING[settings.scale]}, using training rows only.",
        any(result.params for result in results)
        and "Parameters were chosen by cross-validation within the training rows.",
        *dict.fromkeys(f"{data.splits.sentence}." for data in record.datasets),
        f"Learners were tuned and judged by {' or '.join(dict.fromkeys(each.title for each in metrics))}.",
        any(Fact.THRESHOLD in result.facts for result in results)
        and "Decision thresholds were chosen on inner folds.",
        any(each.calibrates for each in metrics)
        and "Probabilities were calibrated on inner folds, by Platt's method.",
        folded
        and "Two learners differ only if a paired t-test over folds says so, and so does a test on the "
        "held-out rows whose variance is at least doubled, to allow for the overlap of training sets.",
        held and "On a single test set, pairs are tested on its rows, by McNemar's exact test for errors.",
        any(data.units for data in record.datasets) and "Rows that depend on each other count as one unit.",
        "A winner beats every other learner at the 5% level. To call a learner worse where there is no "
        "winner, or to say that it beats the baseline, p is adjusted for the number of learners.",
        len(datasets) > 1
        and "Across datasets, ranks were tested by Friedman's test, corrected for ties, in Iman and "
        "Davenport's form, and pairs by Wilcoxon's signed-rank test with Holm's correction.",
        "Margins in log-odds are each fold's, over their root mean square, times one slope for each learner, "
        "which was fitted by logistic loss.",
        *(f"A {unit} margin is {UNITS[unit]}." for unit in units),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _provenance(record: Record) -> str:
    software = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    hashes = ", ".join(f"{data.name} {data.digest[:12]}" for data in record.datasets)
    return f"Software: {software}. SHA-256 of the data as read: {hashes}."
