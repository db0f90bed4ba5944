"""Finding the column that says which rows come from one subject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marginlab.data.cells import MARKERS
from marginlab.data.dataset import Dataset
from marginlab.data.dependence import flatters, rises
from marginlab.data.schema import names
from marginlab.data.schema.leaks import lookup_errors
from marginlab.data.schema.roles import IDENTIFIER, ROW_NUMBER, Role
from marginlab.data.table import Column, RawTable
from marginlab.words import quote

_PART = r"[\W_]*+(?:[^\W\d_]*+\d++|[^\W\d_]++)"  # A part of a name, such as P01, _slice3 or .png.
_PAIRS, _MOST_TESTS = 2000, 4
MANY = 20  # No more values than this are kinds, unless the column is called an identifier.


@dataclass(frozen=True)
class _Bar:
    """The evidence that a column needs, which is less if its name or its role suggests an identifier.

    Attributes:
        in_values, in_class: How well rows of one set must agree in either, from 0 for strangers to 1.
        many_sets: Up to so many, half of the rows must have their nearest neighbour in their own set.
    """

    in_values: float
    in_class: float
    fewest_sets: int
    many_sets: int


_SUGGESTED, _UNSUGGESTED = _Bar(0.1, 0.1, 4, MANY), _Bar(0.3, 0.4, MANY + 1, 100)


@dataclass(frozen=True)
class Subjects:
    """The column at `position` names each row's subject, or the part of it that `stem` captures does."""

    position: int
    why: str = ""
    stem: str = "(.*)"

    def keys(self, column: Column) -> np.ndarray:
        """Give each row's subject as text, or None where it is missing."""
        words, codes = column.as_words()
        find, missing = re.compile(self.stem).match, MARKERS - {"na"}
        stems = [(match[1] if (match := find(word)) else word).lower() for word in words]
        return np.array([None if each in missing else each for each in stems], dtype=object)[codes]


def number_groups(keys: np.ndarray) -> np.ndarray:
    """Number the subjects from 0. A row with none is a group of its own."""
    codes = pd.factorize(keys)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def find_subjects(table: RawTable, roles: dict[int, Role], data: Dataset) -> Subjects | None:
    """Find a column, or a part of one, whose values mark rows so alike that shuffling would flatter.

    `data` has the rows with every usable column as a feature. Of several, the largest sets are taken.
    """
    y, names_in = data.y, [feature.name for feature in data.features]
    # This many rows hold some hundreds of pairs from one set, however many sets there are.
    few = np.random.default_rng(0).permutation(len(y))[: int(30 * len(y) ** 0.5)]
    measured = {at: r.values[few] for at, r in roles.items() if r.values is not None and not r.unfit}
    found, tests = [], 0
    for subjects in _candidates(table, roles):
        column, is_left_out = table[subjects.position], bool(roles[subjects.position].unfit)
        is_suggested = is_left_out or bool(names.ID(column.plain_name))
        others = [values for at, values in measured.items() if at != subjects.position][:40]
        in_class, in_values = _agreement(subjects.keys(column.take(few)), y[few], others)
        bar = _SUGGESTED if is_suggested else _UNSUGGESTED
        if not (rises(in_values, bar.in_values) or rises(in_class, bar.in_class)):
            continue
        groups = number_groups(keys := subjects.keys(column))
        sizes, count = np.bincount(groups), len(set(keys) - {None})
        # Where most of each class is in one set, the column is the class by another name.
        is_class = lookup_errors(y, groups, strict=False) < 0.4 * len(y)
        is_uneven = sizes.max() > len(y) / 3 or np.mean(sizes[groups] > 1) < 0.2
        if count < bar.fewest_sets or is_uneven or is_class:
            continue
        if count >= 12 and _holds_class(column, groups, y, is_suggested, is_left_out):
            found.append((count, is_left_out, subjects))
        elif (tests := tests + 1) <= _MOST_TESTS and len(names_in) > 1:
            rest = data.without(names_in.index(column.name)) if column.name in names_in else data
            order, alone = np.argsort(groups, kind="stable"), np.arange(len(y))
            if flatters(rest, order, groups, alone, 0 if count > bar.many_sets else 0.5):
                found.append((count if count >= 10 else len(y), is_left_out, subjects))
    return min(found, key=lambda each: each[:2])[2] if found else None


def _candidates(table: RawTable, roles: dict[int, Role]) -> Iterator[Subjects]:
    """Yield each column of codes, those named as identifiers first, and the parts of each identifier."""
    coded = [at for at, role in roles.items() if role.kind == "category" or role.values is not None]
    coded = [
        at
        for at in coded
        if roles[at].unfit in (None, IDENTIFIER, ROW_NUMBER) and not (table[at].values[:50] % 1 > 0).any()
    ]
    for at in sorted(coded, key=lambda at: not (roles[at].unfit or names.ID(table[at].plain_name)))[:100]:
        column, name = table[at], quote(table.names[at])
        # A slowly changing measurement marks neighbours, which have their own test.
        is_series = np.mean(np.diff(column.values) == 0) > 0.3 and is_measurement(column)
        if not is_series and len(np.unique(column.values[:: 1 + len(column.values) // 5000])) >= 4:
            yield Subjects(at, f"{name} marks sets of similar rows")
        example = max(column.words[:3], key=len) if column.words and roles[at].unfit else ""
        parts = min(6, len(re.findall(_PART, example))) if re.search(r"[\d_/]", example) else 0
        stems = [f"((?:{_PART}){{{count}}})" for count in range(1, parts)]
        for stem in stems + [f"(?:{_PART}){{{skipped}}}({_PART})" for skipped in range(1, parts)]:
            part = quote(re.findall(stem, example)[0].strip("_-./ "))
            yield Subjects(at, f"Names in {name} share a stem, as {part} in {quote(example)}", stem)


def _holds_class(
    column: Column, groups: np.ndarray, y: np.ndarray, is_suggested: bool, is_left_out: bool
) -> bool:
    """Tell whether the class is a trait of each set, which a learner could tell by this column alone."""
    sizes, same, adjacent = np.bincount(groups), _agreement(groups, y, [])[0], 0.0
    if not column.words:  # In a measurement, rows of neighbouring values agree as well as rows of one value.
        ranks = np.unique(column.values, return_inverse=True)[1]
        order = np.lexsort((np.random.default_rng(0).random(len(y)), ranks))
        further = np.minimum(np.arange(len(y)) + np.bincount(ranks)[ranks[order]], len(y) - 1)
        chance = ((np.bincount(y) / len(y)) ** 2).sum()
        adjacent = float(np.mean(y[order] == y[order[further]]) - chance) / (1 - chance)
    if same.mean() > 0.95 and np.mean(sizes[groups] > 1) > 0.6:
        return is_suggested or adjacent < 0.5
    return (is_left_out or (is_suggested and len(sizes) > MANY)) and rises(same - max(adjacent, 0), 0.1)


def _agreement(keys: np.ndarray, y: np.ndarray, columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Measure pairs of rows from one set, in class and in values. Strangers average 0, and copies 1."""
    rng, groups = np.random.default_rng(0), number_groups(keys)
    order = np.lexsort((rng.random(len(y)), groups))
    firsts = rng.permutation(np.flatnonzero(np.diff(groups[order]) == 0))[:_PAIRS]
    if len(firsts) < 10:
        return np.zeros(1), np.zeros(1)
    pairs = order[[firsts, firsts + 1]]
    chance = ((np.bincount(y[pairs].ravel()) / pairs.size) ** 2).sum()
    ranks = [np.unique(each[pairs], return_inverse=True)[1].reshape(pairs.shape) for each in columns]
    products = [((each - each.mean()) / each.std()).prod(axis=0) for each in ranks if each.any()]
    return (np.equal(*y[pairs]) - chance) / max(1 - chance, 1e-9), np.mean(products or [[0]], axis=0)


def is_measurement(column: Column) -> bool:
    """Tell a column such as an income, which related rows happen to share, from a numbering of subjects."""
    if column.words or names.ID(column.plain_name):
        return False
    return bool(np.nanmax(column.values) - np.nanmin(column.values) > 3 * len(column.counts()))
