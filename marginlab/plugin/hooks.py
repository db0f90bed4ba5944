"""The hooks. They only register things, and none may import anything heavy."""

from collections.abc import Iterable

import pluggy

from marginlab.plugin.specs import CommandSpec, DatasetSpec, LearnerSpec, MetricSpec, StepSpec

hookspec = pluggy.HookspecMarker("marginlab")
hookimpl = pluggy.HookimplMarker("marginlab")


@hookspec
def marginlab_learners() -> Iterable[LearnerSpec]:
    """List the learners that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_datasets() -> Iterable[DatasetSpec]:
    """List the datasets that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_metrics() -> Iterable[MetricSpec]:
    """List the metrics that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_steps() -> Iterable[StepSpec]:
    """List the steps that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_commands() -> Iterable[CommandSpec]:
    """List the commands that this plugin offers."""
    raise NotImplementedError
