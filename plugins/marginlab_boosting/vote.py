"""What the three learners share: a weighted vote, its margins, and the vote after each round."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab import NoMargins
from marginlab.analysis.margins import gaps
from marginlab.compiled import compiled
from marginlab.parameters import check_number

NO_EDGE = "no weak learner beats chance"


class Voter(Protocol):
    def predict(self, X: Any) -> np.ndarray:
        """Give each row a position in the vote's `classes_`."""


class Vote(ClassifierMixin, BaseEstimator):
    """A weighted vote: `estimators_[t]` gives the class it predicts `estimator_weights_[t]` votes.

    With no voters at all, the class at position `commonest_` is predicted.
    """

    margin_unit = "vote"

    estimators_: list[Voter]
    estimator_weights_: np.ndarray
    commonest_: int

    @property
    def accepts_sparse(self) -> bool:
        return False

    def predict(self, X: Any) -> np.ndarray:
        """Give each row the class with most votes, the first on a tie."""
        winners = self._shares(self._new_rows(X)).argmax(axis=1)
        return self.classes_[winners]

    def decision_function(self, X: Any) -> np.ndarray:
        """Give the class margins, or for two classes the second's: sum(a h(x)) / sum(a), with h = ±1."""
        margins = self._margins(self._new_rows(X))
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def class_margins(self, X: Any) -> np.ndarray:
        """Give, for each row and class, the class's share of the vote less the largest other share."""
        X = self._new_rows(X)
        if not self.estimators_:
            raise NoMargins(NO_EDGE)
        return self._margins(X)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `predict` would give after each round."""
        for tally, cast in self._tallies(self._new_rows(X)):
            yield self.classes_[shares_of(tally, cast).argmax(axis=1)]

    def staged_class_margins(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `class_margins` would give after each round."""
        for tally, cast in self._tallies(self._new_rows(X)):
            yield margins_of(shares_of(tally, cast))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.accepts_sparse
        return tags

    def _training_rows(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        X, y = validate_data(self, X, y, dtype=np.float64, accept_sparse=self.accepts_sparse and "csr")
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return standard_layout(X), positions.astype(np.int64)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, accept_sparse=self.accepts_sparse and "csr", reset=False)
        return standard_layout(X)

    def _tallies(self, X: Any) -> Iterator[tuple[np.ndarray, float]]:
        """Yield after each round the votes for each row and class (one array, updated), and a row's total."""
        tally, cast = np.zeros((X.shape[0], len(self.classes_))), 0.0
        for voter, votes in zip(self.estimators_, self.estimator_weights_.tolist(), strict=True):
            add_votes(tally, voter.predict(X), votes)
            cast += votes
            yield tally, cast

    def _margins(self, X: Any) -> np.ndarray:
        return margins_of(self._shares(X))

    def _shares(self, X: Any) -> np.ndarray:
        if not self.estimators_:
            return np.eye(len(self.classes_))[np.full(X.shape[0], self.commonest_)]
        return shares_of(*deque(self._tallies(X), maxlen=1).pop())


class GrowingVote(Vote):
    """A vote whose first t rounds do not depend on `n_estimators`, so one fit holds every shorter one."""

    def margins_path(self, X: Any, y: Any, X_new: Any, candidates: list[dict[str, Any]]) -> np.ndarray:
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
                model = clone(self).set_params(**{**settings, "n_estimators": wanted[-1]})
                model._fit(X, y)
                after = dict(zip(wanted, model._margins_after(model._new_rows(X_new), wanted), strict=True))
                margins |= {i: after[lengths[i]] for i in alike}
        return np.array([margins[i] for i in range(len(candidates))])

    def predict_path(self, X: Any, y: Any, X_new: Any, candidates: list[dict[str, Any]]) -> np.ndarray:
        """Give each candidate's predictions, in the shape (candidates, new rows)."""
        return np.unique(y)[self.margins_path(X, y, X_new, candidates).argmax(axis=2)]

    def _fit(self, X: Any, y: Any) -> None:
        """Fit without warnings, since a poor candidate is no news."""
        raise NotImplementedError

    def _margins_after(self, X: Any, lengths: list[int]) -> Iterator[np.ndarray]:
        """Yield the margins at each of some rising lengths. A fit that ended early keeps its last vote."""
        if not self.estimators_:
            yield from [self._margins(X)] * len(lengths)
            return
        tallies, done = self._tallies(X), 0
        for length in lengths:
            for latest in islice(tallies, length - done):
                tally, cast = latest
            done = length
            yield margins_of(shares_of(tally, cast))


def standard_layout(X: Any) -> Any:
    """Put a matrix in the dense or sparse layout that the trees' code is compiled for, and is fastest on."""
    if not sparse.issparse(X):
        return np.require(X, requirements=["F", "W"])
    X = sparse.csr_array((X.data.copy(), X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    X.sum_duplicates()
    return X


@compiled()
def add_votes(tally: np.ndarray, labels: np.ndarray, votes: float) -> None:
    for i in range(len(labels)):
        tally[i, labels[i]] += votes


def shares_of(tally: np.ndarray, cast: float) -> np.ndarray:
    """Turn votes into shares, rounded so that a tied vote is a tie whatever the order of its sums."""
    return np.round(tally / cast, 13)


def margins_of(shares: np.ndarray) -> np.ndarray:
    return gaps(shares) if shares.shape[1] > 1 else shares
