"""What the text of one cell means: a missing value, a number in some spelling, a date, or just a word."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

SHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!"}
# In lower case. The first mean "missing" anywhere, the next in a feature, the last only among numbers.
BLANKS = frozenset({"", "?", "nan", "<na>", "<null>", "\\n", *SHEET_ERRORS})
MARKERS = BLANKS | {"na", "n/a", "n.a.", "null"}
GAPS = MARKERS | {"none", "missing", "nat", ".", "..", "-", "--", "---", "\u2013", "\u2014"}
LABEL_NAMES = ("class", "label", "target", "y")

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪])"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY}?) ?(?P<inner>[-+]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,400}[0-9])?\.?)(?P<power>[eE][-+]?[0-9]+)?"
    rf"(?P<minus>-?) ?(?P<after>%|{_CURRENCY}?)"
)
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?"),
}
_PLAIN = re.compile(r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,9})?|inf|infinity)", re.I)
_DURATION = re.compile(r"(?:([0-9]{1,5}):)?([0-9]{1,5}):([0-5][0-9](?:[.,][0-9]+)?)")
WITH_UNIT = re.compile(r"([-+]?[0-9][0-9.,]*) ?((?:[^\W\d]|°)[^\d]{0,11}[23]?|(?<= )/ [0-9]+)")
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)|(?:19|20)\d\d[-/](?:0\d|1[0-2])"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH},?[- /]?(?:\d{{4}}|\d\d)|\d{{4}}[- ]{_MONTH}[- ]\d\d?"
    rf"|{_MONTH}[- ]\d\d?(?:st|nd|rd|th)?,?[- ]\d{{4}}|{_MONTH}[- ]\d{{4}}|\d{{4}}年\d\d?月\d\d?日"
    rf"|{_MONTH} \d\d? [\d:]{{8}} (?:\S+ )?\d{{4}}"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?(?:z|[a-z]{3,4})?(?:[-+]\d\d?:?(?:\d\d)?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATE = re.compile(rf"{_WEEKDAY}(?:{_DAY})(?:(?:,? |t| at ){_TIME})?|{_TIME}", re.I)


def clean(text: str) -> str:
    """Remove what cannot be seen: outer and doubled spaces, control codes, accents stored apart."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def number_text(number: float) -> str:
    if number != number:
        return ""
    return str(int(number)) if number.is_integer() and abs(number) < 1e17 else repr(number)


def is_plain_number(word: str) -> bool:
    return _PLAIN.fullmatch(word) is not None


def parse_number(word: str, decimal: str) -> tuple[float, str] | None:
    """Return the value and its sign of currency or percent, if `word` is a number with this decimal mark."""
    word = word.removeprefix("'").removesuffix("'")
    if is_plain_number(word) and (decimal == "." or "." not in word):
        return float(word), ""
    if ":" in word and (match := _DURATION.fullmatch(word)):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3].replace(",", ".")), ""
    if not word.isascii():
        word = "".join(unicodedata.normalize("NFKC", c) if c >= "\uff00" else c for c in word)
        word = word.replace("\u2212", "-").replace("\u2013", "-").replace("\u2019", "'")
    bracketed = word.endswith(")") and "(" in word[:3]  # How accountants write a negative amount.
    match = _AMOUNT.fullmatch(word[:-1].replace("(", "", 1) if bracketed else word)
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    sign = match["sign"] + match["inner"] + match["minus"] + ("-" if bracketed else "")
    if len(sign) > 1:
        return None
    digits = re.sub(rf"[^0-9{decimal}]", "", match["digits"]).replace(",", ".")
    value, unit = float(sign + digits + (match["power"] or "")), match["before"] + match["after"]
    return (value / 100 if unit == "%" else value), unit


def is_number(word: str) -> bool:
    return is_plain_number(word) or parse_number(word, ".") is not None or parse_number(word, ",") is not None


def is_date(word: str) -> bool:
    return len(word) < 60 and _DATE.fullmatch(word) is not None


def decimal_mark(words: Iterable[str]) -> str | None:
    """Find the mark that most numbers show beyond doubt, as 1,5 and 1.234,5 do and 1,234 does not."""
    commas_ahead = 0
    for word in islice((word for word in words if "," in word or "." in word), 1000):
        commas_ahead += (parse_number(word, ".") is None) - (parse_number(word, ",") is None)
    return None if commas_ahead == 0 else "," if commas_ahead > 0 else "."
