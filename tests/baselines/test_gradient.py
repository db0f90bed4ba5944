import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier

from marginlab_baselines.gradient import GradientBoosting
from marginlab_baselines.plugin import gradient_grid

X, y = load_wine(return_X_y=True)


def test_gradient_boosting_is_scikit_learns_with_probability_margins():
    theirs = HistGradientBoostingClassifier(max_iter=5).fit(X, y == 0).predict_proba(X)
    margins = GradientBoosting(max_iter=5).fit(X, y == 0).class_margins(X)
    assert margins[:, 1] == pytest.approx(theirs[:, 1] - theirs[:, 0])


@pytest.mark.parametrize("stop", [{}, {"early_stopping": True, "n_iter_no_change": 1, "tol": 0.1}])
def test_the_path_is_what_refitting_each_candidate_gives(stop):
    model = GradientBoosting(max_iter=3, random_state=0, **stop)
    candidates = [{"max_iter": 9}, {"max_iter": 1}, {"max_iter": 4, "max_leaf_nodes": 2}, {}]
    path = model.margins_path(X[::2], y[::2], X[1::2], candidates)
    for candidate, margins in zip(candidates, path, strict=True):
        refit = clone(model).set_params(**candidate).fit(X[::2], y[::2])
        assert margins == pytest.approx(refit.class_margins(X[1::2]))


def test_the_grid_lets_a_table_of_twenty_rows_be_split():
    first = {name: values[0] for name, values in gradient_grid(X[::9], {}).items()}
    assert GradientBoosting(**first).fit(X[::9], y[::9]).score(X, y) > 0.7
