"""Finding each student's code in a download. Files are only read, and no link is followed."""

import ast
import contextlib
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from marginlab.errors import InputError, describe
from marginlab.report.document import printable
from marginlab.toolkit import (
    ENDINGS,
    FIT,
    LearnerFile,
    imported_names,
    matching,
    notebook_sources,
    parse_source,
)
from marginlab.words import distinct_names, listed

MOST_FILES = 200
MOST_BYTES = 2 * 2**20
NOTEBOOK_BYTES = 50 * 2**20  # With its pictures. Only its code counts towards MOST_BYTES.

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_CANVAS = re.compile(
    r"(?P<name>[^_]+|\D+?)_(?P<late>(?:LATE|late)_)?(?P<id>\d+)_(?:\d+_|(?=text|link))(?P<file>.+)"
)
_ANONYMOUS = re.compile(
    r"(?P<late>(?:LATE|late)_)?(?P<name>anon_[^\W_]{5})_(?:\d+_|(?=text|link))(?P<file>.+)"
)
# Canvas calls a second svm.py svm-1.py, and a browser svm (1).py.
_COPY_NUMBER = r"(?: ?\(\d+\)|-\d+)"
_CLUTTER = ("__MACOSX", "__pycache__", "site-packages")


@dataclass(frozen=True)
class Student:
    """A student or a team, as the download names them. `system` is canvas, moodle or nothing."""

    name: str
    id: str = ""
    system: str = ""
    late: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Submission:
    """One student's work, under a unique `label`. If it has no `code` to run, `problem` says why."""

    label: str
    student: Student
    code: LearnerFile | None
    problem: str = ""


@dataclass(frozen=True)
class Download:
    """A class's submissions, or a `single` student's. `ignored` names what in the folder is nobody's."""

    folder: Path
    submissions: list[Submission]
    ignored: list[str]
    single: bool


class _Unusable(Exception):
    """One submission cannot be run. The message says why."""


def read_download(folder: Path, file: str | None = None, single: bool = False) -> Download:
    """Find the submissions in a folder. With `single` it is one student's work, as a file always is."""
    if not folder.exists():
        raise InputError(f"There is no folder {folder}. Check the path.")
    if not folder.is_dir() and folder.suffix not in ENDINGS:
        raise InputError(f"{folder} is not a folder, a .py file or a notebook. Unpack the download first.")
    uploads: dict[Student, list[tuple[Path, str]]] = defaultdict(list)
    ignored, single = [], single or not folder.is_dir()
    if single:
        student, name = _owner(folder.absolute()) or (Student(folder.name), folder.name)
        uploads[student].append((folder.resolve(), name))
    else:
        try:
            entries = sorted((entry for entry in folder.iterdir() if not _is_clutter(entry.name)), key=str)
        except OSError as error:
            raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
        for entry in entries:
            if owner := _owner(entry):
                uploads[owner[0]].append((entry, owner[1]))
            else:
                ignored.append(entry.name)
    if not uploads:
        raise InputError(f"{folder} holds no submissions. Each is a .py file, a notebook, a folder or a zip.")
    names = [student.name for student in uploads]
    labels = [f"{s.name} {s.id}".strip() if names.count(s.name) > 1 else s.name for s in uploads]
    submissions = []
    for label, student in zip(distinct_names(labels), uploads, strict=True):
        try:
            submissions.append(Submission(label, student, _code(student, uploads[student], file)))
        except _Unusable as problem:
            submissions.append(Submission(label, student, None, str(problem)))
        except OSError as error:
            submissions.append(Submission(label, student, None, f"cannot be read: {error.strerror}"))
    return Download(folder, submissions, ignored, single)


def _owner(entry: Path) -> tuple[Student, str] | None:
    """Find whose upload this is, and what they called it."""
    name = printable(entry.name)
    if match := _MOODLE.fullmatch(name):
        return Student(match["name"], match["id"], "moodle"), match["file"] or ""
    if match := _ANONYMOUS.fullmatch(name):
        return Student(match["name"], late=bool(match["late"]), system="canvas"), match["file"]
    if match := _CANVAS.fullmatch(name):
        return Student(match["name"], match["id"], "canvas", bool(match["late"])), match["file"]
    if entry.suffix.lower() in (".py", ".zip", ".ipynb", ".rar", ".7z", ".tar", ".gz", ".tgz"):
        return Student(printable(entry.stem)), name
    return (Student(name), name) if entry.is_dir() or entry.is_symlink() else None


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _code(student: Student, uploads: list[tuple[Path, str]], file: str | None) -> LearnerFile:
    """Read a student's uploads, and give the learner's file with all that lies beside it."""
    sources: dict[str, bytes] = {}
    files = (each for upload in uploads for each in _python_files(*upload))
    for count, (name, source) in enumerate(files, 1):
        if sources.setdefault(name, source) != source:
            raise _Unusable(f"holds two different files called {name}")
        if count > MOST_FILES or sum(map(len, sources.values())) > MOST_BYTES:
            raise _Unusable(f"holds more than {MOST_FILES} Python files, or {MOST_BYTES >> 20} MB of them")
    if student.system == "canvas":
        sources = _without_copy_numbers(sources, file)
    entry = PurePosixPath(_entry(sources, file))
    paths = {PurePosixPath(name): source for name, source in sources.items()}
    beside = {str(p.relative_to(entry.parent)): paths[p] for p in paths if p.is_relative_to(entry.parent)}
    return loose_file(entry.name, beside)


def loose_file(name: str, sources: dict[str, bytes]) -> LearnerFile:
    """Make a learner's file that is in no folder, so that a job never learns where the class's work is."""
    return LearnerFile(Path(os.devnull, name), None, sources)


def _without_copy_numbers(sources: dict[str, bytes], wanted: str | None) -> dict[str, bytes]:
    """Give files their own names back, unless the numbers tell them apart, as in problem-1 and problem-2."""

    def own_name(name: str) -> str:
        path = PurePosixPath(name)
        if wanted and re.fullmatch(f"{re.escape(Path(wanted).stem)}{_COPY_NUMBER}*", path.stem):
            return str(path.with_stem(Path(wanted).stem))
        return str(path.with_stem(re.sub(f"(?<=.){_COPY_NUMBER}+$", "", path.stem)))

    own = {name: own_name(name) for name in sources}
    is_clear = {name: len({sources[each] for each in own if own[each] == own[name]}) == 1 for name in own}
    return {own[name] if is_clear[name] else name: source for name, source in sources.items()}


def _python_files(path: Path, name: str) -> Iterator[tuple[str, bytes]]:
    """Give the name and source of each Python file or notebook in an upload."""
    if path.is_symlink():
        if name.lower().endswith(ENDINGS) or "." not in name:
            raise _Unusable(f"{name or 'it'} is a symbolic link, which is never followed")
    elif path.is_dir():
        for folder, folders, files in os.walk(path):
            folders[:] = [] if "pyvenv.cfg" in files else sorted(f for f in folders if not _is_clutter(f))
            for each in (Path(folder, file) for file in sorted(files)):
                if each.suffix.lower() in (*ENDINGS, ".zip") and not _is_clutter(each.name):
                    yield from _python_files(each, printable(each.relative_to(path).as_posix()))
    elif path.is_file() and name.lower().endswith(".zip"):
        yield from _unzipped(path, name)
    elif path.is_file() and name.lower().endswith(ENDINGS):
        with path.open("rb") as stream:
            yield from _source(stream, name)


def _source(stream: IO[bytes], name: str) -> Iterator[tuple[str, bytes]]:
    """Read a Python file, or a notebook's code. A notebook that cannot be read is passed over."""
    stem, _, ending = name.rpartition(".")
    if ending.lower() == "py":
        yield f"{stem}.py", stream.read(MOST_BYTES + 1)
    else:
        with contextlib.suppress(ValueError):
            yield from notebook_sources(f"{stem}.ipynb", stream.read(NOTEBOOK_BYTES)).items()


def _unzipped(path: Path, name: str) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                parts = [part for part in re.split(r"[/\\]", printable(member.filename)) if part]
                # A path that climbs out is left out too, since ".." is clutter.
                if member.filename.lower().endswith(ENDINGS) and not any(map(_is_clutter, parts)):
                    # Python inflates other methods with no limit on the size.
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise ValueError("it is not compressed in the usual way")
                    with archive.open(member) as stream:
                        yield from _source(stream, "/".join(parts))
    except Exception as error:  # A damaged archive raises errors of many kinds.
        raise _Unusable(f"{name} cannot be unpacked: {describe(error)}") from None


def _entry(sources: dict[str, bytes], wanted: str | None) -> str:
    """Choose the file that the assignment names, or the only one, or the outermost one with a learner."""
    if not sources:
        raise _Unusable("holds no .py file or readable notebook, and archives other than zip are not opened")
    stem = Path(wanted or "").stem.lower()
    if named := [name for name in sources if PurePosixPath(name).stem.lower() == stem]:
        return min(named, key=lambda name: (name.count("/"), not name.endswith(".py")))
    found = [name for name in sources if len(sources) == 1 or _may_hold_learner(sources[name])]
    found = [name for name in found if name.endswith(".py")] or found
    imported = set()
    for name in found:
        parts = {part for module in imported_names(sources[name]) for part in module.split(".")}
        imported |= {other for other in found if other != name and PurePosixPath(other).stem in parts}
    outermost = [name for name in found if name not in imported]
    if len(outermost) == 1:
        return outermost[0]
    if not found:
        raise _Unusable(f"has no class with a fit method in {listed(sources)}")
    advice = f"call the one to grade {wanted}" if wanted else "the assignment's `file` can name one"
    raise _Unusable(f"has learners in {listed(outermost or found)}: {advice}")


def _may_hold_learner(source: bytes) -> bool:
    if (tree := parse_source(source)) is None:
        return b"def fit" in source
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    methods = [getattr(member, "name", "") for node in classes for member in node.body]
    names = [target for node in tree.body if isinstance(node, ast.Assign) for target in node.targets]
    return bool(matching(methods, (*FIT, "predict"))) or any(getattr(n, "id", "") == "learner" for n in names)
