"""Code in other conventions gives what its author's own way of calling it gives."""

import json
from dataclasses import replace

import nbformat
import numpy as np
import pytest
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC

from marginlab import InputError
from marginlab.errors import LearnerFault
from marginlab.plugin import contract
from marginlab.plugin.learners import resolve_learner
from marginlab.plugin.models import load_learner
from marginlab_perceptron.reference import Perceptron

RNG = np.random.default_rng(0)
Y = RNG.permutation(np.arange(160) % 2)
X = RNG.normal(size=(160, 5)) + 0.8 * Y[:, None]
TRAIN, NEW = slice(60), slice(60, None)
EXPECTED = Perceptron(max_iter=5).fit(X[TRAIN], 2 * Y[TRAIN] - 1).predict(X[NEW]) > 0

PERCEPTRON = """import numpy as np
class Mine:
    def fit(self, X, y):
        self.w, self.b = np.zeros(X.shape[1]), 0
        for _ in range(5):
            for x, t in zip(X, y):
                if t * (x @ self.w + self.b) <= 0:
                    self.w, self.b = self.w + t * x, self.b + t
    def predict(self, X):
        return (X @ self.w + self.b > 0).astype(int)
"""
LABELS, SCORES, FIT = "(X @ self.w + self.b > 0).astype(int)", "X @ self.w + self.b", "def fit(self, X, y):"
PREDICT = "def predict(self, X):"
# Edits to that file, the parameters that it is given, and words of the notes that it gets.
STYLES = {
    "runs on 0/1 but is right on -1/+1": ({}, "", "labels -1 and +1"),
    "signs": ({LABELS: f"np.sign({SCORES})"}, "", "labels -1 and +1"),
    "codes 0/1 itself": ({"(X, y)": "(X, 2 * y - 1)", LABELS: f"np.sign({SCORES})"}, "", "gives -1"),
    "0/1 as floats": ({FIT: f"{FIT}\n        y -= 0.5", "zip(X, y)": "zip(X, 2 * y)"}, "", "as floats"),
    "-1/+1 as integers": ({"t * x,": "[0, 1, -1][t] * x,"}, "", "labels -1 and +1"),
    "labels in a column": ({"zip(X, y)": "zip(X, y[:, 0])"}, "", "in a column"),
    "one row": ({LABELS: f"1 if {SCORES} > 0 else -1"}, "", "one row at a time"),
    "column": ({LABELS: LABELS + "[:, None]"}, "", "another shape"),
    "pair": ({LABELS: f"{LABELS}, {SCORES}"}, "", "another shape"),
    "scores": ({LABELS: SCORES}, "", "gives scores"),
    "probabilities": ({LABELS: f"(1 + np.tanh({SCORES})) / 2"}, "", "gives probabilities"),
    "other names": ({"fit": "train", "predict": "classify"}, "", "train stands for fit"),
    "labels first": ({"X, y):\n        self": "y, X):\n        self"}, "", "labels -1 and +1"),
    "argument of fit": ({FIT: "def fit(self, X, y, epochs):", "range(5)": "range(epochs)"}, ":epochs=5", ""),
    "width": (
        {FIT: f"def __init__(self, n_features): self.d = n_features\n    {FIT}", "X.shape[1]": "self.d"},
        "",
        "n_features came from",
    ),
    "tied to one width": (
        {FIT: f"def __init__(self, k=5): self.k = k\n    {FIT}", "X.shape[1]": "self.k"},
        "",
        "labels -1 and +1",
    ),
    "data in the constructor": (
        {FIT: "def __init__(self, X, y): self.data = X, y\n    def train(self):\n        X, y = self.data"},
        "",
        "X and y came from",
    ),
    "state in the class": (
        {
            "Mine:": "Mine:\n    v = []",
            PREDICT: f"    self.v += [self.w]\n    {PREDICT}",
            "X @ self.w": "X @ self.v[0]",
        },
        "",
        "",
    ),
    "data in a method of its own": (
        {FIT: "def set_data(self, A, b): self.data = A, b\n    def train(self):\n        X, y = self.data"},
        "",
        "set_data was given",
    ),
    "fit returns the model": (
        {PREDICT: "    return self.w, self.b\n    def predict(self, w, b, X):", SCORES: "X @ w + b"},
        "",
        "w and b came from",
    ),
    "predict takes the training rows": ({PREDICT: "def predict(self, X_train, X):"}, "", "X_train came from"),
    "loops for ever on 0/1": ({FIT: f"{FIT}\n        while y.min() == 0: pass"}, "", "labels -1 and +1"),
    "demo that fails": (
        {"class": "import seaborn_\nopen('absent')\nN = 5\nclass", "(5)": "(N)"},
        "",
        "Line 3",
    ),
    "demo that never ends": (
        {LABELS: f"{LABELS}\nMine().fit(np.eye(2), [1, -1])\nwhile True: pass"},
        "",
        "demo",
    ),
}


@pytest.fixture
def load(tmp_path):
    def load(source, params="", name="mine.py"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        return load_learner(resolve_learner(f"{tmp_path / name}{params}"))

    return load


def edited(edits):
    source = PERCEPTRON
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    return source


def predictions(make):
    return contract.predict(contract.fit(make(), X[TRAIN], Y[TRAIN]), X[NEW], 2)


@pytest.mark.parametrize("style", STYLES)
def test_every_style_predicts_as_the_reference_does_and_a_note_says_how(load, style):
    edits, params, words = STYLES[style]
    make = load(edited(edits), params)
    assert (predictions(make) == EXPECTED).all()
    assert words in " ".join(make.notes)


def test_code_that_keeps_the_contract_is_left_as_it_is(load):
    make = load(edited({"zip(X, y)": "zip(X, np.where(y > 0, 1, -1))"}))
    assert type(make()).__name__ == "Mine" and make.notes == ()


@pytest.mark.parametrize(
    ("fit", "score", "signed"),
    [
        (
            "self.X, self.y = X, y",
            "self.y[((X[:, None] - self.X) ** 2).sum(2).argsort(1)[:, :5]].sum(1)",
            True,
        ),
        ("self.w = np.linalg.lstsq(X, y)[0]", "X @ self.w", True),
        ("self.w = y @ X / (y @ X @ X.T @ y) * y.dot(y)", "X @ self.w - 0.6", True),
        (
            "self.w = 0 * X[0]\n  for _ in range(99): self.w += X.T @ (y - (X @ self.w > 0))",
            "X @ self.w",
            False,
        ),
    ],
)
def test_labels_are_chosen_rightly_where_both_kinds_run(load, fit, score, signed):
    source = f"import numpy as np\nclass A:\n {FIT}\n  {fit}\n {PREDICT} return {score} > 0"
    assert load(source).convention.signed == signed


@pytest.mark.parametrize("step", [0.002, 0.005, 0.02])
def test_slow_code_that_signs_its_own_labels_keeps_those_of_the_contract(load, step):
    slow = {"np.zeros": "np.ones", "range(5)": "range(10)", "t * x, self.b + t": f"{step} * t * x, self.b"}
    assert not load(edited(slow | {"zip(X, y)": "zip(X, 2 * y - 1)"})).convention.signed


@pytest.mark.parametrize("test", [">", ">="])
@pytest.mark.parametrize("low", [0, -1])
def test_rosenblatts_rule_gets_the_labels_that_its_step_function_gives(load, test, low):
    update = {"t * (x @ self.w + self.b) <= 0": "t := t - self.predict(x)"}
    make = load(edited(update | {LABELS: f"np.where({SCORES} {test} 0, 1, {low})"}))
    assert make.convention.signed == (low == -1)


def test_a_ready_model_that_cannot_be_set_is_not_tuned(load):
    source = edited(
        {FIT: f"tuning_grid = {{'rate': [1, 2]}}\n    def __init__(self, rate=1): pass\n    {FIT}"}
    )
    assert load(source).grid(X) == {"rate": [1, 2]}
    assert load(f"{source}learner = Mine(rate=3)\n", name="ready.py").grid(X) == {}


def test_two_class_code_on_four_classes_is_one_against_one(load):
    source = (
        "from sklearn.svm import SVC\nclass Mine(SVC):\n def fit(self, X, y): return super().fit(X, y > 0)"
    )
    y, peer = np.arange(160) % 4, OneVsOneClassifier(SVC(gamma=0.2))
    rows = X + 2.5 * np.eye(5)[y]
    make = replace(load(source, ":gamma=0.2"), classes="abcd", present=range(4))
    ours = make().fit(rows[TRAIN], y[TRAIN]).predict(rows[NEW])
    assert np.mean(ours != peer.fit(rows[TRAIN], y[TRAIN]).predict(rows[NEW])) <= 0.02
    assert "each pair" in make.notes[-1]


def test_a_stump_that_knows_many_classes_is_not_split_into_pairs(load):
    source = "from sklearn.tree import DecisionTreeClassifier as Tree\nclass Mine(Tree): pass"
    assert replace(load(source, ":max_depth=1"), classes="abc", present=range(3)).notes == ()


def test_code_that_learns_nothing_however_it_is_called_is_pointed_out(load):
    assert "errs on" in load(edited({"<= 0": "< -1e9"})).notes[-1]


def test_a_notebook_gives_its_definitions_whatever_its_other_cells_hold(load):
    cells = [
        "%matplotlib inline\n!pip install x",
        "ls -l ~/",
        PERCEPTRON,
        "X = np.load('absent')\nMine().fit(X, y)",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": each.splitlines(True)} for each in cells]}
    assert (predictions(load(json.dumps(notebook), name="mine.ipynb")) == EXPECTED).all()
    with pytest.raises(InputError, match="not a Jupyter notebook"):
        load("[]", name="other.ipynb")


@pytest.mark.parametrize(
    "cells",
    [
        [PERCEPTRON + "\nnp.argmin?"],
        ["!pip install a \\\n  b\n" + PERCEPTRON],
        ["%%writefile its_own.py\n" + PERCEPTRON, "from its_own import Mine"],
        [PERCEPTRON, "%%script false\nclass Mine: this is no Python"],
        ["x = 1", "from __future__ import annotations\ndef f(a: Undefined): pass\n" + PERCEPTRON],
        ["%%time\n" + edited({"(5)": "(PASSES)"}), "if True:\n    files = !ls\n%time PASSES = 5"],
    ],
)
def test_a_notebook_is_read_as_ipython_reads_it(load, cells):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    assert (predictions(load(nbformat.writes(notebook), name="mine.ipynb")) == EXPECTED).all()


@pytest.mark.parametrize("sets", ["global PASSES\n    PASSES = [5]", "PASSES[0] = 5"])
def test_a_function_that_sets_a_constant_is_run(load, sets):
    source = f"PASSES = [0]\ndef configure():\n    {sets}\nconfigure()\n" + edited({"(5)": "(PASSES[0])"})
    assert (predictions(load(source)) == EXPECTED).all()


@pytest.mark.parametrize(
    "source",
    [
        "class M:\n def __init__(self, a, b): self.w = b @ a\n def predict(self, X): return X @ self.w",
        "def train(a, b): return b @ a, 0.0\ndef predict(w, b, X): return X @ w + b",
        "def sgd(a, b, rate): return rate * b @ a\ndef classify(w, p): return p @ w\nsgd(A, B, rate=0.5)",
        "def vote(X, X_new, y, scale): return X_new @ (scale * y @ X)\nscale = 3\nvote(A, B, C, scale)",
        "class M:\n def fit(self, X, y): self.w = y.values @ X.values\n"
        " def predict(self, X): return X.values @ self.w",
    ],
)
def test_printed_lines_work_when_they_are_pasted(load, source):
    with pytest.raises((InputError, LearnerFault), match="Add these lines:") as refusal:
        load(source)()
    make = load(source + "\n" + str(refusal.value).partition("\n")[2])
    assert (predictions(make) == (X[NEW] @ ((2 * Y[TRAIN] - 1) @ X[TRAIN]) > 0)).all()


def test_lines_that_would_fail_give_way_to_the_template(load):
    with pytest.raises(InputError, match="fill in the dots"):
        load("def train(X, y): return 1 / 0\ndef predict(model, X): return X")


def test_a_kernel_that_the_code_does_not_know_is_not_forced_on_it(tmp_path):
    for known, given in ("dot", {}), ("linear", {"kernel": "linear"}):
        path = tmp_path / f"{known}.py"
        path.write_text(f"KNOWN = '{known}'\n" + edited({FIT: "def fit(self, X, y, kernel='dot'):"}))
        learner = replace(resolve_learner(str(path)), offered={"kernel": "linear"})
        assert load_learner(learner).learner.params == given


def test_a_neighbours_demo_is_passed_over_too(load, tmp_path):
    (tmp_path / "its_helper.py").write_text("open('absent.csv')\nPASSES = 5", encoding="utf-8")
    make = load("from its_helper import PASSES\n" + edited({"(5)": "(PASSES)"}))
    assert (predictions(make) == EXPECTED).all()


def test_a_long_import_inside_fit_is_never_cut_short(load, tmp_path):
    slow = "import os\nassert not hasattr(os, 'on')\nos.on = 1\nfor _ in range(10**5): pass\ndel os.on"
    (tmp_path / "slow_to_import.py").write_text(slow, encoding="utf-8")
    assert (predictions(load(edited({FIT: f"{FIT}\n        import slow_to_import"}))) == EXPECTED).all()


def test_a_missing_package_that_the_learner_uses_is_named(load):
    make = load("import absent_solver\n" + edited({"np.zeros": "absent_solver.zeros"}))
    with pytest.raises(ModuleNotFoundError, match="absent_solver"):
        predictions(make)


def test_an_argument_with_no_value_is_asked_for(load):
    with pytest.raises(LearnerFault, match=r"no default for rate. .* as mine.py:rate=\.\.\."):
        load(edited({FIT: "def fit(self, X, y, rate):"}))()


@pytest.mark.parametrize(
    ("passes", "advice"), [(5, "demo's values as mine.py:n=5"), (0, r"mine.py:n=\.\.\.")]
)
def test_the_demos_value_is_suggested_only_if_it_works(load, passes, advice):
    source = edited({FIT: "def fit(self, X, y, n):", "(5)": "(n)"}) + f"\nMine().fit(A, B, {passes})"
    with pytest.raises(LearnerFault, match=advice):
        load(source)()


def test_a_fit_that_takes_its_data_in_another_form_is_shown_what_to_add(load):
    with pytest.raises(LearnerFault, match=r"fit\(pairs\) does not take.*fill in the dots:\nclass Learner"):
        load(edited({FIT: "def fit(self, pairs):"}))


def test_the_lines_that_bare_functions_are_told_to_add_make_a_learner(load):
    source = "import numpy as np\ndef train(data, labels): return labels @ data\n"
    source += "def classify(x, w): return np.sign(x @ w)\n"
    with pytest.raises(InputError, match=r"It has train, classify. Add these lines:") as refusal:
        load(source)
    make = load(source + str(refusal.value).partition("\n")[2])
    assert (predictions(make) == (X[NEW] @ ((2 * Y[TRAIN] - 1) @ X[TRAIN]) > 0)).all()


def test_pytorch_is_seeded_for_each_model(load):
    pytest.importorskip("torch")
    make = load("import torch\n" + edited({"np.zeros(X.shape[1])": "30 * torch.randn(X.shape[1]).numpy()"}))
    assert (predictions(make) == predictions(make)).all()
