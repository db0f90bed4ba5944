"""The command line. Each command is one thin module, and imports the engine only when it runs."""

import gc
import io
import signal
import sys

import typer

from marginlab.cli import (
    bounds,
    check,
    compare,
    explain,
    grade,
    inspect,
    listings,
    new_plugin,
    predict,
    report,
    starter_kit,
    study,
)
from marginlab.cli.console import say
from marginlab.cli.help import Command
from marginlab.errors import InputError

app = typer.Typer(
    help="Which learner is better on this data, is the difference real, and why?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    compare.compare,
    explain.explain,
    predict.predict,
    report.report,
    inspect.inspect,
    bounds.bounds,
    study.study,
    listings.learners,
    listings.datasets,
    listings.plugins,
    check.check,
    new_plugin.new_plugin,
    grade.grade,
    starter_kit.starter_kit,
):
    app.command(cls=Command)(command)


@app.callback(invoke_without_command=True)
def _version(version: bool = typer.Option(False, "--version", help="Show the version and exit.")) -> None:
    if version:
        from importlib import metadata

        print(f"marginlab {metadata.version('marginlab')}")
        raise typer.Exit


def main() -> None:
    """Run the command that the arguments name. Bad input gives a one-line error and exit status 2."""
    gc.set_threshold(50_000)  # Most objects come from imports and last, so frequent collection is wasted.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A polite kill ends the run as Ctrl-C does: workers stopped, and the run file up to date.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        app()
    except (InputError, OSError) as error:
        shows_code = isinstance(error, InputError) and error.kind == "no learner"
        for line in f"Error: {error}".split("\n", -1 if shows_code else 0):
            say(line, "red")
        sys.exit(2)
    finally:
        gc.freeze()  # Python would collect once more on its way out.
