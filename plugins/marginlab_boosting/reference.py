"""Two-class AdaBoost over stumps in plain NumPy, written to be read. Labels y are -1 and +1.

The symbols are Freund and Schapire's (1999): round t finds the stump h_t with the least error epsilon_t under
the distribution D, and gives it the vote alpha_t. The answer is the sign of sum_t alpha_t h_t(x).
"""

import numpy as np


def best_stump(X, y, D):
    """Find the feature and cut with the least weighted error. Each side predicts its heavier class."""
    stumps = []
    for j, x in enumerate(X.T):
        values = np.unique(x)
        cuts = np.append((values[:-1] + values[1:]) / 2, np.inf)
        sides = np.array([x <= cuts[:, None], x > cuts[:, None]])
        plus, minus = sides @ (D * (y > 0)), sides @ (D * (y < 0))  # Shape (2 sides, cuts).
        cost = np.minimum(plus, minus).sum(axis=0)
        k = cost.argmin()
        stumps.append((cost[k], j, cuts[k], *np.where(plus[:, k] > minus[:, k], 1, -1)))
    _, j, cut, left, right = min(stumps)
    return lambda X: np.where(X[:, j] <= cut, left, right)


class AdaBoost:
    def __init__(self, n_estimators=50):
        self.n_estimators = n_estimators

    def fit(self, X, y):
        D, self.rounds = np.full(len(y), 1 / len(y)), []
        for _ in range(self.n_estimators):
            h = best_stump(X, y, D)
            epsilon = np.clip(D @ (h(X) != y), 1e-12, 1 - 1e-12)
            alpha = np.log((1 - epsilon) / epsilon) / 2
            D = D * np.exp(-alpha * y * h(X))
            D = D / D.sum()
            self.rounds.append((alpha, h))
        return self

    def decision_function(self, X):
        return sum(alpha * h(X) for alpha, h in self.rounds)

    def predict(self, X):
        return np.where(self.decision_function(X) > 0, 1, -1)
