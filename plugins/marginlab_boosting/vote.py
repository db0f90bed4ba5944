"""What the three learners share: a weighted vote, its margins, and the vote after each round."""

import warnings
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import islice
from typing import Any, Protocol, Self

import numpy as np

from marginlab import InputError, NoMargins
from marginlab.analysis.margins import gaps
from marginlab.parameters import check_choice, check_number
from marginlab_boosting.loops import loop
from marginlab_boosting.splits import CRITERIA

NO_EDGE = "no weak learner beats chance"


class Voter(Protocol):
    def predict(self, X: Any) -> np.ndarray:
        """Give each row a position in the vote's `classes_`."""


class Vote:
    """A weighted vote: `estimators_[t]` gives the class it predicts `estimator_weights_[t]` votes.

    With no voters at all, the class at position `commonest_` is predicted.
    """

    margin_unit = "vote"
    predicts_largest_margin = True
    accepts_sparse: Any = False

    estimators_: list[Voter]
    estimator_weights_: np.ndarray
    commonest_: int

    def set_params(self, **params: Any) -> Self:
        vars(self).update(params)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Give each row the class with most votes, the first on a tie."""
        winners = self._shares(self._new_rows(X)).argmax(axis=1)
        return self.classes_[winners]

    def decision_function(self, X: Any) -> np.ndarray:
        """Give the class margins, or for two classes the second's: sum(a h(x)) / sum(a), with h = ±1."""
        margins = margins_of(self._shares(self._new_rows(X)))
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def class_margins(self, X: Any) -> np.ndarray:
        """Give, for each row and class, the class's share of the vote less the largest other share."""
        X = self._new_rows(X)
        if not self.estimators_:
            raise NoMargins(NO_EDGE)
        return margins_of(self._shares(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `predict` would give after each round."""
        for shares in self._shares_after(self._new_rows(X), range(1, len(self.estimators_) + 1)):
            yield self.classes_[shares.argmax(axis=1)]

    def staged_class_margins(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `class_margins` would give after each round."""
        for shares in self._shares_after(self._new_rows(X), range(1, len(self.estimators_) + 1)):
            yield margins_of(shares)

    def _training_rows(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        X = standard_layout(X)
        if np.shape(y) != X.shape[:1]:
            raise InputError(f"y has shape {np.shape(y)}; give one label for each of {X.shape[0]} rows.")
        self.n_features_in_ = X.shape[1]
        self.classes_, positions = np.unique(y, return_inverse=True)
        return X, positions.astype(np.int64)

    def _new_rows(self, X: Any) -> Any:
        X = standard_layout(X)
        if X.shape[1] != self.n_features_in_:
            raise InputError(f"X has {X.shape[1]} columns, but the vote was fitted on {self.n_features_in_}.")
        return X

    def _shares(self, X: Any) -> np.ndarray:
        return next(self._shares_after(X, [len(self.estimators_)]))

    def _shares_after(self, X: Any, lengths: Iterable[int]) -> Iterator[np.ndarray]:
        """Yield each class's share of the vote at some rising lengths. A shorter fit keeps its last vote."""
        tally, cast, done = np.zeros((X.shape[0], len(self.classes_))), 0.0, 0
        if not self.estimators_:
            tally[:, self.commonest_] = cast = 1.0
        rounds = zip(self.estimators_, self.estimator_weights_.tolist(), strict=True)
        for length in lengths:
            for voter, votes in islice(rounds, length - done):
                add_votes(tally, voter.predict(X), votes)
                cast += votes
            done = length
            # Rounded, so that a tied vote is a tie whatever the order of its sums.
            yield np.round(tally / cast, 13)


class GrowingVote(Vote):
    """A vote whose first t rounds do not depend on `n_estimators`, so one fit holds every shorter one."""

    def margins_path(self: Any, X: Any, y: Any, X_new: Any, candidates: list[dict[str, Any]]) -> np.ndarray:
        """Give the class margins on `X_new` of a fit to X and y with each candidate's parameters.

        Candidates that differ only in length share a fit. The shape is (candidates, new rows, classes).
        """
        lengths: list[Any] = [candidate.get("n_estimators", self.n_estimators) for candidate in candidates]
        others = [{**candidate, "n_estimators": None} for candidate in candidates]
        margins: dict[int, np.ndarray] = {}
        for first, settings in enumerate(others):
            check_number("n_estimators", lengths[first], whole=True)
            if first not in margins:
                alike = [i for i in range(len(others)) if others[i] == settings]
                wanted = sorted({lengths[i] for i in alike})
                model = deepcopy(self).set_params(**{**settings, "n_estimators": wanted[-1]})
                with warnings.catch_warnings(action="ignore"):  # A poor candidate is no news.
                    model.fit(X, y)
                after = dict(zip(wanted, model._shares_after(model._new_rows(X_new), wanted), strict=True))
                margins |= {i: margins_of(after[lengths[i]]) for i in alike}
        return np.array([margins[i] for i in range(len(candidates))])

    def predict_path(self, X: Any, y: Any, X_new: Any, candidates: list[dict[str, Any]]) -> np.ndarray:
        """Give each candidate's predictions, in the shape (candidates, new rows)."""
        return np.unique(y)[self.margins_path(X, y, X_new, candidates).argmax(axis=2)]

    def _check_trees(self: Any) -> None:
        check_number("n_estimators", self.n_estimators, whole=True)
        check_number("min_samples_leaf", self.min_samples_leaf, whole=True)
        check_choice("criterion", self.criterion, CRITERIA)
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, whole=True)


def standard_layout(X: Any) -> Any:
    """Put a matrix in the dense or sparse layout that the trees' code is compiled for, and is fastest on."""
    if is_sparse := hasattr(X, "tocsr"):
        X = X.tocsr().astype(np.float64)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        X.sum_duplicates()
    else:
        X = np.require(X, np.float64, ["E", "F", "W"])
    if X.ndim != 2 or not np.isfinite(X.data if is_sparse else X).all():
        raise InputError("X must be a table of finite numbers.")
    return X


@loop()
def add_votes(tally: np.ndarray, labels: np.ndarray, votes: float) -> None:
    for i in range(len(labels)):
        tally[i, labels[i]] += votes


def margins_of(shares: np.ndarray) -> np.ndarray:
    return gaps(shares) if shares.shape[1] > 1 else shares
