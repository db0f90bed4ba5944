"""What the three learners share: a weighted vote, its margins, and the vote after each round."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab import NoMargins
from marginlab.compiled import compiled
from marginlab.parameters import check_number

NO_EDGE = "no weak learner beats chance"


class Voter(Protocol):
    def predict(self, X: np.ndarray) -> np.ndarray:
        """For each row, a position in the vote's `classes_`."""


class Vote(ClassifierMixin, BaseEstimator):
    """`estimators_[t]` gives the class it predicts `estimator_weights_[t]` votes, and most votes wins.

    With no voters at all, the class at position `commonest_` is predicted.
    """

    margin_unit = "vote"

    estimators_: list[Voter]
    estimator_weights_: np.ndarray
    commonest_: int

    def predict(self, X: Any) -> np.ndarray:
        winners = self._shares(self._new_rows(X)).argmax(axis=1)
        return self.classes_[winners]

    def decision_function(self, X: Any) -> np.ndarray:
        """The class margins. For two classes, only the second's: sum(a h(x)) / sum(a), with h = -1 or 1."""
        margins = self._margins(self._new_rows(X))
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def class_margins(self, X: Any) -> np.ndarray:
        """For each row and class, the class's share of the vote less the largest other share."""
        X = self._new_rows(X)
        if not self.estimators_:
            raise NoMargins(NO_EDGE)
        return self._margins(X)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """What `predict` would give after each round."""
        for tally, cast in self._tallies(self._new_rows(X)):
            yield self.classes_[shares_of(tally, cast).argmax(axis=1)]

    def staged_class_margins(self, X: Any) -> Iterator[np.ndarray]:
        """What `class_margins` would give after each round."""
        for tally, cast in self._tallies(self._new_rows(X)):
            yield margins_of(shares_of(tally, cast))

    def _training_rows(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return X, positions.astype(np.int64)

    def _new_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _tallies(self, X: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """After each round, the votes for each row and class (one array, updated) and their total a row."""
        # A read-only or column-major matrix would have the trees' code compiled all over again.
        X = np.require(X, requirements=["C", "W"])
        tally, cast = np.zeros((len(X), len(self.classes_))), 0.0
        for voter, votes in zip(self.estimators_, self.estimator_weights_.tolist(), strict=True):
            add_votes(tally, voter.predict(X), votes)
            cast += votes
            yield tally, cast

    def _margins(self, X: np.ndarray) -> np.ndarray:
        return margins_of(self._shares(X))

    def _shares(self, X: np.ndarray) -> np.ndarray:
        if not self.estimators_:
            return np.eye(len(self.classes_))[np.full(len(X), self.commonest_)]
        return shares_of(*deque(self._tallies(X), maxlen=1).pop())


class GrowingVote(Vote):
    """A vote whose first t rounds do not depend on `n_estimators`, so one fit holds every shorter one."""

    def predict_path(self, X: Any, y: Any, X_new: Any, candidates: list[dict[str, Any]]) -> np.ndarray:
        """Each candidate's predictions. Those that differ only in length share a fit."""
        lengths: list[Any] = [candidate.get("n_estimators", self.n_estimators) for candidate in candidates]
        others = [{**candidate, "n_estimators": None} for candidate in candidates]
        predictions: dict[int, np.ndarray] = {}
        for first, settings in enumerate(others):
            check_number("n_estimators", lengths[first], whole=True)
            if first not in predictions:
                alike = [i for i in range(len(others)) if others[i] == settings]
                wanted = sorted({lengths[i] for i in alike})
                model = clone(self).set_params(**{**settings, "n_estimators": wanted[-1]})
                model._fit(X, y)
                after = dict(zip(wanted, model._predict_after(X_new, wanted), strict=True))
                predictions |= {i: after[lengths[i]] for i in alike}
        return np.array([predictions[i] for i in range(len(candidates))])

    def _fit(self, X: Any, y: Any) -> None:
        """`fit`, without warnings: a poor candidate is no news."""
        raise NotImplementedError

    def _predict_after(self, X: Any, lengths: list[int]) -> Iterator[np.ndarray]:
        """Predictions at each of some rising lengths. A fit that ended early keeps its last vote."""
        if not self.estimators_:
            yield from [self.predict(X)] * len(lengths)
            return
        tallies, done = self._tallies(self._new_rows(X)), 0
        for length in lengths:
            for latest in islice(tallies, length - done):
                tally, cast = latest
            done = length
            yield self.classes_[shares_of(tally, cast).argmax(axis=1)]


@compiled()
def add_votes(tally: np.ndarray, labels: np.ndarray, votes: float) -> None:
    for i in range(len(labels)):
        tally[i, labels[i]] += votes


def shares_of(tally: np.ndarray, cast: float) -> np.ndarray:
    """Rounded, so that a tied vote is a tie whatever the order of its sums."""
    return np.round(tally / cast, 13)


def margins_of(shares: np.ndarray) -> np.ndarray:
    if shares.shape[1] == 1:
        return shares
    second, first = np.sort(shares, axis=1)[:, -2:].T[:, :, None]
    return shares - np.where(shares == first, second, first)
