"""Choosing the metric that judges a dataset, and making it from its plugin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marginlab.analysis.metric import Metric, Task
from marginlab.errors import InputError, describe, suggest
from marginlab.lazy import resolve
from marginlab.plugin.registry import installed
from marginlab.settings import Settings
from marginlab.words import find_label, listed

RARE_SHARE = 0.1


def choose_metric(settings: Settings, classes: Sequence[str], y: np.ndarray) -> tuple[str, Task]:
    """Settle `--metric auto`, `--positive` and `--cost` for one dataset.

    Returns:
        The name of the metric that judges, and the task to make it from.

    Raises:
        InputError: if the metric or a label is unknown, or the metric does not apply.
    """
    counts = np.bincount(y, minlength=len(classes))
    positive = int(counts[1] <= counts[0]) if len(classes) == 2 else None
    if settings.positive is not None:
        if positive is None:
            raise InputError(
                f"--positive is for two classes, and this data has {len(classes)}. "
                "To make one class count for more, use --cost."
            )
        positive = _find_class("--positive", settings.positive, classes)
    given = {_find_class("--cost", label, classes): cost for label, cost in settings.costs.items()}
    task = Task(tuple(classes), positive, tuple(given.get(k, 1.0) for k in range(len(classes))))
    name = settings.metric
    if name == "auto":
        name = "cost" if given else "error" if rare_class(counts) is None else "auc"
        task = replace(task, finds_rare=name == "auc")
    make_metric(name, task)
    return name, task


def rare_class(counts: np.ndarray) -> int | None:
    """Give the position of the class that is rare, if there are two classes and one is."""
    return int(counts.argmin()) if len(counts) == 2 and counts.min() < RARE_SHARE * counts.sum() else None


def make_metrics(name: str, task: Task) -> tuple[Metric, Metric | None]:
    """Make the metric that judges, and the one for which a threshold or a calibration is fitted, if any."""
    metric = make_metric(name, task)
    if task.finds_rare:
        return metric, make_metric("balanced", task)
    return metric, metric if metric.tunes_threshold or metric.calibrates else None


def make_metric(name: str, task: Task) -> Metric:
    """Make an installed metric, or raise InputError to say why it cannot be made."""
    specs = installed().metrics
    if name not in specs:
        hint = suggest(name, specs) or f" Choose from auto, {', '.join(specs)}."
        raise InputError(f"No installed plugin offers the metric '{name}'.{hint}")
    try:
        metric = resolve(specs[name].factory)(task)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The metric '{name}' failed to load: {describe(error)}") from error
    if not isinstance(metric, Metric):
        raise InputError(f"The metric '{name}' must be a subclass of marginlab.Metric.")
    metric.title = metric.title or name
    return metric


def _find_class(option: str, label: str, classes: Sequence[str]) -> int:
    if (found := find_label(label, classes)) is None:
        hint = suggest(label, classes) or f" The classes are {listed(classes, 10)}."
        raise InputError(f"{option} names '{label}', which is not a class.{hint}")
    return found
