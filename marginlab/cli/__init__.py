"""The command line. It finds its commands through the plugins, and imports only the one that runs."""

import gc
import io
import signal
import sys

import click

from marginlab.cli.console import say
from marginlab.cli.help import Commands
from marginlab.errors import Failure, InputError, LearnerFault


@click.group("marginlab", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="marginlab", message="marginlab %(version)s")
def app() -> None:
    """Which learner is better on this data, is the difference real, and why?"""


def main() -> None:
    """Run the command that the arguments name. Bad input gives a one-line error and exit status 2."""
    gc.set_threshold(50_000)  # Most objects come from imports and last, so frequent collection is wasted.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A polite kill ends the run as Ctrl-C does: workers stopped, and finished jobs kept.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        app()
    except (Failure, OSError) as error:
        shows_code = isinstance(error, InputError) and error.kind == "no learner"
        for line in f"Error: {error}".split("\n", -1 if shows_code else 0):
            say(line, "red")
        sys.exit(1 if isinstance(error, LearnerFault) else 2)
    finally:
        gc.freeze()  # Python would collect once more on its way out.
