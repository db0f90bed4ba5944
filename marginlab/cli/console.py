"""What every command does with its result: the report to standard output, all else to standard error."""

import sys
from collections.abc import Sequence
from pathlib import Path

from marginlab.report.document import printable
from marginlab.report.outputs import Reportable


def say(message: str, style: str = "") -> None:
    from rich.console import Console
    from rich.text import Text

    Console(stderr=True).print(Text(printable(message), style), soft_wrap=True)


def name_broken_plugins() -> None:
    from marginlab.plugin.registry import installed

    for problem in installed().problems:
        say(problem, "yellow")


def print_json(text: str) -> None:
    sys.stdout.buffer.write(text.encode())


def deliver(result: Reportable, json: bool, details: bool, outputs: Sequence[Path] | None) -> None:
    """Files come first, so that a closed pipe loses none. The report is shown even if a write fails."""
    try:
        for path in outputs or ():
            result.save(path)
    finally:
        if json:
            print_json(result.to_json())
        else:
            result.show(details)
    for path in outputs or ():
        say(f"Wrote {path}", "dim")
