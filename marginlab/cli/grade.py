"""marginlab grade"""

from pathlib import Path
from typing import Annotated, Any

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver, say
from marginlab.errors import InputError


def _place(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


@o.shared_options(o.Reading, o.Settings, o.Resources)
def grade(
    options: dict[str, Any],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The submissions, or one student's file.")],
    data: Annotated[
        list[str], typer.Argument(metavar="DATA", help="An assignment.toml, files or shipped datasets.")
    ],
    learners: o.Learners = None,
    single: Annotated[bool, typer.Option("--single", help="FOLDER is one student's work.")] = False,
    trust: Annotated[bool, typer.Option("--trust", help="Do not confine the submissions.")] = False,
    pseudonyms: Annotated[
        bool, typer.Option("--pseudonyms", help="No names in the report. CSV and JSON keep them.")
    ] = False,
    feedback: Annotated[Path | None, _place("--feedback", "FOLDER", "Write each student's feedback.")] = None,
    gradescope: Annotated[Path | None, _place("--gradescope", "FOLDER", "Write each results.json.")] = None,
    gradebook: Annotated[
        Path | None,
        _place("--gradebook", "FILE", "A Canvas or Moodle export. Fills a copy, NAME.graded.csv."),
    ] = None,
    column: Annotated[str | None, _place("--column", "NAME", "The gradebook's column to fill.")] = None,
    details: o.Details = False,
    json: o.Json = False,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Save as .csv, .json, .html, .md or .tex. Repeatable.",
            callback=o.reserve_outputs,
        ),
    ] = None,
) -> None:
    """Grade a folder of submissions against reference learners.

    The references are the assignment's learners, or those given with -l.
    """
    experiment = o.experiment(data, learners, options)
    from marginlab.course import grading
    from marginlab.course.assignment import read_assignment
    from marginlab.course.export import Export
    from marginlab.course.gradebook import place_for_copy, read_gradebook
    from marginlab.course.leaderboard import Leaderboard
    from marginlab.course.submissions import read_download

    if column and not gradebook:
        raise InputError("--column goes with --gradebook, the export whose column it names.")
    assignment = read_assignment(experiment)
    download = read_download(folder, assignment.file, single)
    book = read_gradebook(gradebook, column, assignment.name) if gradebook else None
    filled = place_for_copy(gradebook) if gradebook else None
    export = Export(download, single or not folder.is_dir(), feedback, gradescope, book, filled)
    inputs, outputs = [*experiment.inputs(), *assignment.files, *filter(None, [gradebook])], outputs or []
    Leaderboard.check_outputs(outputs, inputs)
    export.check(inputs, outputs)

    private = [*outputs, *filter(None, [gradebook, filled, feedback, gradescope])]
    graded = grading.grade(download, experiment, assignment, trust, private)
    said: list[str] = []
    try:
        said += export.write(graded)
    finally:
        deliver(Leaderboard(graded, pseudonyms), json, details, outputs)
    for line in said:
        say(line, "dim" if line.startswith("Wrote") else "yellow")
    ran = any(attempt.status == "ok" for each in graded.submissions for attempt in each.attempts)
    raise typer.Exit(0 if ran else 1)
