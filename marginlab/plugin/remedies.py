"""The lines that would make a learner of other code. None is shown unless it has been run, and has learnt."""

import ast
import contextlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from marginlab.errors import UsageError
from marginlab.plugin.adapter import Adapted
from marginlab.plugin.probing import learns
from marginlab.plugin.signatures import (
    FIT,
    LINES,
    PREDICT,
    TEMPLATE,
    matching,
    parameters,
    read_interface,
    required,
    role,
)

_TRAINS = (*FIT, r"\w*(fit|train|smo|sgd|boost|percept|svm)\w*")
_PREDICTS = (*PREDICT, r"\w*(predict|classif)\w*")


def no_learner(statements: Sequence[ast.stmt], namespace: Mapping[str, Any], file: str) -> UsageError:
    """Say what a file has in place of a learner, and how to make one of it."""
    names = [each.name for each in statements if isinstance(each, ast.ClassDef | ast.FunctionDef)]
    own = {name: namespace[name] for name in names if name in namespace}
    advice = _first_that_works(_wrappers(own), namespace) or TEMPLATE
    has = ", ".join(names)[:150] or "no definitions"
    return UsageError(
        f"{file} defines no class with both fit and predict. It has {has}. {advice}", "no learner"
    )


def with_frames(learner: type) -> str:
    """Give the lines that hand pandas objects to a class, if it then learns."""
    name, interface = learner.__name__, read_interface(learner, learner)
    fit = f"import pandas as pd\n        self.model, self.frame = {name}(), pd.DataFrame\n        "
    fit += f"self.model.{interface.fit}(pd.DataFrame(X), pd.Series(y))"
    return _first_that_works(iter([(fit, f"self.model.{interface.predict}(self.frame(X))")]), {name: learner})


def _wrappers(own: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield ways to train and predict: by a class that is made from the data, or by two functions."""
    for name, each in own.items():
        made = f"self.model = {name}({_arguments(each)})"
        for predict in matching(vars(each), _PREDICTS)[:1] if isinstance(each, type) else ():
            for then in "", *(f"\n        self.model.{fit}()" for fit in matching(vars(each), _TRAINS)):
                yield made + then, f"self.model.{predict}(X)"
    functions = [name for name, each in own.items() if not isinstance(each, type)]
    for fit in matching(functions, _TRAINS)[:3]:
        for predict in matching(functions, _PREDICTS)[:2]:
            fitted = [name for name in required(parameters(own[predict])) if role(name) != "rows"]
            parts = ["self.model"] if len(fitted) == 1 else [f"self.model[{at}]" for at in range(len(fitted))]
            given = _arguments(own[predict], dict(zip(fitted, parts, strict=True)))
            yield f"self.model = {fit}({_arguments(own[fit])})", f"{predict}({given})"


def _arguments(function: Any, known: Mapping[str, str] | None = None) -> str:
    """Write a call's arguments. Those that are not `known` are the rows and then the labels."""
    names, data = required(parameters(function)), iter(["X", "y"])
    return ", ".join((known or {}).get(name) or next(data, "...") for name in names)


def _first_that_works(ways: Iterator[tuple[str, str]], namespace: Mapping[str, Any]) -> str:
    for way in ways:
        lines, scope = LINES.format(*way), dict(namespace)
        with contextlib.suppress(Exception):
            exec(compile(lines, "<frozen remedy>", "exec"), scope)
            made = scope["Learner"]
            adapt = partial(Adapted, lambda _, made=made: made(), read_interface(made, made), params={})
            if "..." not in lines and learns(adapt):
                return f"Add these lines:\n{lines}"
    return ""
