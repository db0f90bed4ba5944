import pytest

import marginlab
from marginlab import InputError
from marginlab.plugin.learners import resolve_learner


def test_a_learner_with_too_many_rows_is_fitted_on_a_sample_and_says_so():
    learners = ["knn:max_rows=30,n_neighbors=30", "knn:max_rows=None,n_neighbors=30"]
    sampled, whole, _ = marginlab.compare("iris", learners, folds=3, executor="inline").datasets[0].results
    assert "30 of 100 rows" in sampled.facts["trained on"]
    assert sampled.error > 0.6  # Every row of the sample is a neighbour, so the vote is a tie.
    assert not whole.facts
    assert whole.error < 0.2


def test_a_limit_that_is_not_a_count_is_refused():
    with pytest.raises(InputError, match="max_rows must be a whole number"):
        resolve_learner("forest:max_rows=many")
