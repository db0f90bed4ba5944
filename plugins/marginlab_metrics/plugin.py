"""Registers the built-in metrics."""

import marginlab
from marginlab import MetricSpec

LABELS, SCORES = "marginlab_metrics.labels", "marginlab_metrics.scores"


@marginlab.hookimpl
def marginlab_metrics() -> list[MetricSpec]:
    return [
        MetricSpec("error", "The share of rows that are labelled wrongly", f"{LABELS}:Error"),
        MetricSpec("balanced", "The mean of the classes' errors", f"{LABELS}:BalancedError"),
        MetricSpec("auc", "The area under the ROC curve", f"{SCORES}:AUC"),
        MetricSpec(
            "average-precision", "The area under the precision-recall curve", f"{SCORES}:AveragePrecision"
        ),
        MetricSpec("f1", "The harmonic mean of precision and recall", f"{LABELS}:F1"),
        MetricSpec("recall", "The share of the positive class that is found", f"{LABELS}:Recall"),
        MetricSpec("precision", "The share of the rows flagged that are positive", f"{LABELS}:Precision"),
        MetricSpec("mcc", "Matthews' correlation between labels and predictions", f"{LABELS}:MCC"),
        MetricSpec("log-loss", "The cross-entropy of calibrated probabilities", f"{SCORES}:LogLoss"),
        MetricSpec("cost", "The mean cost of mistakes, as given by --cost", f"{LABELS}:Cost"),
    ]
