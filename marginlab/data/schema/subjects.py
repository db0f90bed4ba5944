"""Finding the column that says which rows come from one subject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from marginlab.data.cells import quote
from marginlab.data.schema.categories import missing_words
from marginlab.data.schema.leaks import lookup_errors
from marginlab.data.schema.roles import ID_NAME, IDENTIFIER, MANY_LEVELS, SUBJECT_NAME, Role, plain_name
from marginlab.data.table import Column, RawTable, word_column

_PART = r"[\W_]*+(?:[^\W\d_]*+\d++|[^\W\d_]++)"  # As in P01, _slice3 and .png.
_PAIRS, _Z = 2000, 3.3


@dataclass(frozen=True)
class Subjects:
    """The column at `position` names each row's subject, or the part of it that `stem` captures does.

    `why` is empty if the user named the column. `levels` are the training rows' subjects.
    """

    position: int
    why: str = ""
    stem: str | None = None
    levels: tuple[str, ...] = ()

    def of(self, column: Column) -> Column:
        words, codes = column.as_words()
        if (stem := self.stem) is None:
            return replace(column, kind=column.kind or "text")
        stems = [match[1] if (match := re.match(stem, word)) else word for word in words]
        return word_column(column.name, codes, stems, kind="text")


def find_subjects(table: RawTable, roles: dict[int, Role], y: np.ndarray) -> Subjects | None:
    """Take a column that is named for subjects, or else one whose values mark sets of similar rows."""
    measured = {at: role.values for at, role in roles.items() if role.values is not None and not role.unfit}
    found = []
    for rank, least, subjects in _candidates(table, roles, y):
        if found and rank > found[0][0]:
            break
        column = subjects.of(table[subjects.position])
        words, codes = column.as_words()
        missing = missing_words(column)
        is_missing = np.array([word in missing for word in words])[codes]
        codes = np.where(is_missing, len(words) + np.arange(len(y)), codes)
        sizes = np.bincount(codes)
        count, shared = np.count_nonzero(sizes), np.mean(sizes[codes] > 1)
        if count < least or is_missing.mean() > 0.1 or shared < (0.2 if rank else 0.02):
            continue
        # Where most of each class is in one group, the column is the class by another name.
        if lookup_errors(y, codes, strict=False) < 0.4 * len(y) or (rank and sizes.max() > len(y) / 3):
            continue
        others = [values for at, values in measured.items() if at != subjects.position][:40]
        if rank < 2 or _are_alike(codes, y, others):
            found.append((rank, count < 10, count, subjects))
    return min(found, key=lambda each: each[:3])[3] if found else None


def _candidates(
    table: RawTable, roles: dict[int, Role], y: np.ndarray
) -> Iterator[tuple[int, int, Subjects]]:
    """Yield candidates, the surest first, each with its rank and the fewest groups that it must make."""
    whole = {
        at: table[at]
        for at, role in roles.items()
        if role.kind == "category" or (role.values is not None and not (role.values[:50] % 1 > 0).any())
    }
    for at, column in whole.items():
        if SUBJECT_NAME.fullmatch(name := plain_name(column)):
            is_coded = " " in name or re.search(r"\d", "".join((column.words or ("0",))[:5]))
            yield 0, 3 if is_coded else 10, Subjects(at, f"{quote(column.name)} names the subject")
    names = {at: column for at, column in whole.items() if roles[at].unfit in (IDENTIFIER, MANY_LEVELS)}
    for at, column in names.items():
        if ID_NAME.fullmatch(plain_name(column)):
            yield 1, 10, Subjects(at, f"{quote(column.name)} is an identifier that repeats")
    coded = {
        at: each for at, each in names.items() if re.search(r"[\d_/]", "".join((each.words or ("0",))[:5]))
    }
    for rank, form in ((2, "((?:{0}){{{1}}}{0})"), (3, "(?:{0}){{{1}}}({0})")):
        for at, column in coded.items():
            example = max((column.words or ("",))[:3], key=len)
            for skipped in range(rank - 2, min(6, len(re.findall(_PART, example)))):
                stem = form.format(_PART, skipped)
                part = (re.match(stem, example) or ["", ""])[1].strip("_-./ ")
                why = f"names in {quote(column.name)} share a stem, as {quote(part)} in {quote(example)}"
                if part != example:
                    yield rank, 5, Subjects(at, why, stem)
            if rank == 2:
                yield rank, 10, Subjects(at, f"{quote(column.name)} is an identifier that repeats")
    for at, column in whole.items():
        if roles[at].unfit in (None, MANY_LEVELS) and _are_numbered(column, y):
            yield 4, 12, Subjects(at, f"{quote(column.name)} numbers sets of similar rows")


def _are_numbered(column: Column, y: np.ndarray) -> bool:
    """Tell whether a column is like P01, P02 and so on, or has many values that each keep to one class."""
    if column.words is None and not 11 <= np.nanmax(column.values) - np.nanmin(column.values) <= len(y):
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


def _are_alike(groups: np.ndarray, y: np.ndarray, columns: list[np.ndarray]) -> bool:
    """Test whether two rows of a group agree, in class or in measurements, more than any two rows do."""
    rng = np.random.default_rng(0)
    order = np.lexsort((rng.random(len(y)), groups))
    pairs = rng.permutation(np.flatnonzero(np.diff(groups[order]) == 0))[:_PAIRS]
    a, b = order[pairs], order[pairs + 1]
    chance = ((np.bincount(y[np.r_[a, b]]) / (2 * len(a))) ** 2).sum()
    agreements = [((y[a] == y[b]) - chance) / max(1 - chance, 1e-9)]
    if varied := [
        ranks for each in columns if (ranks := np.unique(each[np.r_[a, b]], return_inverse=True)[1]).any()
    ]:
        scores = np.array([(ranks - ranks.mean()) / ranks.std() for ranks in varied])
        agreements.append((scores[:, : len(a)] * scores[:, len(a) :]).mean(axis=0))
    return (
        any(each.mean() > max(0.1, _Z * each.std() / len(a) ** 0.5) for each in agreements) and len(a) >= 10
    )
