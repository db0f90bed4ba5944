"""`fit_model`, called in this process."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from sklearn.svm import SVC

import marginlab
from marginlab.engine.splitting import make_splits
from marginlab.engine.trials import all_rows
from marginlab.errors import LearnerFault
from marginlab.evaluation.fitting import fit_model
from marginlab.plugin.foreign import unwrap
from marginlab.plugin.learners import resolve_learner, with_step
from marginlab.plugin.models import load_learner
from marginlab.settings import Settings


def fit(learner, source, **options):
    data, chosen = marginlab.load_dataset(source), Settings(**options)
    training = all_rows(data, make_splits(data, chosen), chosen).problem().training
    return fit_model(load_learner(resolve_learner(learner)), training, chosen)


def overlapping(labels):
    rng = np.random.default_rng(0)
    y = np.arange(120) % len(labels)
    return rng.normal(size=(120, 2)) + 0.3 * y[:, None], np.array(labels)[y]


@pytest.mark.parametrize(
    ("labels", "learner", "favoured"),
    [
        ([1, 2], "svm:C=1,gamma=1,class_weight={1:20}", "1"),
        ([-1, 1], "svm:C=1,gamma=1,class_weight={-1:20}", "-1"),
        (["ham", "spam"], "sklearn.svm.SVC:class_weight={'spam':20}", "spam"),
        (["<=50K", ">50K"], "svm:C=1,gamma=1,class_weight={>50K:20,<=50K:1}", ">50K"),
        ([1, 2, 3], make_pipeline(LogisticRegression(class_weight={1: 20})), "1"),
        ([1, 2], GridSearchCV(SVC(), {"class_weight": [{1: 20}]}, cv=2), "1"),
        ([False, True], lambda: SVC(class_weight={False: 20}), "False"),
        ([5, 7], "sklearn.dummy.DummyClassifier:strategy=constant,constant=7", "7"),
    ],
)
def test_labels_in_parameters_are_the_users_labels(labels, learner, favoured):
    data = marginlab.load_dataset(overlapping(labels))
    predicted = fit(learner, data).predict(data.X).labels
    assert np.mean(predicted == data.classes.index(favoured)) > 0.9


def test_a_weight_for_a_label_that_the_data_lacks_is_refused():
    with pytest.raises(marginlab.UsageError, match="names 0, which is not among the data's labels"):
        fit("svm:class_weight={0:20}", overlapping([1, 2]))


def test_a_sorted_file_reaches_fit_shuffled():
    class Remembers:
        def fit(self, X, y):
            self.y = y

        def predict(self, X):
            return np.zeros(len(X))

    X, y = overlapping([0, 1])
    assert np.count_nonzero(np.diff(fit(Remembers, (X, np.sort(y))).estimator.y)) > 40


def test_hopeless_candidates_leave_the_race_and_the_best_wins():
    fits = []

    class Cut:
        tuning_grid = {"at": [-3, -2, -0.05, 0, 2, 3]}  # noqa: RUF012

        def __init__(self, at=0):
            self.at = at

        def fit(self, X, y):
            fits.append(self.at)

        def predict(self, X):
            return (X[:, 0] > self.at).astype(int)

    X = np.random.default_rng(0).normal(size=(1000, 1))
    X -= X.mean()
    assert fit(Cut, (X, X[:, 0] > 0)).params == {"at": 0}
    assert [fits.count(at) for at in (-3, -2, 2, 3)] == [1] * 4


@pytest.mark.parametrize("ignores_labels", [True, False])
def test_a_step_that_uses_labels_never_sees_those_of_an_inner_test_fold(ignores_labels):
    sizes = []

    class Spy:
        def fit(self, X, y):
            sizes.append(len(y))

        def transform(self, X):
            return X

    Spy.ignores_labels = ignores_labels
    base = resolve_learner(SVC).with_spec(grid={"C": [1, 10]})
    fit(with_step(marginlab.StepSpec("spy", "", Spy), base), overlapping([0, 1]))
    assert sizes[0] == 120 and set(sizes[1:]) <= {60}
    assert len(sizes) == 1 if ignores_labels else len(sizes) > 1


def test_svc_margins_come_from_its_own_support_vectors_after_a_target_encoder():
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(150, 2)).astype(float)
    y = (X[:, 0] % 2 + rng.normal(0, 0.3, 150) > 0.5).astype(int)
    model = fit(make_pipeline(TargetEncoder(), SVC(gamma=2)), (X, y), scale="none")
    svc = model.estimator[-1]
    gram = np.exp(-2 * ((svc.support_vectors_[:, None] - svc.support_vectors_) ** 2).sum(axis=2))
    norm = np.sqrt(svc.dual_coef_[0] @ gram @ svc.dual_coef_[0])
    assert model.predict(X).margins[:, 1] == pytest.approx(model.estimator.decision_function(X) / norm)


def test_a_sparse_step_before_a_multiclass_svc_gives_the_dense_margins():
    X, y = overlapping([0, 1, 2])
    dense, stored = (
        fit(make_pipeline(FunctionTransformer(step), SVC(gamma=1, tol=1e-8)), (X, y)).predict(X)
        for step in (np.asarray, sparse.csr_matrix)
    )
    assert stored.margins == pytest.approx(dense.margins, abs=1e-5)


def test_a_resampler_in_a_pipeline_and_a_column_of_predictions_are_understood():
    class Resampler:
        def fit_resample(self, X, y):
            return X, y

    class Column(LogisticRegression):
        def predict(self, X):
            return super().predict(X)[:, None]

    X, y = overlapping([0, 1, 2])
    core, transform = unwrap(make_pipeline(Resampler(), "passthrough", last := Column()))
    assert core is last and transform(X) is X
    assert (fit(Column, (X, y)).predict(X).labels == fit(LogisticRegression, (X, y)).predict(X).labels).all()


def test_broken_scores_cost_the_margins_and_not_the_predictions():
    class Broken(LogisticRegression):
        def predict(self, X):
            return (X[:, 0] > 0).astype(int)

        def decision_function(self, X):
            raise RuntimeError("no scores today")

    X, y = overlapping([0, 1])
    model = fit(Broken, (X, y), scale="none")
    assert (model.predict(X).labels == (X[:, 0] > 0)).all() and model.predict(X).margins is None
    assert "no scores today" in model.predictor.no_margins


@pytest.mark.filterwarnings("default")
def test_a_scikit_learn_fit_that_stops_early_did_not_converge():
    assert fit("sklearn.svm.SVC:max_iter=5", overlapping([0, 1])).facts == {"converged": False}
    assert not fit("sklearn.svm.SVC", overlapping([0, 1])).facts


def test_a_learner_of_counts_gets_them_unscaled():
    X = np.random.default_rng(0).poisson([[1, 5]] * 30 + [[5, 1]] * 30).astype(float)
    y = np.arange(60) // 30
    model = fit(MultinomialNB, (X, y))
    assert model.predict(X).probabilities == pytest.approx(MultinomialNB().fit(X, y).predict_proba(X))
    assert "not scaled" in model.notes[0]


class Dense:
    def fit(self, X, y):
        self.given = X

    def predict(self, X):
        return np.zeros(X.shape[0])


class Sparse(Dense):
    accepts_sparse = True


def test_sparse_rows_and_wide_categories_stay_sparse_for_a_learner_that_takes_them(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    words = sparse.random_array((600, 900), density=0.01, format="csr", random_state=rng), y
    levels = pd.DataFrame(rng.integers(90, size=(600, 4))).map("v{}".format).add_prefix("c")
    for source in words, (levels, y):
        stored, dense = (fit(each, source).estimator.given for each in (Sparse, Dense))
        assert sparse.issparse(stored) and (stored.toarray() == dense).all()
    monkeypatch.setattr("marginlab.evaluation.preprocessing.MOST_DENSE_CELLS", 1000)
    with pytest.raises(LearnerFault, match="needs dense rows"):
        fit(Dense, words)


def reviews():
    rng = np.random.default_rng(0)
    filler = np.array(
        [
            "the",
            "film",
            "was",
            "a",
            "long",
            "story",
            "about",
            "some",
            "people",
            "in",
            "town",
            "and",
            "their",
            "dog",
        ]
    )
    y = np.arange(80) % 2
    texts = [" ".join([*rng.choice(filler, 9), ("dull", "superb")[k], f"only{n}"]) for n, k in enumerate(y)]
    return pd.DataFrame({"review": texts}), y


def test_words_are_learnt_from_training_rows_and_a_text_pipeline_gets_the_raw_column():
    data = marginlab.load_dataset(reviews())
    model = fit("logistic", data, tune=False)
    names = model.preprocessor.names(data.features)
    assert "review: superb" in names and not any("only" in name for name in names)
    own = fit(make_pipeline(CountVectorizer(), MultinomialNB()), data)
    assert "only7" in own.estimator[0].vocabulary_
    assert all((each.predict(data.X).labels == data.y).all() for each in (model, own))
