import numpy as np
from marginlab_example import KernelRidge
from sklearn import kernel_ridge

import marginlab


def test_it_keeps_the_contract_with_its_margins_tuning_and_facts():
    checked = marginlab.check("kernel-ridge")
    passed = {finding.check for finding in checked.findings if finding.status == "passed"}
    assert checked.passed and {"margins fit unit", "tuning", "facts"} <= passed, str(checked)


def test_two_points_lie_half_their_distance_in_the_kernels_space_from_the_boundary():
    X = np.array([[0.0], [1.0]])
    half = np.sqrt(2 - 2 * np.exp(-1)) / 2
    margins = KernelRidge(gamma=1).fit(X, [0, 1]).class_margins(X)
    assert np.allclose(margins, [[half, -half], [-half, half]])


def test_it_predicts_as_scikit_learns_regression_does():
    data = marginlab.load_dataset("spirals")
    peer = kernel_ridge.KernelRidge(alpha=0.1, kernel="rbf", gamma=3).fit(data.X[:200], 2 * data.y[:200] - 1)
    ours = KernelRidge(alpha=0.1, gamma=3).fit(data.X[:200], data.y[:200])
    assert np.array_equal(ours.predict(data.X[200:]), peer.predict(data.X[200:]) > 0)
