import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

from marginlab_boosting.splits import CRITERIA
from marginlab_boosting.tree import Grower


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(2, 40),
    classes=st.integers(2, 4),
    depth=st.integers(1, 6),
    criterion=st.sampled_from(CRITERIA),
    leaf=st.integers(1, 4),
    equal_weights=st.booleans(),
    layout=st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_the_tree_is_the_one_that_trying_every_cut_finds(
    textbook, table, seed, rows, classes, depth, criterion, leaf, equal_weights, layout
):
    X, y = table(seed, rows, classes)
    weights = np.ones(rows) if equal_weights else np.random.default_rng(seed).exponential(size=rows)
    tree = Grower(layout(X), y, criterion, leaf)(weights, depth)
    expected = textbook.tree(X, y, weights, depth, criterion, leaf)
    X_new = table(seed + 1)[0] + 0.001
    assert (tree.predict(layout(X)) == expected(X)).all()
    assert (tree.predict(layout(X_new)) == expected(X_new)).all()


@pytest.mark.parametrize("seed", range(20))
def test_passing_over_many_rows_at_once_misses_no_cut(textbook, table, seed):
    X, y = table(seed, 400)
    weights = np.random.default_rng(seed).pareto(1.5, 400)
    assert (Grower(X, y, "gini", 1)(weights, 3).predict(X) == textbook.tree(X, y, weights, 3)(X)).all()


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_tree_on_a_sample_of_columns_is_the_best_tree_on_the_columns_that_it_cuts(textbook, criterion):
    random = np.random.default_rng(0)
    X, y, weights = random.normal(size=(60, 12)), random.integers(3, size=60), random.exponential(size=60)
    grow, choices = Grower(X, y, criterion, 1, colsample=0.3), set()
    for tree in (grow(weights, 2) for _ in range(20)):
        used = np.unique(tree.nodes["column"][np.isfinite(tree.nodes["threshold"])])
        assert (tree.predict(X) == textbook.tree(X[:, used], y, weights, 2, criterion)(X[:, used])).all()
        choices.add(tuple(used))
    assert len(choices) > 5


def test_zeros_that_a_sparse_matrix_stores_are_like_any_others(table):
    X, y = table(0, 80, 3)
    stored = sparse.csr_array(X + 100)
    stored.data[:] = X.ravel()
    trees = (Grower(rows, y, "gini", 1)(np.ones(80), None) for rows in (X, stored))
    assert next(trees).nodes.tolist() == next(trees).nodes.tolist()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_tree_labels_wine_as_scikit_learns_does(criterion):
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).exponential(size=len(y))
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=2, random_state=0).fit(X, y, weights)
    assert (Grower(X, y, criterion, 1)(weights, 2).predict(X) == theirs.predict(X)).all()


def test_rows_of_weight_zero_play_no_part(table):
    X, y = table(0, 80, 3)
    kept, weights = np.arange(80) % 3 > 0, np.linspace(1, 2, 80)
    masked = Grower(X, y, "gini", 2)(weights * kept, None)
    alone = Grower(X[kept], y[kept], "gini", 2)(weights[kept], None)
    assert masked.nodes.tolist() == alone.nodes.tolist()


@pytest.mark.parametrize(
    "pair",
    [(1.0, np.nextafter(1.0, 2)), (-1.7e308, 1.7e308), (1e308, 1.7e308), (0.0, 5e-324), (1.7e9, 1.7e9 + 1)],
)
def test_any_two_different_numbers_can_be_told_apart(pair):
    X, y = np.array(pair)[:, None], np.array([0, 1])
    tree = Grower(X, y, "gini", 1)(np.ones(2), 1)
    assert list(tree.predict(X)) == [0, 1]
