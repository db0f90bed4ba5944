"""`check --as` passes correct versions, fails faulty ones, and names the slip."""

import functools

import numpy as np
import pytest

import marginlab
from benchmarks.families import verdict
from benchmarks.variants import CORRECT, FAULTY, Subgradient
from marginlab.commands.check.judging import Judge

SVM, ADABOOST, PERCEPTRON, *_ = CORRECT
judge = functools.cache(Judge)


@pytest.mark.parametrize(
    ("like", "name"), [(like, name) for like in (SVM, ADABOOST, PERCEPTRON) for name in CORRECT[like]]
)
def test_every_correct_convention_passes(like, name):
    is_right, reason = verdict(judge(like), CORRECT[like][name])
    assert is_right, reason


@pytest.mark.parametrize(
    ("like", "name", "words"),
    [
        (SVM, "SimplifiedSMO no upper bound", "no upper bound"),
        (SVM, "SimplifiedSMO b negated", "b has the wrong sign"),
        (SVM, "QuadraticProgram no equality", "sum(alpha y) = 0"),
        (SVM, "SimplifiedSMO partner's sign lost", "no known slip"),
        (ADABOOST, "Boost not renormalised", "not renormalised"),
        (ADABOOST, "Boost votes ignored", "ignores its votes"),
        (PERCEPTRON, "Online no bias", "no bias"),
        (PERCEPTRON, "Online one pass", "one pass"),
    ],
)
def test_a_slip_fails_and_is_named(like, name, words):
    is_right, reason = verdict(judge(like), FAULTY[like][name])
    assert not is_right and words in reason


@pytest.mark.parametrize("like", [SVM, "adaboost:n_estimators=12", PERCEPTRON])
def test_every_known_slip_fails_and_the_fast_learner_passes(like):
    family = judge(like).family
    for slip in family.slips:
        answers = [
            slip.fit(family.reference, family.params, each).predict(each.X_new) for each in family.exercises
        ]
        assert not judge(like)(answers).is_right, slip.description
    assert verdict(judge(like), like.partition(":")[0])[0]


def test_another_linear_classifier_that_separates_the_rows_is_no_perceptron():
    assert not verdict(judge(PERCEPTRON), "sklearn.linear_model.LogisticRegression:C=1e6")[0]


def test_the_command_exits_with_1_and_gives_the_diagnosis(command, tmp_path):
    family = judge(PERCEPTRON).family
    (tmp_path / "mine.py").write_text(family.slips[0].source(family.reference), encoding="utf-8")
    ran = command("check", "mine.py", "--as", "perceptron")
    assert ran.returncode == 1 and "does not compute" in ran.stdout and "with no bias" in ran.stdout


@pytest.mark.parametrize(
    ("like", "said"),
    [
        ("knn", "No plugin can judge"),
        ("svm:loss=hinge", "only by kernel"),
        ("adaboost:max_depth=3", "stumps"),
    ],
)
def test_what_cannot_be_judged_is_refused(like, said):
    with pytest.raises(marginlab.InputError, match=said):
        marginlab.check("svm", like=like)


def with_lambda(value):
    """Make a right primal SVM that minimises lambda / 2 |w|^2 plus the mean hinge loss, on 12 rows."""
    return type(
        "Primal", (Subgradient,), {"__init__": lambda self: Subgradient.__init__(self, 1 / (12 * value))}
    )


@pytest.mark.parametrize("value", [0.01, 0.03, 0.12])
def test_a_lambda_in_place_of_C_is_right_and_its_C_is_found(value):
    is_right, reason = verdict(judge("svm"), with_lambda(value))
    assert is_right and float(reason.split()[-1]) == pytest.approx(1 / (12 * value), rel=0.2)
    assert verdict(judge(SVM), with_lambda(value)) == (False, f"{reason}, where 1 was asked for")


def test_one_class_everywhere_is_no_evidence_of_a_small_C():
    is_right, reason = verdict(judge("svm"), with_lambda(0.22))
    assert not is_right and "one class" in reason and "smaller lambda" in reason


class SlowDescent:
    def fit(self, X, y):
        self.w, self.b = np.zeros(X.shape[1]), 0.0
        for _ in range(500):
            pull = y * (y * (X @ self.w + self.b) < 1)
            self.w, self.b = self.w + 0.002 * (pull @ X - 0.2 * self.w), self.b + 0.002 * pull.sum()

    def predict(self, X):
        return np.sign(X @ self.w + self.b)


@pytest.mark.parametrize("stalled", [FAULTY[SVM]["SimplifiedSMO one sweep"], SlowDescent])
def test_a_solver_that_stops_short_has_not_converged(stalled):
    is_right, reason = verdict(judge(SVM), stalled)
    assert not is_right and "has not converged" in reason


class RowByRow:
    """A right primal SVM with a lambda, whose steps are too small to reach the optimum on 12 rows."""

    def fit(self, X, y):
        self.w, self.b = np.zeros(X.shape[1]), 0.0
        for _ in range(250):
            for x, label in zip(X, y, strict=True):
                pull = label if label * (x @ self.w + self.b) < 1 else 0
                self.w, self.b = self.w + 0.004 * (pull * x - 0.02 * self.w), self.b + 0.004 * pull

    def predict(self, X):
        return np.sign(X @ self.w + self.b)


def test_descent_that_stops_early_is_accused_of_nothing_else():
    reason = "it has not converged: it predicts as gradient descent stopped early does"
    assert verdict(judge("svm"), RowByRow) == (False, reason)


@pytest.mark.parametrize("seed", range(4))
def test_a_penalty_on_b_is_not_taken_for_an_early_stop(seed):
    family = judge("svm", seed).family
    [slip] = [each for each in family.slips if "penalises b" in each.description]
    answers = [slip.fit(family.reference, family.params, e).predict(e.X_new) for e in family.exercises]
    assert "penalises b" in judge("svm", seed)(answers).reason


@pytest.mark.parametrize("C", [0.8, 2])
def test_a_penalty_on_b_at_another_C_is_not_taken_for_an_early_stop(C):
    family = judge("svm", 2).family
    [slip] = [each for each in family.slips if "penalises b" in each.description]
    models = [slip.fit(family.reference, {**family.params, "C": C}, each) for each in family.exercises]
    found = judge("svm", 2)([m.predict(e.X_new) for m, e in zip(models, family.exercises, strict=True)])
    assert not found.is_right and "converged" not in found.reason


class Averaged:
    def fit(self, X, y, epochs=20):
        w, self.total = np.zeros((2, X.shape[1] + 1))
        for _ in range(epochs):
            for row in np.random.permutation(np.column_stack([X, np.ones(len(X))]) * y[:, None]):
                w = w + row * (row @ w <= 0)
                self.total += w

    def predict(self, X):
        return np.sign(X @ self.total[:-1] + self.total[-1])


@pytest.mark.parametrize("like", [PERCEPTRON, "perceptron:average=true"])
def test_an_averaged_perceptron_may_shuffle(like):
    assert verdict(judge(like), Averaged)[0]


@pytest.mark.parametrize("wrong", [CORRECT[PERCEPTRON]["Online"], FAULTY[PERCEPTRON]["Online no bias"]])
def test_where_averaging_is_asked_for_a_plain_perceptron_fails(wrong):
    assert not verdict(judge("perceptron:average=true"), wrong)[0]
