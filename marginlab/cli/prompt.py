"""Asking at a terminal which column to predict."""

import sys

from marginlab.cli.console import say
from marginlab.data.options import UnclearTarget
from marginlab.options import command_line

_MOST_CHOICES = 9


def ask_target(error: UnclearTarget) -> str:
    """Return the name that the user picks from a numbered list. With nobody to ask, raise the error."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise error
    choices = {str(number): name for number, name in enumerate(list(error.choices)[:_MOST_CHOICES], 1)}
    width = min(30, max(map(len, choices.values())))
    say(error.question, "bold")
    for number, name in choices.items():
        values = ", ".join(error.choices[name])
        say(f"  {number}  {name:{width}}  {values if len(values) <= 40 else values[:37] + '...'}")
    print("Its number here, or any column's name: ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline().strip()) or (answer.isdecimal() and answer not in choices):
        raise error
    name = choices.get(answer, answer)
    say(f"Next time, add --target {command_line(name)}", "dim")
    return name
