"""Correct and faulty learners in the styles that students write. They share no code with the references.

A variant is a class with its `style` set. Styles that are not in CORRECT are bugs.
"""

import numpy as np


class SimplifiedSMO:
    """Random partners and a number of quiet passes, as in lecture notes. Labels -1/+1."""

    style = ""

    def __init__(self, C=1.0, tol=1e-3, max_passes=10):
        self.C, self.tol, self.max_passes = C, tol, max_passes

    def fit(self, X, y):
        s, n, K = self.style, len(y), X @ X.T
        C = {"C over n": self.C / n, "no upper bound": 1e3, "C ignored": 10.0}.get(s, self.C)
        a, b, passes, sweeps = np.zeros(n), 0.0, 0, 0
        while passes < self.max_passes and sweeps < (1 if s == "one sweep" else 300):
            changed, sweeps = 0, sweeps + 1
            for i in range(n):
                Ei = (a * y) @ K[i] + b - y[i]
                low = y[i] * Ei > self.tol and a[i] > 0 and s != "half of KKT"
                if not (low or (y[i] * Ei < -self.tol and a[i] < C)):
                    continue
                j = (i + np.random.randint(1, n)) % n
                Ej, ai, aj = (a * y) @ K[j] + b - y[j], a[i], a[j]
                if (y[i] != y[j]) != (s == "L and H swapped"):
                    L, H = max(0, aj - ai), min(C, C + aj - ai)
                else:
                    L, H = max(0, ai + aj - C), min(C, ai + aj)
                eta = 2 * K[i, j] - K[i, i] - K[j, j]
                if L == H or eta >= 0:
                    continue
                new = min(H, max(L, aj - y[j] * (Ei - Ej) / eta))
                if abs(new - aj) < 1e-5:
                    continue
                a[j] = new
                a[i] += (1 if s == "partner's sign lost" else y[i] * y[j]) * (aj - new)
                di, dj = y[i] * (a[i] - ai), y[j] * (a[j] - aj)
                b1, b2 = b - Ei - di * K[i, i] - dj * K[i, j], b - Ej - di * K[i, j] - dj * K[j, j]
                b = b1 if 0 < a[i] < C else b2 if 0 < a[j] < C else (b1 + b2) / 2
                changed += 1
            passes = 0 if changed else passes + 1
        self.w, self.b = (a * y) @ X, {"b negated": -b, "b dropped": 0.0}.get(s, b)
        if s == "b from every support vector":
            self.b = np.mean((y - X @ self.w)[a > 1e-6])

    def decision_function(self, X):
        return X @ self.w + self.b

    def predict(self, X):
        return np.sign(self.decision_function(X))


class QuadraticProgram:
    """The dual handed to a general solver. Labels 0/1, and no scores."""

    style = ""

    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        from scipy.optimize import minimize

        y = np.where(y > 0, 1.0, -1.0)
        Q = np.outer(y, y) * (X @ X.T)
        balance = [] if self.style == "no equality" else [{"type": "eq", "fun": y.dot, "jac": lambda a: y}]
        a = minimize(
            lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
            np.zeros(len(y)),
            jac=True,
            method="SLSQP",
            bounds=[(0, self.C)] * len(y),
            constraints=balance,
            options={"maxiter": 500, "ftol": 1e-10},
        ).x
        self.w, free = (a * y) @ X, (a > 1e-5) & (a < self.C - 1e-5)
        self.b = np.mean((y - X @ self.w)[free if free.any() else a > 1e-5])

    def predict(self, X):
        return (X @ self.w + self.b > 0).astype(int)


class Subgradient:
    """Descent on the primal, keeping the best point. Its scores are distances, f(x) / norm(w)."""

    style = ""

    def __init__(self, C=1.0):
        self.C = C

    def train(self, X, y):
        mean = X.mean(axis=0)
        Z, v, best = np.column_stack([X - mean, np.ones(len(X))]), np.zeros(X.shape[1] + 1), (np.inf,)
        for t in range(1, 3001):
            slack, w = np.maximum(0, 1 - y * (Z @ v)), np.append(v[:-1], 0)
            squared = self.style == "squared hinge"
            best = min(best, (w @ w / 2 + self.C * (slack**2 if squared else slack).sum(), tuple(v)))
            gradient = w - self.C * ((2 * slack if squared else slack > 0) * y) @ Z
            v = v - gradient / max(1, np.linalg.norm(gradient)) / np.sqrt(t)
        self.w = np.array(best[1][:-1])
        self.b = best[1][-1] - mean @ self.w

    def decision_function(self, X):
        return (X @ self.w + self.b) / np.linalg.norm(self.w)

    def classify(self, X):
        return np.where(self.decision_function(X) >= 0, 1, -1)


class Libsvm:
    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        from sklearn.svm import SVC

        self.svc = SVC(kernel="linear", C=self.C).fit(X, y)

    def predict(self, X):
        return self.svc.predict(X)


class Boost:
    """Stumps with a polarity, cut at the rows' own values. Labels -1/+1."""

    style = ""

    def __init__(self, T=50):
        self.T = T

    def fit(self, X, y):
        s, w, self.stumps = self.style, np.ones(len(y)) / len(y), []
        for _ in range(self.T):
            best = (np.inf,)
            for j in range(X.shape[1] - (s == "last feature skipped")):
                cuts = np.sort(X[:, j])
                cuts = (cuts[1:] + cuts[:-1]) / 2 if s == "midpoints" else cuts
                for sign in (1,) if s == "one polarity" else (1, -1):
                    wrong = np.where(X[:, j] >= cuts[:, None], sign, -sign) != y
                    errors = wrong.mean(axis=1) if s == "unweighted stumps" else wrong @ w
                    best = min(best, (errors.min(), j, cuts[errors.argmin()], sign))
            _, j, cut, sign = best
            h = np.where(X[:, j] >= cut, sign, -sign)
            error = np.clip(np.mean(h != y) if s == "unweighted error" else w[h != y].sum(), 1e-10, 1 - 1e-10)
            odds = (1 - error) / error
            alpha = {"no half": np.log(odds), "log10": np.log10(odds) / 2, "no log": min(odds, 50) / 2}.get(
                s, np.log(odds) / 2
            )
            start = np.ones(len(y)) if s == "weights start afresh" else w
            exponent = {"update's sign": y * h, "only mistakes grow": 1.0 * (h != y)}.get(s, -y * h)
            w = start * np.exp(alpha * exponent)
            w = w if s == "not renormalised" else w / w.sum()
            self.stumps.append((1.0 if s == "votes ignored" else alpha, j, cut, sign))

    def votes(self, X):
        return sum(alpha * np.where(X[:, j] >= cut, sign, -sign) for alpha, j, cut, sign in self.stumps)

    def predict(self, X):
        return np.sign(self.votes(X))


class ScoredBoost(Boost):
    def decision_function(self, X):
        return self.votes(X) / sum(abs(stump[0]) for stump in self.stumps)


class M1:
    """AdaBoost.M1 over scikit-learn's stumps, which go by Gini or entropy. Any labels."""

    style = ""

    def __init__(self, n_estimators=30):
        self.n_estimators = n_estimators

    def fit(self, X, y):
        from sklearn.tree import DecisionTreeClassifier

        self.labels, self.trees, w = np.unique(y), [], np.ones(len(y))
        for _ in range(self.n_estimators):
            tree = DecisionTreeClassifier(max_depth=1, criterion=self.style or "gini").fit(X, y, w)
            wrong = tree.predict(X) != y
            error = max(w[wrong].sum() / w.sum(), 1e-10)
            w = w * np.where(wrong, (1 - error) / error, 1)
            self.trees.append((np.log((1 - error) / error), tree))

    def predict(self, X):
        votes = sum(alpha * (tree.predict(X)[:, None] == self.labels) for alpha, tree in self.trees)
        return self.labels[votes.argmax(axis=1)]


class Online:
    """The primal perceptron, whose `predict` takes one row. Labels -1/+1."""

    style = ""

    def __init__(self, rate=0.1, epochs=100):
        self.rate, self.epochs = rate, epochs

    def fit(self, X, y):
        s = self.style
        self.w, self.b = np.random.normal(0, 0.01, X.shape[1]) * (s == "random start"), 0.0
        for _ in range(1 if s == "one pass" else self.epochs):
            for i in np.random.permutation(len(y)) if s == "shuffled" else range(len(y)):
                margin = y[i] * (X[i] @ self.w + self.b)
                tests = {"strict test": margin < 0, "always updates": True, "test reversed": margin >= 0}
                if tests.get(s, margin <= 0) and not (s == "one class only" and y[i] < 0):
                    self.w = (s != "w replaced") * self.w + self.rate * y[i] * X[i]
                    step = {"no bias": 0, "bias's sign": -y[i], "bias only grows": 1}.get(s, y[i])
                    self.b += self.rate * step

    def predict(self, x):
        return 1 if x @ self.w + self.b > 0 else -1


class Rosenblatt:
    """The rule rate * (target - output), on labels 0/1."""

    style = ""

    def __init__(self, eta=0.01, n_iter=50):
        self.eta, self.n_iter = eta, n_iter

    def fit(self, X, y):
        self.w = np.zeros(X.shape[1] + 1)
        for _ in range(self.n_iter):
            for x, target in zip(X, y, strict=True):
                output = self.decision_function(x) + 0.5 if self.style == "delta rule" else self.predict(x)
                self.w += self.eta * (target - output) * np.append(1, x)

    def decision_function(self, X):
        return X @ self.w[1:] + self.w[0]

    def predict(self, X):
        return np.where(self.decision_function(X) >= 0, 1, 0)


class Dual:
    """Counts of mistakes, with the bias as a 1 in the kernel, or in steps of R^2. Labels -1/+1."""

    style = ""

    def fit(self, X, y):
        step = (X**2).sum(axis=1).max() if self.style == "R squared" else 1
        self.X, self.y, self.step, self.alpha = X, y, step, np.zeros(len(y))
        K = X @ X.T + step
        for _ in range(200):
            before = self.alpha.sum()
            for i in range(len(y)):
                if y[i] * (K[i] @ (self.alpha * y)) <= 0:
                    self.alpha[i] = 1 if self.style == "alpha set to 1" else self.alpha[i] + 1
            if self.alpha.sum() == before:
                break

    def decision_function(self, X):
        return (X @ self.X.T + self.step) @ (self.alpha * self.y)

    def predict(self, X):
        return np.where(self.decision_function(X) > 0, 1, -1)


class KernelMachine:
    """Platt's SMO over every pair, or a dual perceptron, with a Gaussian kernel. Labels -1/+1."""

    style = ""

    def __init__(self, C, gamma):
        self.C, self.gamma = C, gamma

    def kernel(self, A, B):
        squared = ((A[:, None] - B) ** 2).sum(axis=2)
        return np.exp(-self.gamma * (np.sqrt(squared) if self.style == "distance not squared" else squared))

    def fit(self, X, y):
        C, K, beta = 1e4 if self.style == "no upper bound" else self.C, self.kernel(X, X), np.zeros(len(y))
        low, high = np.minimum(0, C * y), np.maximum(0, C * y)
        for i, j in [(a, b) for a in range(len(y)) for b in range(a)] * 20:
            step = (y[i] - K[i] @ beta - y[j] + K[j] @ beta) / (K[i, i] + K[j, j] - 2 * K[i, j] + 1e-12)
            step = min(max(step, low[i] - beta[i], beta[j] - high[j]), high[i] - beta[i], beta[j] - low[j])
            beta[i], beta[j] = beta[i] + step, beta[j] - step
        free = (beta > low + 1e-8) & (beta < high - 1e-8)
        self.X, self.beta = X, beta
        self.b = np.mean((y - K @ beta)[free]) if free.any() and self.style != "b dropped" else 0.0

    def predict(self, X):
        return np.sign(self.kernel(X, self.X) @ self.beta + self.b)


class KernelPerceptron(KernelMachine):
    def __init__(self, gamma):
        self.gamma = gamma

    def fit(self, X, y):
        K, self.X, self.beta, self.b = self.kernel(X, X), X, np.zeros(len(y)), 0.0
        for _ in range(20):
            for i in np.random.permutation(len(y)) if self.style == "shuffled" else range(len(y)):
                if np.sign(K[i] @ self.beta) != y[i] or self.style == "always updates":
                    self.beta[i] += y[i]


class GridBoost:
    """Ten equal steps along each feature, 40 rounds built in, and an early stop. Labels -1/+1."""

    style = ""

    def train(self, X, y):
        D, self.stumps, total = np.ones(len(y)) / len(y), [], 0
        grid = [(j, x.min() + k * np.ptp(x) / 10) for j, x in enumerate(X.T) for k in range(-1, 11)]
        grid = [(j, cut, sign) for j, cut in grid for sign in (1, -1)]
        H = np.array([np.where(X[:, j] <= cut, -sign, sign) for j, cut, sign in grid])
        for _ in range(2 if self.style == "two rounds" else 40):
            errors = (y != H) @ D
            k = errors.argmin() if self.style != "stump at random" else np.random.randint(len(H))
            alpha = np.log((1 - errors[k]) / max(errors[k], 1e-16)) / 2
            self.stumps.append((errors[k] if self.style == "votes by error" else alpha, *grid[k]))
            D = D * np.exp(-alpha * (H[k] if self.style == "update lacks y" else y * H[k]))
            D, total = D / D.sum(), total + alpha * H[k]
            if (np.sign(total) == y).all():
                break

    def classify(self, X):
        stumps = self.stumps[-1:] if self.style == "last stump alone" else self.stumps
        return sum(alpha * np.where(X[:, j] <= cut, -sign, sign) for alpha, j, cut, sign in stumps)[:, None]


class Augmented:
    """A column of ones for the bias, and a search for the next mistake. Labels -1/+1."""

    style = ""

    def fit(self, X, y):
        s, Z = self.style, np.column_stack([X, np.ones(len(X))]) * y[:, None]
        self.w = np.random.randn(Z.shape[1]) * (s == "wide start")
        if s == "least squares":
            self.w = np.linalg.lstsq(Z, np.ones(len(y)))[0]
        for _ in range(0 if s == "least squares" else 3 if s == "three updates" else 500):
            if not len(wrong := np.flatnonzero(Z @ self.w <= 0)):
                break
            picked = {"batch": wrong, "worst first": [(Z @ self.w).argmin()], "next row": [wrong[0] - 1]}
            self.w = self.w + Z[picked.get(s, wrong[:1])].sum(axis=0)
        self.w = self.w - (s == "bias left out") * np.eye(len(self.w))[-1] * self.w

    def predict(self, X):
        return np.sign(X @ self.w[:-1] + self.w[-1])


def styled(base, *styles):
    return {
        f"{base.__name__} {style}".strip(): type(base.__name__, (base,), {"style": style}) for style in styles
    }


CORRECT = {
    "svm:kernel=linear,C=1": {
        **styled(SimplifiedSMO, ""),
        **styled(QuadraticProgram, ""),
        **styled(Subgradient, ""),
        **styled(Libsvm, ""),
    },
    "adaboost": {**styled(Boost, "", "midpoints"), **styled(ScoredBoost, ""), **styled(M1, "", "entropy")},
    "perceptron:kernel=linear": {
        **styled(Online, "", "shuffled", "random start"),
        **styled(Rosenblatt, ""),
        **styled(Dual, "", "R squared"),
    },
}
FAULTY = {
    "svm:kernel=linear,C=1": {
        **styled(SimplifiedSMO, "C over n", "no upper bound", "C ignored", "one sweep", "half of KKT"),
        **styled(SimplifiedSMO, "L and H swapped", "partner's sign lost", "b negated", "b dropped"),
        **styled(SimplifiedSMO, "b from every support vector"),
        **styled(QuadraticProgram, "no equality"),
        **styled(Subgradient, "squared hinge"),
    },
    "adaboost": {
        **styled(
            Boost, "last feature skipped", "one polarity", "unweighted stumps", "votes ignored", "log10"
        ),
        **styled(Boost, "not renormalised", "only mistakes grow"),
        **styled(
            ScoredBoost, "unweighted error", "no half", "no log", "weights start afresh", "update's sign"
        ),
    },
    "perceptron:kernel=linear": {
        **styled(Online, "one pass", "strict test", "always updates", "test reversed", "one class only"),
        **styled(Online, "w replaced", "no bias", "bias's sign", "bias only grows"),
        **styled(Rosenblatt, "delta rule"),
        **styled(Dual, "alpha set to 1"),
    },
}

# The versions above were fixed before any family was written, and these were added afterwards.
CORRECT["adaboost"] |= styled(GridBoost, "")
FAULTY["adaboost"] |= styled(
    GridBoost, "two rounds", "stump at random", "votes by error", "update lacks y", "last stump alone"
)
CORRECT["perceptron:kernel=linear"] |= styled(Augmented, "", "batch", "worst first", "wide start")
FAULTY["perceptron:kernel=linear"] |= styled(
    Augmented, "least squares", "three updates", "next row", "bias left out"
)
CORRECT["svm:kernel=rbf,C=2,gamma=0.5"] = styled(KernelMachine, "")
FAULTY["svm:kernel=rbf,C=2,gamma=0.5"] = styled(
    KernelMachine, "no upper bound", "b dropped", "distance not squared"
)
CORRECT["perceptron:kernel=rbf,gamma=0.5"] = styled(KernelPerceptron, "", "shuffled")
FAULTY["perceptron:kernel=rbf,gamma=0.5"] = styled(KernelPerceptron, "always updates", "distance not squared")
