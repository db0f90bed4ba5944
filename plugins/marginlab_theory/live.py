"""`study boundary --live`: points and parameters that the user moves, and a fit that follows them.

Events only change the state. The fit is made when the figure is next drawn, so a burst of them costs one.
"""

import contextlib
import textwrap
from dataclasses import replace
from functools import partial
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backend_bases import MouseButton
from matplotlib.backends import BackendFilter, backend_registry
from matplotlib.figure import Figure
from matplotlib.widgets import RadioButtons, Slider

from marginlab.analysis.margins import QUANTILE_LEVELS
from marginlab.errors import InputError
from marginlab.options import require
from marginlab.report import numbers
from marginlab.report.document import Chart, Series, printable
from marginlab.report.drawing import draw_marks, style
from marginlab.toolkit import (
    Answer,
    Case,
    Dataset,
    Fact,
    Learner,
    Session,
    Settings,
    Trial,
    margin_panel,
    modules_to_preload,
    open_pool,
    without_params,
)
from marginlab_theory.drawing import MOST_POINTS, Drawing, draw, plane_panel
from marginlab_theory.findings import Runner, in_words
from marginlab_theory.plane import Grid, undivided
from marginlab_theory.sweep import Dial, plan_dials

# The window waits for each fit, so this many seconds is the default time limit.
PATIENCE = 10
# The grid has this many lines each way, and one more through each point while they are few.
GRID, FEW = 60, 40
# A click this many pixels from a point is on it.
REACH = 8
NO_DISPLAY = (
    "--live needs a display, and matplotlib finds none. To use a browser, set the environment variable "
    "MPLBACKEND=webagg and run this again. In a notebook, first run "
    "%pip install ipympl, restart the kernel, and run %matplotlib widget."
)


def play(runner: Runner, plane: Dataset, settings: Settings) -> tuple[Case, Learner]:
    """Show the live view. Give the points and the learner as they are left, or in a notebook, at once."""
    try:
        backend = plt.get_backend().lower()
        plt.switch_backend(backend)
    except ImportError:
        raise InputError(NO_DISPLAY) from None
    still = backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)
    require(backend not in still and "inline" not in backend, NO_DISPLAY)
    resources = replace(runner.session.experiment.resources, jobs=1)
    if "time_limit" not in runner.given:
        resources = replace(resources, time_limit=PATIENCE)
    modules = modules_to_preload(runner.learners, draw.__module__, plan_dials.__module__)
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(open_pool(resources, modules, quiet=True))
        view = View(replace(runner.session, pool=pool), plane, settings)
        plt.show()
        if plt.isinteractive():  # The view outlives this call, and so must its workers.
            workers = stack.pop_all()
            view.figure.canvas.mpl_connect("close_event", lambda _: workers.close())
        else:
            plt.close(view.figure)
    return view.case(), view.learner()


class _Figure(Figure):
    """A figure that brings its view up to date before it is drawn."""

    view: "View"

    def draw(self, renderer: Any) -> None:
        with style():
            self.view.refresh()
            super().draw(renderer)


class View:
    """The points, the widgets that choose a learner and its parameters, and the picture of its fit."""

    def __init__(self, session: Session, plane: Dataset, settings: Settings) -> None:
        complete = np.flatnonzero(~np.isnan(plane.X).any(axis=1))
        require(len(complete) > 0, f"No row of {plane.name} has a value for both features.")
        rows = np.random.default_rng(settings.seed).permutation(complete)[:MOST_POINTS]
        self.session, self.settings = session, settings
        self.start = Dataset(plane.name, plane.X[rows], plane.y[rows], plane.classes, plane.features)
        self.X, self.y = self.start.X.copy(), self.start.y.copy()
        self.grid = Grid.around(self.X, settings.scale == "none", GRID, room=0.2)
        self.learners = session.experiment.learners
        plans = [Trial(each, self.case(), plan_dials, list[Dial], is_kept=False) for each in self.learners]
        self.dials = [(outcome and outcome.value) or [] for outcome in session.run(plans)]
        self.moved: list[dict[str, Any]] = [{} for _ in self.learners]
        self.sliders: list[Slider] = []
        self.held: int | None = None
        self.is_stale = True
        with style():
            self._lay_out()
        self._choose_learner()

    def case(self) -> Case:
        """Train on the points. The first points fix the scaling, or moving any point would move the fit."""
        X, y = np.vstack([self.X, self.start.X]), np.concatenate([self.y, self.start.y])
        case = undivided(replace(self.start, X=X, y=y), self.settings)
        train, aside = np.split(case.train, [len(self.y)])
        return replace(case, train=train, aside=aside)

    def learner(self) -> Learner:
        """Give the chosen learner, with the parameters whose sliders have been moved."""
        learner, moved = self.learners[self.chooser.index_selected], self.moved[self.chooser.index_selected]
        if not moved:
            return learner
        params = {**learner.params, **moved}
        written = ",".join(f"{name}={value}" for name, value in params.items())
        return replace(learner, label=f"{without_params(learner.label)}:{written}", params=params)

    def refresh(self) -> None:
        """Fit the learner and draw the result, if anything has changed."""
        if not self.is_stale:
            return
        self.is_stale = False
        grid = self.grid.through(self.X) if len(self.X) <= FEW else self.grid
        case, learner = replace(self.case(), new=grid.points), self.learner()
        try:
            [outcome] = self.session.run([Trial(learner, case, draw, Answer[Drawing], is_kept=False)])
            assert outcome
            answer, problem = outcome.value, outcome.message
        except InputError as error:  # The learner refuses a slider's value.
            answer, problem = None, str(error)
        fit, curves = answer.fit if answer else None, []
        if fit and fit.margin_unit:
            curves = [Series("margins", fit.train_margins, QUANTILE_LEVELS.tolist())]
            reach = 1.05 * max(map(abs, fit.train_margins)) or 1
            self.spread.set(xlim=(-reach, reach), xlabel=f"{fit.margin_unit} margin")
        panels = plane_panel("", case, grid, answer), margin_panel("", "", curves)
        for axes, panel in zip((self.plane, self.spread), panels, strict=True):
            for artist in [*axes.lines, *axes.collections]:
                artist.remove()
            marks = draw_marks(axes, panel, Chart("", [panel]).looks([]))
            if axes is self.plane:  # The choice of class is the legend too.
                for label, mark in zip(self.brush.labels, marks, strict=False):
                    label.set_color(mark.get_color())
        said = _summary(answer) if answer else [f"No fit: {problem}"]
        lines = [textwrap.fill(printable(each), 58, max_lines=3) for each in said]
        self.status.set(text="\n".join(lines), color="black" if answer else "firebrick")

    def _lay_out(self) -> None:
        self.figure = cast(_Figure, plt.figure(figsize=(9, 5.2), FigureClass=_Figure))
        self.figure.view = self
        add, grid = self.figure.add_axes, self.grid
        across, up = (printable(each.name) for each in self.start.features)
        self.plane = add((0.08, 0.1, 0.47, 0.82), xlabel=across, ylabel=up, navigate=False)
        self.plane.set(xlim=(grid.x[0], grid.x[-1]), ylim=(grid.y[0], grid.y[-1]))
        self.plane.set_title("Click to add a point, drag to move it, right-click to remove it", y=1)
        self.spread = add((0.64, 0.72, 0.33, 0.2), ylim=(0, 1), yticks=[0, 1], yticklabels=["0%", "100%"])
        self.spread.set_title("Share of points at or below each margin", y=1)
        self.plane.locator_params(nbins=4)  # Text takes most of the time in drawing.
        self.spread.locator_params("x", nbins=4)
        self.status = self.figure.text(0.58, 0.61, "", va="top")
        classes = [printable(f"add class {each}")[:24] for each in self.start.classes]
        names = [textwrap.fill(printable(in_words(each)), 28, max_lines=2) for each in self.learners]
        self.brush = RadioButtons(add((0.55, 0.25, 0.17, 0.22)), classes, useblit=False)
        self.chooser = RadioButtons(add((0.74, 0.25, 0.2, 0.22)), names, useblit=False)
        for buttons in self.brush, self.chooser:
            buttons.ax.set_axis_off()
        self.chooser.on_clicked(self._choose_learner)
        self.figure.canvas.mpl_connect("button_press_event", self._press)
        self.figure.canvas.mpl_connect("motion_notify_event", self._drag)
        self.figure.canvas.mpl_connect("button_release_event", self._release)

    def _choose_learner(self, _: str | None = None) -> None:
        for slider in self.sliders:
            slider.disconnect_events()
            slider.ax.remove()
        self.sliders, chosen = [], self.chooser.index_selected
        for place, dial in enumerate(self.dials[chosen]):
            value = self.moved[chosen].get(dial.name, dial.start)
            at = dial.values.index(value) if value in dial.values else len(dial.values) // 2
            if value == "inf":
                at = len(dial.values) - 1
            with style():
                axes = self.figure.add_axes((0.69, 0.18 - 0.05 * place, 0.23, 0.04))
                slider = Slider(axes, f"{dial.name}  ", 0, len(dial.values) - 1, valinit=at, valstep=1)
            slider.valtext.set_text("default" if value is None else numbers.value(value))
            slider.on_changed(partial(self._slide, slider, dial))
            self.sliders.append(slider)
        self._changed()

    def _slide(self, slider: Slider, dial: Dial, at: float) -> None:
        value = self.moved[self.chooser.index_selected][dial.name] = dial.values[int(at)]
        slider.valtext.set_text(numbers.value(value))
        self._changed()

    def _press(self, event: Any) -> None:
        if event.inaxes is not self.plane:
            return
        distances = np.hypot(*(self.plane.transData.transform(self.X) - (event.x, event.y)).T)
        is_near = (distances <= REACH * event.canvas.device_pixel_ratio).any()
        self.held = int(distances.argmin()) if is_near else None
        if event.button == MouseButton.LEFT and self.held is None:
            self.held = len(self.y)
            self.X = np.vstack([self.X, (event.xdata, event.ydata)])
            self.y = np.append(self.y, self.brush.index_selected)
            self._changed()
        elif event.button == MouseButton.RIGHT and self.held is not None:
            self.X, self.y = np.delete(self.X, self.held, axis=0), np.delete(self.y, self.held)
            self.held = None
            self._changed()

    def _drag(self, event: Any) -> None:
        if self.held is not None and event.inaxes is self.plane:
            self.X[self.held] = event.xdata, event.ydata
            self._changed()

    def _release(self, _: Any) -> None:
        self.held = None

    def _changed(self) -> None:
        self.is_stale = True
        self.figure.canvas.draw_idle()


def _summary(answer: Answer[Drawing]) -> list[str]:
    fit, drawing = answer.fit, answer.extra
    assert drawing
    error = f"Training error {numbers.percent(fit.train_error or 0)}"
    no_margins = f"No margins: {fit.no_margins}" if fit.no_margins else ""
    said = error, drawing.made_of, drawing.line, fit.facts.get(Fact.NOTE) or no_margins
    return [str(each) for each in said if each]
