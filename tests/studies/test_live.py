import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import MouseEvent

import marginlab

STUDENT = """
import os
import numpy as np

class Means:
    def __init__(self, tilt=1.0, seed=1):
        self.tilt = tilt

    def fit(self, X, y):
        if len(y) == 5:
            raise ValueError("five $^$ points")
        if len(y) == 6:
            os._exit(3)
        self.means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)
"""
POINTS = np.array([[0.0, 0], [0, 4], [4, 0], [4, 4]]), ["$^$", "$^$", "_b", "_b"]


@pytest.fixture
def live(on_shared_workers, monkeypatch):
    """Opens the view on a back end for windows, where `act` stands in for the user."""

    def run(act, learners, data=POINTS):
        monkeypatch.setattr(plt, "show", lambda: act(plt.gcf().view))
        plt.switch_backend("webagg")
        return on_shared_workers(marginlab.study, "boundary", data, learners, live=True)

    yield run
    plt.switch_backend("agg")


def click(view, at, button=1, to=None, axes=None):
    """Press, perhaps drag, and release. Give the text that is then shown."""
    canvas = view.figure.canvas
    canvas.draw()
    for name, place in ("button_press", at), ("motion_notify", to), ("button_release", to or at):
        if place:
            event = MouseEvent(
                f"{name}_event", canvas, *(axes or view.plane).transData.transform(place), button
            )
            canvas.callbacks.process(event.name, event)
    canvas.draw()
    return view.status.get_text()


def test_the_margin_follows_a_point_that_is_added_moved_and_removed(live):
    def act(view):
        assert "2/|w| = 2" in click(view, (2, 2))
        assert "2/|w| = 3" in click(view, (2, 2), to=(1, 2))
        assert "2/|w| = 4" in click(view, (1, 2), button=3)
        view.brush.set_active(1)
        click(view, (2.5, 2))

    [row] = live(act, "svm:kernel=linear,C=inf").rows
    assert (row["width"], row["b"]) == pytest.approx((2.5, -1), abs=0.01)


def test_each_learner_has_its_own_sliders_and_the_fit_follows_them(live):
    def act(view):
        assert [each.label.get_text().strip() for each in view.sliders] == ["C", "gamma"]
        assert "40 support vectors" not in click(view, (50, 0.5), axes=view.sliders[0].ax)
        assert "40 support vectors" in click(view, (0.2, 0.5), axes=view.sliders[0].ax)
        view.chooser.set_active(1)
        assert "1 round" in click(view, (0.2, 0.5), axes=view.sliders[1].ax)

    data = marginlab.load_dataset("moons")
    rows = np.concatenate([np.flatnonzero(data.y == label)[:20] for label in (0, 1)])
    assert live(act, None, (data.X[rows], data.y[rows])).rows[0]["learner"] == "adaboost:n_estimators=1"


def test_a_student_who_raises_or_crashes_on_some_points_does_not_end_the_view(live, tmp_path):
    def act(view):
        assert [each.label.get_text().strip() for each in view.sliders] == ["tilt"]
        assert "five $^$ points" in click(view, (1, 1))
        assert click(view, (1, 2)).startswith("No fit")
        assert click(view, (1, 3)).startswith("Training error 0.0%")

    (tmp_path / "means.py").write_text(STUDENT)
    assert live(act, str(tmp_path / "means.py")).succeeded


def test_every_point_can_be_removed_and_others_added(live):
    def act(view):
        assert [click(view, tuple(at), button=3) for at in POINTS[0]][-1].startswith("No fit")
        assert "only one class" in click(view, (1, 1))
        view.brush.set_active(1)
        assert "2 support vectors" in click(view, (3, 3))

    assert live(act, "svm").succeeded


def test_without_a_display_it_says_what_to_do(command):
    done = command("study", "boundary", "separable", "--live", MPLBACKEND="agg")
    assert (done.returncode, "MPLBACKEND=webagg" in done.stderr) == (2, True)
