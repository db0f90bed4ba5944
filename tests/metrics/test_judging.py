"""Whole comparisons, from the choice of a metric to what the report says."""

import json

import numpy as np
import pytest
from sklearn import metrics as peer

import marginlab
from marginlab import MetricSpec
from marginlab.commands.compare.conclusion import conclusion
from marginlab.plugin.registry import installed
from marginlab.report.document import Chart, flatten


def sample(rows=500, positives=40, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) < positives)
    return rng.normal(size=(rows, 3)) + 0.9 * y[:, None], np.where(y, "ill", "well")


def shifted(shift):
    """A learner that scores by the sum of the columns, and whose own threshold is `shift`."""

    class Sum:
        def fit(self, X, y):
            return self

        def decision_function(self, X):
            return shift - X.sum(axis=1)

        def predict(self, X):
            return (self.decision_function(X) > 0).astype(int)

    return Sum


def labels_only():
    class Sign:
        def fit(self, X, y):
            return self

        def predict(self, X):
            return (X[:, 0] < 1).astype(int)

    return Sign


def words(run):
    return " ".join(str(run).split())


@pytest.fixture(scope="module")
def rare(run_on):
    return run_on(sample(), {"sum": shifted(6), "sign": labels_only()}, folds=5)


def test_a_rare_class_is_judged_by_auc_and_the_report_says_why(rare):
    (data,), rows = rare.datasets, rare.predictions().query("learner == 'sum'")
    result = data.results[0]
    by_fold = [peer.roc_auc_score(fold.label == "ill", fold.score_ill) for _, fold in rows.groupby("fold")]
    assert (data.metric, data.winner, data.results[-1].score) == ("auc", "sum", 0.5)
    assert result.score == result.metrics["auc"] == pytest.approx(np.mean(by_fold))
    assert result.error == np.mean(rows.label != rows.prediction)
    assert "Judged by AUC, because only 8.0% of rows are class ill" in words(rare)
    charts = [block for block in flatten(rare.document(details=True).blocks) if isinstance(block, Chart)]
    assert {"ROC", "Precision-recall"} <= {panel.title for chart in charts for panel in chart.panels}


def test_a_learner_with_only_labels_has_no_auc_but_has_not_failed(rare):
    result = json.loads(rare.to_json())["datasets"][0]["results"][1]
    assert (result["status"], result["score"], result["verdict"]) == ("ok", None, None)
    assert result["metrics"]["f1"] > 0
    assert "sign has no AUC" in words(rare) and "failed" not in words(rare)


def test_learners_that_differ_only_in_threshold_tie_and_margins_follow(run_on):
    run = run_on(sample(), {"strict": shifted(6), "lax": shifted(1)}, folds=3, metric="balanced")
    strict, lax, _ = run.datasets[0].results
    assert lax.score == pytest.approx(strict.score, abs=0.03) and strict.score < 0.3
    assert run.datasets[0].winner is None and "with tuned thresholds" in words(run)
    rows = run.predictions().dropna(subset="margin")
    assert ((rows.margin > 0) == (rows.label == rows.prediction)).all()


def test_log_loss_is_that_of_the_calibrated_probabilities_in_the_rows_file(run_on):
    run = run_on(sample(), {"sum": shifted(6)}, folds=5, metric="log-loss")
    rows, (result, baseline) = run.predictions().query("learner == 'sum'"), run.datasets[0].results
    assert result.score == pytest.approx(peer.log_loss(rows.label == "ill", rows.probability_ill), abs=1e-6)
    assert result.score < baseline.score == pytest.approx(-0.08 * np.log(0.08) - 0.92 * np.log(0.92))


def test_too_few_positives_give_figures_and_a_reason_but_no_verdict(run_on):
    (data,) = run_on(sample(200, 8), {"sum": shifted(6)}, folds=2).datasets
    assert data.results[0].score > 0.7
    assert (data.winner, data.results[0].score_interval) == (None, None)
    assert "needs 20 tested rows of each class, and class ill has 8" in conclusion(data)


def test_each_dataset_is_ranked_by_its_own_metric_and_direction(run_on):
    data = [sample(), sample(100, 50)]
    run = run_on(data, {"sum": shifted(0), "sign": labels_only()}, folds=2)
    assert [each.metric for each in run.datasets] == ["auc", "error"]
    assert run.across.mean_ranks == {"sum": 1, "sign": 2}
    assert (list(run.across.unscored), run.across.failures) == (["sign"], {})


def test_a_plugins_metric_is_reported_and_a_broken_one_costs_only_itself(rare, monkeypatch):
    class Hits(marginlab.Metric):
        def value(self, y, predictions):
            return np.sum(y == predictions.labels)

    for name, factory in ("hits", Hits), ("broken", marginlab.Metric):
        monkeypatch.setitem(installed().metrics, name, MetricSpec(name, "", factory))
    result = marginlab.Run(rare.record).datasets[0].results[0]
    assert result.metrics["hits"] == round(500 * (1 - result.error))
    assert result.metrics["broken"] is None
