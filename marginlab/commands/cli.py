"""The core's commands as they are typed. Each imports its work only when it runs, so that help is quick."""

import os
from pathlib import Path
from typing import Annotated, Any

from marginlab.cli.console import name_broken_plugins
from marginlab.cli.options import SHARED, Data, Learners, argument, command, option
from marginlab.commands import listings
from marginlab.commands.new_plugin.scaffold import write_plugin
from marginlab.data.options import Reading
from marginlab.errors import InputError
from marginlab.lazy import resolve
from marginlab.options import command_line, require
from marginlab.plugin.registry import installed
from marginlab.report.document import printable
from marginlab.report.formats.terminal import show
from marginlab.report.outputs import TEXTS, Reportable
from marginlab.settings import Settings
from marginlab.storage import reserve

Options = dict[str, Any]


@command(*SHARED)
def compare(options: Options, data: Data = None, learners: Learners = None) -> Reportable:
    """Compare learners on your data, or on a few shipped sets.

    NAME.rows.csv gets each row's prediction and margin, NAME.folds.csv its fold, and NAME.margins.pdf or
    NAME.roc.pdf that chart alone. -l FILE.csv enters another program's predictions.
    """
    from marginlab.commands.compare.run import compare

    return compare(data, learners, **options)


@command(*SHARED)
def explain(options: Options, data: Data = None, learners: Learners = None) -> Reportable:
    """Say why one learner beats another, where, and which labels to check.

    It compares them, then changes one thing about the data at a time, and sees whether the gap closes.
    """
    from marginlab.commands.explain.run import explain

    return explain(data, learners, **options)


@command(*SHARED, without=["against"], endings=(".csv", ".xlsx", ".json", ".html", ".md", ".joblib"))
def predict(
    options: Options,
    data: Annotated[str, argument("DATA", "The labelled rows to train on, or a saved model.joblib.")],
    new: Annotated[str | None, argument("NEW", "A file of rows to label.")] = None,
    learners: Learners = None,
    max_error: Annotated[
        str | None, option("--max-error", "2%", "Label only the rows that are sure enough for this error.")
    ] = None,
) -> Reportable:
    """Label the rows of NEW, each with its confidence.

    With one -l, that learner is trained on DATA. Otherwise the learners are compared first, and the best is
    used. -o model.joblib saves the model, and NEW may then be left out.
    """
    from marginlab.commands.predict.run import predict

    return predict(data, new, learners, max_error=max_error, **options)


@command(
    Reading,
    Settings,
    without=("folds", "repeats", "tune", "scale", "metric", "positive", "cost", "against"),
    endings=TEXTS,
)
def inspect(
    options: Options, data: Annotated[list[str], argument("DATA", "Files, folders or shipped datasets.")]
) -> Reportable:
    """Show what was read, and each column's role."""
    from marginlab.commands.inspect.run import inspect

    return inspect(data, **options)


@command()
def report(
    options: Options,
    file: Annotated[Path, argument("RUN.json", "A file saved by compare, explain or bounds with -o.")],
) -> Reportable:
    """Draw a saved run again, in any format, without refitting."""
    from marginlab.engine.runfile import Header, read_saved

    with reserve(options["output"]):
        name = read_saved(file.expanduser(), Header).command
        if not ((spec := installed().commands.get(name)) and spec.opens):
            raise InputError(
                f"{file} holds only the numbers of `{name}`. To draw them, run that again with -o."
            )
        result: Reportable = resolve(spec.opens).load(file)
        result.check_outputs(options["output"], result.inputs)
        result.save(*options["output"])
    return result


@command(endings=TEXTS)
def check(
    options: Options,
    learner: Annotated[str, argument("LEARNER", "A name, mine.py or package.Class.")],
    like: Annotated[
        str | None, option("--as", "LEARNER", "Judge whether it computes this, as in svm:kernel=linear,C=1.")
    ] = None,
    seed: Annotated[int, option("--seed", "N", "Draws the problems for --as.")] = 0,
    time_limit: Annotated[
        float | None, option("--time-limit", "SECONDS", "For each check. Default: 60.")
    ] = None,
    memory_limit: Annotated[
        float | None, option("--memory-limit", "GB", "For each check. Default: 4.")
    ] = None,
) -> Reportable:
    """Check a learner against the contract, or against a known algorithm."""
    from marginlab.commands.check.run import check

    require(seed >= 0, "--seed must be at least 0.")
    checked = check(learner, like=like, seed=seed, time_limit=time_limit, memory_limit=memory_limit)
    checked.save(*options["output"])
    return checked


def learners() -> None:
    """List the learners and steps that -l knows by name, and the metrics."""
    name_broken_plugins()
    show(listings.learners_document(installed()))


def datasets(
    details: Annotated[bool, option("-d --details", None, "Add sources and licences.")] = False,
) -> None:
    """List the datasets that can be given by name."""
    name_broken_plugins()
    show(listings.datasets_document(installed(), details))


def plugins() -> None:
    """List the plugins and what they offer, and name any mistakes in them."""
    show(listings.plugins_document(installed()))


def new_plugin(folder: Annotated[Path, argument("NAME", "The new folder, and the learner's name.")]) -> None:
    """Start an installable package with a working learner and tests."""
    learner, place = write_plugin(folder), command_line(os.path.join(os.curdir, folder))
    for line in (
        f"Wrote {folder}. Its learner is in",
        f"{learner}. Next:",
        "",
        f"  pip install -e {place} pytest",
        f"  pytest {place}",
        f"  marginlab compare iris -l {folder.name} -l svm",
    ):
        print(printable(line))
