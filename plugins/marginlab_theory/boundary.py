"""The `boundary` study: where each learner divides a plane, with its margin band and support vectors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Section, Table, Text
from marginlab.toolkit import Answer, Case, Dataset, Fact, Feature, Trial
from marginlab.words import listed
from marginlab_theory.catalogue import Plane
from marginlab_theory.drawing import MOST_POINTS, Drawing, draw, plane_panel
from marginlab_theory.findings import Findings, Row, Runner, error, in_words
from marginlab_theory.parts import divide
from marginlab_theory.plane import Grid, suits_equal_axes, two_features, undivided

# Up to this many rows are a diagram, and not a sample: all of them train, and as they are.
FEW_ROWS = 30


def boundary(runner: Runner, data: Dataset, options: Plane) -> Findings:
    """Draw each learner's boundary. With --product, draw the first again with x1*x2 as a third feature."""
    plane, settings = two_features(data, options.feature, runner.notes), runner.settings
    learners, is_few = runner.learners, len(data.y) - data.test_rows <= FEW_ROWS
    if is_few and "scale" not in runner.given and suits_equal_axes(plane.X):
        settings = replace(settings, scale="none")
    if options.live:
        from marginlab_theory.live import play

        case, learner = play(runner, plane, settings)
        learners = [learner]
    elif is_few:
        case = undivided(plane, settings)
    else:
        case = replace(divide(data, settings, set_aside=False), data=plane)
        runner.disclose(case.splits)
    grid = Grid.around(case.data.X, equal=settings.scale == "none")
    case = replace(case, new=np.vstack([case.data.X[case.test], grid.points]))
    across, up = (each.name for each in plane.features)
    trials = [Trial(each, case, draw, Answer[Drawing]) for each in learners]
    titles = {each.label: in_words(each) for each in learners}
    if options.product and not options.live:
        derived = replace(learners[0], label=f"{learners[0].label} + {across}*{up}")
        trials.insert(1, replace(trials[0], learner=derived, case=_with_product(case)))
        titles[derived.label] = f"{in_words(learners[0])}, given {across} times {up}"

    rows: list[Row] = []
    panels, cells, workings, caption, tested = [], [], [], "", len(case.test)
    for label, [answer] in runner.run(trials).items():
        fit, drawing = answer.fit, answer.extra
        test_error = error(answer.predictions[:tested], case.data.y[case.test]) if tested else None
        panels.append(plane_panel(titles[label], case, grid, answer))
        row: Row = {"learner": label, "train_error": fit.train_error, "test_error": test_error}
        row |= {"support_vectors": drawing.support_size, "margin_band": drawing.band}
        row |= {"margin_unit": fit.margin_unit}
        if line := drawing.line:
            row |= {"w1": line.w[0], "w2": line.w[1], "b": line.b, "width": line.width}
        rows.append(row)
        shown = "-" if test_error is None else numbers.percent(test_error)
        cells.append([label, numbers.percent(fit.train_error), shown, drawing.made_of])
        if working := list(_working(case, drawing)):
            workings.append(Section(titles[label], working))
        if drawing.weights:
            caption = "In a figure, the area of a row's disc is its weight after the last round."
        if note := fit.facts.get(Fact.NOTE):
            runner.notes.append(f"{label}: {note}")
    table = Table(["learner", "training error", "test error", "made of"], "lrrl", cells)
    if len(case.train) > MOST_POINTS:
        runner.notes.append(f"Only {MOST_POINTS:,} of the training rows are drawn.")
    title = f"Boundaries on {data.name}: {across} and {up}"
    scaled = "not scaled" if settings.scale == "none" else "scaled"
    testing = f"{tested:,} test" if tested else "none test"
    method = f"{len(case.train):,} rows train and are drawn, {testing}, {scaled}"
    blocks: list[Block] = [Chart(caption, panels), table, *workings]
    return runner.findings(title, f"{method}, {runner.method_ending()}", blocks, rows, _conclusion(rows))


def _with_product(case: Case) -> Case:
    """Add the product about the training rows' middle. Far from the origin it would be nearly a sum."""
    middle = np.nanmedian(case.data.X[case.train], axis=0)
    X, new = (np.column_stack([each, (each - middle).prod(axis=1)]) for each in (case.data.X, case.new))
    return replace(case, data=replace(case.data, X=X, features=(*case.data.features, Feature(""))), new=new)


def _working(case: Case, drawing: Drawing) -> Iterator[Block]:
    """Give a fit's line and, for few rows, the numbers to check by hand: its alphas, or its row weights."""
    training, classes = case.training(case.train), case.data.classes
    columns: dict[str, dict[int, float]] = {}
    if drawing.line:
        yield Text(str(drawing.line))
        yield Text(f"w.x + b is positive for class {classes[training.y.max()]}.", "faint")
        if drawing.line.alphas:
            columns["alpha"] = dict(zip(drawing.rings, drawing.line.alphas, strict=True))
    for count, weights in drawing.weights.items():
        columns[f"round {count:,}"] = dict(enumerate(weights))
    if not columns or len(training.y) > FEW_ROWS:
        return
    if drawing.weights:
        yield Text(f"Each row's weight starts at 1/{len(training.y)}. After each round it is:")
    cells = [
        [
            classes[training.y[row]],
            *(f"{each:.4g}" for each in training.X[row]),
            *(numbers.value(each[row]) for each in columns.values()),
        ]
        for row in sorted(next(iter(columns.values())), key=lambda row: (training.y[row], *training.X[row]))
    ]
    names = [each.name for each in case.data.features]
    yield Table(["class", *names, *columns], "lrr" + "r" * len(columns), cells)


def _conclusion(rows: list[Row]) -> str:
    exact = [str(row["learner"]) for row in rows if row["train_error"] == 0]
    wrong = {row["learner"]: float(row["train_error"] or 0) for row in rows}
    short = [f"{label} ({numbers.percent(share)} wrong)" for label, share in wrong.items() if share]
    if not exact:
        return f"No boundary separates the training rows: {listed(short)}."
    separated = f"The training rows are separated by {listed(exact)}"
    return f"{separated}, but not by {listed(short)}." if short else f"{separated}."
