"""Messages beside a report. They go to standard error."""

from marginlab.report.document import printable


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
