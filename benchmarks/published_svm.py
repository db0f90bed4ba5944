"""Our SVM beside published results: (what, published, ours, within tolerance), in percent."""

from collections.abc import Iterator

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from marginlab_datasets import load
from marginlab_svm import SVM

Result = tuple[str, float, float, bool]
DRAWS = 20


def rows() -> Iterator[Result]:
    # Hsu and Lin (2002), with their parameters. Their split of letter may not be the first 15,000 rows, on
    # which LIBSVM itself gets 97.72, so it is allowed two standard errors where the others get two rows.
    yield _accuracy("dna", 2000, SVM(C=8, gamma=1 / 64), 95.447, rows_off=2, scaled=False)
    yield _accuracy("satimage", 4435, SVM(C=16, gamma=1), 91.3, rows_off=2)
    yield _accuracy("letter", 15000, SVM(C=16, gamma=4), 97.98, rows_off=20)

    # Rätsch, Onoda and Müller (2001): the mean and deviation over their splits. Our rows are fresh draws,
    # with C and gamma fixed. On twonorm their error is far above the best possible, so it is a ceiling.
    error = _mean_error("ringnorm", 7000, SVM(C=0.25, gamma=0.1))
    yield "SVM error, ringnorm (within 0.1)", 1.7, error, abs(error - 1.7) <= 0.1
    error = _mean_error("waveform", 4600, SVM(C=1, gamma=0.03))
    yield "SVM error, waveform (within 0.4)", 9.9, error, abs(error - 9.9) <= 0.4
    error = _mean_error("twonorm", 7000, SVM(C=0.25, gamma=0.003))
    yield "SVM error, twonorm (at most)", 3.0, error, error <= 3.0


def _accuracy(
    name: str, train: int, svm: SVM, published: float, rows_off: int, scaled: bool = True
) -> Result:
    data = load(name)
    model = make_pipeline(MinMaxScaler((-1, 1)), svm) if scaled else svm
    right = model.fit(data.X[:train], data.y[:train]).predict(data.X[train:]) == data.y[train:]
    within = abs(int(right.sum()) - round(published / 100 * len(right))) <= rows_off
    return f"SVM accuracy, {name} (within {rows_off} rows)", published, 100 * float(right.mean()), within


def _mean_error(name: str, test_rows: int, svm: SVM) -> float:
    """Over draws with 400 training rows. The first class stands against the rest."""
    errors = []
    for seed in range(DRAWS):
        data = load(name, rows=400 + test_rows, seed=seed)
        y = data.y == 0
        model = make_pipeline(StandardScaler(), svm).fit(data.X[:400], y[:400])
        errors.append(1 - model.score(data.X[400:], y[400:]))
    return 100 * float(np.mean(errors))
