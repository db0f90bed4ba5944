"""scikit-learn's histogram gradient boosting, with margins and a tuning path."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

from marginlab.analysis.margins import gaps


class GradientBoosting(HistGradientBoostingClassifier):
    """Histogram boosting, with the parameters and attributes of `HistGradientBoostingClassifier`."""

    margin_unit = "probability"

    def class_margins(self, X: Any) -> np.ndarray:
        """Give, for each row and class, the class's probability less the largest other."""
        return gaps(self.predict_proba(X))

    def margins_path(self, X: Any, y: Any, X_new: Any, candidates: list[dict[str, Any]]) -> np.ndarray:
        """Give each candidate's class margins. Those that differ only in `max_iter` share a fit."""
        kinds = [repr({**candidate, "max_iter": None}) for candidate in candidates]
        rounds: list[Any] = [candidate.get("max_iter", self.max_iter) for candidate in candidates]
        path = np.empty((len(candidates), len(X_new), len(np.unique(y))))
        for kind in dict.fromkeys(kinds):
            alike = [i for i in range(len(kinds)) if kinds[i] == kind]
            model = clone(self).set_params(**candidates[max(alike, key=rounds.__getitem__)]).fit(X, y)
            for done, probabilities in enumerate(model.staged_predict_proba(X_new), 1):
                for i in alike:
                    if done == min(rounds[i], model.n_iter_):
                        path[i] = gaps(probabilities)
        return path

    def fit_facts(self) -> dict[str, int]:
        return {"rounds": self.n_iter_}
