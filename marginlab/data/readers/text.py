"""Turning bytes into text, for every file that marginlab reads as a table."""

import codecs

import charset_normalizer

from marginlab.errors import InputError


def decode(name: str, data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text and its encoding: UTF-8, UTF-16 with a mark, or else `encoding` or Windows-1252."""
    try:
        other = codecs.lookup(encoding or "cp1252").name.removesuffix("-sig").replace("-", "_")
    except LookupError:
        raise InputError(f"--encoding: '{encoding}' is unknown. Give one such as gbk or cp1251.") from None
    tried = [other] if other.startswith("utf") else ["utf_8", "utf_16", other]
    # A table is not prose, so take the first that fits: by its own score the library misreads a minus sign.
    matches = charset_normalizer.from_bytes(data, cp_isolation=tried, threshold=100)
    match = min(matches, key=lambda match: not match.encoding.startswith("utf"), default=None)
    if match is None or (text := str(match))[:4096].count("\0") > len(text[:4096]) / 3:
        raise InputError(
            f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding, as in gbk or cp1251."
        )
    return text.removeprefix("\ufeff"), match.encoding


def encoding_note(name: str, used: str) -> list[str]:
    """Name the encoding of a file that was not Unicode."""
    shown = used.replace("cp125", "Windows-125")
    note = f"{name} is not Unicode, so it was read as {shown}; --encoding picks another, as in gbk or cp1251."
    return [] if used.startswith(("utf", "ascii")) else [note]
