"""Filling one column of the instructor's own Canvas or Moodle export. Every other cell stays as it was."""

import codecs
import csv
import io
import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from marginlab.course.feedback import shown
from marginlab.course.submissions import Student, Submission
from marginlab.errors import InputError, suggest
from marginlab.report import numbers
from marginlab.report.spreadsheet import inert

_WHOLE_NAMES = ("student", "full name", "name")
_LAST_NAMES = ("last name", "surname")
_ACCOUNTS = ("id", "sis user id", "sis login id", "id number", "username", "email address", "email")
_DECORATION = re.compile(r"^assignment: | \((\d+|real)\)$")  # Canvas adds a number, and Moodle the rest.


@dataclass(frozen=True)
class Person:
    """One row. `ids` are by system, and `keys` are the folded spellings of its names and accounts."""

    row: int
    name: str
    ids: Mapping[str, str]
    keys: frozenset[str]


@dataclass(frozen=True)
class Gradebook:
    """`most` is the column's maximum, if the export states one."""

    rows: list[list[str]]
    people: list[Person]
    column: int
    most: float | None
    separator: str
    decimal_comma: bool
    encoding: str


@dataclass(frozen=True)
class Filled:
    """`notes` name everyone who was not matched, on either side."""

    content: bytes
    notes: list[str]


def read_gradebook(path: Path, column: str | None, assignment: str) -> Gradebook:
    try:
        content = path.read_bytes()
        match = charset_normalizer.from_bytes(
            content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
        )
        text = str(match.best() or "").removeprefix("\ufeff")
        separator = max(",;\t", key=text.partition("\n")[0].count)
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    header = [title.strip().casefold() for title in rows[0]] if rows else []
    records = [dict(zip(header, map(str.strip, row), strict=False)) for row in rows]
    people = [person for row, record in enumerate(records) if row and (person := _person(row, record))]
    if not people:
        raise InputError(f"{path} lists no students. Give the CSV that Canvas or Moodle exports.")
    at = _column(path, rows[0], column, assignment)
    stated = [row[at] for row in rows if len(row) > at and _is_maximum(row[0])]
    stated += [record["maximum grade"] for record in records[1:] if record.get("maximum grade")]
    most = (
        float(stated[0].replace(",", ".")) if stated and re.fullmatch(r"\d+([.,]\d+)?", stated[0]) else None
    )
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    return Gradebook(rows, people, at, most, separator, most is not None and "," in stated[0], encoding)


def _is_maximum(cell: str) -> bool:
    return cell.strip().casefold() == "points possible"


def _person(row: int, record: Mapping[str, str]) -> Person | None:
    last = next((record[title] for title in _LAST_NAMES if title in record), "")
    parts = f"{record.get('first name', '')} {last}".strip()
    name = next((record[title] for title in _WHOLE_NAMES if record.get(title)), parts)
    ids = {}
    if "student" in record and record.get("id"):
        ids["canvas"] = record["id"]
    if participant := re.search(r"\d+$", record.get("identifier", "")):
        ids["moodle"] = participant[0]
    if _is_maximum(name) or not (name or ids):
        return None
    words = name.replace(",", " ").split()
    orders = ["".join(words[turn:] + words[:turn]) for turn in range(len(words))]
    accounts = [record.get(title, "") for title in _ACCOUNTS]
    keys = {*orders, *accounts, *(account.partition("@")[0] for account in accounts)}
    return Person(
        row, name or record.get("identifier") or record["id"], ids, frozenset(map(_fold, keys)) - {""}
    )


def _fold(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if c.isalnum())


def _column(path: Path, header: Sequence[str], given: str | None, assignment: str) -> int:
    """The one named, or else the assignment's, or else the Grade of Moodle's grading worksheet."""
    titles = [title.strip().casefold() for title in header]
    for wanted in [given] if given else [assignment, "Grade"]:
        for spellings in titles, [_DECORATION.sub("", title) for title in titles]:
            found = [at for at, title in enumerate(spellings) if title == wanted.strip().casefold()]
            if len(found) == 1:
                return found[0]
            if found:
                choices = numbers.listing(f"'{header[at]}'" for at in found)
                raise InputError(f"{path} has the columns {choices}. Name one in full with --column.")
    wanted = given or assignment
    raise InputError(
        f"{path} has no column '{wanted}'. Name the one to fill with --column.{suggest(wanted, header)}"
    )


def fill(book: Gradebook, submissions: Sequence[Submission], points: Sequence[float], total: float) -> Filled:
    """A grade goes in only where one submission and one row match each other and nothing else.

    A cell that holds something, such as a mark entered by hand or EX for excused, is never changed.
    """
    matches = [_matches(each.student, book.people) for each in submissions]
    claims = Counter(found[0].row for found in matches if len(found) == 1)
    rows = [list(row) for row in book.rows]
    unmatched: list[str] = []
    unclear: list[str] = []
    taken: list[str] = []
    graded = set()
    for each, found, earned in zip(submissions, matches, points, strict=True):
        if len(found) == 1 and claims[found[0].row] == 1:
            grade = shown(earned * (book.most or total) / total)
            row = rows[found[0].row]
            row += [""] * (book.column + 1 - len(row))
            if (held := row[book.column].strip()) in ("", "-"):
                row[book.column] = grade.replace(".", ",") if book.decimal_comma else grade
            else:
                taken.append(f"{found[0].name} ({held}; earned {grade})")
            graded.add(found[0].row)
        else:
            (unclear if found else unmatched).append(f"{each.label} ({shown(earned)} points)")
    lists = {
        "Not in the gradebook": unmatched,
        "Not filled in, since the match is not one to one": unclear,
        "Not filled in, since the export has a mark there; empty the cell to replace it": taken,
        "In the gradebook with no submission, and left as they were": [
            p.name for p in book.people if p.row not in graded
        ],
    }
    notes = [f"{title}: {'; '.join(names)}." for title, names in lists.items() if names]
    if book.most and book.most != total:
        notes.append(f"Points were scaled from {shown(total)} to the column's maximum, {shown(book.most)}.")
    text = io.StringIO()
    # Moodle writes a lone dash for no grade, and reads it back. No spreadsheet runs it.
    safe = ([cell if cell == "-" else inert(cell) for cell in row] for row in rows)
    csv.writer(text, delimiter=book.separator).writerows(safe)
    return Filled(text.getvalue().encode(book.encoding), notes)


def check_class(book: Gradebook, submissions: Sequence[Submission]) -> None:
    if not any(_matches(each.student, book.people) for each in submissions):
        handed_in = numbers.listing((each.label for each in submissions), 3)
        enrolled = numbers.listing((each.name for each in book.people), 3)
        raise InputError(f"No submission ({handed_in}) is in the gradebook ({enrolled}). Is it this class's?")


def place_for_copy(export: Path) -> Path:
    """NAME.graded.csv, numbered if need be, since an earlier copy may hold marks that this one will not."""
    places = (export.with_name(f"{export.stem}.graded{f'-{n}' * (n > 1)}.csv") for n in itertools.count(1))
    return next(place for place in places if not os.path.lexists(place))


def _matches(student: Student, people: Sequence[Person]) -> list[Person]:
    """By number where both sides have one, since names repeat."""
    if any(student.system in person.ids for person in people):
        return [person for person in people if person.ids.get(student.system) == student.id]
    return [person for person in people if _fold(student.name) in person.keys]
