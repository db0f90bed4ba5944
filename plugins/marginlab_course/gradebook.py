"""Filling one column of the instructor's own Canvas or Moodle export. Every other cell stays as it was."""

import codecs
import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from marginlab.errors import InputError, suggest
from marginlab.toolkit import decode, inert
from marginlab.words import listed
from marginlab_course.feedback import shown
from marginlab_course.submissions import Student, Submission

_WHOLE_NAMES = ("student", "full name", "name")
_LAST_NAMES = ("last name", "lastname", "surname")
_ACCOUNTS = ("id", "sis user id", "sis login id", "id number", "username", "email address", "email")
# A cell that could make a spreadsheet act. Any other that starts with a sign, as -1,50 does, is left alone.
_ACTIVE = re.compile(r"\s*([=@]|[+-].*[(|!])", re.DOTALL)
_DECORATION = re.compile(r"^assignment: | \((\d+|real)\)$")  # Canvas adds a number, and Moodle the rest.


@dataclass(frozen=True)
class Person:
    """One row of a gradebook.

    Attributes:
        ids: Its number in each system.
        keys: The folded spellings of its names and accounts.
        labels: What a download may call it: its name, or "Participant" if marking is blind.
        team: Its group in Moodle, folded.
    """

    row: int
    name: str
    ids: Mapping[str, str]
    keys: frozenset[str]
    labels: tuple[str, ...]
    team: str


@dataclass(frozen=True)
class Gradebook:
    """An export, and the `column` to fill. `most` is that column's maximum, if the export states one."""

    copy: Path  # Where the filled copy goes.
    rows: list[list[str]]
    people: list[Person]
    column: int
    most: float | None
    separator: str
    decimal_comma: bool
    encoding: str


def read_gradebook(path: Path, column: str | None, assignment: str) -> Gradebook:
    """Read an export, and find the column that is named, or else the assignment's."""
    try:
        content = path.read_bytes()
        text, _ = decode(str(path), content)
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
    # Canvas states the maximum in a row of its own, and Moodle in a column.
    stated = [row[at] for row in rows if len(row) > at and _is_maximum(row[0])]
    stated += [record["maximum grade"] for record in records[1:] if record.get("maximum grade")]
    most, decimal_comma = None, False
    if stated and re.fullmatch(r"\d+([.,]\d+)?", stated[0]):
        most, decimal_comma = float(stated[0].replace(",", ".")), "," in stated[0]
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    return Gradebook(_place_for_copy(path), rows, people, at, most, separator, decimal_comma, encoding)


def _place_for_copy(export: Path) -> Path:
    """Choose NAME.graded.csv, numbered if need be, since an earlier copy may hold other marks."""
    place, number = export.with_name(f"{export.stem}.graded.csv"), 2
    while os.path.lexists(place):
        place, number = export.with_name(f"{export.stem}.graded-{number}.csv"), number + 1
    return place


def _is_maximum(cell: str) -> bool:
    return cell.strip().casefold() == "points possible"


def _person(row: int, record: Mapping[str, str]) -> Person | None:
    """Read a row under its folded titles. It is None if the row is nobody's."""
    last = next((record[title] for title in _LAST_NAMES if title in record), "")
    parts = f"{record.get('first name', record.get('firstname', ''))} {last}".strip()
    name = next((record[title] for title in _WHOLE_NAMES if record.get(title)), parts)
    identifier, ids = record.get("identifier", ""), {}
    if record.keys() & {"student", "lastname"} and record.get("id"):
        ids["canvas"] = record["id"]
    if participant := re.search(r"\d+$", identifier):
        ids["moodle"] = participant[0]
    if _is_maximum(name) or not (name or ids):
        return None
    words = name.replace(",", " ").split()
    orders = ["".join(words[turn:] + words[:turn]) for turn in range(len(words))]
    accounts = [record.get(title, "") for title in _ACCOUNTS]
    keys = {*orders, *accounts, *(account.partition("@")[0] for account in accounts)}
    folded, team = frozenset(map(_fold, keys)) - {""}, _fold(record.get("group", ""))
    labels = name, identifier.rstrip("0123456789")
    return Person(row, name or identifier or record["id"], ids, folded, labels, team)


def _fold(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if c.isalnum())


def _column(path: Path, header: Sequence[str], given: str | None, assignment: str) -> int:
    """Find the column named, or else the assignment's, or else the Grade of Moodle's grading worksheet."""
    titles = [title.strip().casefold() for title in header]
    for wanted in [given] if given else [assignment, "Grade"]:
        for spellings in titles, [_DECORATION.sub("", title) for title in titles]:
            found = [at for at, title in enumerate(spellings) if title == wanted.strip().casefold()]
            if len(found) == 1:
                return found[0]
            if found:
                choices = listed(f"'{header[at]}'" for at in found)
                raise InputError(f"{path} has the columns {choices}. Name one in full with --column.")
    wanted = given or assignment
    raise InputError(
        f"{path} has no column '{wanted}'. Name the one to fill with --column.{suggest(wanted, header)}"
    )


def fill(
    book: Gradebook, submissions: Sequence[Submission], points: Sequence[float], total: float
) -> tuple[bytes, list[str]]:
    """Give the filled copy, and notes that name everyone who was not matched, on either side.

    A grade is filled in if its submission matches one row, or one team's, that no other matches. A cell that
    holds something, such as a mark entered by hand or EX for excused, is never changed.
    """
    matches = [_matches(each.student, book.people) for each in submissions]
    claims = Counter(person.row for people, is_clear in matches if is_clear for person in people)
    rows = [list(row) for row in book.rows]
    unmatched, unclear, taken, graded = [], [], [], set()
    for each, (people, is_clear), earned in zip(submissions, matches, points, strict=True):
        if not people:
            unmatched.append(f"{each.label} ({shown(earned)} points)")
        elif not is_clear or any(claims[person.row] > 1 for person in people):
            unclear.append(f"{each.label} ({shown(earned)} points)")
        else:
            grade = shown(earned * (book.most or total) / total)
            for person in people:
                row = rows[person.row]
                row += [""] * (book.column + 1 - len(row))
                if (held := row[book.column].strip()) in ("", "-"):
                    row[book.column] = grade.replace(".", ",") if book.decimal_comma else grade
                else:
                    taken.append(f"{person.name} ({held}; earned {grade})")
                graded.add(person.row)
    absent = [person.name for person in book.people if person.row not in graded]
    lists = {
        "Not in the gradebook": unmatched,
        "Not filled in, since the match is not one to one": unclear,
        "Not filled in, since the export has a mark there; empty the cell to replace it": taken,
        "In the gradebook with no submission, and left as they were": absent,
    }
    notes = [f"{title}: {'; '.join(names)}." for title, names in lists.items() if names]
    if book.most and book.most != total:
        notes.append(f"Points were scaled from {shown(total)} to the column's maximum, {shown(book.most)}.")
    text = io.StringIO()
    safe = ([inert(cell) if _ACTIVE.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, delimiter=book.separator).writerows(safe)
    return text.getvalue().encode(book.encoding), notes


def check_class(book: Gradebook, submissions: Sequence[Submission]) -> None:
    """Refuse a gradebook that holds none of the students."""
    if not any(_matches(each.student, book.people)[0] for each in submissions):
        handed_in = listed((each.label for each in submissions), 3)
        enrolled = listed((each.name for each in book.people), 3)
        raise InputError(f"No submission ({handed_in}) is in the gradebook ({enrolled}). Is it this class's?")


def _matches(student: Student, people: Sequence[Person]) -> tuple[list[Person], bool]:
    """Find a student's rows, and tell whether they are clearly one person's or one team's."""
    name, is_moodle = _fold(student.name), student.system == "moodle"
    if is_moodle and (team := [person for person in people if person.team and person.team == name]):
        return team, True
    if any(student.system in person.ids for person in people):  # Numbers come first, since names repeat.
        found = [person for person in people if person.ids.get(student.system) == student.id]
        # A team's folder has its group's number, which may be a participant's too. So the name must agree.
        if is_moodle:
            found = [p for p in found if any(_is_same_name(student.name, label) for label in p.labels)]
    else:
        found = [person for person in people if name in person.keys]
    return found, len(found) == 1


def _is_same_name(first: str, second: str) -> bool:
    """Tell whether all the words of one name are in the other."""
    one, other = (set(map(_fold, re.split(r"[\s,-]", name))) - {""} for name in (first, second))
    return bool(one and other) and (one <= other or other <= one)
