"""The two-class perceptron in its dual form, in plain NumPy, written to be read. Labels y are -1 and +1.

alpha_i counts the mistakes on row i, and f(x) = sum_i alpha_i y_i K(x_i, x) + b. With the linear kernel that
is w.x + b, where each mistake adds y_i x_i to w (Rosenblatt, 1958). Averaging (Freund and Schapire, 1999)
keeps the mean of the hypotheses held after each row.
"""

import numpy as np


class Perceptron:
    def __init__(self, kernel="linear", gamma=1.0, degree=3, coef0=0.0, max_iter=1000, average=False):
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0
        self.max_iter, self.average = max_iter, average

    def K(self, A, B):
        if self.kernel == "rbf":
            return np.exp(-self.gamma * ((A[:, None] - B) ** 2).sum(axis=2))
        return (self.gamma * A @ B.T + self.coef0) ** self.degree if self.kernel == "poly" else A @ B.T

    def fit(self, X, y):
        K, alpha, b = self.K(X, X), np.zeros(len(y)), 0.0
        alpha_sum, b_sum, visits = np.zeros(len(y)), 0.0, 0
        for _ in range(self.max_iter):
            mistakes = 0
            for i in range(len(y)):
                f = K[i] @ (alpha * y) + b
                if y[i] * f <= 0:  # A score of 0 is a mistake, or nothing would ever leave 0.
                    alpha[i] += 1
                    b += y[i]
                    mistakes += 1
                alpha_sum, b_sum, visits = alpha_sum + alpha, b_sum + b, visits + 1
            if mistakes == 0:
                break
        self.X, self.y = X, y
        self.alpha, self.b = (alpha_sum / visits, b_sum / visits) if self.average else (alpha, b)
        return self

    def decision_function(self, X):
        return self.K(X, self.X) @ (self.alpha * self.y) + self.b

    def predict(self, X):
        return np.where(self.decision_function(X) > 0, 1, -1)
