"""The two-class SVM in plain NumPy, written to be read. Labels y are -1 and +1.

SMO (Platt, 1998) solves the dual two multipliers at a time, here always the pair that most violates the KKT
conditions (Keerthi et al., 2001):

    maximise    sum_i alpha_i - 1/2 sum_ij alpha_i alpha_j y_i y_j K(x_i, x_j)
    subject to  0 <= alpha_i <= C  and  sum_i alpha_i y_i = 0
"""

import numpy as np


class SVM:
    def __init__(self, C=1.0, kernel="linear", gamma=1.0, degree=3, coef0=0.0, tol=1e-6, max_iter=100_000):
        self.C, self.tol, self.max_iter = C, tol, max_iter
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0

    def K(self, A, B):
        if self.kernel == "rbf":
            return np.exp(-self.gamma * ((A[:, None] - B) ** 2).sum(axis=2))
        return (self.gamma * A @ B.T + self.coef0) ** self.degree if self.kernel == "poly" else A @ B.T

    def fit(self, X, y):
        K, C, alpha = self.K(X, X), self.C, np.zeros(len(y))
        for _ in range(self.max_iter):
            E = K @ (alpha * y) - y  # Each row's error f(x) - y, leaving out b.
            below_C, above_0 = alpha < C - 1e-12, alpha > 1e-12
            i = np.where(np.where(y > 0, below_C, above_0), E, np.inf).argmin()  # alpha_i y_i can rise.
            j = np.where(np.where(y > 0, above_0, below_C), E, -np.inf).argmax()  # alpha_j y_j can fall.
            if E[j] - E[i] < self.tol:  # The KKT conditions hold: some b has E_j <= -b <= E_i.
                break
            if y[i] == y[j]:  # L and H keep both multipliers in the box, and sum(alpha y) as it is.
                L, H = max(0, alpha[j] + alpha[i] - C), min(C, alpha[j] + alpha[i])
            else:
                L, H = max(0, alpha[j] - alpha[i]), min(C, C + alpha[j] - alpha[i])
            eta = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
            new = np.clip(alpha[j] + y[j] * (E[i] - E[j]) / eta, L, H)
            alpha[i] += y[i] * y[j] * (alpha[j] - new)
            alpha[j] = new
        self.X, self.y, self.alpha, self.b = X, y, alpha, -(E[i] + E[j]) / 2
        return self

    def decision_function(self, X):
        return self.K(X, self.X) @ (self.alpha * self.y) + self.b

    def predict(self, X):
        return np.where(self.decision_function(X) > 0, 1, -1)
