"""Classes and categories: which words mean "missing", which are one word misspelt, and their order."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from marginlab.data.cells import MARKERS, is_plain_number
from marginlab.data.table import Column
from marginlab.words import spelling

_SAME_ANSWER = [
    {"yes", "y", "true", "t", "1"},
    {"no", "n", "false", "f", "0"},
    {"male", "m"},
    {"female", "f"},
]
ANSWERS = {"yes", "no", "true", "false", "male", "female"}  # Their case never carries meaning.


@dataclass(frozen=True, eq=False)
class Coding:
    """Each row's position among `levels`, or -1; and the words that were read as another level."""

    levels: tuple[str, ...]
    codes: np.ndarray
    respelt: dict[str, str]

    def are_all_new(self, known: int) -> bool:
        """Tell whether the rows have several levels, and none of the first `known`."""
        return len(self.levels) > known + 1 and self.codes[self.codes >= 0].min() >= known


def missing_words(column: Column, markers: Collection[str] = ()) -> set[str]:
    """Find a training feature's words for a missing value. The file's numbers use `markers` for one."""
    words = set(column.words or ())
    gaps = {word for word in words if word.lower() in MARKERS and column.kind != "category"}
    codes = [w for w in words - gaps if re.fullmatch("[A-Z]{2,5}", w) and w.lower() not in ANSWERS]
    is_region = "NA" not in markers or {len(word) for word in words - gaps} == {2}
    return {""} | (gaps - {"NA"} if codes and is_region else gaps)  # North America, or Namibia.


def learn_levels(column: Column, missing: Collection[str]) -> Coding:
    """Code a training column. A rare spelling joins the common one, unless two are both common."""
    counts = {word: n for word, n in column.counts().items() if word not in missing}
    if column.kind == "category":  # Its format declared each level.
        return _coding(column, (), counts, {})
    by_key = _by_key(sorted(counts, key=lambda word: (-counts[word], word)))
    sure, likely, case_matters = {}, {}, len(by_key) == 1
    for key, (usual, *variants) in by_key.items():
        for word in variants:
            if isinstance(key, Decimal) and column.kind == "text":
                continue  # As text, 1.1 and 1.10 are two codes.
            if isinstance(key, Decimal) or key in ANSWERS or _differ_in_style(word, usual):
                sure[word] = usual
            elif counts[word] < counts[usual] and counts[word] <= max(2, counts[usual] / 5):
                likely[word] = usual
            else:
                case_matters = True
    return _coding(column, (), counts, sure if case_matters else sure | likely)


def apply_levels(column: Column, known: Sequence[str], missing: Collection[str] = MARKERS) -> Coding:
    """Code other rows, each by its own cell. New levels follow the `known`; `missing` is in lower case."""
    new = [word for word in column.counts().keys() - set(known) if word.lower() not in missing]
    by_key, respelt = _by_key(known), {}
    for word in sorted(new):
        same = by_key.get(spelling(word), [])
        if len(same) > 1:
            same = [level for level in same if _differ_in_style(word, level)]
        if len(same) != 1 and len(known) <= 5:
            same = [level for level in known if _stand_for_one(word, level)]
        if len(same) == 1:
            respelt[word] = same[0]
    return _coding(column, known, new, respelt)


def _stand_for_one(word: str, other: str) -> bool:
    """Tell whether two words give the same answer, as Y, yes, true and 1 do, or M and male."""
    return any({word.lower(), other.lower()} <= same for same in _SAME_ANSWER)


def apply_texts(column: Column, known: Sequence[str]) -> Coding:
    """Code a column of sentences, in which nothing is respelt or missing."""
    return _coding(column, known, column.counts().keys() - set(known), {})


def lookalikes(levels: Iterable[str]) -> list[str]:
    """List the levels that differ from another only in case, a final full stop or a number's spelling."""
    return [level for same in _by_key(levels).values() if len(same) > 1 for level in same]


def _coding(column: Column, known: Sequence[str], new: Iterable[str], respelt: dict[str, str]) -> Coding:
    words, positions = column.as_words()
    new = sorted(word for word in new if word not in respelt)
    levels = (*known, *(sorted(new, key=Decimal) if all(map(is_plain_number, new)) else new))
    places = {level: place for place, level in enumerate(levels)}
    lookup = np.array([places.get(respelt.get(word, word), -1) for word in words], dtype=np.intp)
    return Coding(levels, lookup[positions], respelt)


def _differ_in_style(word: str, other: str) -> bool:
    """Pass, pass and PASS are one word. Not so hid and hId, or short codes such as Aa and AA."""
    styles = word.lower(), word.upper(), word.title(), word.capitalize()
    is_word = len(word) > 3 and re.search("[aeiouy]", word, re.I) is not None
    return is_word and word in styles and other in styles and word[:2].lower() != word[0].lower() * 2


def _by_key(words: Iterable[str]) -> dict[str | Decimal, list[str]]:
    groups: dict[str | Decimal, list[str]] = {}
    for word in words:
        groups.setdefault(spelling(word), []).append(word)
    return groups
