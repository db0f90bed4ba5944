"""The learner contract as named checks. They run the learner's code, so they belong inside a job."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.analysis.margins import disagreements
from marginlab.errors import LearnerFault, NoMargins
from marginlab.plugin import contract
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import Maker, load_learner

_SCORES = ("class_margins", "decision_function", "predict_proba")
_ROUNDING = 1e-6


class NotApplicable(Exception):
    """The learner lacks the optional part that a check is about."""


@dataclass(frozen=True, eq=False)
class Problem:
    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray
    classes: int


def blobs(classes: int = 2, apart: float = 7.0) -> Problem:
    """Standardised normal clouds in 4 dimensions: 60 rows to train on and 100 new ones."""
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.permutation(np.arange(rows) % classes) for rows in (60, 100)])
    X = rng.standard_normal((len(y), 4)) + np.eye(4)[y] * apart / np.sqrt(2)
    X = (X - X[:60].mean(axis=0)) / X[:60].std(axis=0)
    return Problem(X[:60], y[:60], X[60:], y[60:], classes)


EASY, NOISY, MANY = blobs(), blobs(apart=2.0), blobs(classes=3)


def _fitted(make: Maker, problem: Problem, **params: Any) -> Any:
    return contract.fit(make(**params), problem.X, problem.y)


def _answers(model: Any, X: np.ndarray) -> Iterator[tuple[str, Any]]:
    """What `predict` returns, and then the method that margins are taken from."""
    yield "predict", model.predict(X.copy())
    if method := next((name for name in _SCORES if hasattr(model, name)), None):
        try:
            yield method, getattr(model, method)(X.copy())
        except NoMargins:
            return


def loads(make: Maker) -> None:
    make()


def two_classes(make: Maker) -> None:
    _fitted(make, EASY).predict(EASY.X_new.copy())


def shapes(make: Maker) -> None:
    model = _fitted(make, EASY)
    for rows in (len(EASY.X_new), 1):
        either = [(rows,), (rows, 2)]
        for method, answer in _answers(model, EASY.X_new[:rows]):
            right = {"predict": either[:1], "decision_function": either}.get(method, either[1:])
            if np.shape(answer) not in right:
                given = "None" if answer is None else f"shape {np.shape(answer)}"
                raise contract.fault(model, method, f"returned {given}, not shape {right[0]}")


def finite_values(make: Maker) -> None:
    for method, answer in _answers(model := _fitted(make, EASY), EASY.X_new):
        values = np.asarray(answer)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            what = "NaN" if np.isnan(values).any() else "infinite"
            raise contract.fault(model, method, f"returned {what} values")


def labels(make: Maker) -> None:
    contract.predict(_fitted(make, EASY), EASY.X_new, 2)


def beats_chance(make: Maker, problem: Problem = EASY) -> None:
    model = _fitted(make, problem)
    error = np.mean(contract.predict(model, problem.X_new, problem.classes) != problem.y_new)
    if error > 0.25:
        what = f"is wrong on {error:.0%} of the rows from {problem.classes} well separated classes"
        raise contract.fault(model, "predict", what)


def many_classes(make: Maker) -> None:
    beats_chance(make, MANY)
    if found := _margins(model := _fitted(make, MANY), MANY):
        _agree(model, found, MANY)
        _fit_unit(model, found)


def input_left_alone(make: Maker) -> None:
    model = make()
    for method in ("fit", "predict", *(name for name in _SCORES if hasattr(model, name))):
        originals = {"X": NOISY.X, "y": NOISY.y} if method == "fit" else {"X": NOISY.X_new}
        given = {name: array.copy() for name, array in originals.items()}
        try:
            getattr(model, method)(*given.values())
        except NoMargins:
            continue
        for name, array in given.items():
            if not np.array_equal(array, originals[name]):
                raise contract.fault(model, method, f"overwrote its argument {name}")


def same_seed(make: Maker) -> None:
    first, *others = (dict(_answers(model := _fitted(make, NOISY), NOISY.X_new)) for _ in range(3))
    for other, method in itertools.product(others, first):
        if not np.allclose(first[method], other[method], rtol=_ROUNDING, equal_nan=True):
            raise contract.fault(model, method, "gave different answers after two fits with the same seed")


def margins_agree(make: Maker) -> None:
    _agree(*_with_margins(make), NOISY)


def margins_fit_unit(make: Maker) -> None:
    _fit_unit(*_with_margins(make))


def _margins(model: Any, problem: Problem) -> contract.Margins | None:
    try:
        return contract.margins(model, problem.X, problem.X_new, problem.classes)
    except NoMargins:
        return None


def _with_margins(make: Maker) -> tuple[Any, contract.Margins]:
    if found := _margins(model := _fitted(make, NOISY), NOISY):
        return model, found
    raise NotApplicable("it gives no margins")


def _source(model: Any) -> str:
    return next((name for name in _SCORES if hasattr(model, name)), "predict")


def _agree(model: Any, margins: contract.Margins, problem: Problem) -> None:
    """With more than two classes, a vote over duels may differ on the few rows where no class wins all."""
    count = disagreements(margins.test, contract.predict(model, problem.X_new, problem.classes))
    if count > (0 if problem.classes == 2 else 3):
        what = f"favours another class than predict does, on {count} of {len(problem.X_new)} rows"
        raise contract.fault(model, _source(model), what)


def _fit_unit(model: Any, margins: contract.Margins) -> None:
    train, unit = margins.train, margins.unit
    if np.sort(train, axis=1)[:, -2:].sum(axis=1).max() > _ROUNDING:
        what = (
            "gives a row margins whose two largest sum to more than 0, but one class's lead is another's lag"
        )
    elif train.shape[1] == 2 and np.abs(train.sum(axis=1)).max() > _ROUNDING:
        what = "gives two classes margins that are not each other's negatives"
    elif unit != "kernel" and np.abs(train).max() > 1 + _ROUNDING:
        what = f"reaches {np.abs(train).max():.3g}, but a {unit} margin lies in -1..1"
    elif (spread := np.ptp(train, axis=0).max()) > 2 + _ROUNDING:
        # Training rows lie within R of the origin, so no two are more than 2 R apart.
        what = f"spans {spread:.3g} on the training rows, but f(x) / (norm(w) R) spans at most 2"
    else:
        return
    raise contract.fault(model, _source(model), what)


def tuning(make: Maker) -> None:
    grid, X, y, X_new = make.grid(NOISY.X), NOISY.X, NOISY.y, NOISY.X_new
    has_path = hasattr(make(), "predict_path")
    if not grid and not has_path:
        raise NotApplicable("it has no grid and no predict_path")
    if empty := [name for name, values in grid.items() if not values]:
        raise LearnerFault(f"the grid has no values for {empty[0]}")
    every = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    candidates = [every[index] for index in np.unique(np.linspace(0, len(every) - 1, 6).astype(int))]
    refits = [contract.predict(_fitted(make, NOISY, **each), X_new, 2) for each in candidates]
    if has_path:
        path = contract.predict_path(model := make(**candidates[0]), X, y, X_new, candidates)
        differing = (path != refits).sum(axis=1)
        if differing.max() > 2:  # A solver's tolerance may move a row that lies on the boundary.
            what = f"differs from a refit on {differing.max()} of {len(X_new)} rows"
            raise contract.fault(model, "predict_path", f"{what}, for {candidates[differing.argmax()]}")


def facts(make: Maker) -> None:
    if not (found := contract.facts(model := _fitted(make, EASY))):
        raise NotApplicable("it gives no facts")
    if not isinstance(found.get("converged", True), bool):
        raise contract.fault(model, "fit_facts", "gives 'converged' a value other than True or False")


@dataclass(frozen=True)
class Check:
    """`mend` is the advice that follows a failure. Nothing after a failed `gate` can be checked."""

    run: Callable[[Maker], None]
    mend: str
    gate: bool = False


CHECKS = {
    "loads": Check(
        loads,
        "The learner must import quickly, and be made with no arguments. "
        'Put a script\'s own work under `if __name__ == "__main__":`.',
        gate=True,
    ),
    "two classes": Check(
        two_classes, "fit(X, y) gets a float matrix and labels 0 and 1, and then predict(X) runs.", gate=True
    ),
    "shapes": Check(
        shapes,
        "predict gives a flat array, a label a row, even for one row: try .ravel(). "
        "Scores have a column a class.",
        gate=True,
    ),
    "finite values": Check(
        finite_values, "Look for a division by zero, the log of zero or an overflow in exp.", gate=True
    ),
    "labels": Check(
        labels, "Return the labels that fit was given. From a score, use (score > 0).astype(int).", gate=True
    ),
    "beats chance": Check(
        beats_chance, "Check the sign of the score, and that fit uses y, whose labels are 0 and 1."
    ),
    "many classes": Check(
        many_classes, "Labels run from 0 to K-1. Train a model for each class, or for each pair."
    ),
    "input left alone": Check(input_left_alone, "Work on a copy: write X = X - mean, not X -= mean."),
    "same seed": Check(
        same_seed,
        "Take random_state=None in __init__, and draw from np.random.default_rng(self.random_state).",
    ),
    "margins agree": Check(
        margins_agree, "Predict the class with the largest score. A single score is positive for class 1."
    ),
    "margins fit unit": Check(
        margins_fit_unit,
        "Entry [i, k] is class k's lead over its best rival, divided by the total vote or by norm(w) R.",
    ),
    "tuning": Check(
        tuning,
        "The grid names parameters of __init__, and row i of predict_path is what a fresh fit "
        "with candidates[i] predicts.",
    ),
    "facts": Check(facts, "Return a dict from plain words to numbers, text, True or False."),
}


def run_check(name: str, learner: Learner) -> str:
    """The job of one check. It raises on a failure, and returns the reason if the check does not apply."""
    try:
        CHECKS[name].run(load_learner(learner))
    except NotApplicable as reason:
        return str(reason)
    return ""
