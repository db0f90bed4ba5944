import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as peer

from marginlab import InputError, Metric, Predictions, Task
from marginlab.analysis.margins import gaps
from marginlab.plugin.metrics import choose_metric, make_metric
from marginlab.settings import Settings

NAMES = ["error", "balanced", "auc", "average-precision", "f1", "mcc", "log-loss", "cost"]


def sample(classes, rows=200, seed=0):
    """Scores are rounded, so that many tie. The positive class is the first, to catch a swap."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows, p=softmax(np.arange(classes) / 2))
    scores = (rng.normal(size=(rows, classes)) + 1.2 * np.eye(classes)[y]).round(1)
    task = Task(tuple("abcd"[:classes]), 0 if classes == 2 else None, (5.0, 1.0, 2.0, 1.0)[:classes])
    return task, y, Predictions(scores.argmax(axis=1), gaps(scores), softmax(scores, axis=1))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", NAMES)
def test_every_metric_equals_scikit_learns(name, classes):
    task, y, said = sample(classes)
    columns = [0] if classes == 2 else range(classes)
    truth, scores = np.eye(classes)[y][:, columns], said.margins[:, columns]
    costs = np.array(task.costs)[y]
    expected = {
        "error": lambda: peer.zero_one_loss(y, said.labels),
        "balanced": lambda: 1 - peer.balanced_accuracy_score(y, said.labels),
        "auc": lambda: peer.roc_auc_score(truth, scores),
        "average-precision": lambda: peer.average_precision_score(truth, scores),
        "f1": lambda: peer.f1_score(y, said.labels, labels=columns, average="macro"),
        "mcc": lambda: peer.matthews_corrcoef(y, said.labels),
        "log-loss": lambda: peer.log_loss(y, said.probabilities),
        "cost": lambda: peer.zero_one_loss(y, said.labels, normalize=False, sample_weight=costs) / len(y),
    }[name]()
    assert make_metric(name, task).value(y, said) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", NAMES)
def test_squared_influences_sum_to_the_variance_between_samples(name, classes):
    task, y, said = sample(classes, rows=300 * 200)
    metric, parts = make_metric(name, task), np.arange(len(y)).reshape(200, -1)
    values = [metric.value(y[rows], said.take(rows)) for rows in parts]
    pulls = np.array([metric.influence(y[rows], said.take(rows)) for rows in parts[:20]])
    assert pulls.sum(axis=1) == pytest.approx(0, abs=1e-9)
    assert np.sqrt(np.sum(pulls**2) / 20) == pytest.approx(np.std(values), rel=0.2)


def test_a_metric_with_only_a_value_gets_influences_of_the_right_size():
    class Accuracy(Metric):
        def value(self, y, predictions):
            return np.mean(y == predictions.labels)

    task, y, said = sample(2, rows=30_000)
    parts, metric = np.arange(len(y)).reshape(100, -1), Accuracy(task)
    variance = np.mean([np.sum(metric.influence(y[rows], said.take(rows)) ** 2) for rows in parts])
    accuracy = metric.value(y, said)
    assert variance == pytest.approx(accuracy * (1 - accuracy) / 300, rel=0.15)


@pytest.mark.parametrize(
    ("counts", "options", "name", "positive"),
    [
        ((90, 10), {}, "error", 1),
        ((9, 91), {}, "auc", 0),
        ((90, 5, 5), {}, "error", None),
        ((9, 91), {"metric": "f1", "positive": 1}, "f1", 1),
        ((9, 91), {"cost": ({0: 5},)}, "cost", 0),
    ],
)
def test_auto_is_the_error_unless_one_of_two_classes_is_rare(counts, options, name, positive):
    y = np.repeat(range(len(counts)), counts)
    chosen, task = choose_metric(Settings(**options), list("012"[: len(counts)]), y)
    assert (chosen, task.positive) == (name, positive)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "logloss"}, "Did you mean 'log-loss'"),
        ({"metric": "cost"}, "--cost yes=5"),
        ({"positive": "yess"}, "Did you mean 'yes'"),
        ({"cost": ("ill=2",)}, "The classes are no and yes"),
        ({"cost": ("yes",)}, "a number above 0"),
        ({"cost": ("yes=nan",)}, "a number above 0"),
        ({"cost": ("yes=2", "yes=3")}, "twice"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        choose_metric(Settings(**options), ["no", "yes"], np.array([0, 1]))
