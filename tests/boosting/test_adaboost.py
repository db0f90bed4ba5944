import pickle
import signal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine, make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from marginlab import InputError, NoMargins
from marginlab_boosting import AdaBoost, reference
from marginlab_boosting.adaboost import PlainAdaBoost
from marginlab_boosting.plugin import adaboost_grid
from marginlab_boosting.splits import CRITERIA
from marginlab_boosting.weak import draw

XOR = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])
quick = settings(derandomize=True, deadline=None, max_examples=40)
problems = given(
    seed=st.integers(0, 10**6),
    classes=st.integers(2, 4),
    depth=st.integers(1, 4),
    criterion=st.sampled_from(CRITERIA),
)


def own_margins(model, X, y):
    return model.class_margins(X)[np.arange(len(y)), y]


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("classes", "depth", "leaf", "rate", "algorithm"),
    [(2, 1, 1, 1.0, "SAMME"), (2, 2, 3, 0.5, "M1"), (4, 1, 1, 1.0, "SAMME"), (3, 3, 2, 1.0, "M1")],
)
def test_adaboost_is_the_textbook_loop(textbook, table, criterion, classes, depth, leaf, rate, algorithm):
    X, y = table(0, classes=classes)
    X_new, weights = table(1)[0] + 0.001, np.linspace(1, 3, len(y))
    rounds = textbook.adaboost(X, y, weights, 12, depth, criterion, leaf, rate, algorithm == "SAMME")
    trees, errors, votes = zip(*rounds, strict=True)
    shares = sum(a * np.eye(classes)[tree(X_new)] for tree, a in zip(trees, votes, strict=True)) / sum(votes)
    margins = [[row[k] - np.delete(row, k).max() for k in range(classes)] for row in shares]

    model = AdaBoost(
        12, depth, criterion=criterion, min_samples_leaf=leaf, algorithm=algorithm, learning_rate=rate
    )
    model.fit(X, y, weights)
    assert model.estimator_errors_ == pytest.approx(errors)
    assert model.estimator_weights_ == pytest.approx(votes)
    assert model.class_margins(X_new) == pytest.approx(np.array(margins))
    assert (model.predict(X_new) == shares.argmax(axis=1)).all()


def test_stumps_of_least_error_are_the_plain_reference():
    random = np.random.default_rng(1)  # No two stumps tie on these rows.
    X = random.normal(size=(60, 3))
    y = np.sign(X.sum(axis=1) + random.normal(size=60))
    plain = reference.AdaBoost(20)
    plain.fit(X, y)
    model = AdaBoost(20, criterion="error").fit(X, y)
    assert model.estimator_weights_ / 2 == pytest.approx([alpha for alpha, _ in plain.rounds])


def test_a_sample_is_small_keeps_the_heavy_rows_and_has_the_right_weights_on_average():
    weights = np.random.default_rng(0).pareto(1, 200)
    weights /= weights.sum()
    samples = np.empty((2000, 200))
    for start, sample in zip(np.arange(2000) / 2000, samples, strict=True):
        draw(weights, 50.0, start, sample)
    assert (samples > 0).sum(axis=1).max() <= 50
    assert (samples[:, weights > 1 / 50] == weights[weights > 1 / 50]).all()
    assert samples.mean(axis=0) == pytest.approx(weights, abs=2e-5)


def test_trees_on_samples_are_smaller_and_their_vote_is_as_accurate():
    X, y = make_hastie_10_2(6000, random_state=0)
    whole, sampled = (AdaBoost(100, 8, subsample=share).fit(X[:1000], y[:1000]) for share in (1, 0.5))
    assert sampled.score(X[1000:], y[1000:]) > whole.score(X[1000:], y[1000:]) - 0.01
    nodes = [sum(len(tree.nodes) for tree in model.estimators_) for model in (whole, sampled)]
    assert nodes[1] < 0.8 * nodes[0]


def test_a_misleading_sample_does_not_end_boosting(table):
    assert len(AdaBoost(100, subsample=0.1).fit(*table(0)).estimators_) == 100


def test_a_sample_of_useless_columns_does_not_end_boosting():
    X = np.column_stack([np.zeros((40, 9)), np.arange(40)])
    assert len(AdaBoost(50, colsample=0.5).fit(X, np.arange(40) // 10 % 2).estimators_) == 50


def test_two_flawless_trees_on_different_columns_do_not_end_boosting():
    y = np.arange(60) % 4
    X = np.random.default_rng(0).normal(size=(60, 200)) + 3 * np.tile(np.eye(4)[y], 50)
    model = AdaBoost(50, 6, colsample=0.1).fit(X, y)
    assert model.estimator_errors_[0] == 0
    assert len(model.estimators_) == 50


def test_samples_of_columns_find_the_few_useful_ones_and_lose_no_accuracy():
    X = np.random.default_rng(0).normal(size=(3400, 200))
    y = X[:, 7] + X[:, 90] ** 2 > 1
    whole, sampled = (AdaBoost(200, 3, colsample=share).fit(X[:400], y[:400]) for share in (1, 0.1))
    assert sampled.score(X[400:], y[400:]) > whole.score(X[400:], y[400:]) - 0.01


def test_fits_on_samples_repeat_exactly(table):
    X, y = table(0, 200, 3)
    first, second = (AdaBoost(30, 3, subsample=0.5, colsample=0.5).fit(X, y) for _ in range(2))
    assert (first.class_margins(X) == second.class_margins(X)).all()


@pytest.mark.parametrize(
    ("rows", "fixed", "sampled"),
    [
        (50, {}, False),
        (51, {"max_depth": 3}, True),
        (51, {"max_depth": 3, "n_estimators": 9}, False),
        (51, {"subsample": 1}, False),
    ],
)
def test_only_tuning_on_more_than_a_few_rows_uses_samples(rows, fixed, sampled):
    grid = adaboost_grid(np.zeros((rows, 100)), fixed)
    assert ("subsample" in grid) == ("colsample" in grid) == sampled


def test_deep_trees_do_not_chase_the_noise_of_many_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 4))
    y = X[:, 0] + rng.normal(size=len(X)) > 0  # The best error is 25%.
    tuned = {name: values[-1] for name, values in adaboost_grid(X[:20_000], {}).items()}
    damped, plain = (
        np.mean(PlainAdaBoost(**tuned | change).fit(X[:20_000], y[:20_000]).predict(X[20_000:]) != y[20_000:])
        for change in ({"n_estimators": 60}, {"n_estimators": 60, "learning_rate": 1})
    )
    assert damped < plain - 0.01


def test_trees_on_sparse_rows_may_grow_deep_enough_to_reach_rare_columns():
    rng = np.random.default_rng(0)
    codes = rng.integers(100, size=(14_000, 10)) + 100 * np.arange(10)
    X = sparse.csr_array((np.ones(codes.size), codes.ravel(), 10 * np.arange(len(codes) + 1)))
    y = rng.normal(size=1000)[codes].sum(axis=1) > 0

    def error_at_deepest(rows):
        tuned = {name: values[-1] for name, values in adaboost_grid(rows, {}).items()} | {"n_estimators": 100}
        return np.mean(PlainAdaBoost(**tuned).fit(X[:12_000], y[:12_000]).predict(X[12_000:]) != y[12_000:])

    assert error_at_deepest(X) < error_at_deepest(np.zeros(X.shape)) - 0.03


def test_the_registered_learner_gives_the_estimators_margins(table):
    (X, y), X_new = table(0, classes=3), table(1)[0]
    plain, estimator = (each(20, 3, colsample=0.5).fit(X, y) for each in (PlainAdaBoost, AdaBoost))
    assert (plain.class_margins(X_new) == estimator.class_margins(X_new)).all()


@pytest.mark.parametrize(
    ("rows", "message"), [([[0.0]], "1 columns"), ([0.0, 1.0], "a table"), ([[0.0, np.nan]], "finite")]
)
def test_the_registered_learner_refuses_rows_that_it_cannot_read(rows, message):
    with pytest.raises(InputError, match=message):
        PlainAdaBoost(2, 2).fit(*XOR).predict(rows)


def test_a_model_saved_under_its_old_name_and_without_colsample_loads_and_refits(table):
    X, y = table(0)
    model = AdaBoost(10, 2).fit(X, y)
    margins = model.class_margins(X)
    del model.colsample
    saved = pickle.dumps(model, protocol=0).replace(b"boosting.estimator\n", b"boosting.adaboost\n")
    assert b"marginlab_boosting.adaboost\nAdaBoost" in saved
    loaded = pickle.loads(saved)
    assert loaded.get_params() == AdaBoost(10, 2).get_params()
    assert (loaded.class_margins(X) == margins).all()
    assert (loaded.fit(X, y).class_margins(X) == margins).all()


def test_two_class_scores_are_half_of_scikit_learns():
    X, y = load_breast_cancer(return_X_y=True)
    theirs = AdaBoostClassifier(n_estimators=30, random_state=0).fit(X, y)
    assert AdaBoost(30).fit(X, y).decision_function(X) == pytest.approx(theirs.decision_function(X) / 2)


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_one_stump_that_separates_the_classes_is_the_whole_vote(unit):
    X, y = unit * np.array([[1.0], [2], [3], [4]]), np.array([0, 0, 1, 1])
    model = AdaBoost().fit(X, y)
    assert model.fit_facts()["rounds"] == 1
    assert list(model.decision_function(X)) == [-1, -1, 1, 1]
    assert list(own_margins(model, X, y)) == [1, 1, 1, 1]


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("copies", [1, 3, 5, 7])
def test_no_stump_beats_chance_on_xor(copies, criterion):
    X, y = np.tile(XOR[0], (copies, 1)), np.tile(XOR[1], copies)
    with pytest.warns(UserWarning, match="no weak learner beats chance"):
        model = AdaBoost(criterion=criterion).fit(X, y)
    assert "no weak learner beats chance" in model.fit_facts()["note"]
    assert not model.predict(X).any()
    assert np.isfinite(model.decision_function(X)).all()
    with pytest.raises(NoMargins, match="no weak learner beats chance"):
        model.class_margins(X)


@pytest.mark.filterwarnings("error")
def test_tuning_on_xor_passes_over_stumps_quietly_and_finds_the_tree():
    path = AdaBoost().predict_path(*XOR, XOR[0], [{"max_depth": 1}, {"max_depth": 2}])
    assert path.tolist() == [[0, 0, 0, 0], [0, 0, 1, 1]]


def test_m1_stumps_cannot_start_on_many_classes_and_samme_stumps_can():
    X, y = np.arange(12.0)[:, None], np.arange(12) // 2
    with pytest.warns(UserWarning, match="for M1, an error of 1/2"):
        AdaBoost(algorithm="M1").fit(X, y)
    assert AdaBoost().fit(X, y).estimator_errors_[0] == pytest.approx(2 / 3)


def test_boosting_goes_on_past_a_flawless_tree_and_beats_it():
    X, y = load_wine(return_X_y=True)
    model = AdaBoost(100, 12).fit(X, y)
    assert model.estimator_errors_[0] == 0
    assert model.estimators_[1].depth == model.estimators_[0].depth - 1
    assert len(model.estimators_) == 100
    assert own_margins(model, X, y).min() > 0
    assert cross_val_score(model, X, y).mean() > cross_val_score(AdaBoost(1, 12), X, y).mean() + 0.03


def test_a_class_of_weight_zero_is_as_good_as_absent_and_the_others_keep_their_labels(table):
    X, y = table(0, classes=3)
    names = np.array(["a", "b", "c"])[y]
    weighted, without = AdaBoost(20).fit(X, names, y > 0), AdaBoost(20).fit(X[y > 0], names[y > 0])
    assert list(weighted.classes_) == ["a", "b", "c"]
    assert (weighted.predict(X) == without.predict(X)).all()
    assert weighted.estimator_weights_ == pytest.approx(without.estimator_weights_)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_weights_that_are_negative_or_not_finite_are_refused(weight):
    with pytest.raises(InputError, match="sample_weight"):
        AdaBoost().fit(*XOR, [1, 1, 1, weight])


@quick
@problems
def test_shifting_and_stretching_columns_changes_no_margin(table, seed, classes, depth, criterion):
    (X, y), X_new = table(seed, classes=classes), table(seed + 1)[0]
    model = AdaBoost(15, depth, criterion=criterion)
    before = model.fit(X, y).class_margins(X_new)
    stretch, shift = [1e-9, 0.3, 1, 1e6, 7], [0, 20000, -5, 1.7e9, 0.1]
    assert model.fit(X * stretch + shift, y).class_margins(X_new * stretch + shift) == pytest.approx(before)


@quick
@problems
def test_the_order_of_rows_changes_no_margin(table, seed, classes, depth, criterion):
    (X, y), X_new = table(seed, classes=classes), table(seed + 1)[0]
    model, order = AdaBoost(15, depth, criterion=criterion), np.random.default_rng(seed).permutation(len(y))
    before = model.fit(X, y).class_margins(X_new)
    assert model.fit(X[order], y[order]).class_margins(X_new) == pytest.approx(before)


@quick
@problems
def test_renaming_classes_only_reorders_the_margins(table, seed, classes, depth, criterion):
    (X, y), X_new = table(seed, classes=classes), table(seed + 1)[0]
    # Unequal weights, since a tied leaf goes to whichever class is named first.
    model, weights = (
        AdaBoost(15, depth, criterion=criterion),
        np.random.default_rng(seed).uniform(1, 2, len(y)),
    )
    before = model.fit(X, y, weights).class_margins(X_new)
    renamed = np.array(["z", "y", "x", "w"])[y]
    assert model.fit(X, renamed, weights).class_margins(X_new)[:, ::-1] == pytest.approx(before)


@quick
@given(
    seed=st.integers(0, 10**6),
    depth=st.integers(1, 8),
    theta=st.sampled_from([0, 0.05, 0.2]),
    subsample=st.sampled_from([1, 0.5]),
)
def test_training_margins_obey_the_bound_after_every_round(table, seed, depth, theta, subsample):
    X, y = table(seed)
    model = AdaBoost(40, depth, subsample=subsample).fit(X, y)
    e, a = model.estimator_errors_, model.estimator_weights_ / 2
    bounds = np.cumprod(np.exp(theta * a) * ((1 - e) * np.exp(-a) + e * np.exp(a)))
    for margins, bound in zip(model.staged_class_margins(X), bounds, strict=True):
        assert (margins[np.arange(len(y)), y] <= theta).mean() <= bound


@pytest.mark.parametrize(("weights", "margin"), [(range(1, 9), 1 / 3), (range(8, 0, -1), 3 / 8)])
def test_where_adaboost_settles_on_rudins_matrix_depends_on_where_it_starts(rudin, weights, margin):
    X, y = rudin
    model = AdaBoost(10_000, criterion="error").fit(X, y, [*weights, *weights])
    assert own_margins(model, X, y).min() == pytest.approx(margin, abs=1e-3)


@pytest.mark.parametrize("rate", [1e-6, 1.0, 50.0])
def test_a_long_run_of_deep_trees_stays_finite(table, rate):
    X, y = table(0, classes=3)
    model = AdaBoost(1000, 5, learning_rate=rate).fit(X, y)
    assert np.abs(model.class_margins(X)).max() <= 1


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(max_depth=2), "sklearn.tree.DecisionTreeClassifier"]
)
def test_boosting_scikit_learns_trees_repeats_our_own(table, estimator):
    X, y = table(0, 200, 3)
    weights = np.random.default_rng(0).uniform(1, 2, len(y))
    borrowed = AdaBoost(10, 2, estimator=estimator, random_state=0).fit(X, y, weights)
    assert borrowed.class_margins(X) == pytest.approx(AdaBoost(10, 2).fit(X, y, weights).class_margins(X))


def test_the_first_round_of_a_penalised_weak_learner_is_its_ordinary_fit(table):
    X, y = table(0)
    first = AdaBoost(1, estimator=LogisticRegression()).fit(X, y).estimators_[0]
    assert first.model.coef_ == pytest.approx(LogisticRegression().fit(X, y).coef_)


class WrongLabels:
    def fit(self, X, y, sample_weight):
        return self

    def predict(self, X):
        return np.full(len(X), -1)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_estimators": 0}, "n_estimators must be a whole number"),
        ({"max_depth": 2.5}, "max_depth must be a whole number"),
        ({"min_samples_leaf": True}, "min_samples_leaf must be a whole number"),
        ({"criterion": "gain"}, "gini, entropy or error"),
        ({"algorithm": "M2"}, "SAMME or M1"),
        ({"subsample": 50}, "subsample is a share"),
        ({"colsample": 2}, "colsample is a share"),
        ({"learning_rate": "fast"}, "learning_rate must be"),
        ({"estimator": "sklearn.tree.Oak"}, "'sklearn.tree.Oak' cannot be made"),
        ({"estimator": "sklearn.neighbors.KNeighborsClassifier"}, "takes no sample_weight"),
        ({"estimator": WrongLabels()}, "one of the labels it was given"),
    ],
)
def test_a_bad_parameter_is_named(params, message):
    with pytest.raises(InputError, match=message):
        AdaBoost(**params).fit(*XOR)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_endless_fit_can_be_interrupted(table):
    X, y = table(0, 2000)
    AdaBoost(1).fit(X, y)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(10):
            with pytest.raises(KeyboardInterrupt):
                # Python drops an interrupt that lands in a finaliser, so the timer repeats.
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 1)
                AdaBoost(10**6, 4).fit(X, y)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
