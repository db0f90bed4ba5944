import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from marginlab_boosting import AdaBoost, Bagging, LPBoost

GROWING = [AdaBoost(12), Bagging(12, random_state=0)]


@pytest.mark.filterwarnings("ignore:no weak learner")
@pytest.mark.parametrize("model", [*GROWING, AdaBoost(12, 3, criterion="entropy"), LPBoost()], ids=repr)
def test_each_vote_is_a_scikit_learn_classifier(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (AdaBoost(20), {"max_depth": [1, 2]}),
        (GROWING[1], {"max_depth": [1, 3]}),
        (LPBoost(), {"C": [None, 0.5]}),
    ],
    ids=repr,
)
def test_each_vote_is_tuned_inside_a_pipeline(model, grid):
    search = make_pipeline(StandardScaler(), GridSearchCV(model, grid, cv=3, error_score="raise"))
    assert search.fit(*load_iris(return_X_y=True))[-1].best_score_ > 0.9


@pytest.mark.parametrize("model", [*GROWING, AdaBoost(12, subsample=0.5, colsample=0.5)], ids=repr)
@pytest.mark.parametrize("separable", [False, True])
def test_the_path_is_what_refitting_each_candidate_gives(table, model, separable):
    (X, y), X_new = table(0, classes=3), table(1)[0]
    y = np.array(["a", "b", "c"])[(X[:, 0] > 0) * 1 if separable else y]
    grid = {"n_estimators": [7, 1, 30, 2], "max_depth": [1, 9], "criterion": ["gini", "error"]}
    candidates = [*ParameterGrid(grid), {}, {"max_depth": 2}, {"n_estimators": 7}]
    refits = [clone(model).set_params(**candidate).fit(X, y) for candidate in candidates]
    margins, labels = model.margins_path(X, y, X_new, candidates), model.predict_path(X, y, X_new, candidates)
    assert (margins == [refit.class_margins(X_new) for refit in refits]).all()
    assert (labels == [refit.predict(X_new) for refit in refits]).all()
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("model", GROWING, ids=repr)
def test_each_stage_is_the_fit_of_that_length(table, model):
    (X, y), X_new = table(0, classes=3), table(1)[0]
    whole = clone(model).fit(X, y)
    stages = list(zip(whole.staged_predict(X_new), whole.staged_class_margins(X_new), strict=True))
    assert len(stages) == 12
    for length, (predicted, margins) in enumerate(stages, 1):
        short = clone(model).set_params(n_estimators=length).fit(X, y)
        assert (predicted == short.predict(X_new)).all()
        assert (predicted == margins.argmax(axis=1)).all()
        assert (margins == short.class_margins(X_new)).all()


@pytest.mark.parametrize("model", [AdaBoost(12, 3, subsample=0.5), GROWING[1]], ids=repr)
def test_sparse_rows_too_wide_to_be_dense_give_the_dense_margins(table, model):
    (X, y), X_new = table(0, 20_000, classes=3), table(1)[0]
    X, y = (X, y) if isinstance(model, AdaBoost) else (X[:200], y[:200])
    wide, wide_new = (sparse.hstack([rows, sparse.csr_array((len(rows), 10**6))]) for rows in (X, X_new))
    dense = clone(model).fit(X, y).class_margins(X_new)
    assert clone(model).fit(wide, y).class_margins(wide_new) == pytest.approx(dense)


def test_the_plugin_is_light_and_its_preload_leaves_nothing_to_compile_for_dense_rows():
    script = """
import sys, marginlab_boosting.plugin, marginlab_baselines.plugin
assert not {"numpy", "numba", "sklearn"} & set(sys.modules)
import marginlab_boosting.warmup_estimators, numpy as np
from numba.core.dispatcher import Dispatcher
from marginlab_boosting import AdaBoost, Bagging, LPBoost, adaboost, sweeps, tree, vote, weak

def signatures():
    modules = adaboost, sweeps, tree, vote, weak
    found = [f for m in modules for f in vars(m).values() if isinstance(f, Dispatcher)]
    return [len(f.signatures) for f in found]

before = signatures()
X = np.asfortranarray(np.random.default_rng(0).random((30, 3)))
X.flags.writeable = False
for model in AdaBoost(5, np.int32(3), criterion="entropy", learning_rate=1), Bagging(5), LPBoost():
    model.fit(X, np.arange(30, dtype=np.int8) % 3).class_margins(X)
AdaBoost(5, subsample=np.float32(0.5), colsample=np.float32(0.5)).fit(X, np.arange(30) % 2).predict(X)
assert signatures() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_job_that_tunes_the_registered_adaboost_needs_no_scikit_learn():
    script = """
import importlib, sys
import numpy as np
from marginlab.lazy import resolve
from marginlab_boosting.plugin import marginlab_learners

spec = marginlab_learners()[0]
importlib.import_module(spec.preload)
X, y = np.random.default_rng(0).random((60, 3)), np.arange(60) % 3
model = resolve(spec.factory)(5)
model.predict_path(X, y, X, [{"subsample": 0.5, "colsample": 0.5}])
model.fit(X, y).class_margins(X)
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
