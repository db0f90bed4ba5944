"""Finding the column that says which rows come from one subject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from marginlab.data.cells import MARKERS
from marginlab.data.schema import names
from marginlab.data.schema.leaks import lookup_errors
from marginlab.data.schema.roles import IDENTIFIER, MANY_LEVELS, Role
from marginlab.data.table import Column, RawTable
from marginlab.words import quote

_PART = r"[\W_]*+(?:[^\W\d_]*+\d++|[^\W\d_]++)"  # A part of a name, such as P01, _slice3 or .png.
_PAIRS, _LEAST_Z = 2000, 3.3
# What points to a column, the surest first. From PREFIX on, the rows of a group must also prove alike.
_Sign = IntEnum("_Sign", "SUBJECT_NAME ID_NAME PREFIX INNER_PART NUMBERED")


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


def find_subjects(table: RawTable, roles: dict[int, Role], y: np.ndarray) -> Subjects | None:
    """Take a column that is named for subjects, or else one whose values mark sets of similar rows."""
    # This many rows hold some hundreds of pairs from one group, however many groups there are.
    few = np.random.default_rng(0).permutation(len(y))[: int(30 * len(y) ** 0.5)]
    measured = {at: r.values[few] for at, r in roles.items() if r.values is not None and not r.unfit}
    found: dict[Subjects, tuple[_Sign, bool, int]] = {}
    for sign, fewest, subjects in _candidates(table, roles, y):
        if found and sign > min(found.values())[0]:
            break
        column = table[subjects.position]
        others = [values for at, values in measured.items() if at != subjects.position][:40]
        if sign >= _Sign.PREFIX and not _are_alike(subjects.keys(column.take(few)), y[few], others):
            continue
        groups = number_groups(keys := subjects.keys(column))
        sizes, count = np.bincount(groups), len(set(keys) - {None})
        shared = {_Sign.SUBJECT_NAME: 0.02, _Sign.ID_NAME: 0.2}.get(sign, 0.6)
        is_even = sign == _Sign.SUBJECT_NAME or sizes.max() <= len(y) / 3
        if count < fewest or np.mean(sizes[groups] > 1) < shared or not is_even:
            continue
        # Where most of each class is in one group, the column is the class by another name.
        if lookup_errors(y, groups, strict=False) >= 0.4 * len(y):
            found[subjects] = sign, count < 10, count  # The largest groups that are still many.
    return min(found, key=found.__getitem__, default=None)


def _candidates(
    table: RawTable, roles: dict[int, Role], y: np.ndarray
) -> Iterator[tuple[_Sign, int, Subjects]]:
    """Yield candidates, the surest first, each with the fewest groups that it must make."""
    discrete = [at for at, role in roles.items() if role.kind == "category" or role.values is not None]
    columns = {at: table[at] for at in discrete if not (table[at].values[:50] % 1 > 0).any()}
    examples = {at: max((each.words or ("0",))[:3], key=len) for at, each in columns.items()}
    identifiers = [at for at in columns if roles[at].unfit in (IDENTIFIER, MANY_LEVELS)]
    for at in (at for at, column in columns.items() if names.SUBJECT(column.plain_name)):
        # A few plain words under "subject" or "customer" are more likely kinds than people.
        fewest = 3 if " " in columns[at].plain_name or re.search(r"\d", examples[at]) else 10
        yield _Sign.SUBJECT_NAME, fewest, Subjects(at, f"{quote(table.names[at])} names the subject")
    for at in (at for at in identifiers if names.ID(columns[at].plain_name)):
        yield _Sign.ID_NAME, 10, Subjects(at, f"{quote(table.names[at])} is an identifier that repeats")
    coded = [at for at in identifiers if re.search(r"[\d_/]", examples[at])]
    for sign, form in ((_Sign.PREFIX, "((?:{0}){{{1}}}{0})"), (_Sign.INNER_PART, "(?:{0}){{{1}}}({0})")):
        for at in coded:
            name, example = quote(table.names[at]), examples[at]
            for skipped in range(sign != _Sign.PREFIX, min(6, len(re.findall(_PART, example)))):
                part = re.findall(stem := form.format(_PART, skipped), example)[0].strip("_-./ ")
                why = f"names in {name} share a stem, as {quote(part)} in {quote(example)}"
                if part == example:
                    yield sign, 10, Subjects(at, f"{name} is an identifier that repeats")
                else:
                    yield sign, 5, Subjects(at, why, stem)
    for at, column in columns.items():
        if roles[at].unfit in (None, MANY_LEVELS) and _is_numbered(column, y):
            yield _Sign.NUMBERED, 12, Subjects(at, f"{quote(column.name)} marks sets of similar rows")


def _is_numbered(column: Column, y: np.ndarray) -> bool:
    """Tell whether a column is like P01, P02 and so on, or has many values that each keep to one class."""
    span = float(np.nanmax(column.values)) - float(np.nanmin(column.values))
    if not 11 <= span <= len(y):
        return False
    words, codes = column.as_words()
    if not 12 <= len(words) <= len(y) / 3 or np.bincount(codes).max() > 4 * len(y) / len(words):
        return False
    if column.words and len({re.sub(r"(?<=\D)\d+$", "#", word) for word in words}) == 1:
        return True
    classes = np.zeros(len(words), dtype=int)
    classes[codes] = y
    is_threshold = column.words is None and np.count_nonzero(np.diff(classes)) < len(words) / 5
    return not is_threshold and lookup_errors(codes, y) <= 0.02 * (len(y) - np.bincount(y).max())


def _are_alike(keys: np.ndarray, y: np.ndarray, columns: list[np.ndarray]) -> bool:
    """Test whether two rows of a group agree, in class or in measurements, more than any two rows do."""
    rng, groups = np.random.default_rng(0), number_groups(keys)
    order = np.lexsort((rng.random(len(y)), groups))
    firsts = rng.permutation(np.flatnonzero(np.diff(groups[order]) == 0))[:_PAIRS]
    if len(firsts) < 10:
        return False
    pairs = order[[firsts, firsts + 1]]
    chance = ((np.bincount(y[pairs].ravel()) / pairs.size) ** 2).sum()
    # Both kinds of agreement have a mean of 0 for unrelated rows, and of 1 for copies.
    agreements = [(np.equal(*y[pairs]) - chance) / max(1 - chance, 1e-9)]
    ranks = [np.unique(each[pairs], return_inverse=True)[1].reshape(pairs.shape) for each in columns]
    if products := [((each - each.mean()) / each.std()).prod(axis=0) for each in ranks if each.any()]:
        agreements.append(np.mean(products, axis=0))
    least = [max(0.1, _LEAST_Z * each.std() / len(each) ** 0.5) for each in agreements]
    return bool((np.mean(agreements, axis=1) > least).any())
