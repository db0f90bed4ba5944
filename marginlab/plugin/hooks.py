"""The hooks. They only register things, and none may import anything heavy."""

from collections.abc import Iterable

import pluggy

from marginlab.plugin.specs import DatasetSpec, LearnerSpec, MetricSpec, StepSpec

hookspec = pluggy.HookspecMarker("marginlab")
hookimpl = pluggy.HookimplMarker("marginlab")


@hookspec
def marginlab_learners() -> Iterable[LearnerSpec]:
    """The learners that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_datasets() -> Iterable[DatasetSpec]:
    """The datasets that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_metrics() -> Iterable[MetricSpec]:
    """The metrics that this plugin offers."""
    raise NotImplementedError


@hookspec
def marginlab_steps() -> Iterable[StepSpec]:
    """The steps that this plugin offers."""
    raise NotImplementedError
