"""Each check fails the learner that has its fault, and no other check does."""

import json

import pytest

from marginlab.commands.check.run import Checked, run_checks
from marginlab.execution.pool import open_pool
from marginlab.execution.resources import Resources
from marginlab.plugin.checks import CHECKS
from marginlab.plugin.learners import resolve_learner

SOUND = """
import numpy as np
from marginlab import Bound
dense = lambda X: X if isinstance(X, np.ndarray) else X.toarray()
class Means:
    margin_unit = "vote"
    tuning_grid = {"shift": [0.0, 1.0]}
    def __init__(self, shift=0.0):
        self.shift = shift
    def fit(self, X, y):
        self.means = np.array([dense(X)[y == k].mean(axis=0) for k in range(y.max() + 1)]) + self.shift
        return self
    def shares(self, X):
        weights = np.exp(-((dense(X)[:, None] - self.means) ** 2).sum(axis=2))
        return weights / weights.sum(axis=1, keepdims=True)
    def predict(self, X):
        return self.shares(X).argmax(axis=1)
    def class_margins(self, X):
        s = self.shares(X)
        return np.column_stack([s[:, k] - np.delete(s, k, 1).max(axis=1) for k in range(s.shape[1])])
    def predict_path(self, X, y, X_new, candidates):
        return [type(self)(**each).fit(X, y.copy()).predict(X_new) for each in candidates]
    def fit_facts(self):
        return {"converged": True}
    def predict_proba(self, X):
        return self.shares(X) / 1
    predicts_largest_margin = accepts_sparse = True
    support_, margin_band_ = [0, 59], 0.5
    def margins_path(self, X, y, X_new, candidates):
        return [Means(**each).fit(X, y.copy()).class_margins(X_new) for each in candidates]
    def settle(self, X):
        self.settled = X.shape[0]
    def bounds(self, X, y, delta):
        return [Bound("any", 1 / self.settled)]
    def training_bounds(self, X, y):
        return [Bound("errors", 9, kind="training", measured=8)]
    def staged_class_margins(self, X):
        yield self.class_margins(X)
    def largest_margin(self, X, y):
        return 1.0
"""
PREDICTION, MARGINS = "self.shares(X).argmax(axis=1)", "np.column_stack(["
# The text to replace, what replaces it, the checks that then fail, and words of the first message.
FAULTS = [
    ("shift=0.0", "depth, shift=0.0", ["loads"], "no default for depth"),
    ("y.max() + 1", "y.classes", ["two classes"], "AttributeError"),
    (PREDICTION, PREDICTION + "[1:]", ["shapes"], "predict returned shape (99,), not shape (100,)"),
    (PREDICTION, PREDICTION + ".squeeze()", ["shapes"], "not shape (1,)"),
    (MARGINS, "np.nan * " + MARGINS, ["finite values"], "class_margins returned NaN"),
    (PREDICTION, PREDICTION + " + 1", ["labels"], "returned 2"),
    ("np.exp(-(", "np.exp((", ["beats chance", "many classes"], "is wrong on"),
    ("y == k]", "y == (k + (y.max() > 1)) % 3]", ["many classes"], "from 3 well separated classes"),
    (
        "return self\n",
        "y[:] = np.sort(y); return self\n",
        ["input left alone"],
        "fit overwrote its argument y",
    ),
    (
        "+ self.shift",
        "+ self.shift + np.random.default_rng().random() / 1e3",
        ["same seed"],
        "different answers",
    ),
    (MARGINS, "-(2 * (s.shape[1] == 2) - 1) * " + MARGINS, ["margins agree", "tuning"], "on 100 of 100 rows"),
    (MARGINS, "2 * " + MARGINS, ["many classes", "margins fit unit"], "a vote margin lies in -1..1"),
    (" - np.delete(s, k, 1).max(axis=1)", "", ["many classes", "margins fit unit"], "two largest"),
    (
        '"vote"',
        '"votes"',
        ["many classes", "margins agree", "margins fit unit", "studies"],
        "needs a margin_unit",
    ),
    ("type(self)(**each)", "self", ["tuning"], "for {'shift': 1.0}"),
    ('{"shift": [', '{"shfit": [', ["tuning"], "shfit"),
    ("self.shares(X) / 1", "self.shares(X) / 2", ["probabilities"], "summing to 1"),
    (
        "X.toarray()",
        "X.toarray()[::-1]",
        ["sparse rows"],
        "when they are sparse",
    ),
    ("Means(**each)", "Means()", ["tuning"], "margins_path differs"),
    ("self.settled = X", "self.other = X", ["bounds"], "settled"),
    ("measured=8", "measured=10", ["bounds"], "limits 'errors' to 9"),
    ("yield self", "yield -self", ["studies"], "staged_class_margins does not end"),
    ("return 1.0", "return -1.0", ["studies"], "largest_margin gives -1"),
    ("[0, 59], 0.5", "[0, 60], 0.5", ["studies"], "support_"),
    ("[0, 59], 0.5", "[0, 59], -1", ["studies"], "margin_band_"),
    ('{"converged": True}', "[1]", ["facts"], "not a dict"),
    ('{"converged": True}', '{"converged": "no"}', ["facts"], "True or False"),
]
TEXT = """
class Words:
    takes_text = True
    def fit(self, X, y):
        self.rows = [(set(text.split()), label) for text, label in zip(X, y)]
    def predict(self, X):
        return [max(self.rows, key=lambda row: len(row[0] & set(text.split())))[1] for text in X]
"""
BUILT_IN = ["svm", "adaboost", "perceptron"]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    sources = {fault[:2]: SOUND.replace(*fault[:2]) for fault in FAULTS}
    sources["sound"] = SOUND
    sources["bare"] = SOUND[: SOUND.index("    def class_margins")].replace("tuning_grid", "unused")
    sources["text"] = TEXT
    sources["unscaled"] = SOUND.replace('"vote"', '"kernel"').replace(MARGINS, "3 * " + MARGINS)
    learners = {name: resolve_learner(name) for name in BUILT_IN}
    for key, source in sources.items():
        path = tmp_path_factory.mktemp("learner") / "mine.py"
        path.write_text(source, encoding="utf-8")
        learners[key] = resolve_learner(path)
    with open_pool(Resources(executor="inline"), [], quiet=True) as pool:
        found = run_checks(list(learners.values()), pool)
    return {key: Checked("mine.py", findings) for key, findings in zip(learners, found, strict=True)}


def test_a_learner_with_every_part_passes_every_check(checked):
    assert {finding.status for finding in checked["sound"].findings} == {"passed"}, checked["sound"]


@pytest.mark.parametrize("name", ["text", *BUILT_IN])
def test_the_built_in_learners_pass_and_so_does_one_that_takes_text(checked, name):
    assert checked[name].passed, checked[name]


def test_optional_parts_that_are_absent_are_skipped(checked):
    skipped = [finding.check for finding in checked["bare"].findings if finding.status == "skipped"]
    assert checked["bare"].passed and skipped == list(CHECKS)[list(CHECKS).index("margins agree") :]


@pytest.mark.parametrize(("old", "new", "checks", "words"), FAULTS)
def test_a_fault_fails_its_own_check(checked, old, new, checks, words):
    failures = checked[old, new].failures
    assert [failure.check for failure in failures] == checks
    assert words in failures[0].message


def test_every_check_can_fail():
    assert {check for fault in FAULTS for check in fault[2]} == set(CHECKS)


def test_kernel_margins_that_were_not_divided_by_the_norm_are_caught(checked):
    assert "spans at most 2" in checked["unscaled"].failures[-1].message


def test_the_command_says_what_where_and_how_and_exits_with_1(tmp_path, checked, command):
    (tmp_path / "mine.py").write_text(SOUND.replace(*FAULTS[2][:2]))
    ran = command("check", "mine.py")
    said = " ".join(ran.stdout.split())
    assert ran.returncode == 1
    assert "shape (99,)" in said and "mine.py line 16" in said and ".ravel()" in said
    assert json.loads(checked[FAULTS[2][:2]].to_json())["passed"] is False
