"""Plain textbook versions of the tree and of AdaBoost, with no presorting and no compiled code."""

from types import SimpleNamespace

import numpy as np
import pytest

IMPURITY = {
    "gini": lambda p: 1 - (p**2).sum(),
    "entropy": lambda p: -(p[p > 0] * np.log(p[p > 0])).sum(),
    "error": lambda p: 1 - p.max(),
}


def plain_tree(X, y, w, depth, criterion="gini", leaf=1):
    """A function from rows to labels. Ties go to the first column, the lowest cut and the first class."""
    w = w / w.sum()

    def cost(side):
        return w[side].sum() * IMPURITY[criterion](np.bincount(y[side], w[side]) / w[side].sum())

    best, least = None, np.inf
    for j in range(X.shape[1] if depth and len(set(y)) > 1 else 0):
        values = np.unique(X[:, j])
        for cut in (values[:-1] + values[1:]) / 2:
            left = X[:, j] <= cut
            if leaf <= left.sum() <= len(y) - leaf and (total := cost(left) + cost(~left)) < least - 1e-12:
                best, least = (j, cut, left), total
    if best is None:
        shares = np.bincount(y, w)
        return lambda Z: np.full(len(Z), np.argmax(shares > shares.max() - 1e-12))
    j, cut, left = best
    low, high = (plain_tree(X[s], y[s], w[s], depth - 1, criterion, leaf) for s in (left, ~left))
    return lambda Z: np.where(Z[:, j] <= cut, low(Z), high(Z))


def plain_adaboost(X, y, w, rounds, depth, criterion, leaf, rate, samme):
    """Each round's tree, error and votes."""
    for _ in range(rounds):
        w = w / w.sum()
        tree = plain_tree(X, y, w, depth, criterion, leaf)
        wrong = tree(X) != y
        error = w[wrong].sum()
        votes = rate * (np.log((1 - error) / error) + (np.log(len(set(y)) - 1) if samme else 0))
        if votes < 1e-9:
            return
        yield tree, error, votes
        w = w * np.exp(votes * wrong)


def mixed_table(seed, rows=60, classes=2):
    """Noisy labels over continuous, few-valued, mostly zero, one-hot and constant columns."""
    random = np.random.default_rng(seed)
    normal = random.normal(size=(rows, 4))
    spiky = normal[:, 2].round(1) * (random.random(rows) < 0.4)
    X = np.column_stack([normal[:, 0], normal[:, 1].round(), np.ones(rows), spiky, normal[:, 3] > 0.5])
    rank = (X.sum(axis=1) + random.normal(size=rows)).argsort().argsort()
    return X, rank * classes // rows


@pytest.fixture(scope="session")
def textbook():
    return SimpleNamespace(tree=plain_tree, adaboost=plain_adaboost)


@pytest.fixture(scope="session")
def table():
    return mixed_table


@pytest.fixture(scope="session")
def rudin():
    """Rudin, Daubechies and Schapire's (2004) matrix of y h(x), as data whose stumps are its columns.

    Each example comes with its mirror image in the other class, so that a constant vote gains nothing.
    """
    signs = "-++++--+ -++--+++ +-+++-++ +-++-+++ +-+-+++- ++-++++- ++-+++-+ ++++--+-"
    matrix = np.array([[1.0 if sign == "+" else -1.0 for sign in row] for row in signs.split()])
    return np.vstack([matrix, -matrix]), np.repeat([1, 0], 8)
