"""`check --as` passes correct versions, fails faulty ones, and names the slip."""

import functools

import pytest

import marginlab
from benchmarks.families import verdict
from benchmarks.variants import CORRECT, FAULTY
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
