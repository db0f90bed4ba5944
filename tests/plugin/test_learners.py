import math

import pytest

from marginlab import InputError
from marginlab.plugin.learners import resolve_learner, resolve_learners
from marginlab.plugin.models import load_learner
from marginlab.plugin.naming import parse


@pytest.mark.parametrize(
    ("text", "name", "params"),
    [
        ("svm", "svm", {}),
        ("svm: C = 2, kernel=poly,", "svm", {"C": 2, "kernel": "poly"}),
        (
            "svm:C=inf,gamma=1e-3,x=None,y=false",
            "svm",
            {"C": math.inf, "gamma": 0.001, "x": None, "y": False},
        ),
        ("mlp:sizes=(50,20),weights={0:1,1:5}", "mlp", {"sizes": (50, 20), "weights": {0: 1, 1: 5}}),
        ("at 10:30/mine.py::Mine:k=3", "at 10:30/mine.py::Mine", {"k": 3}),
        (r"C:\work\mine.py:C=2", r"C:\work\mine.py", {"C": 2}),
        (r"C:\my work\é.ipynb", r"C:\my work\é.ipynb", {}),
        ("C:/work/mine.py::Mine", "C:/work/mine.py::Mine", {}),
        ("svm:C=exit()", "svm", {"C": "exit()"}),
    ],
)
def test_values_are_parsed_and_never_evaluated(text, name, params):
    assert parse(text) == (name, params)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("smv", "Did you mean 'svm'"),
        ("svm,knn", "its own -l"),
        ("svm:C", "not key=value"),
        ("svm:C=1,C=2", "sets C twice"),
        ("svm:gama=1", "svm has no parameter 'gama'. Did you mean 'gamma'"),
        ("absent.py", "Cannot read the learner file absent.py"),
        ("nopackage.Model", "no package 'nopackage'"),
        ("sklearn.nomodule.Model", "no module sklearn.nomodule"),
        ("sklearn.svm.SCV", "Unknown learner 'sklearn.svm.SCV'"),
    ],
)
def test_a_mistaken_learner_gets_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        load_learner(resolve_learner(text))


def test_labels_are_distinct_and_the_baseline_comes_once_and_last():
    labels = [learner.label for learner in resolve_learners(["majority", "svm", "svm"])]
    assert labels == ["svm", "svm (2)", "majority"]
    assert [learner.label for learner in resolve_learners()] == ["svm", "adaboost", "perceptron", "majority"]


def test_a_learner_can_be_given_a_label():
    cubic, plain, _ = resolve_learners(["my cubic=svm:kernel=poly", "svm:C=2"])
    assert (cubic.label, cubic.params, plain.label) == ("my cubic", {"kernel": "poly"}, "svm:C=2")


def define(name, body="pass"):
    return f"class {name}:\n def fit(self, X, y): {body}\n def predict(self, X): pass\n"


@pytest.mark.parametrize(
    ("source", "chosen"),
    [
        ("from sklearn.svm import SVC\n" + define("Mine"), "Mine"),
        (define("Boost", "Stump()") + define("Stump"), "Boost"),
        (define("A") + define("B") + "learner = A", "A"),
        ("from sklearn.pipeline import make_pipeline\n" + define("A") + "p = make_pipeline(A())", "Pipeline"),
    ],
)
def test_a_file_yields_its_outermost_learner(tmp_path, source, chosen):
    (tmp_path / "mine.py").write_text(source)
    assert type(load_learner(resolve_learner(tmp_path / "mine.py"))()).__name__ == chosen


@pytest.mark.parametrize(
    "demo",
    [
        "toy = Mine(k=9)",
        "first, second = Mine(k=8), Mine(k=9)",
        "from sklearn.svm import SVC\npeer = SVC().fit([[0], [1]], [0, 1])",
    ],
)
def test_a_model_left_over_from_a_demo_does_not_stand_in_for_the_class(tmp_path, demo):
    (tmp_path / "mine.py").write_text(define("Mine") + " def __init__(self, k=1): self.k = k\n" + demo)
    assert load_learner(resolve_learner(tmp_path / "mine.py"))().k == 1


def test_a_file_with_two_learners_asks_which(tmp_path):
    (tmp_path / "mine.py").write_text(define("A") + define("B"))
    with pytest.raises(InputError, match="several learners: A, B"):
        load_learner(resolve_learner(tmp_path / "mine.py"))
    assert type(load_learner(resolve_learner(f"{tmp_path}/mine.py::A"))()).__name__ == "A"
