import numpy as np
import pytest
from scipy import stats

from marginlab.analysis import ranking

# Demšar (2006), Table 6: AUC x 1000 of four variants of C4.5. His ranks split the thirteenth row's tie.
AUC = [
    (763, 768, 771, 798), (599, 591, 590, 569), (954, 971, 968, 967), (628, 661, 654, 657),
    (882, 888, 886, 898), (936, 931, 916, 931), (661, 668, 609, 685), (583, 583, 563, 625),
    (775, 838, 866, 875), (1000, 1000, 1000, 1000), (940, 962, 965, 962), (619, 666, 614, 669),
    (972, 981, 975.1, 975), (957, 978, 946, 970),
]  # fmt: skip


def test_demsars_table_is_reproduced():
    test = ranking.friedman([[-auc for auc in row] for row in AUC])
    assert test.mean_ranks == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    # He makes no allowance for ties. One four-way tie and three pairs take 78 from n k (k^2 - 1) = 840.
    assert test.chi2 * (1 - 78 / 840) == pytest.approx(9.279, abs=5e-4)
    assert ranking.critical_difference(4, 14) == pytest.approx(1.254, abs=5e-4)


@pytest.mark.parametrize("seed", range(3))
def test_friedmans_statistic_allows_for_ties_as_scipys_does(seed):
    table = np.random.default_rng(seed).integers(3, size=(9, 4)) + np.array([0, 0, 1, 1])
    test, chi2 = ranking.friedman(table.tolist()), stats.friedmanchisquare(*table.T).statistic
    assert test.chi2 == pytest.approx(chi2)
    assert test.p == pytest.approx(stats.f.sf(8 * chi2 / (27 - chi2), 3, 24))


def test_datasets_on_which_all_tie_are_no_evidence():
    assert ranking.friedman([[1, 1, 1]] * 5).p == 1
    assert ranking.friedman([[1, 2, 3], *[[1, 1, 1]] * 9]).p == 1


def test_unanimous_ranks_on_two_datasets_are_no_proof():
    test = ranking.friedman([[1, 2, 3], [1, 2, 3]])
    assert test.f is None
    assert test.p == pytest.approx(1 / 6)


def test_wilcoxon_keeps_its_ties_despite_rounding():
    first, second = [2, 7, 4, 8, 5, 4, 9], [3, 6, 3, 7, 3, 2, 6]
    differences = [a / 10 - b / 10 for a, b in zip(first, second, strict=True)]
    assert ranking.wilcoxon_p(differences) == pytest.approx(0.078, abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_wilcoxon_matches_scipy_without_ties(seed):
    differences = np.random.default_rng(seed).normal(0.4, size=15)
    assert ranking.wilcoxon_p(differences.tolist()) == pytest.approx(stats.wilcoxon(differences).pvalue)


@pytest.mark.parametrize("learners", [2, 3, 5, 10])
def test_datasets_needed_is_the_fewest_on_which_a_clean_sweep_shows(learners):
    needed, sweep = ranking.datasets_needed(learners * (learners - 1) // 2), list(range(learners))
    assert min(ranking.pairwise_p([sweep] * needed).values()) < 0.05
    assert min(ranking.pairwise_p([sweep] * (needed - 1)).values()) >= 0.05
