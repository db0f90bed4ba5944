"""marginlab starter-kit"""

from pathlib import Path
from typing import Annotated

import typer

from marginlab.cli.console import say
from marginlab.errors import InputError


def starter_kit(
    file: Annotated[
        Path, typer.Argument(metavar="ASSIGNMENT", help="A .toml file. --as writes it if it is new.")
    ],
    like: Annotated[
        str | None, typer.Option("--as", metavar="LEARNER", help="What students write, as in svm:C=1.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option("--folder", metavar="FOLDER", help="For the kit. Default: ASSIGNMENT-kit.")
    ] = None,
) -> None:
    """Write an assignment's starter kit, and try its rubric on known slips."""
    from marginlab.authoring.judging import Judge
    from marginlab.course import kit
    from marginlab.course.assignment import read_assignment
    from marginlab.evaluation.experiment import make_experiment
    from marginlab.report.terminal import show

    if file.suffix.lower() != ".toml":
        raise InputError(f"An assignment is a .toml file, such as {file.stem}.toml.")
    if not file.exists():
        if not like:
            raise InputError(f"There is no {file}. To start one, add --as svm, adaboost or perceptron.")
        kit.write_assignment(file, Judge(like))
        say(f"Wrote {file}", "dim")
    experiment = make_experiment(file)
    assignment = read_assignment(experiment)
    judge = kit.judge_for(experiment, assignment, like)
    for line in kit.write_kit(folder or file.with_name(f"{file.stem}-kit"), experiment, assignment, judge):
        say(line)
    document, is_sound = kit.trial_report(kit.try_rubric(experiment, assignment, judge), judge)
    show(document)
    raise typer.Exit(0 if is_sound else 1)
