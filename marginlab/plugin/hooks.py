"""The two hooks. Both only register things, and neither may import anything heavy."""

from collections.abc import Iterable

import pluggy

from marginlab.plugin.specs import DatasetSpec, LearnerSpec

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
