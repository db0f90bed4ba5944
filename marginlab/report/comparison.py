"""The whole report of a comparison, and its methods paragraph."""

from collections.abc import Sequence

from marginlab.analysis.margins import UNITS
from marginlab.evaluation.folds import INNER_FOLDS
from marginlab.report import numbers
from marginlab.report.across import across
from marginlab.report.details import details
from marginlab.report.document import Block, Document, Heading, Section, Text
from marginlab.report.headline import headline, title
from marginlab.results.ranks import MeanRanks
from marginlab.results.record import Record
from marginlab.results.summary import DatasetSummary

_SCALING = {
    "standard": "standardised (two-valued columns were left as 0 and 1)",
    "range": "scaled to -1..1",
    "none": "left unscaled",
}


def comparison_document(
    record: Record, datasets: Sequence[DatasetSummary], standings: MeanRanks | None, detailed: bool
) -> Document:
    blocks: list[Block] = (
        [*across(standings, datasets, record.protocol.metric, detailed)] if standings else []
    )
    for summary, data in zip(datasets, record.datasets, strict=True):
        own = [*headline(summary, data, record.protocol), *(details(summary, data) if detailed else ())]
        blocks += [Section(title(summary), own[1:], folded=True, level=1)] if standings else own
    if detailed:
        blocks += [Heading("Methods"), Text(_methods(record, datasets)), Text(_provenance(record), "faint")]
    learners = [result.learner for result in datasets[0].results]
    return Document(
        f"Learners compared on {numbers.listing((d.name for d in datasets), 3)}", blocks, learners
    )


def _methods(record: Record, datasets: Sequence[DatasetSummary]) -> str:
    settings = record.protocol
    results = [result for data in datasets for result in data.results]
    folded, held = any(not data.test_rows for data in datasets), any(data.test_rows for data in datasets)
    units = dict.fromkeys(result.margin_unit for result in results if result.margin_unit)
    sentences = [
        f"All learners were trained and tested on the same splits, made with seed {settings.seed}.",
        "Missing values were imputed, categories one-hot encoded and features "
        f"{_SCALING[settings.scale]}, using training rows only.",
        any(result.params for result in results)
        and f"Parameters were chosen by an inner {INNER_FOLDS}-fold cross-validation of the training rows.",
        settings.metric == "balanced"
        and "Learners were judged by balanced error, the mean of the classes' errors.",
        folded
        and "Cross-validation was shuffled and stratified. Its intervals use the Nadeau-Bengio correction, "
        "and are never narrower than the exact binomial one. Two learners differ only if both the corrected "
        "t-test and McNemar's exact test say so.",
        held
        and "On a given test set, intervals are exact binomial ones, and pairs use McNemar's exact test.",
        "Holm's correction covers all pairs, at the 5% level, and a winner must beat every other row.",
        len(datasets) > 1
        and "Across datasets, ranks were tested by Friedman's test (Iman-Davenport), and pairs by "
        "Wilcoxon's signed-rank test with Holm's correction.",
        *(f"A {unit} margin is {UNITS[unit]}." for unit in units),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _provenance(record: Record) -> str:
    software = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    hashes = ", ".join(f"{data.name} {data.digest[:12]}" for data in record.datasets)
    return f"Software: {software}. SHA-256 of the data as read: {hashes}."
