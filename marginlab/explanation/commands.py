"""Writing the command that a user should try next."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from marginlab.data.options import Reading
from marginlab.explanation.causes import Cause
from marginlab.options import declared
from marginlab.plugin.learners import Learner
from marginlab.settings import Settings


def typed_arguments(data: Any, options: Mapping[str, Any]) -> list[str] | None:
    """Write the data, and the options that bear on results, as words. Give None if some have no such form."""
    words = _listed(data)
    for field, spec in [*declared(Reading), *declared(Settings)]:
        flag, value = (
            f"--{'no-' * (field.default is True)}{field.name.replace('_', '-')}",
            options.get(field.name),
        )
        if spec.kind is bool:
            words += [flag] if value not in (None, field.default) else []
        else:
            words += [word for each in _listed(value) for word in (flag, each)]
    is_typed = all(isinstance(word, str | Path | int | float) for word in words)
    return [str(word) for word in words] if is_typed else None


def next_command(arguments: list[str] | None, ranking: Sequence[Learner], causes: Sequence[Cause]) -> str:
    """Suggest the likeliest confirmed step against the leader, or else a closer look at the comparison."""
    written = {each.label: each.written for each in ranking}
    learners, more = list(written.values()), ["--details"]
    if causes and causes[0].confirmed:
        trailing = written[causes[0].learner]
        learners, more = [trailing and f"{causes[0].step}+{trailing}", learners[0]], []
    if arguments is None or not learners or not all(learners):
        return ""
    return shlex.join(
        ["marginlab", "compare", *arguments, *(w for each in learners for w in ("-l", each)), *more]
    )


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
