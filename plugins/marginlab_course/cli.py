"""`grade` and `starter-kit` as they are typed."""

import sys
from pathlib import Path
from typing import Annotated, Any

from marginlab.cli.console import say
from marginlab.cli.options import SHARED, Learners, argument, command, option
from marginlab.errors import InputError
from marginlab.options import require
from marginlab.report.outputs import TEXTS, Reportable


@command(*SHARED, without=("cache", "resume", "against"), endings=TEXTS)
def grade(
    options: dict[str, Any],
    folder: Annotated[Path, argument("FOLDER", "The submissions, or one student's file.")],
    data: Annotated[list[str], argument("DATA", "An assignment.toml, files or shipped datasets.")],
    learners: Learners = None,
    single: Annotated[bool, option("--single", None, "FOLDER is one student's work.")] = False,
    trust: Annotated[bool, option("--trust", None, "Do not confine the submissions.")] = False,
    pseudonyms: Annotated[
        bool, option("--pseudonyms", None, "No names in the report. CSV and JSON keep them.")
    ] = False,
    feedback: Annotated[Path | None, option("--feedback", "FOLDER", "Write each student's feedback.")] = None,
    gradescope: Annotated[Path | None, option("--gradescope", "FOLDER", "Write each results.json.")] = None,
    gradebook: Annotated[
        Path | None,
        option("--gradebook", "FILE", "A Canvas or Moodle export. Fills a copy, NAME.graded.csv."),
    ] = None,
    column: Annotated[str | None, option("--column", "NAME", "The gradebook's column to fill.")] = None,
) -> Reportable:
    """Grade a folder of submissions against reference learners.

    The references are the assignment's learners, or those given with -l.
    """
    from marginlab.toolkit import Session, conduct, make_experiment
    from marginlab_course import grading
    from marginlab_course.assignment import read_assignment
    from marginlab_course.export import Export
    from marginlab_course.gradebook import read_gradebook
    from marginlab_course.leaderboard import Leaderboard
    from marginlab_course.submissions import read_download

    if column and not gradebook:
        raise InputError("--column goes with --gradebook, the export whose column it names.")
    experiment = make_experiment(data, learners, cache=False, **options)
    assignment = read_assignment(experiment)
    download = read_download(folder, assignment.file, single)
    book = read_gradebook(gradebook, column, assignment.name) if gradebook else None
    export = Export(download, feedback, gradescope, book)
    inputs = [*assignment.files, gradebook] if gradebook else assignment.files
    export.check([*experiment.inputs(), *inputs], experiment.outputs)

    def work(session: Session) -> Leaderboard:
        places = [*experiment.outputs, feedback, gradescope, gradebook, book.copy if book else None]
        private = [place for place in places if place]
        return Leaderboard(grading.grade(session, download, assignment, trust, private), pseudonyms, export)

    return conduct(experiment, Leaderboard, work, inputs=inputs)


def starter_kit(
    file: Annotated[Path, argument("ASSIGNMENT", "A .toml file. --as writes it if it is new.")],
    like: Annotated[str | None, option("--as", "LEARNER", "What students write, as in svm:C=1.")] = None,
    folder: Annotated[
        Path | None, option("--folder", "FOLDER", "For the kit. Default: ASSIGNMENT-kit.")
    ] = None,
) -> None:
    """Write an assignment's starter kit, and try its rubric on known slips."""
    from marginlab.toolkit import Judge, make_experiment, show
    from marginlab_course import kit
    from marginlab_course.assignment import read_assignment

    require(file.suffix.lower() == ".toml", f"An assignment is a .toml file, such as {file.stem}.toml.")
    if not file.exists():
        if not like:
            raise InputError(f"There is no {file}. To start one, add --as svm, adaboost or perceptron.")
        kit.write_assignment(file, Judge(like))
        say(f"Wrote {file}", "dim")
        like = None  # The file now says it, with every value settled.
    experiment = make_experiment(file, cache=False)
    assignment = read_assignment(experiment)
    judge = kit.judge_for(experiment, assignment, like)
    kit.write_kit(folder or file.with_name(f"{file.stem}-kit"), experiment, assignment, judge)
    document, is_sound = kit.trial_report(kit.try_rubric(experiment, assignment, judge), judge)
    show(document)
    sys.exit(0 if is_sound else 1)
