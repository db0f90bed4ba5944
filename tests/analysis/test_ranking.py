from fractions import Fraction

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
    assert (test.chi2, test.f) == pytest.approx((9.279, 3.686), abs=5e-4)
    assert test.p == pytest.approx(0.0198, abs=5e-5)
    assert ranking.critical_difference(4, 14) == pytest.approx(1.254, abs=5e-4)


def test_ties_share_their_ranks():
    test = ranking.friedman([[-int(auc) for auc in row] for row in AUC])
    assert (test.chi2, test.f) == pytest.approx((9.857, 3.987), abs=5e-4)


def test_unanimous_ranks_on_two_datasets_are_no_proof():
    test = ranking.friedman([[1, 2, 3], [1, 2, 3]])
    assert test.f is None
    assert test.p == pytest.approx(1 / 6)


def test_wilcoxon_on_exact_rates_keeps_its_ties():
    first, second = [2, 7, 4, 8, 5, 4, 9], [3, 6, 3, 7, 3, 2, 6]
    differences = [Fraction(a, 10) - Fraction(b, 10) for a, b in zip(first, second, strict=True)]
    assert ranking.wilcoxon_p(differences) == pytest.approx(0.078, abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_wilcoxon_matches_scipy_without_ties(seed):
    differences = np.random.default_rng(seed).normal(0.4, size=15)
    assert ranking.wilcoxon_p(differences.tolist()) == pytest.approx(stats.wilcoxon(differences).pvalue)


@pytest.mark.parametrize("learners", [2, 3, 5, 10])
def test_datasets_needed_is_the_fewest_on_which_a_clean_sweep_shows(learners):
    needed, sweep = ranking.datasets_needed(learners), list(range(learners))
    assert min(ranking.pairwise_p([sweep] * needed).values()) < 0.05
    assert min(ranking.pairwise_p([sweep] * (needed - 1)).values()) >= 0.05
