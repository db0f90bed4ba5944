"""What every command does with its result: the report to standard output, all else to standard error."""

import sys
from collections.abc import Sequence
from pathlib import Path

from marginlab.errors import InputError
from marginlab.report.document import printable
from marginlab.report.outputs import Reportable


def say(message: str, style: str = "") -> None:
    """Print a line to standard error, with any control characters made harmless."""
    from rich.console import Console
    from rich.text import Text

    Console(stderr=True).print(Text(printable(message), style), soft_wrap=True)


def name_broken_plugins() -> None:
    """Warn of each plugin that did not load."""
    from marginlab.plugin.registry import installed

    for problem in installed().problems:
        say(problem, "yellow")


def print_json(text: str) -> None:
    """Print JSON as UTF-8, whatever the console's encoding."""
    sys.stdout.buffer.write(text.encode())


def deliver(result: Reportable, json: bool, details: bool, outputs: Sequence[Path] | None) -> None:
    """Save the outputs and then show the report. Neither a closed pipe nor a failed write loses the rest."""
    written, problems = [], []
    for path in outputs or ():
        try:
            result.save(path)
            written.append(path)
        except InputError as error:
            problems.append(str(error))
    if json:
        print_json(result.to_json())
    else:
        result.show(details)
    for path in written:
        say(f"Wrote {path}", "dim")
    if problems:
        raise InputError(" ".join(problems))
