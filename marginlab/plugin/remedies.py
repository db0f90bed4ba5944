"""The lines that would make a learner of other code. None is shown unless it has been run, and has learnt."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
    method_parameters,
    parameters,
    read_interface,
    required,
    role,
)

_TRAINS = (*FIT, r"\w*(fit|train|smo|sgd|boost|percept|svm|descent)\w*")
_PREDICTS = (*PREDICT, r"\w*(predict|classif)\w*")
_NEXT_LINE = "\n        "

# The body of `fit`, and what `predict` returns.
Way = tuple[str, str]


class Demo:
    """The numbers and words that a file's own calls pass, which can stand for arguments with no default."""

    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        nodes = [node for statement in statements for node in ast.walk(statement)]
        self._calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._constants = {
            target.id: node.value
            for node in nodes
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
            for target in node.targets
            if isinstance(target, ast.Name)
        }

    def values(self, function: str, names: Iterable[str]) -> dict[str, Any]:
        """Give the constants that are passed to a function or a method, whose parameters have these names."""
        found: dict[str, Any] = {}
        for call in self._calls:
            if function in (getattr(call.func, "id", ""), getattr(call.func, "attr", "")):
                given = [*zip(names, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
                for name, node in given:
                    node = self._constants.get(getattr(node, "id", ""), node)
                    if name and isinstance(node, ast.Constant):
                        found.setdefault(name, node.value)
        return found

    def unknown(self, function: str, found: Mapping[str, Any]) -> list[str]:
        """List a function's required arguments to which the file gives no constant."""
        known = self.values(function, found)
        return [name for name in required(found) if name not in known]

    def call(self, function: str, found: Mapping[str, Any], data: Iterable[str]) -> str:
        """Write a call. The required arguments to which the file gives no constant are `data`, in order."""
        known, rest = self.values(function.rpartition(".")[2], found), iter(data)
        arguments = [repr(known[name]) if name in known else next(rest, "...") for name in required(found)]
        return f"{function}({', '.join(arguments)})"


def no_learner(statements: Sequence[ast.stmt], namespace: Mapping[str, Any], file: str) -> UsageError:
    """Say what a file has in place of a learner, and how to make one of it."""
    names = [each.name for each in statements if isinstance(each, ast.ClassDef | ast.FunctionDef)]
    own, demo = {name: namespace[name] for name in names if name in namespace}, Demo(statements)
    classes = {name: each for name, each in own.items() if isinstance(each, type)}
    functions = {
        name: parameters(each) for name, each in own.items() if name not in classes and callable(each)
    }
    ways = [
        *_by_class(classes, demo),
        *_by_two_functions(functions, demo),
        *_by_one_function(functions, demo),
    ]
    advice = _first_that_works(ways, namespace) or TEMPLATE
    has = ", ".join(names)[:150] or "no definitions"
    return UsageError(
        f"{file} defines no class with both fit and predict. It has {has}. {advice}", "no learner"
    )


def with_frames(learner: Any) -> str:
    """Give the lines that hand pandas objects to a class, if it then learns."""
    if not isinstance(learner, type):
        return ""
    name, interface = learner.__name__, read_interface(learner, learner)
    fit = (
        "import pandas as pd",
        f"self.model, self.frame = {name}(), pd.DataFrame",
        f"self.model.{interface.fit}(pd.DataFrame(X), pd.Series(y))",
    )
    way = _NEXT_LINE.join(fit), f"self.model.{interface.predict}(self.frame(X))"
    return _first_that_works([way], {name: learner})


def _by_class(classes: Mapping[str, type], demo: Demo) -> Iterator[Way]:
    """Yield ways to use a class that takes the data when it is made, or in a method of an unusual name."""
    for name, each in classes.items():
        made = f"self.model = {demo.call(name, parameters(each), 'Xy')}"
        trainings = [
            made + _NEXT_LINE + demo.call(f"self.model.{fit}", method_parameters(each, fit), "Xy")
            for fit in matching(vars(each), _TRAINS)
        ]
        for predict in matching(vars(each), _PREDICTS)[:1]:
            answer = demo.call(f"self.model.{predict}", method_parameters(each, predict), "X")
            yield from ((training, answer) for training in (made, *trainings))


def _by_two_functions(functions: Mapping[str, Any], demo: Demo) -> Iterator[Way]:
    """Yield ways to train by one function, and to hand another the rows and what that returns."""
    for fit in matching(functions, _TRAINS)[:3]:
        training = f"self.model = {demo.call(fit, functions[fit], 'Xy')}"
        for predict in matching(functions, _PREDICTS)[:2]:
            unknown = demo.unknown(predict, functions[predict])
            parts = [f"self.model[{at}]" for at in range(len(unknown) - 1)]
            parts = ["self.model"] if len(parts) == 1 else parts
            for at in sorted(range(len(unknown)), key=lambda at: role(unknown[at]) != "rows"):
                yield training, demo.call(predict, functions[predict], [*parts[:at], "X", *parts[at:]])


def _by_one_function(functions: Mapping[str, Any], demo: Demo) -> Iterator[Way]:
    """Yield ways to use a function of the training rows, their labels and the new rows, as kNN often is."""
    for name, found in functions.items():
        unknown = demo.unknown(name, found)
        if len(unknown) == 3 and "labels" in (roles := list(map(role, unknown))):
            for rows in ["self.X", "X"], ["X", "self.X"]:
                rows.insert(roles.index("labels"), "self.y")
                yield "self.X, self.y = X, y", demo.call(name, found, rows)


def _first_that_works(ways: Iterable[Way], namespace: Mapping[str, Any]) -> str:
    for lines in (LINES.format(*way) for way in ways):
        with contextlib.suppress(Exception):
            exec(compile(lines, "<frozen remedy>", "exec"), scope := dict(namespace))
            made = scope["Learner"]
            adapt = partial(Adapted, lambda _, made=made: made(), read_interface(made, made), params={})
            if "..." not in lines and learns(adapt):
                return f"Add these lines:\n{lines}"
    return ""
