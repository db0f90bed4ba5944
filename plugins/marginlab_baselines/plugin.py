"""Registers the baseline, and scikit-learn's learners under the names that a course uses."""

from collections.abc import Mapping
from typing import Any

import marginlab
from marginlab import LearnerSpec

CLASSIC = "marginlab_baselines.classic"
# With none at all, LDA ignores a column that is constant within each class: the best column there can be.
LEAST_SHRINKAGE = 1e-10
# The slower learners take a few minutes on this many rows, which is within a job's default time limit.
MAX_ROWS = 100_000


def knn_grid(X: Any, params: Mapping[str, Any]) -> dict[str, list[int]]:
    """List neighbourhoods of under half the rows, as a larger one is little more than the majority."""
    return {"n_neighbors": [k for k in (1, 3, 5, 9, 15, 25, 45) if k == 1 or k < X.shape[0] / 2]}


def logistic_grid(X: Any, params: Mapping[str, Any]) -> dict[str, list[float]]:
    """List the penalties to try. From version 1.10, scikit-learn takes alpha = 1/C in place of C."""
    from sklearn.linear_model import LogisticRegression

    name = "alpha" if "alpha" in LogisticRegression().get_params() else "C"
    return {} if "C" in params else {name: [0.01, 0.1, 1.0, 10.0, 100.0]}


def gradient_grid(X: Any, params: Mapping[str, Any]) -> dict[str, list[int]]:
    """List sizes round scikit-learn's defaults, whose 20 rows a leaf would leave a small table unsplit.

    Large data is tuned on a sample, which would favour a model too small for all of it, so none is offered.
    """
    rows = X.shape[0]
    leaves, rounds = ([31], [100, 200]) if rows > 20_000 else ([6, 31], [25, 50, 100, 200])
    return {"min_samples_leaf": [min(20, 1 + rows // 20)], "max_leaf_nodes": leaves, "max_iter": rounds}


def classic(name: str, summary: str, class_name: str, **settings: Any) -> LearnerSpec:
    return LearnerSpec(name, summary, f"{CLASSIC}:{class_name}", preload=CLASSIC, stateless=True, **settings)


@marginlab.hookimpl
def marginlab_learners() -> list[LearnerSpec]:
    return [
        classic(
            "lda",
            "Linear discriminant analysis",
            "LDA",
            params={"solver": "lsqr", "shrinkage": LEAST_SHRINKAGE},
            grid={"shrinkage": [LEAST_SHRINKAGE, 0.01, 0.1, 0.5]},
        ),
        classic(
            "qda",
            "Quadratic discriminant analysis",
            "QDA",
            grid={"reg_param": [0.001, 0.01, 0.1, 0.5, 0.9, 0.99]},
        ),
        classic("nearest-mean", "The class whose mean is nearest", "NearestMean"),
        classic(
            "naive-bayes",
            "Gaussian naive Bayes",
            "GaussianNB",
            grid={"var_smoothing": [1e-9, 1e-3, 0.1, 1.0, 10.0]},
        ),
        classic(
            "knn",
            "k nearest neighbours",
            "KNN",
            params={"algorithm": "brute"},
            grid=knn_grid,
            max_rows=MAX_ROWS,
        ),
        classic(
            "logistic",
            "Logistic regression",
            "Logistic",
            params={"max_iter": 2000},
            grid=logistic_grid,
        ),
        classic(
            "mlp",
            "A neural network with one hidden layer",
            "MLP",
            params={"learning_rate_init": 0.01, "max_iter": 1000},
            grid={"alpha": [0.001, 0.1, 1.0]},
            max_rows=MAX_ROWS,
        ),
        classic(
            "forest",
            "Random forest",
            "RandomForestClassifier",
            grid={"max_features": ["sqrt", 0.5]},
            max_rows=MAX_ROWS,
        ),
        LearnerSpec(
            "gradient-boosting",
            "Histogram gradient boosting",
            "marginlab_baselines.gradient:GradientBoosting",
            params={"early_stopping": False},
            grid=gradient_grid,
            climb="max_leaf_nodes",
            preload="marginlab_baselines.gradient",
        ),
        LearnerSpec(
            "majority",
            "Always the commonest class: the row to beat",
            "marginlab_baselines.commonest:Commonest",
            preload="marginlab_baselines.commonest",
            stateless=True,
            baseline=True,
        ),
    ]
