"""AdaBoost against scikit-learn's, on one thread: the same rounds, the same Gini trees, the same rows.

Then 800 deep trees on samples, as tuning grows them, against 400 of our own on all the rows.
Then tuned `adaboost` against tuned LightGBM, if that is installed.
"""

import time
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, race
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import Case
from marginlab.evaluation.job import run_fold
from marginlab.plugin.learners import resolve_learner
from marginlab.settings import Settings
from marginlab_boosting import AdaBoost
from marginlab_datasets import load

ROUNDS = 200
TARGETS = {1: 80, 3: 8}
TABLES = ("sonar", "ionosphere", "breast-cancer", "vehicle", "waveform", "digits", "dna", "spam", "satimage")
LEAVES = (7, 31, 127)


def compared(name: str, X: np.ndarray, y: np.ndarray, train: int, depth: int) -> Row:
    """Time both. Equal gains may go to different columns, so errors agree if they are within 0.2 points."""
    ours = AdaBoost(ROUNDS, depth)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=ROUNDS, random_state=0)
    (our_time, _), (peer_time, _) = race(
        lambda: ours.fit(X[:train], y[:train]), lambda: peer.fit(X[:train], y[:train])
    )
    our_error, peer_error = (1 - model.score(X[train:], y[train:]) for model in (ours, peer))
    return Row(
        f"AdaBoost, depth {depth}, {name}",
        our_time,
        peer_time,
        "scikit-learn",
        TARGETS[depth],
        agrees=our_error <= peer_error + 0.002,
        detail=f"(test error {our_error:.2%} against {peer_error:.2%})",
    )


def sampled(name: str, X: np.ndarray, y: np.ndarray, train: int) -> Row:
    """Time both. Their trees differ altogether, so errors agree if they are within half a point."""
    ours, whole = AdaBoost(800, 12, subsample=0.5), AdaBoost(400, 12)
    (our_time, _), (whole_time, _) = race(
        lambda: ours.fit(X[:train], y[:train]), lambda: whole.fit(X[:train], y[:train])
    )
    errors = [1 - model.score(X[train:], y[train:]) for model in (ours, whole)]
    detail = "(test error {:.2%} against {:.2%})".format(*errors)
    agrees = errors[0] <= errors[1] + 0.005
    return Row(f"AdaBoost on samples, {name}", our_time, whole_time, "all rows", 2, agrees, detail)


def lightgbm_labels(X: np.ndarray, y: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """Choose the tree size and the rounds on a fifth of the rows, fit on all of them, and predict."""
    import lightgbm

    K = int(y.max()) + 1
    objective = {"objective": "binary"} if K == 2 else {"objective": "multiclass", "num_class": K}
    params = {**objective, "num_threads": 1, "verbose": -1}
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    fitted_on = lightgbm.Dataset(X_fit, y_fit, params=params)
    held = lightgbm.Dataset(X_held, y_held, reference=fitted_on)
    tried = []
    for leaves in LEAVES:
        stop = lightgbm.early_stopping(20, verbose=False)
        model = lightgbm.train({**params, "num_leaves": leaves}, fitted_on, 1000, [held], callbacks=[stop])
        tried.append((min(model.best_score["valid_0"].values()), leaves, model.best_iteration))
    _, leaves, rounds = min(tried)
    scores = lightgbm.train({**params, "num_leaves": leaves}, lightgbm.Dataset(X, y), rounds).predict(X_new)
    return scores > 0.5 if K == 2 else scores.argmax(axis=1)


def tuned(name: str) -> np.ndarray:
    """Give our processor seconds and error, and then LightGBM's, as means over five folds."""
    data, learner, settings = load(name), resolve_learner("adaboost"), Settings()
    splits, measured = make_splits(data, settings), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(data.X, data.y):
        problem = Case(data, splits, settings, train, test, 0).problem()
        start = time.process_time()
        ours = run_fold(learner, problem).predictions
        middle = time.process_time()
        theirs = lightgbm_labels(data.X[train], data.y[train], data.X[test])
        end = time.process_time()
        y_new = data.y[test]
        measured.append([middle - start, np.mean(ours != y_new), end - middle, np.mean(theirs != y_new)])
    return np.mean(measured, axis=0)


def against_lightgbm() -> Iterator[Row]:
    """Time both on each table. The target is for the geometric mean, and so is the test of the errors."""
    tuned("iris")  # Loads both libraries' compiled code.
    measured = []
    for name in TABLES:
        ours, our_error, peer, peer_error = tuned(name)
        measured.append([np.log(ours), our_error, np.log(peer), peer_error])
        detail = f"(test error {our_error:.2%} against {peer_error:.2%})"
        yield Row(f"Tuned AdaBoost, {name}", ours, peer, "LightGBM", 2, True, detail)
    ours, our_error, peer, peer_error = np.mean(measured, axis=0)
    detail = f"(mean test error {our_error:.2%} against {peer_error:.2%})"
    agrees = our_error <= peer_error + 0.005
    yield Row("Tuned AdaBoost, geometric mean", np.exp(ours), np.exp(peer), "LightGBM", 2, agrees, detail)


def rows() -> Iterator[Row]:
    spam, letter = load("spam"), load("letter")
    shuffled = np.random.default_rng(0).permutation(len(spam.y))
    first_half = np.array([name <= "M" for name in letter.classes])
    for depth in TARGETS:
        yield compared("spam", spam.X[shuffled], spam.y[shuffled], 3601, depth)
        yield compared("letter A-M", letter.X, first_half[letter.y], 16000, depth)
    yield sampled("spam", spam.X[shuffled], spam.y[shuffled], 3601)
    yield sampled("letter", letter.X, letter.y, 16000)
    if find_spec("lightgbm"):
        yield from against_lightgbm()
