"""marginlab new-plugin"""

import os
from pathlib import Path
from typing import Annotated

import typer

from marginlab.options import command_line
from marginlab.report.document import printable


def new_plugin(
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="The new folder, and the learner's name.")],
) -> None:
    """Start an installable package with a working learner and tests."""
    from marginlab.authoring.scaffold import write_plugin

    learner = write_plugin(folder)
    place = command_line(os.path.join(os.curdir, folder))
    for line in (
        f"Wrote {folder}. Its learner is in",
        f"{learner}. Next:",
        "",
        f"  pip install -e {place} pytest",
        f"  pytest {place}",
        f"  marginlab compare iris -l {folder.name} -l svm",
    ):
        print(printable(line))
