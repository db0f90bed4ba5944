"""Making code that was written to another convention keep the contract. probing.py finds the convention."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from marginlab.errors import LearnerFault
from marginlab.plugin import contract
from marginlab.plugin.capabilities import DecisionFunction, offers
from marginlab.plugin.signatures import Interface

# The optional methods that take no labels, and so mean the same whatever labels the learner was given.
_PASSED_THROUGH = ("class_margins", "staged_class_margins", "fit_facts")


@dataclass(frozen=True)
class Output:
    """How one of a model's methods is called, and how its answer is read.

    Attributes:
        method: Its own name.
        by_row: It takes one row at a time.
        reshaped: It answers with a column, a tuple or the like.
        kind: What `predict` answers with. Signs are -1 and +1.
    """

    method: str
    by_row: bool = False
    reshaped: bool = False
    kind: Literal["labels", "signs", "scores", "probabilities"] = "labels"

    def labels(self, values: np.ndarray) -> np.ndarray:
        """Read answers as labels. What is no label stays as it is, for the contract to refuse."""
        if self.kind in ("labels", "signs"):
            return np.where(values == -1, 0, values) if self.kind == "signs" else values
        if values.ndim == 2:
            return np.where(np.isnan(values).any(axis=1), np.nan, values.argmax(axis=1))
        return np.where(np.isnan(values), np.nan, values > (0.5 if self.kind == "probabilities" else 0))


@dataclass(frozen=True)
class Convention:
    """How a learner wants to be called. The defaults are the contract's.

    Attributes:
        signed, floats, column: It takes labels -1 and +1, as floats, in a column.
        outputs: What stands for each of `predict`, `decision_function` and `predict_proba`.
        in_pairs: It tells only two classes apart, and the data has more.
        doubt: A sentence for the user, if the probes could not settle it.
    """

    signed: bool = False
    floats: bool = False
    column: bool = False
    outputs: Mapping[str, Output] = field(default_factory=dict)
    in_pairs: bool = False
    doubt: str = ""

    @property
    def recodes_labels(self) -> bool:
        return self.signed or self.floats or self.column

    def code(self, y: np.ndarray) -> np.ndarray:
        """Write labels 0..K-1 as the learner takes them."""
        coded = (2 * y - 1 if self.signed else y).astype(float if self.floats else int)
        return coded[:, None] if self.column else coded

    def changes(self) -> Iterator[str]:
        """Say, in a sentence each, how this differs from the contract."""
        if self.recodes_labels:
            labels = "its labels as floats" if self.floats else "its labels"
            labels = "labels -1 and +1" if self.signed else labels
            yield f"It was given {labels}{' in a column' if self.column else ''}."
        said = set()
        for name, output in self.outputs.items():
            if output.method in said:
                continue
            said.add(output.method)
            read = {"labels": "", "signs": "" if self.signed else "gives -1 and +1"}
            does = [
                f"stands for {name}" if output.method != name else "",
                "takes one row at a time" if output.by_row else "",
                "answers in another shape" if output.reshaped else "",
                read.get(output.kind, f"gives {output.kind}, from which labels were taken"),
            ]
            if any(does):
                yield f"Its {output.method} {' and '.join(filter(None, does))}."
        if self.in_pairs:
            yield "It tells two classes apart, so one was trained for each pair of classes."


def _first_part(answer: Any) -> Any:
    """Take the labels from an answer such as (labels, scores)."""
    return answer[0] if isinstance(answer, tuple) and len(answer) <= 3 else answer


class Adapted:
    """A learner's own model, which is `model`, behind the contract's methods.

    Args:
        build: Makes that model from the constructor's arguments.
        params: The user's parameters. Each goes to the constructor or the method that names it.
    """

    def __init__(
        self,
        build: Callable[..., Any],
        interface: Interface,
        convention: Convention,
        params: Mapping[str, Any],
    ) -> None:
        self.build, self.interface, self.convention, self.params = build, interface, convention, params
        needs_data = interface.from_data(interface.of_constructor, params)
        self.model: Any = None if needs_data else build(interface.for_constructor(params))

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Adapted":
        interface = self.interface
        data = {"rows": X, "labels": self.convention.code(y), "classes": int(y.max()) + 1}
        data |= {"length": X.shape[0], "width": X.shape[1]}

        def supplied(found: Mapping[str, Any]) -> dict[str, Any]:
            return {name: data[role] for name, role in interface.from_data(found, self.params).items()}

        if needed := supplied(interface.of_constructor):
            self.model = self.build(interface.for_constructor(self.params) | needed)
        if interface.loader:
            getattr(self.model, interface.loader)(X, data["labels"])
        arguments = self._share(interface.of_fit) | supplied(interface.of_fit)
        answer = getattr(self.model, interface.fit)(*(data[role] for role in interface.data), **arguments)
        self.recalled = {name: data[role] for name, role in interface.recalled.items() if role in data}
        fitted = [
            name for name, role in interface.recalled.items() if role == "fitted" and name not in self.params
        ]
        if answer is None or answer is self.model:
            self.recalled |= {name: getattr(self.model, name) for name in fitted}
        elif fitted:
            self.recalled |= dict(zip(fitted, answer if len(fitted) > 1 else [answer], strict=True))
        return self

    def call(self, output: Output, X: np.ndarray) -> Any:
        """Call a method on these rows, and give its answer as it comes."""
        interface, method = self.interface, getattr(self.model, output.method)
        is_predict = output.method == interface.predict
        given = self._share(interface.of_predict | interface.recalled) | self.recalled if is_predict else {}
        new = [name for name, role in interface.recalled.items() if role == "new" and is_predict]

        def ask(rows: np.ndarray) -> Any:
            return method(**{new[0]: rows}, **given) if new else method(rows, **given)

        return [np.asarray(_first_part(ask(x))).ravel() for x in X] if output.by_row else ask(X)

    @staticmethod
    def as_numbers(answer: Any, rows: int) -> np.ndarray:
        """Shape an answer into a number, or a row of numbers, for each of so many rows."""
        values = np.asarray(_first_part(answer))
        if values.dtype.kind in "US":
            raise LearnerFault("it returned text, not numbers")
        return values.astype(float).ravel() if values.size == rows else values.astype(float)

    def _share(self, found: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in self.params.items() if name in found}

    def _answer(self, name: str, X: np.ndarray) -> np.ndarray:
        output = self.convention.outputs[name]
        values = self.as_numbers(self.call(output, X), X.shape[0])
        if name == "predict_proba" and values.ndim == 1:
            return np.column_stack([1 - values, values])
        return output.labels(values) if name == "predict" else values

    def __getattr__(self, name: str) -> Any:
        """Offer the methods that the convention has, and the model's own attributes."""
        if not name.startswith("_") and "model" in vars(self):
            if name in self.convention.outputs:
                answer = partial(self._answer, name)
                answer.__wrapped__ = getattr(self.model, self.convention.outputs[name].method, None)  # type: ignore[attr-defined]
                return answer
            if name in _PASSED_THROUGH or not callable(getattr(self.model, name)):
                return getattr(self.model, name)
        raise AttributeError(f"the adapted learner has no {name}")


class OneAgainstOne:
    """A two-class model for each pair of classes. Most votes wins, and then the best worst score."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self.make, self.has_scores = make, offers(make(), DecisionFunction)

    def fit(self, X: np.ndarray, y: np.ndarray) -> "OneAgainstOne":
        self.classes, self.models = int(y.max()) + 1, {}
        for i, j in itertools.combinations(range(self.classes), 2):
            rows = np.isin(y, (i, j))
            self.models[i, j] = self.make().fit(X[rows], (y[rows] == j).astype(int))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        votes = np.zeros((X.shape[0], self.classes))
        for (i, j), model in self.models.items():
            is_second = contract.predict(model, X, 2)
            votes[:, i] += 1 - is_second
            votes[:, j] += is_second
        tie_break = np.nan_to_num(self._worst_scores(X)) if self.has_scores else 0
        return np.where(votes == votes.max(axis=1, keepdims=True), tie_break, -np.inf).argmax(axis=1)

    @property
    def decision_function(self) -> Callable[[np.ndarray], np.ndarray] | None:
        return self._worst_scores if self.has_scores else None

    def _worst_scores(self, X: np.ndarray) -> np.ndarray:
        worst = np.full((X.shape[0], self.classes), np.inf)
        for (i, j), model in self.models.items():
            score = model.decision_function(X.copy())
            score = score[:, 1] - score[:, 0] if score.ndim == 2 else score
            worst[:, i], worst[:, j] = np.minimum(worst[:, i], -score), np.minimum(worst[:, j], score)
        return worst
