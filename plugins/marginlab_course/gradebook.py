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

    rows: list[list[str]]
    people: list[Person]
    column: int
    most: float | None
    separator: str
    decimal_comma: bool
    encoding: str


@dataclass(frozen=True)
class Filled:
    """A filled copy of an export. `notes` name everyone who was not matched, on either side."""

    content: bytes
    notes: list[str]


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
    parts = f"{record.get('first name', record.get('firstname', ''))} {last}".strip()
    name = next((record[title] for title in _WHOLE_NAMES if record.get(title)), parts)
    ids = {}
    if record.keys() & {"student", "lastname"} and record.get("id"):
        ids["canvas"] = record["id"]
    if participant := re.search(r"\d+$", record.get("identifier", "")):
        ids["moodle"] = participant[0]
    if _is_maximum(name) or not (name or ids):
        return None
    words = name.replace(",", " ").split()
    orders = ["".join(words[turn:] + words[:turn]) for turn in range(len(words))]
    accounts = [record.get(title, "") for title in _ACCOUNTS]
    keys = {*orders, *accounts, *(account.partition("@")[0] for account in accounts)}
    identifier = record.get("identifier", "")
    labels = name, identifier.rstrip("0123456789")
    folded = frozenset(map(_fold, keys)) - {""}
    return Person(
        row, name or identifier or record["id"], ids, folded, labels, _fold(record.get("group", ""))
    )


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


def fill(book: Gradebook, submissions: Sequence[Submission], points: Sequence[float], total: float) -> Filled:
    """Fill in each grade whose submission matches one row, or one team's, that no other matches.

    A cell that holds something, such as a mark entered by hand or EX for excused, is never changed.
    """
    teams = [_team(each.student, book.people) for each in submissions]
    matches = [
        team or _matches(each.student, book.people) for each, team in zip(submissions, teams, strict=True)
    ]
    clear = [team or (found if len(found) == 1 else []) for team, found in zip(teams, matches, strict=True)]
    claims = Counter(person.row for people in clear for person in people)
    rows = [list(row) for row in book.rows]
    unmatched: list[str] = []
    unclear: list[str] = []
    taken: list[str] = []
    graded = set()
    for each, found, people, earned in zip(submissions, matches, clear, points, strict=True):
        if not people or any(claims[person.row] > 1 for person in people):
            (unclear if found else unmatched).append(f"{each.label} ({shown(earned)} points)")
            continue
        grade = shown(earned * (book.most or total) / total)
        for person in people:
            row = rows[person.row]
            row += [""] * (book.column + 1 - len(row))
            if (held := row[book.column].strip()) in ("", "-"):
                row[book.column] = grade.replace(".", ",") if book.decimal_comma else grade
            else:
                taken.append(f"{person.name} ({held}; earned {grade})")
            graded.add(person.row)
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
    safe = ([inert(cell) if _ACTIVE.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, delimiter=book.separator).writerows(safe)
    return Filled(text.getvalue().encode(book.encoding), notes)


def check_class(book: Gradebook, submissions: Sequence[Submission]) -> None:
    """Refuse a gradebook that holds none of the students."""
    if not any(
        _team(each.student, book.people) or _matches(each.student, book.people) for each in submissions
    ):
        handed_in = listed((each.label for each in submissions), 3)
        enrolled = listed((each.name for each in book.people), 3)
        raise InputError(f"No submission ({handed_in}) is in the gradebook ({enrolled}). Is it this class's?")


def place_for_copy(export: Path) -> Path:
    """Choose NAME.graded.csv, numbered if need be, since an earlier copy may hold other marks."""
    places = (export.with_name(f"{export.stem}.graded{f'-{n}' * (n > 1)}.csv") for n in itertools.count(1))
    return next(place for place in places if not os.path.lexists(place))


def _team(student: Student, people: Sequence[Person]) -> list[Person]:
    """Find the members of the Moodle group that a folder is named after."""
    return [
        each
        for each in people
        if student.system == "moodle" and each.team and each.team == _fold(student.name)
    ]


def _matches(student: Student, people: Sequence[Person]) -> list[Person]:
    """Find a student's rows, by number where both sides have one, since names repeat."""
    if not any(student.system in person.ids for person in people):
        return [person for person in people if _fold(student.name) in person.keys]
    found = [person for person in people if person.ids.get(student.system) == student.id]
    if student.system != "moodle":
        return found
    # A team's folder has its group's number, which may be some participant's too. So the name must agree.
    return [each for each in found if any(_is_same_name(student.name, label) for label in each.labels)]


def _is_same_name(first: str, second: str) -> bool:
    """Tell whether all the words of one name are in the other."""
    shorter, longer = sorted(
        (set(map(_fold, re.split(r"[\s,-]", name))) - {""} for name in (first, second)), key=len
    )
    return bool(shorter) and shorter <= longer
