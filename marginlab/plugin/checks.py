"""The learner contract as named checks. They run the learner's code, so they belong inside a job."""

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from marginlab.analysis.claims import Bound
from marginlab.analysis.margins import disagreements, own
from marginlab.errors import LearnerFault, NoMargins
from marginlab.plugin import capabilities as can
from marginlab.plugin import contract
from marginlab.plugin.capabilities import member, offers
from marginlab.plugin.foreign import input_kind
from marginlab.plugin.learners import Learner
from marginlab.plugin.models import Maker, load_learner

_ROUNDING = 1e-6


class NotApplicable(Exception):
    """The learner lacks the optional part that a check is about."""


@dataclass(frozen=True, eq=False)
class Blobs:
    """Made-up rows to train on, and new ones."""

    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray
    classes: int


def blobs(make: Maker, classes: int = 2, apart: float = 7.0) -> Blobs:
    """Draw standardised normal clouds in 4 dimensions. A learner that takes text gets them as words."""
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.permutation(np.arange(rows) % classes) for rows in (60, 100)])
    X = rng.standard_normal((len(y), 4)) + np.eye(4)[y] * apart / np.sqrt(2)
    X = (X - X[:60].mean(axis=0)) / X[:60].std(axis=0)
    if input_kind(make()) == "text":
        words = np.where(X > 0, ["north", "east", "high", "near"], ["south", "west", "low", "far"])
        X = np.array([" ".join(row) for row in words], dtype=object)
    return Blobs(X[:60], y[:60], X[60:], y[60:], classes)


def _noisy(make: Maker) -> Blobs:
    return blobs(make, apart=2.0)


def _fitted(make: Maker, data: Blobs, **params: Any) -> Any:
    return contract.fit(make(**params), data.X, data.y)


def _score_methods(model: Any) -> list[str]:
    """List the methods that give scores, the one that margins are taken from first."""
    sources = can.ClassMargins, can.DecisionFunction, can.Probabilities
    return [member(source) for source in sources if offers(model, source)]


def _answers(model: Any, X: np.ndarray) -> Iterator[tuple[str, Any]]:
    """Give what `predict` returns, and then each method that gives scores."""
    for method in "predict", *_score_methods(model):
        try:
            yield method, getattr(model, method)(X.copy())
        except NoMargins:
            continue


def loads(make: Maker) -> None:
    # A registered learner is not probed, so a fit that hangs or crashes is left for the next check to name.
    replace(make, learner=replace(make.learner, registered=True), conventions={})()


def two_classes(make: Maker) -> None:
    _fitted(make, easy := blobs(make)).predict(easy.X_new.copy())


def shapes(make: Maker) -> None:
    model = _fitted(make, easy := blobs(make))
    for rows in (len(easy.X_new), 1):
        either = [(rows,), (rows, 2)]
        for method, answer in _answers(model, easy.X_new[:rows]):
            right = {"predict": [(rows,), (rows, 1)], "decision_function": either}.get(method, either[1:])
            if np.shape(answer) not in right:
                given = "None" if answer is None else f"shape {np.shape(answer)}"
                raise contract.fault(model, method, f"returned {given}, not shape {right[0]}")


def finite_values(make: Maker) -> None:
    for method, answer in _answers(model := _fitted(make, easy := blobs(make)), easy.X_new):
        values = np.asarray(answer)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            what = "NaN" if np.isnan(values).any() else "infinite"
            raise contract.fault(model, method, f"returned {what} values")


def labels(make: Maker) -> None:
    contract.predict(_fitted(make, easy := blobs(make)), easy.X_new, 2)


def beats_chance(make: Maker, classes: int = 2) -> Any:
    model = _fitted(make, easy := blobs(make, classes))
    error = np.mean(contract.predict(model, easy.X_new, classes) != easy.y_new)
    if error > 0.25:
        what = f"is wrong on {error:.0%} of the rows from {classes} well separated classes"
        raise contract.fault(model, "predict", what)
    return model


def many_classes(make: Maker) -> None:
    if found := _margins(model := beats_chance(make, 3), many := blobs(make, 3)):
        # A vote over duels may differ from the margins on the few rows where no class wins all its own.
        _agree(model, found, contract.predict(model, many.X_new, 3), allowed=3)
        _fit_unit(model, found)


def input_left_alone(make: Maker) -> None:
    model, noisy = make(), _noisy(make)
    for method in ("fit", "predict", *_score_methods(model)):
        originals = {"X": noisy.X, "y": noisy.y} if method == "fit" else {"X": noisy.X_new}
        given = {name: array.copy() for name, array in originals.items()}
        try:
            getattr(model, method)(*given.values())
        except NoMargins:
            continue
        for name, array in given.items():
            if not np.array_equal(array, originals[name]):
                raise contract.fault(model, method, f"overwrote its argument {name}")


def same_seed(make: Maker) -> None:
    noisy = _noisy(make)
    first, *others = (dict(_answers(model := _fitted(make, noisy), noisy.X_new)) for _ in range(3))
    for other, method in itertools.product(others, first):
        if not np.allclose(first[method], other[method], rtol=_ROUNDING, equal_nan=True):
            raise contract.fault(model, method, "gave different answers after two fits with the same seed")


def margins_agree(make: Maker) -> None:
    model, margins = _with_margins(make)
    _agree(model, margins, contract.predict(model, _noisy(make).X_new, 2))


def margins_fit_unit(make: Maker) -> None:
    _fit_unit(*_with_margins(make))


def probabilities(make: Maker) -> None:
    if not offers(make(), can.Probabilities):
        raise NotApplicable("it has no predict_proba")
    contract.probabilities(_fitted(make, noisy := _noisy(make)), noisy.X_new, 2)


def sparse_rows(make: Maker) -> None:
    if not offers(make(), can.AcceptsSparse):
        raise NotApplicable("it does not set accepts_sparse")
    from scipy.sparse import csr_array

    easy = blobs(make)
    dense = replace(easy, X=easy.X.clip(0), X_new=easy.X_new.clip(0))
    sparse = replace(dense, X=csr_array(dense.X), X_new=csr_array(dense.X_new))
    first, second = (
        contract.predict(model := _fitted(make, each), each.X_new, 2) for each in (dense, sparse)
    )
    if (count := (first != second).sum()) > 2:
        raise contract.fault(
            model, "predict", f"differs on {count} of {len(first)} rows when they are sparse"
        )


def _margins(model: Any, data: Blobs) -> contract.Margins | None:
    try:
        return contract.margins(model, data.X, data.X_new, data.classes)
    except NoMargins:
        return None


def _with_margins(make: Maker) -> tuple[Any, contract.Margins]:
    if found := _margins(model := _fitted(make, noisy := _noisy(make)), noisy):
        return model, found
    raise NotApplicable("it gives no margins")


def _source(model: Any) -> str:
    return [*_score_methods(model), "predict"][0]


def _agree(model: Any, margins: contract.Margins, predictions: np.ndarray, allowed: int = 0) -> None:
    count = disagreements(margins.test, predictions)
    if count > (0 if offers(model, can.PredictsLargestMargin) else allowed):
        what = f"favours another class than predict does, on {count} of {len(predictions)} rows"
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
    noisy = _noisy(make)
    grid, X, y, X_new = make.grid(noisy.X), noisy.X, noisy.y, noisy.X_new
    paths = [member(path) for path in (can.PredictPath, can.MarginsPath) if offers(make(), path)]
    if not grid and not paths:
        raise NotApplicable("it has no grid and no path")
    if empty := [name for name, values in grid.items() if not values]:
        raise LearnerFault(f"the grid has no values for {empty[0]}", "grid")
    every = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    candidates = [every[index] for index in np.unique(np.linspace(0, len(every) - 1, 6).astype(int))]
    refits = [contract.predict(_fitted(make, noisy, **each), X_new, 2) for each in candidates]
    for name in paths:
        path = getattr(contract, name)(model := make(**candidates[0]), X, y, X_new, candidates)
        differing = ((path.argmax(axis=2) if path.ndim == 3 else path) != refits).sum(axis=1)
        if differing.max() > 5:  # A path may solve less exactly, which moves the rows beside the boundary.
            what = f"differs from a refit on {differing.max()} of {len(X_new)} rows"
            raise contract.fault(model, name, f"{what}, for {candidates[differing.argmax()]}")


def bounds(make: Maker) -> None:
    model, noisy = make(), _noisy(make)
    if not any(offers(model, each) for each in (can.Settle, can.Bounds, can.TrainingBounds)):
        raise NotApplicable("it gives no bounds")
    if offers(model, can.Settle):
        model.settle(noisy.X_new.copy())
    contract.fit(model, noisy.X, noisy.y)
    for capability, *more in (can.Bounds, 0.05), (can.TrainingBounds,):
        if not offers(model, capability):
            continue
        for claim in getattr(model, method := member(capability))(noisy.X.copy(), noisy.y.copy(), *more):
            if not isinstance(claim, Bound) or not 0 <= (claim.value or 0) < math.inf:
                raise contract.fault(model, method, "must give marginlab.Bound objects, each finite or None")
            if None not in (claim.value, claim.measured) and claim.measured > claim.value + _ROUNDING:  # type: ignore[operator]
                what = f"limits '{claim.name}' to {claim.value:.3g}, but it measured {claim.measured:.3g}"
                raise contract.fault(model, method, what)


def studies(make: Maker) -> None:
    model = _fitted(make, noisy := _noisy(make))
    X, y, margins = noisy.X, noisy.y, _margins(model, noisy)
    if not any(
        offers(model, each) for each in (can.StagedMargins, can.LargestMargin, can.Support, can.MarginBand)
    ):
        raise NotApplicable("it has nothing that only studies use")
    if offers(model, can.StagedMargins):
        last = [np.array(each) for each in model.staged_class_margins(X.copy())][-1:]
        if np.shape(last) != (1, len(y), 2) or (margins and not np.allclose(last, margins.train, atol=1e-5)):
            raise contract.fault(model, "staged_class_margins", "does not end with the fit's class margins")
    if offers(model, can.LargestMargin) and margins:
        largest, least = model.largest_margin(X.copy(), y.copy()), own(margins.train, y).min()
        if largest is not None and not largest >= least - 1e-5:
            what = f"gives {largest:.3g}, but this fit's least margin is already {least:.3g}"
            raise contract.fault(model, "largest_margin", what)
    if offers(model, can.Support):
        support = np.asarray(model.support_)
        if support.ndim != 1 or support.dtype.kind not in "biu" or not np.isin(support, range(len(y))).all():
            raise LearnerFault("support_ does not hold positions of training rows")
    if offers(model, can.MarginBand) and not model.margin_band_ >= 0:
        raise LearnerFault(f"margin_band_ is {model.margin_band_}, not a number from 0 up")


def facts(make: Maker) -> None:
    if not (found := contract.facts(model := _fitted(make, blobs(make)))):
        raise NotApplicable("it gives no facts")
    if not isinstance(found.get("converged", True), bool):
        raise contract.fault(model, "fit_facts", "gives 'converged' a value other than True or False")


@dataclass(frozen=True)
class Check:
    """One check of the contract.

    Attributes:
        run: Raises if the learner fails it.
        advice: What follows a failure.
        gate: If it fails, nothing after it can be checked.
    """

    run: Callable[[Maker], Any]
    advice: str
    gate: bool = False


CHECKS = {
    "loads": Check(
        loads,
        'The file must load quickly. Put a script\'s own work under `if __name__ == "__main__":`.',
        gate=True,
    ),
    "two classes": Check(
        two_classes,
        "fit(X, y) gets a float matrix and a label for each row, and then predict(X) runs.",
        gate=True,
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
    "beats chance": Check(beats_chance, "Check the sign of the score, and that fit uses y."),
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
    "probabilities": Check(probabilities, "Give each class a column, and divide each row by its sum."),
    "sparse rows": Check(sparse_rows, "Handle a SciPy csr_array as you do an array, or drop accepts_sparse."),
    "tuning": Check(
        tuning,
        "The grid names parameters of __init__, and entry i of a path is what a fresh fit "
        "with candidates[i] gives.",
    ),
    "facts": Check(facts, "Return a dict from plain words to numbers, text, True or False."),
    "bounds": Check(bounds, "Return a list of marginlab.Bound. Where one does not apply, its value is None."),
    "studies": Check(studies, "Each of these members describes the fitted model, on its training rows."),
}


@dataclass(frozen=True)
class Passed:
    """The answer of a check that did not fail: why it was `skipped`, if it was, and the adapter's notes."""

    skipped: str = ""
    notes: list[str] = field(default_factory=list)


def run_check(name: str, learner: Learner) -> Passed:
    """Run one check, as a job. It raises on a failure."""
    return _run(name, load_learner(learner))


def run_while_passing(names: list[str], learner: Learner, seconds: float) -> dict[str, Passed]:
    """Run checks in one job, until one fails or they have taken so many seconds."""
    passed, end = {}, time.process_time() + seconds
    with contextlib.suppress(Exception):
        make = load_learner(learner)
        for name in itertools.takewhile(lambda _: time.process_time() < end, names):
            passed[name] = _run(name, make)
    return passed


def _run(name: str, make: Maker) -> Passed:
    if name == "many classes":
        make = replace(make, classes=("0", "1", "2"), present=range(3))
    try:
        CHECKS[name].run(make)
    except NotApplicable as reason:
        return Passed(str(reason))
    return Passed(notes=list(make.loading_notes if name == "loads" else make.notes))


@dataclass(frozen=True, eq=False)
class Solved:
    """A learner's predictions, as -1 and +1, for each exercise of a family, and the adapter's notes."""

    predictions: list[np.ndarray]
    notes: list[str]


def solve_exercises(learner: Learner, exercises: list[tuple[Any, Any, Any]], seed: int) -> Solved:
    """Fit and predict each exercise, as a job. Scores, where there are any, must follow the predictions."""
    make, predictions = load_learner(learner, seed), []
    for at, (X, y, X_new) in enumerate(exercises):
        model = contract.fit(replace(make, seed=seed + at)(), X, (y > 0).astype(int))
        predictions.append(2 * (labels := contract.predict(model, X_new, 2)) - 1)
        if offers(model, can.DecisionFunction) and (found := _margins(model, Blobs(X, y, X_new, y, 2))):
            _agree(model, found, labels, len(labels) // 50)
    return Solved(predictions, list(make.notes))
