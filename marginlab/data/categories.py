"""Classes and categories: which words are gaps, which are one word misspelt, and their order."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.data.cells import BLANKS, GAPS, MARKERS, is_plain_number, parse_number
from marginlab.data.table import Column

ANSWERS = {"yes", "no", "true", "false", "male", "female"}  # Their case never carries meaning.


@dataclass(frozen=True, eq=False)
class Coding:
    """codes: a position among `levels` for each row, or -1. respelt: words read as another level."""

    levels: tuple[str, ...]
    codes: np.ndarray
    respelt: dict[str, str]


def feature_gaps(column: Column) -> set[str]:
    words = column.words or ()
    if column.kind == "category":
        return {""}
    gaps = {word for word in words if word.lower() in MARKERS} | {""}
    others = [word for word in words if word not in gaps]
    if len(others) > 1 and all(len(word) == 2 and word.isalpha() and word.isupper() for word in others):
        gaps.discard("NA")  # North America, or Namibia.
    return gaps


def label_gaps(column: Column, others: Sequence[Column]) -> set[str]:
    """NA or None can be a class. It is a gap where the labels are numbers, or the features use it as one."""
    words = column.words or ()
    if column.kind == "category":
        return {""}
    gaps = {word for word in words if word.lower() in BLANKS} | {""}
    doubtful = {word for word in words if word.lower() in GAPS} - gaps
    if "+" in words:
        doubtful.discard("-")
    rest = [word for word in words if word.lower() not in GAPS]
    if len(rest) > 1 and all(map(is_plain_number, rest)):
        return gaps | doubtful
    for other in others if doubtful else ():
        if other is not column:
            gaps |= doubtful & (other.markers | feature_gaps(other))
            if (shared := doubtful.intersection(other.words or ())) and _holds_numbers(other):
                gaps |= shared
    return gaps


def _holds_numbers(column: Column) -> bool:
    words = [word for word in (column.words or ())[:50] if word.lower() not in GAPS]
    return bool(words) and all(parse_number(word, column.decimal or ".") for word in words)


def _key(word: str) -> str | float:
    """What two spellings of one level have in common."""
    if is_plain_number(word):
        return float(word)
    folded = unicodedata.normalize("NFKC", word).casefold()
    folded = folded.removesuffix(".") or folded
    return float(folded) if is_plain_number(folded) else folded


def code(column: Column, gaps: Collection[str], known: Sequence[str] = ()) -> Coding:
    """Code a column. `known` levels keep their places, and new ones follow them in order."""
    words, positions = column.as_words()
    totals = np.bincount(positions, minlength=len(words)).tolist()
    levels = set(known)
    counts = {
        word: n for word, n in zip(words, totals, strict=True) if n and (word in levels or word not in gaps)
    }
    respelt = _match(counts.keys() - levels, known)
    if column.kind != "category":
        respelt |= _strays({w: n for w, n in counts.items() if w not in levels and w not in respelt})
    new = counts.keys() - levels - respelt.keys()
    ordered = (
        *known,
        *sorted(new, key=(lambda word: (float(word), word)) if all(map(is_plain_number, new)) else None),
    )
    places = {level: place for place, level in enumerate(ordered)}
    lookup = np.array([places.get(respelt.get(word, word), -1) for word in words], dtype=np.intp)
    return Coding(ordered, lookup[positions], respelt)


def _match(words: Collection[str], known: Sequence[str]) -> dict[str, str]:
    """Each word that is another spelling of exactly one known level."""
    by_key = _by_key(known)
    return {word: same[0] for word in sorted(words) if len(same := by_key.get(_key(word), [])) == 1}


def _strays(counts: dict[str, int]) -> dict[str, str]:
    """A rare spelling joins the common one. Where two are both common, case has a meaning here."""
    sure, likely, case_matters = {}, {}, False
    by_key = _by_key(sorted(counts, key=lambda word: (-counts[word], word)))
    are_numbers = all(isinstance(key, float) for key in by_key)
    for key, (usual, *variants) in by_key.items():
        for word in variants:
            if key in ANSWERS or _differ_in_style(word, usual) or (are_numbers and abs(float(key)) < 2**53):
                sure[word] = usual
            elif counts[word] < counts[usual] and counts[word] <= max(2, counts[usual] / 5):
                likely[word] = usual
            else:
                case_matters = True
    return sure if case_matters or len(by_key) == 1 else sure | likely


def _differ_in_style(word: str, other: str) -> bool:
    """Pass, pass and PASS are one word. Not so hid and hId, or short codes such as Aa and AA."""
    styles = word.lower(), word.upper(), word.title(), word.capitalize()
    is_word = len(word) > 3 and re.search("[aeiouy]", word, re.I) is not None
    return is_word and word in styles and other in styles and word[:2].lower() != word[0].lower() * 2


def _by_key(words: Sequence[str]) -> dict[str | float, list[str]]:
    groups: dict[str | float, list[str]] = {}
    for word in words:
        groups.setdefault(_key(word), []).append(word)
    return groups


def lookalikes(levels: Sequence[str]) -> list[str]:
    """The levels that differ from another only in case or a final full stop."""
    return [level for same in _by_key(levels).values() if len(same) > 1 for level in same]
