"""An assignment's rules in words, for its students."""

from collections.abc import Iterator, Mapping
from typing import Any

from marginlab.toolkit import CHECK_SECONDS, Experiment, Judge
from marginlab.words import listed
from marginlab_course.assignment import Assignment, answer_modules, plugin_packages
from marginlab_course.feedback import shown
from marginlab_course.marks import MOST_DISAGREEING

_KERNEL_NUMBERS = {"rbf": ("gamma",), "poly": ("gamma", "degree", "coef0")}


def model_settings(judge: Judge) -> dict[str, Any]:
    """Give the values that say which model is asked for, whether the instructor set them or not."""
    params = judge.family.params
    names = "kernel", *_KERNEL_NUMBERS.get(params.get("kernel", ""), ()), "C", "max_depth", "max_iter"
    return {name: params[name] for name in names if name in params} | judge.given


def rules_page(experiment: Experiment, assignment: Assignment) -> str:
    """Write, in Markdown, all that earns or loses points."""
    total = shown(assignment.rubric.total)
    lines = [f"# {assignment.name}: how it is marked", "", f"## The {total} points", ""]
    lines += [f"- {line}" for line in _points(experiment, assignment)]
    lines += ["", "## What your code may do", ""]
    lines += [f"- {line}" for line in _limits(experiment, assignment)]
    return "\n".join(lines) + "\n"


def _points(experiment: Experiment, assignment: Assignment) -> Iterator[str]:
    rubric = assignment.rubric
    references = {each.label: f"`{each.written or each.label}`" for each in experiment.learners}
    if rubric.checks:
        yield f"{shown(rubric.checks)} in proportion to the checks passed. `marginlab check` runs them."
    if (rule := rubric.algorithm) and (judge := assignment.judge):
        asked = f"predicting as {judge.family.name} does on small problems"
        if settings := model_settings(judge):
            asked += f", with {_values(settings)}"
        most = shown(rule.partial * rule.points)
        yield f"{shown(rule.points)} for {asked}. A wrong answer earns at most {most}."
    if tests := assignment.tests:
        for name, points in tests.points.items():
            yield f"{shown(points)} for passing `{name}` in `{tests.path.name}`."
    if error := rubric.error:
        metric = "error" if experiment.settings.metric == "auto" else experiment.settings.metric
        rival = references[error.reference] if error.reference else "the best reference"
        yield (
            f"{shown(error.points)} if your {metric} on held-out rows is at most {error.within:g} worse than "
            f"that of {rival}, falling to none at that of always predicting the commonest class. "
            f"The references are {listed(references.values())}."
        )
    if margins := rubric.margins:
        yield (
            f"{shown(margins.points)} if your margins on held-out rows, from `decision_function`, are within "
            f"{margins.within:.1%} of those of {references[margins.reference]}, and no more than "
            f"{MOST_DISAGREEING:.0%} of your predictions disagree with them."
        )


def _limits(experiment: Experiment, assignment: Assignment) -> Iterator[str]:
    imports, resources = assignment.imports, experiment.resources
    ours = {*plugin_packages(), *answer_modules()}
    forbidden = [f"`{name}`" for name in dict.fromkeys(imports.forbidden) if name not in ours]
    yield f"Your learner may use none of these: {', '.join([*forbidden, 'the plugins of marginlab'])}."
    if imports.allowed:
        yield f"It may use {', '.join(f'`{name}`' for name in imports.allowed)} all the same."
    yield "It may not read other files, use the network or start a process."
    yield (
        f"It has {resources.time_limit:g} s of processor time to fit and predict once on the data, "
        f"{min(resources.time_limit, CHECK_SECONDS):g} s for each check or test and for the small problems "
        f"together, and {resources.memory_limit:g} GB of memory."
    )
    yield "If it does not load, or runs out of time on 60 rows, it is not run on the data."
    if assignment.params:
        yield f"It is given {_values(assignment.params)}, where it has parameters of those names."


def _values(params: Mapping[str, Any]) -> str:
    return ", ".join(f"`{name}={value!r}`" for name, value in params.items())
