"""`bounds` and `study` as they are typed."""

from typing import Annotated, Any

import marginlab
from marginlab.cli.options import SHARED, Learners, argument, command, option
from marginlab.options import require
from marginlab.report.outputs import Reportable
from marginlab_theory.catalogue import NOT_TAKEN, STUDIES, Catalogue, Confidence, Options


@command(Confidence, *SHARED, without=("folds", *NOT_TAKEN))
def bounds(
    options: dict[str, Any],
    data: Annotated[list[str], argument("DATA", "Files, or shipped datasets.")],
    learners: Learners = None,
    no_set_aside: Annotated[
        bool,
        option("--no-set-aside", None, "Scale and tune on the training rows. Their bounds become estimates."),
    ] = False,
) -> Reportable:
    """Show test error beside every bound that applies.

    A fifth of the rows fixes scaling and tuning, half train, and the rest test.
    """
    return marginlab.bounds(data, learners, set_aside=not no_set_aside, **options)


@command(Options, *SHARED, without=("tune", *NOT_TAKEN))
def study(
    options: dict[str, Any],
    name: Annotated[str | None, argument("NAME", f"{', '.join(STUDIES)}.")] = None,
    data: Annotated[str | None, argument("DATA", "A file, or a shipped dataset.")] = None,
    learners: Learners = None,
    tune: Annotated[bool, option("--tune/--no-tune", None, "Tune at every step. Default: no.")] = False,
) -> Reportable:
    """Run an experiment that shows one idea. With no name, list them."""
    if name is None:
        require(not options["output"], "Name the study whose findings are to be saved.")
        return Catalogue()
    return marginlab.study(name, data, learners, tune=tune, **options)
