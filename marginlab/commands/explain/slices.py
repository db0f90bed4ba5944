"""Where one learner beats another. Rules are found on half of the held-out rows and tested on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.analysis.rules import Condition, Rule, best_rule, covered
from marginlab.analysis.screening import strongest_columns
from marginlab.analysis.statistics import ALPHA, holm
from marginlab.analysis.verdict import contrast_on
from marginlab.arrays import dense
from marginlab.data.dataset import Dataset, Feature
from marginlab.engine.record import DatasetRecord
from marginlab.evaluation.folds import assign_folds
from marginlab.evaluation.text import fit_words
from marginlab.plugin.metrics import make_metric

_MOST_COLUMNS = 60  # Of the table, and of each text's words.
_SEARCHED_ROWS = 5000
_MOST_RIVALS, _RULES_EACH, _MOST_TESTED = 3, 2, 4
_PROMISING = 2.5  # The least z, on the rows searched, of a rule that is worth testing.


@dataclass(frozen=True)
class Slice:
    """Rows on which `better` errs less than `worse`, and by more than it does elsewhere.

    Attributes:
        rows: How many held-out rows meet the rule.
        p: One-sided, on the rows that were not searched, and adjusted for the number of rules tested.
        errors: Those of `better` and of `worse` under the rule, on those same rows.
        elsewhere: The same outside the rule.
    """

    columns: list[str]
    rule: str
    rows: int
    p: float
    better: str
    worse: str
    errors: tuple[float, float]
    elsewhere: tuple[float, float]


@dataclass(frozen=True, eq=False)
class _Candidate:
    z: float
    pair: tuple[str, str]
    columns: list[str]
    rule: str
    inside: np.ndarray
    unclaimed: np.ndarray  # The rows that no earlier rule for this pair covers.


def find_slices(data: Dataset, record: DatasetRecord, ranking: Sequence[str], seed: int) -> list[Slice]:
    """List the confirmed slices between the first learner of `ranking` and each of the next few."""
    held = record.held
    units = np.arange(len(held.y)) if held.units is None else held.units
    if len(ranking) < 2 or len(np.unique(units)) < 2:
        return []
    ranking, rng = ranking[: 1 + _MOST_RIVALS], np.random.default_rng(seed)
    labels = {
        each.label: record.predictions(each)[0].labels for each in record.learners if each.label in ranking
    }
    wrong = {name: (each != held.y).astype(float) for name, each in labels.items()}
    searched = assign_folds(held.y, units, 2, rng) == 0
    sample = rng.permutation(np.flatnonzero(searched))[:_SEARCHED_ROWS]
    tables = list(_tables(data, record.splits.tested))
    pairs = [pair for rival in ranking[1:] for pair in [(ranking[0], rival), (rival, ranking[0])]]
    found = [
        each for pair in pairs for each in _search(tables, sample, pair, wrong[pair[1]] - wrong[pair[0]])
    ]
    metric, slices = make_metric("error", record.task), []
    for each in sorted(found, key=lambda candidate: -candidate.z)[:_MOST_TESTED]:
        inside, outside = each.inside & ~searched, ~each.inside & ~searched
        better, worse = (wrong[name] for name in each.pair)
        p, errors, elsewhere = 1.0, (0.0, 0.0), (0.0, 0.0)
        if _stands_out(worse - better, inside & each.unclaimed, outside & each.unclaimed):
            pair = contrast_on(held, inside, metric, [labels[name] for name in each.pair])
            errors, elsewhere = (
                (float(better[rows].mean()), float(worse[rows].mean())) for rows in (inside, outside)
            )
            p = pair.p / 2 if pair.loss < 0 else 1.0
        slices.append(
            Slice(each.columns, each.rule, int(each.inside.sum()), p, *each.pair, errors, elsewhere)
        )
    adjusted = zip(slices, holm([each.p for each in slices]), strict=True)
    return sorted((replace(each, p=p) for each, p in adjusted if p < ALPHA), key=lambda each: each.p)


def _tables(data: Dataset, rows: np.ndarray) -> Iterator[tuple[Any, list[Feature]]]:
    """Give the columns that are no text, and for each text its words, as features whose level is the word."""
    X, plain = data.X[rows], [at for at, feature in enumerate(data.features) if not feature.is_text]
    yield X[:, plain], [data.features[at] for at in plain]
    for at, feature in enumerate(data.features):
        if feature.is_text and (words := fit_words(X[:, at], feature.levels or ())).terms:
            present = words(X[:, at], feature.levels or ()).sign()
            yield present, [replace(feature, levels=(term,)) for term in words.terms]


def _search(
    tables: list[tuple[Any, list[Feature]]], sample: np.ndarray, pair: tuple[str, str], gain: np.ndarray
) -> Iterator[_Candidate]:
    """Find the best rule on the sample, then the best on what it leaves, and so on."""
    parts, features = [], []
    for table, names in tables:
        kept = strongest_columns(table[sample], (gain[sample] > 0).astype(int), _MOST_COLUMNS)
        parts.append(dense(table[:, kept]))
        features += [names[at] for at in kept]
    X, unclaimed = np.hstack(parts), np.ones(len(gain), dtype=bool)
    for _ in range(_RULES_EACH):
        rows = sample[unclaimed[sample]]
        rule, z = best_rule(X[rows], [each.levels is not None for each in features], gain[rows])
        if z < _PROMISING or unclaimed[inside := covered(rule, X)].mean() < 0.5:
            return
        columns = list(dict.fromkeys(features[each.column].name for each in rule))
        yield _Candidate(z, pair, columns, _written(rule, features), inside, unclaimed)
        unclaimed = unclaimed & ~inside


def _stands_out(gain: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> bool:
    """Tell whether the mean gain is higher inside than outside, by two standard errors."""
    if min(inside.sum(), outside.sum()) < 2:
        return False
    variance = sum(gain[rows].var(ddof=1) / rows.sum() for rows in (inside, outside))
    return bool(gain[inside].mean() - gain[outside].mean() > 2 * np.sqrt(variance))


def _written(rule: Rule, features: Sequence[Feature]) -> str:
    def written(condition: Condition, feature: Feature) -> str:
        if condition.relation == "missing":
            return f"{feature.name} is missing"
        if feature.levels is None:
            return f"{feature.name} {condition.relation} {condition.value:.15g}"
        if feature.is_text:
            return f'{feature.name} {"has" if condition.value else "lacks"} "{feature.levels[0]}"'
        return f"{feature.name} {condition.relation} {feature.levels[int(condition.value)]}"

    return " and ".join(written(each, features[each.column]) for each in rule)
