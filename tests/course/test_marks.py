import pytest

from marginlab.engine.experiment import make_experiment
from marginlab.engine.record import Fold, LearnerRecord
from marginlab.evaluation.job import Fit
from marginlab_course.assignment import read_assignment
from marginlab_course.marks import margin_distance


def record(unit, *folds):
    return LearnerRecord(
        "",
        False,
        [Fold("", "ok", fit=Fit(margin_unit=unit), class_margins=each and [each]) for each in folds],
    )


OURS = record("kernel", [0.3, 0.4, None], [1.2, 0.0])


@pytest.mark.parametrize(
    ("theirs", "distance"),
    [
        (record("kernel", [0.3, 0.4, None], [1.2, 0.13]), 0.1),
        (record("kernel", [0.6, 0.8, None], [2.4, 0.0]), 1),
        (record("score", [3, 4, None], [0.1, 0.0]), 0),
        (record("score", [-3, -4, None], [-1, 0.0]), 2),
        (record("score", [0, 0, None], [0, 0]), 1),
        (record("score", [3, 4, None], []), None),
    ],
)
def test_margins_are_compared_as_they_are_in_one_unit_and_up_to_scale_across_units(theirs, distance):
    assert margin_distance(OURS, theirs) == pytest.approx(distance)


def test_references_and_ready_made_margins_are_forbidden_by_default(tmp_path):
    def rules(table):
        (tmp_path / "a.toml").write_text(f"learners = ['svm', 'sklearn.tree.ExtraTreeClassifier']\n{table}")
        return read_assignment(make_experiment(str(tmp_path / "a.toml"))).imports

    plain = rules("")
    assert all(map(plain.broken_by, ["marginlab_svm.smo", "marginlab_datasets", "sklearn.tree"]))
    assert not any(map(plain.broken_by, ["sklearn.svm", "numpy", "marginlab.kernels"]))
    assert rules("[assignment.rubric]\nmargins = {points = 1, reference = 'svm'}").broken_by("sklearn.svm")
