"""marginlab check"""

from typing import Annotated

import typer

from marginlab.cli import options as o
from marginlab.cli.console import deliver, name_broken_plugins


def check(
    learner: Annotated[str, typer.Argument(metavar="LEARNER", help="A name, mine.py or package.Class.")],
    like: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="LEARNER", help="Judge whether it computes this, as in svm:kernel=linear,C=1."
        ),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", min=0, metavar="N", help="Draws the problems for --as.")] = 0,
    time_limit: Annotated[
        float | None, typer.Option("--time-limit", metavar="SECONDS", help="For each check. Default: 60.")
    ] = None,
    memory_limit: Annotated[
        float | None, o.option("--memory-limit", metavar="GB", help="For each check. Default: 4.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Check a learner against the contract, or against a known algorithm."""
    from marginlab.authoring import checking

    name_broken_plugins()
    checked = checking.check(learner, like=like, seed=seed, time_limit=time_limit, memory_limit=memory_limit)
    deliver(checked, json, False, None)
    raise typer.Exit(0 if checked.passed else 1)
