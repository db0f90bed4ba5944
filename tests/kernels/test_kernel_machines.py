"""What the SVM and the perceptron share."""

import itertools
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info

import marginlab
from marginlab import InputError, NoMargins
from marginlab.engine.summary import summarise
from marginlab.kernels import DuelFit, KernelMachine, affordable_rows, sizes
from marginlab_perceptron import Perceptron
from marginlab_perceptron.core import PerceptronCore
from marginlab_perceptron.plugin import grid as perceptron_grid
from marginlab_svm import SVM
from marginlab_svm.core import SVMCore
from marginlab_svm.plugin import grid as svm_grid

both = pytest.mark.parametrize("Machine", [SVM, Perceptron])
KERNELS = [
    {"kernel": "linear"},
    {"kernel": "rbf", "gamma": 0.3},
    {"kernel": "poly", "gamma": 0.3, "degree": 2, "coef0": 1},
]


def blobs(rows, classes):
    return make_classification(rows, 5, n_informative=4, n_redundant=0, n_classes=classes, random_state=0)


@pytest.mark.parametrize("model", [SVM(tol=1e-9), Perceptron(), Perceptron(average=True)], ids=repr)
def test_scikit_learns_checks_all_pass(model):
    """Weights must equal repeated rows to seven digits, which takes a tolerance to match."""
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(r["status"] == "passed" for r in results) > 40


@both
def test_it_is_tuned_inside_a_pipeline(Machine):
    name = f"{Machine.__name__.lower()}__gamma"
    search = GridSearchCV(make_pipeline(StandardScaler(), Machine()), {name: [1000, 0.1]}, cv=3)
    search.fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {name: 0.1}
    assert search.best_score_ > 0.9


@both
@pytest.mark.parametrize("params", KERNELS, ids=lambda params: params["kernel"])
@pytest.mark.parametrize("classes", [2, 4])
def test_margins_equal_their_definition_from_separate_two_class_fits(Machine, params, classes):
    X, y = blobs(160, classes)
    X, y, new = X[:120] + 1, y[:120], X[120:] + 1
    settings = params | ({"tol": 1e-9} if Machine is SVM else {})

    def K(A, B):
        return pairwise_kernels(A, B, params["kernel"], filter_params=True, **params)

    radius = np.sqrt(K(X, X).diagonal().max())
    expected = np.full((len(new), classes), np.inf)
    for first, second in itertools.combinations(range(classes), 2):
        rows = np.isin(y, [first, second])
        duel = Machine(**settings).fit(X[rows], y[rows])
        coef, vectors = duel.dual_coef_[0], X[rows][duel.support_]
        f, norm = K(new, vectors) @ coef + duel.intercept_[0], np.sqrt(coef @ K(vectors, vectors) @ coef)
        np.testing.assert_allclose(duel.decision_function(new), f, atol=1e-7)
        assert duel.weight_norm_[0] == pytest.approx(norm)
        expected[:, first] = np.minimum(expected[:, first], -f / norm / radius)
        expected[:, second] = np.minimum(expected[:, second], f / norm / radius)

    model = Machine(**settings).fit(X, y)
    np.testing.assert_allclose(model.class_margins(new), expected, atol=1e-6)
    np.testing.assert_array_equal(model.predict(new), expected.argmax(axis=1))


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (SVM(), {"C": [100, 0.05, 1, 10], "gamma": [0.03, None, 1]}),
        (SVM(), {"C": [0.1, 5], "kernel": ["linear", "poly"], "loss": ["hinge", "squared_hinge"]}),
        (SVM(gamma=2), {"C": [1, np.inf], "class_weight": [None, {0: 5}, "balanced"]}),
        (
            Perceptron(max_iter=9),
            {"gamma": [0.1, 0.3, 1], "average": [False, True], "kernel": ["rbf", "linear"]},
        ),
    ],
)
@pytest.mark.parametrize(("rows", "classes"), [(150, 3), (1000, 2)])
def test_the_tuning_path_predicts_as_refitting_does(model, grid, rows, classes):
    X, y = blobs(rows + 200, classes)
    X, y, new, candidates = X[:rows], y[:rows] * 2, X[rows:], list(ParameterGrid(grid))
    before = dict(vars(model))
    path = model.margins_path(X, y, new, candidates)
    refits = np.array([clone(model).set_params(**one).fit(X, y).class_margins(new) for one in candidates])
    assert abs(path - refits).max() < (0.002 if rows < 500 else 0.1) * abs(refits).max()
    labels = model.predict_path(X, y, new, candidates)
    assert (labels != 2 * refits.argmax(axis=2)).sum(axis=1).max() <= (1 if rows < 500 else 4)
    assert len(np.unique(labels, axis=0)) >= len(candidates) / 2
    assert vars(model) == before


@pytest.mark.parametrize("model", [SVM(), Perceptron(max_iter=2, cache_size=5)], ids=repr)
@pytest.mark.parametrize(("rows", "classes"), [(9000, 2), (2000, 4)])
def test_threads_change_no_bit_and_leave_nothing_behind(model, rows, classes, monkeypatch):
    X, y = blobs(rows, classes)
    before = threading.active_count(), threadpool_info()
    scores = []
    for count in "13":
        monkeypatch.setenv("MARGINLAB_THREADS", count)
        scores.append(clone(model).fit(X, y).decision_function(X[:2000]))
    np.testing.assert_array_equal(*scores)
    assert (threading.active_count(), threadpool_info()) == before


@both
@pytest.mark.parametrize("rows", [100, 1000])
def test_a_function_works_as_the_kernel_that_it_computes(Machine, rows):
    X, y = blobs(rows, 2)
    ours, given = (Machine(**kernel).fit(X, y) for kernel in ({"gamma": 0.5}, {"kernel": RBF(1.0)}))
    np.testing.assert_allclose(given.class_margins(X), ours.class_margins(X), atol=1e-3)


@both
def test_xor_is_learnt_with_the_quadratic_kernel(Machine):
    X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, 0, 0]
    assert Machine(kernel="poly", degree=2, gamma=1, coef0=0).fit(X, y).predict(X).tolist() == y


@both
def test_an_indefinite_kernel_is_named_and_gives_predictions_but_no_margins(Machine):
    model = Machine(kernel=lambda A, B: np.tanh(A @ B.T)).fit([[1], [3]], [0, 1])
    with pytest.raises(NoMargins, match="kernel is indefinite"):
        model.class_margins([[1]])
    assert np.isfinite(model.decision_function([[1], [3]])).all()
    assert "norm(w)" not in model.fit_facts()


class RoundedBelowZero(KernelMachine):
    """A learner whose solver finds a w of no length, with the rounding of float32."""

    def __init__(self, kernel="rbf", gamma=1.0, degree=3, coef0=0.0, cache_size=200):
        vars(self).update(kernel=kernel, gamma=gamma, degree=degree, coef0=coef0, cache_size=cache_size)

    def check_parameters(self):
        pass

    @classmethod
    def solve_duel(cls, models, duel, gram):
        return [DuelFit(duel.y, 1.0, -1e-7, True) for _ in models]


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_rounding_never_makes_an_inner_product_indefinite(kernel):
    model = RoundedBelowZero(kernel).fit([[1], [1]], [0, 1])
    assert model.weight_norm_[0] == 0
    with pytest.raises(NoMargins, match="vanishes"):
        model.class_margins([[1]])


def test_an_indefinite_kernel_is_caught_though_the_squared_norm_is_positive():
    X, y = blobs(100, 2)
    model = SVM(C=0.1, kernel=lambda A, B: np.tanh(A @ B.T / 10)).fit(X, y)
    assert model.weight_norm_[0] > 0
    with pytest.raises(NoMargins, match="indefinite"):
        model.class_margins(X)


@both
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_constant_rows_give_a_constant_prediction_and_no_margins(Machine, kernel, value):
    X = np.full((6, 1), value)
    model = Machine(kernel=kernel).fit(X, [0, 0, 0, 0, 1, 2])
    assert len(set(model.predict(X))) == 1
    with pytest.raises(NoMargins):
        model.class_margins(X)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_that_always_predicts_one_class_still_ranks_the_rows(classes):
    X, y = blobs(100, classes)
    y[15:] = 0
    model = SVM(C=0.01).fit(X, y)
    assert set(model.predict(X)) == {0}
    scores = model.class_margins(X)[:, 1]
    assert scores[y == 1].mean() > scores[y == 0].mean()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVM(kernel="lineer"), "Did you mean 'linear'"),
        (SVM(C=0), "C must be a number above 0"),
        (SVM(C=float("nan")), "C must be"),
        (SVM(C="big"), "C must be"),
        (SVM(gamma=-1), "gamma must be"),
        (SVM(degree=2.5), "degree must be a whole number"),
        (SVM(coef0="a"), "coef0 must be"),
        (SVM(loss="square"), "hinge or squared_hinge"),
        (SVM(tol=2), "tol must be below 1"),
        (SVM(class_weight="even"), "class_weight must be"),
        (SVM(class_weight={"a": 2}), "class_weight names 'a'"),
        (Perceptron(max_iter=0), "max_iter must be"),
        (Perceptron(shuffle="no"), "shuffle must be True or False"),
        (Perceptron(dual=False), "needs kernel=linear"),
        (Perceptron(random_state=-1), "random_state must be"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(("Machine", "grid"), [(SVM, svm_grid), (Perceptron, perceptron_grid)])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_the_default_grid_holds_a_good_model_for_each_kernel(Machine, grid, kernel):
    X, y = load_iris(return_X_y=True)
    X = StandardScaler().fit_transform(X)
    axes = grid(X, {"kernel": kernel})
    path = Machine(kernel=kernel).predict_path(X[::2], y[::2], X[1::2], list(ParameterGrid(axes)))
    assert ("gamma" in axes) == (kernel != "linear")
    assert (path == y[1::2]).mean(axis=1).max() > 0.92


@pytest.mark.parametrize(
    "model",
    [SVM(tol=1e-8), SVM(1e4, "linear", tol=1e-8), SVM(loss="squared_hinge", tol=1e-8), Perceptron()],
    ids=repr,
)
def test_tiny_duels_solved_together_equal_those_solved_one_by_one(model):
    X, y = blobs(90, 6)
    together = clone(model).fit(X, y)
    alone = clone(model).set_params(cache_size=0.01).fit(X, y)
    np.testing.assert_allclose(together.class_margins(X), alone.class_margins(X), atol=1e-6)
    assert len(together.duels_[:]) == 15
    for ours, expected in zip(pickle.loads(pickle.dumps(together)).duels_, alone.duels_, strict=True):
        for name in vars(expected).keys() - {"steps"}:
            np.testing.assert_allclose(getattr(ours, name), getattr(expected, name), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["svm", "perceptron"])
def test_very_large_data_is_sampled_and_the_report_says_so(name, monkeypatch):
    monkeypatch.setattr(sizes, "MOST_ROWS", 1000)
    X, y = blobs(3000, 2)
    learners = [name, f"{name}:max_rows=None"]
    run = marginlab.compare((X, y), learners, folds=2, tune=False, executor="inline")
    sampled, whole, _ = (learner.folds[0].fit.facts for learner in run.record.datasets[0].learners)
    assert sampled["trained on"] == "1,000 of 1,500 rows"
    assert "trained on" not in whole


def test_wider_rows_get_a_smaller_sample_and_a_sparse_linear_fit_needs_none():
    narrow, wide, text = np.ones((1, 20)), np.ones((1, 800)), sparse.eye_array(9, format="csr")
    assert affordable_rows(wide, {}) < affordable_rows(narrow, {}) == affordable_rows(text, {})
    assert affordable_rows(text, {"kernel": "linear"}) is None


@pytest.mark.parametrize(
    ("model", "rows", "kind"),
    [
        (SVM(gamma=0.2), 200, "guarantee"),
        (SVM(gamma=0.2, tol=0.5), 200, "estimate"),
        (SVM(gamma=0.2), 100, None),
        (Perceptron(gamma=0.2), 200, "guarantee"),
        (Perceptron(gamma=0.2), 100, None),
    ],
    ids=repr,
)
def test_compression_is_a_guarantee_only_for_an_exact_fit_to_all_the_rows(model, rows, kind):
    X, y = blobs(200, 2)
    model.fit(X[:rows], y[:rows])
    [bound] = [each for each in model.bounds(X, y, 0.05) if each.name == "compression"]
    assert (None if bound.value is None else bound.kind) == kind


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), (1, -1), ("yes", "no")])
def test_class_weight_means_the_labels_given_to_fit(labels):
    X, y = blobs(100, 2)
    named = np.array(labels)[y]
    by_label = SVM(gamma=0.2, class_weight={labels[0]: 20}).fit(X, named)
    by_row = SVM(gamma=0.2).fit(X, named, sample_weight=np.where(y == 0, 20, 1))
    np.testing.assert_array_equal(by_label.decision_function(X), by_row.decision_function(X))


def test_registering_the_learners_imports_no_numerical_library():
    code = "import sys, marginlab_svm.plugin, marginlab_perceptron.plugin; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_tuning_and_fitting_the_registered_learners_imports_no_large_library():
    code = """
import sys, numpy as np, marginlab_svm.preload, marginlab_perceptron.preload
from marginlab.lazy import resolve
X, y = np.random.default_rng(0).normal(size=(1200, 3)), np.arange(1200) % 2
for package in "marginlab_svm", "marginlab_perceptron":
    [spec] = resolve(f"{package}.plugin:marginlab_learners")()
    model = resolve(spec.factory)(**spec.params)
    model.predict_path(X, y, X, [{"gamma": gamma} for gamma in spec.grid(X, {})["gamma"]])
    model.fit(X, y).class_margins(X)
print(*sys.modules.keys() & {"sklearn", "pandas", "scipy.stats"})
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize(("Core", "Machine"), [(SVMCore, SVM), (PerceptronCore, Perceptron)])
def test_the_plain_core_is_the_estimator_without_scikit_learn(Core, Machine):
    X, y = blobs(200, 3)
    core, estimator = Core(kernel="linear").fit(X, y), Machine(kernel="linear").fit(X, y)
    assert core.get_params() == estimator.get_params()
    for name in "classes_", "n_features_in_", "support_", "dual_coef_", "intercept_", "coef_", "n_iter_":
        np.testing.assert_array_equal(getattr(core, name), getattr(estimator, name))
    np.testing.assert_array_equal(core.decision_function(X), estimator.decision_function(X))


@pytest.mark.parametrize(("rows", "message"), [([[np.nan]], "NaN"), ([[1, 2]], "2 features"), ([1], "shape")])
def test_the_plain_core_refuses_rows_that_it_cannot_score(rows, message):
    with pytest.raises(InputError, match=message):
        SVMCore().fit([[0], [1]], [0, 1]).predict(rows)


def test_tuning_by_auc_prefers_a_candidate_that_also_finds_the_rare_class():
    """Every C ranks these rows perfectly, but a small one labels them all as the common class."""
    y = np.arange(300) % 15 == 0
    X = np.random.default_rng(0).normal(size=(300, 40)) + 1.5 * y[:, None]
    run = marginlab.compare((X, y), "svm:gamma=0.00001", metric="auc", folds=2, executor="inline")
    assert summarise(run.record.datasets[0]).results[0].error < 0.02
