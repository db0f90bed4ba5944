"""Names, counts and lists, as messages and reports write them."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, InvalidOperation


def quote(text: str) -> str:
    """Put a user's text in quotes, cut short if it is long."""
    return f"'{text if len(text) <= 40 else text[:37] + '...'}'"


def counted(number: int, noun: str) -> str:
    """Write `1 row` or `2,000 rows`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Iterable[str], most: int = 6, last: str = "and") -> str:
    """Write `a, b and c`, or the first few and how many more."""
    items = list(names)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quoted(names: Iterable[str], most: int = 8) -> str:
    """List users' texts, each in quotes."""
    return listed(map(quote, names), most)


def distinct_names(names: Iterable[str], form: str = "{} ({})", key: Callable[[str], str] = str) -> list[str]:
    """Number the names that repeat, as in `svm (2)`. Two names are the same if their keys are."""
    names = list(names)
    given, copies, distinct = set(map(key, names)), dict[str, int](), []
    for stem in names:
        name = stem
        while key(name) in copies or (name != stem and key(name) in given):
            copies[key(stem)] += 1
            name = form.format(stem, copies[key(stem)])
        copies[key(name)] = 1
        distinct.append(name)
    return distinct


def spelling(word: str) -> str | Decimal:
    """Give what two spellings of one label have in common: its value, or its letters in any case."""
    folded = unicodedata.normalize("NFKC", word).casefold()
    folded = folded.removesuffix(".") or folded
    try:
        value = Decimal(folded)
    except InvalidOperation:
        return folded
    return folded if value.is_nan() or "_" in folded else value


def find_label(label: object, classes: Sequence[str]) -> int | None:
    """Match a label as written, or else by its spelling, so that 1 finds "+1" and True finds "TRUE"."""
    text = str(label).strip()
    if text in classes:
        return classes.index(text)
    keys = [spelling({"true": "1", "false": "0"}.get(each.lower(), each)) for each in (*classes, text)]
    same = [at for at, key in enumerate(keys[:-1]) if key == keys[-1]]
    return same[0] if len(same) == 1 else None
