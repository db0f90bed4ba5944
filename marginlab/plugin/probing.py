"""Finding a learner's convention by fitting it on made-up rows. The user's data has no say in it."""

import contextlib
import io
import itertools
import math
import site
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from marginlab.plugin.adapter import Adapted, Convention, Output
from marginlab.plugin.signatures import matching

LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), "<frozen")
_NOT_THE_LEARNER = (*LIBRARIES, str(Path(__file__).parent))

# Code that is given the wrong labels may loop for ever. So a probe may run only so many of the learner's own
# lines, and more only if that settles nothing. Unlike seconds, lines are the same on every machine.
BUDGETS = (150_000, 3_000_000, 60_000_000, math.inf)
# Errors on the made-up rows: one that leaves no doubt, and one that still shows some learning.
RIGHT, USABLE = 0.1, 0.3
# The most unfairness of a fit that treats the two classes alike.
FAIR = 0.2

_SCORE_NAMES = (r"decision\w*|project|netinput|(predict|get)?(scores?|margins?)",)
FAILED = "It failed on made-up rows, so the labels that it expects are not known."

Adapt = Callable[[Convention], Adapted]


class _OverBudget(BaseException):
    """Not an Exception, so that the learner's own handlers let it through."""


@dataclass(frozen=True, eq=False)
class _Sample:
    """Rows to fit on and to predict. `clear` marks the new rows that any sound learner gets right."""

    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray
    clear: np.ndarray


@dataclass(frozen=True, eq=False)
class _ProbeFit:
    """One fit under one convention. Its error is infinite if it failed, and `lines` too if it never ended."""

    convention: Convention
    error: float = math.inf
    labels: np.ndarray | None = None
    lines: float = 0

    @property
    def answers_signs(self) -> bool:
        return self.labels is not None and self.convention.outputs["predict"].kind == "signs"


Refit = Callable[[Convention, _Sample], _ProbeFit]


def _two_classes(width: int) -> _Sample:
    """Make rows that a line through the origin separates, and no single feature does.

    They lie to one side of the origin, so that code which learns nothing from label 0 gets them wrong.
    """
    rng = np.random.default_rng(0)
    signs = rng.permutation(np.arange(30) % 2) * 2 - 1
    across = np.concatenate([signs * rng.uniform(0.7, 1.5, 30), np.linspace(-1.5, 1.5, 70)])
    along, X = rng.uniform(-0.3, 2.3, 100), rng.normal(0, 0.3, (100, width))
    along[:2], across[:2] = (2.3, 2.0), (0.7, -0.7)  # So that a perceptron must learn from both classes.
    along[62:68] = -20  # Far away, where even a faulty learner shows what it answers for the other class.
    X[:, 0], X[:, 1] = along + across, along - across
    y = (across > 0).astype(int)
    return _Sample(X[:30], y[:30], X[30:], y[30:], np.abs(across[30:]) > 0.7)


def _three_classes(width: int) -> _Sample:
    """Make three clouds. Classes 1 and 2 are the largest, so that even a stump predicts them both."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1, 2], [10, 15, 15]))
    X = rng.normal(0, 0.3, (40, width))
    X[:, :2] += np.array([[-2, -2], [2, -1], [-1, 2]])[y]
    return _Sample(X, y, X[:31], y[:31], np.ones(31, bool))


def probe(adapt: Adapt, many_classes: bool, widths: Iterable[int] = ()) -> Convention:
    """Find the convention under which a learner works.

    Args:
        adapt: Makes a new model that is called by a given convention.
        many_classes: The data has more than two classes.
        widths: Numbers of features to try, in case the learner is tied to one.
    """
    for width in dict.fromkeys([3, 2, *widths, 64]):
        two = _best_for_two(adapt, _two_classes(width))
        if many_classes:
            budget = BUDGETS[0] + 30 * two.lines
            for convention in Convention(), Convention(floats=True):
                three = _try(adapt, convention, _three_classes(width), budget)
                if three.labels is not None and {1, 2} <= set(three.labels):
                    return three.convention
        if two.error <= USABLE:
            return replace(two.convention, in_pairs=many_classes)
        if two.labels is not None:
            doubt = (
                f"It errs on {two.error:.0%} of some easy made-up rows, whatever labels it is given, so they "
                "cannot show whether it expects 0 and 1, or -1 and +1."
            )
            return replace(two.convention, in_pairs=many_classes and two.answers_signs, doubt=doubt)
    return Convention(doubt=FAILED)


def learns(adapt: Adapt) -> bool:
    """Tell whether a learner soon gets easy rows right, with labels of either kind, flat or in a column."""
    kinds = (Convention(signed, signed, column) for column in (False, True) for signed in (True, False))
    return any(_try(adapt, each, _two_classes(2), BUDGETS[1]).error <= RIGHT for each in kinds)


def _best_for_two(adapt: Adapt, rows: _Sample) -> _ProbeFit:
    """Try 0/1 and -1/+1, since code can run on both and be right on one, and other forms if need be."""
    for budget in BUDGETS:
        best, is_cut_short, refit = _ProbeFit(Convention()), False, partial(_try, adapt, budget=3 * budget)
        for column, signed in itertools.product((False, True), repeat=2):
            if column > signed and best.error <= USABLE:
                break
            for floats in signed, not signed:
                trial = _try(adapt, Convention(signed, floats, column), rows, budget)
                best = trial if _is_better(trial, best, rows, refit) else best
                is_cut_short |= trial.lines == math.inf
                if trial.error <= RIGHT or trial.lines == math.inf:
                    break
        if not is_cut_short or best.error <= (RIGHT if budget == BUDGETS[0] else 1):
            break
    return best


def _is_better(trial: _ProbeFit, best: _ProbeFit, rows: _Sample, refit: Refit) -> bool:
    """Judge by error, then by fairness to the two classes. A tie usually goes to the earlier trial."""
    is_first_signed = trial.convention.signed > best.convention.signed and trial.labels is not None
    answers_signs = best.answers_signs or trial.answers_signs
    if is_first_signed and best.labels is not None:
        if not _heeds_class_0(best, rows, refit):
            if (answers_signs or trial.error <= USABLE) and _heeds_class_0(trial, rows, refit):
                return True
        elif not answers_signs and _unfairness(trial, rows, refit) > FAIR:
            return False  # Slow code that takes 2y - 1 itself can gain from the longer steps, by accident.
    if trial.error > USABLE and trial.convention.recodes_labels:
        # Faulty code does badly either way. It is given -1 and +1 if it answers with them, or gains.
        gains = trial.error < min(best.error, 0.5) - 0.05
        return is_first_signed and best.error > USABLE and (answers_signs or gains)
    if trial.labels is None or best.labels is None or abs(trial.error - best.error) > 0.15:
        return trial.error < best.error
    if is_first_signed and best.answers_signs:
        # Code that answers -1 and +1 nearly always expects them, so it takes evidence to give it 0 and 1.
        gains = trial.error < best.error - 0.05
        return gains or _unfairness(trial, rows, refit) < _unfairness(best, rows, refit) + 0.005
    differs = bool((trial.labels != best.labels).any())
    return differs and _unfairness(trial, rows, refit) < _unfairness(best, rows, refit) - 0.05


def _heeds_class_0(fit: _ProbeFit, rows: _Sample, refit: Refit) -> bool:
    """Tell whether moving class 0 changes a fit. Code that multiplies by y learns nothing from that label."""
    moved = np.where(rows.y[:, None] == 0, rows.X[rows.y == 1].mean(axis=0), rows.X)
    return bool(np.any(refit(fit.convention, replace(rows, X=moved)).labels != fit.labels))


def _unfairness(fit: _ProbeFit, rows: _Sample, refit: Refit) -> float:
    """Add to the error the share of predictions that stay when the classes change sides, as none should."""
    again = refit(fit.convention, replace(rows, y=1 - rows.y, y_new=1 - rows.y_new))
    unchanged = 1 if again.labels is None else np.mean(again.labels == fit.labels)
    return float(unchanged + (fit.error + min(again.error, 1)) / 2)


def _try(adapt: Adapt, convention: Convention, rows: _Sample, budget: float) -> _ProbeFit:
    try:
        with _quietly(budget) as lines:
            model = adapt(convention).fit(rows.X.copy(), rows.y.copy())
            output, values = _read(model, model.interface.predict, rows.X_new)
            output = replace(output, kind=_kind(values, rows.y.max() + 1))
            labels = output.labels(values)
            outputs = {"predict": output} | _score_outputs(model, output, labels, rows.X_new)
    except _OverBudget:
        return _ProbeFit(convention, lines=math.inf)
    except (Exception, SystemExit):
        return _ProbeFit(convention)
    error = float(np.mean((labels != rows.y_new)[rows.clear]))
    if not np.isfinite(values).all() or (output.kind in ("scores", "probabilities") and error > USABLE):
        return _ProbeFit(convention)
    return _ProbeFit(replace(convention, outputs=outputs), error, labels, lines())


def _read(model: Adapted, method: str, X: np.ndarray) -> tuple[Output, np.ndarray]:
    """Call a method on all the rows, or failing that on each. Raises if neither gives an answer a row."""
    with contextlib.suppress(Exception):
        answer = model.call(Output(method), X.copy())
        values = model.as_numbers(answer, len(X))
        if values.ndim in (1, 2) and len(values) == len(X):
            is_reshaped = isinstance(answer, tuple) or np.shape(answer) != values.shape
            return Output(method, reshaped=is_reshaped), values
    output = Output(method, by_row=True)
    values = model.as_numbers(model.call(output, X.copy()), len(X))
    if not values.size:
        raise ValueError(f"{method} gives no answer")
    return output, values


def _kind(values: np.ndarray, classes: int) -> Any:
    if values.ndim == 1 and np.isin(values, range(classes)).all():
        return "labels"
    if values.ndim == 1 and np.isin(values, (-1, 0, 1)).all():
        return "signs"
    is_shares = values.min() >= 0 and values.max() <= 1
    return "probabilities" if is_shares and (values.ndim == 1 or np.allclose(values.sum(1), 1)) else "scores"


def _score_outputs(model: Adapted, predict: Output, labels: np.ndarray, X: np.ndarray) -> dict[str, Output]:
    """Find the sources of scores. One under another name counts only if the predictions follow it."""
    found = {}
    for name in "decision_function", "predict_proba":
        if getattr(model.model, name, None):
            found[name] = Output(name)
            with contextlib.suppress(Exception):  # Left as it is, for the contract to name the fault.
                output, values = _read(model, name, X)
                is_one_sided = name == "predict_proba" and values.ndim == 1
                found[name] = replace(output, reshaped=output.reshaped or is_one_sided)
    if predict.kind in ("scores", "probabilities"):
        return {"decision_function" if predict.kind == "scores" else "predict_proba": predict} | found
    if found:
        return found
    for name in matching(dir(model.model), _SCORE_NAMES):
        with contextlib.suppress(Exception):
            output, values = _read(model, name, X)
            if len(np.unique(values)) > 3 and (Output(name, kind="scores").labels(values) == labels).all():
                return {"decision_function": output}
    return {}


@contextlib.contextmanager
def _quietly(budget: float) -> Iterator[Callable[[], int]]:
    """Hide what the learner prints, and stop it after so many lines. Gives a way to read the count."""
    count, is_importing, previous = 0, False, sys.gettrace()

    def on_call(frame: FrameType, *_: Any) -> Any:
        nonlocal is_importing
        if is_importing:
            return None
        # An import that was cut short would leave its package broken for the real fit.
        if is_importing := frame.f_code.co_name == "<module>":
            return until_return
        return None if frame.f_code.co_filename.startswith(_NOT_THE_LEARNER) else on_line

    def until_return(_: FrameType, event: str, __: Any) -> Any:
        nonlocal is_importing
        is_importing = event != "return"
        return until_return

    def on_line(*_: Any) -> Any:
        nonlocal count
        count += 1
        if count > budget:
            raise _OverBudget
        return on_line

    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        # Under --executor inline, a debugger would otherwise wait here at a prompt that nobody sees.
        stdin, hook = sys.stdin, sys.breakpointhook
        sys.stdin, sys.breakpointhook = io.StringIO(), lambda *_, **__: None
        sys.settrace(on_call)
        try:
            yield lambda: count
        finally:
            sys.settrace(previous)
            sys.stdin, sys.breakpointhook = stdin, hook
