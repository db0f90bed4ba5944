"""Finding a learner's methods and arguments under the names that people give them."""

import copy
import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from inspect import Parameter
from typing import Any

from marginlab.errors import LearnerFault

# Patterns for names in lower case with no underscores, the likeliest first.
FIT = ("fit", "train", "learn", r"(fit|train|learn)(?!facts|transform|resample|predict|test)\w+")
PREDICT = ("predict", "classify", r"(predict|classif)(?!path|proba|logproba)\w+", r"\w+predict(ions?)?")
# These often mean something else, so they count only where there is nothing better.
FIT_AT_A_PINCH = ("run|solve|optimi[sz]e|(ada)?boost|smo",)
PREDICT_AT_A_PINCH = ("test|infer|guess|(feed)?forward|evaluate|output|transform|call|decisionfunction",)
_LOAD = (r"(set|load|feed|init|prepare|add)\w*(data|dataset|samples)",)
_FITTED = (
    r"ws?|weights?|b|bias|theta|alphas?|model|params|(weak)?(classifier|learner|stump|tree)s?(arr|list)?"
)

# The lines that make a learner of any code.
LINES = """class Learner:
    def fit(self, X, y):
        {}
    def predict(self, X):
        return {}
learner = Learner"""
TEMPLATE = "Add these lines, and fill in the dots:\n" + LINES.format(
    "self.model = ...  # Train on the array X and the labels y.", "...  # A label or a score for each row."
)

# What an argument stands for, by its name.
_ROLES = {
    "labels": r"(train(ing)?|test|data)?(y|ys|(class)?labels?|targets?)(train|test|data|mat|arr)?",
    "rows": r"(train(ing)?|test|new|data)?(x|xs|data|features|inputs|samples|examples)"
    r"(train|test|new|data|set|mat|arr)?(in)?",
    "width": r"(n|num|nb|no|number)(of)?(features?|inputs?|dims?|dimensions?|attributes)"
    r"|(input|feature|in)s?(size|dim|length|count|features)|dim(ension)?s?",
    "length": r"(n|num|number)(of)?(samples|rows|examples)",
    "classes": r"(n|num|number)(of)?class(es)?",
}


def fold(name: str) -> str:
    """Reduce a name to what all its spellings share, so that maxIter meets max_iter."""
    return name.replace("_", "").lower()


def role(name: str) -> str:
    """Say which part of the training data an argument of this name asks for, if any."""
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, fold(name))), "")


def matching(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """List the public names that match a pattern, in the order of the patterns."""
    public = sorted((name for name in names if name == "__call__" or not name.startswith("_")), key=len)
    return [name for pattern in patterns for name in public if re.fullmatch(pattern, fold(name))]


def find_methods(subject: Any, at_a_pinch: bool = True) -> tuple[str, str] | None:
    """Name the methods by which a class or a model trains and predicts, if it has both."""
    if hasattr(subject, "fit") and hasattr(subject, "predict"):
        return "fit", "predict"
    names = [name for name in dir(subject) if inspect.isroutine(inspect.getattr_static(subject, name, None))]
    fits = matching(names, (*FIT, *FIT_AT_A_PINCH) if at_a_pinch else FIT)
    predicts = matching(names, (*PREDICT, *PREDICT_AT_A_PINCH) if at_a_pinch else PREDICT)
    # A method that needs labels measures accuracy, and PyTorch's `train` only sets a mode.
    predicts = [
        name for name in predicts if "labels" not in map(role, required(method_parameters(subject, name)))
    ]
    fits = [name for name in fits if list(method_parameters(subject, name)) != ["mode"]]
    return (fits[0], predicts[0]) if fits and predicts else None


def parameters(function: Any) -> dict[str, Parameter]:
    """Give the parameters of a class or a function."""
    if inspect.isclass(function) and (function.__init__, function.__new__) == (
        object.__init__,
        object.__new__,
    ):
        return {}  # inspect says the same, but first compiles a tokenizer, in every job.
    try:
        return dict(inspect.signature(function).parameters)
    except ValueError:  # Compiled code may not say.
        return {"kwargs": Parameter("kwargs", Parameter.VAR_KEYWORD)}


def method_parameters(subject: Any, name: str) -> dict[str, Parameter]:
    """Give the parameters of a method of a class or a model, without `self`."""
    found = list(parameters(getattr(subject, name)).items())
    is_unbound = inspect.isclass(subject) and inspect.isfunction(inspect.getattr_static(subject, name, None))
    return {name: each for name, each in found[is_unbound:] if each.kind is not each.VAR_KEYWORD}


def required(found: Mapping[str, Parameter]) -> list[str]:
    """List the parameters that have no default."""
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    return [name for name, each in found.items() if each.default is each.empty and each.kind in named]


@dataclass(frozen=True)
class Interface:
    """The names of a learner's two methods, and the arguments that they and its constructor take.

    Attributes:
        data: The order in which `fit` takes "rows" and "labels". It is empty if they are given earlier.
        of_fit, of_predict: The parameters that are not the data.
        loader: A method that takes the training data, ahead of `fit`.
        recalled: If `predict` takes more than the "new" rows, what each of its arguments is: those, the
            training "rows" or "labels", or something "fitted" that `fit` returned.
    """

    fit: str
    predict: str
    data: tuple[str, ...]
    of_constructor: dict[str, Parameter]
    of_fit: dict[str, Parameter]
    of_predict: dict[str, Parameter]
    loader: str = ""
    recalled: dict[str, str] = field(default_factory=dict)

    @property
    def named(self) -> dict[str, Parameter]:
        """Every parameter that a user can set."""
        every = self.of_predict | self.of_fit | self.of_constructor
        variable = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        return {name: each for name, each in every.items() if each.kind not in variable}

    @property
    def takes_any(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self.of_constructor.values())

    def missing(self, params: Mapping[str, Any]) -> list[str]:
        """List the required arguments that neither `params` nor the data supply."""
        training = [name for name in required(self.of_constructor) + required(self.of_fit) if not role(name)]
        return [name for name in dict.fromkeys(training + required(self.of_predict)) if name not in params]

    def from_data(self, found: Mapping[str, Parameter], params: Mapping[str, Any]) -> dict[str, str]:
        """Give the role of each of these parameters that the training data must supply."""
        data = [name for name in found if not self.data and role(name) in ("rows", "labels")]
        wanted = required(found) + [name for name in data if found[name].default is None]
        return {name: role(name) for name in wanted if role(name) and name not in params}

    def from_data_notes(self, params: Mapping[str, Any]) -> list[str]:
        """Say which arguments the training data supplies."""
        names = self.from_data(self.of_constructor | self.of_fit, params)
        names |= {name: role for name, role in self.recalled.items() if role != "new"}
        notes = [f"Its {' and '.join(names)} came from training."] if names else []
        return [*notes, f"Its {self.loader} was given the training data."] if self.loader else notes

    def is_plain(self, params: Mapping[str, Any]) -> bool:
        """Tell whether `fit(X, y)` and `predict(X)` need nothing more, nor the constructor any data."""
        elsewhere = params.keys() & (self.of_fit.keys() | self.of_predict.keys())
        is_usual = (self.fit, self.predict, self.data) == ("fit", "predict", ("rows", "labels"))
        return is_usual and not self.recalled and not elsewhere and not self.from_data_notes(params)

    def for_constructor(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Pick the constructor's share of `params`. Each model gets a copy of a default list."""
        defaults = {name: each.default for name, each in self.of_constructor.items()}
        copied = {name: copy.deepcopy(each) for name, each in defaults.items() if type(each) in (list, dict)}
        elsewhere = (self.of_fit.keys() | self.of_predict.keys()) - self.of_constructor.keys()
        return copied | {name: value for name, value in params.items() if name not in elsewhere}


def read_interface(subject: Any, constructor: Any = None) -> Interface:
    """Read the interface of a class or a model. A ready model has no `constructor`."""
    name = getattr(subject, "__name__", type(subject).__name__)
    if not (methods := find_methods(subject)):
        lacking = "predict" if matching(dir(subject), FIT) else "fit"
        raise LearnerFault(f"{name} has no {lacking} method", "no learner")
    of_constructor = parameters(constructor) if constructor else {}
    fit, predict = methods
    of_fit, of_predict = (list(method_parameters(subject, name).items()) for name in methods)
    data, loader = _way_in(subject, fit, dict(of_fit), of_constructor)
    recalled = _recalled(required(dict(of_predict)))
    of_predict = [each for each in of_predict if each[0] not in recalled] if recalled else of_predict[1:]

    def settable(found: list[tuple[str, Parameter]]) -> dict[str, Parameter]:
        """An optional argument is the constructor's to set, if it can, and always in scikit-learn's style."""
        return {
            name: each
            for name, each in found
            if each.default is each.empty or not (name in of_constructor or hasattr(subject, "get_params"))
        }

    extras = settable(of_fit[len(data) :]), settable(of_predict)
    return Interface(fit, predict, data, of_constructor, *extras, loader, recalled)


def _way_in(
    subject: Any, fit: str, of_fit: Mapping[str, Parameter], of_constructor: Mapping[str, Parameter]
) -> tuple[tuple[str, ...], str]:
    """Find what takes the training data: the constructor, a loader or `fit`. Gives `data` and `loader`."""
    roles = list(map(role, of_fit))
    if {"rows", "labels"} <= set(map(role, of_constructor)) and "labels" not in roles:
        return (), ""
    if not {"rows", "labels"} & set(roles):
        for loader in matching(dir(subject), _LOAD):
            if len(required(method_parameters(subject, loader))) == 2:
                return (), loader
    if len(of_fit) < 2 and not any(each.kind is each.VAR_POSITIONAL for each in of_fit.values()):
        problem = f"its {fit}({', '.join(of_fit)}) does not take the rows and their labels"
        raise LearnerFault(f"{problem}. {TEMPLATE}", "no learner")
    return ("labels", "rows") if roles[:2] == ["labels", "rows"] else ("rows", "labels"), ""


def _recalled(names: list[str]) -> dict[str, str]:
    """Give the roles of predict's required arguments, unless the first is all the data that it needs."""
    fitted = [name for name in names if re.fullmatch(_FITTED, fold(name))]
    rows = [name for name in names if role(name) == "rows"] or [n for n in names if n not in fitted][:1]
    if len(names) < 2 or not rows:
        return {}
    new = max(reversed(rows), key=lambda name: "train" not in fold(name))
    roles = dict.fromkeys(fitted, "fitted") | dict.fromkeys(rows, "rows") | {new: "new"}
    roles |= {name: "labels" for name in names if role(name) == "labels" and len(rows) > 1}
    return roles if len(roles) > 1 or new != names[0] else {}
