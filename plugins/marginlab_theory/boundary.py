"""The `boundary` study: where each learner divides a plane, with its margin band and support vectors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from marginlab.report import numbers
from marginlab.report.document import Block, Chart, Section, Table, Text
from marginlab.toolkit import Answer, Case, Dataset, Fact, Feature, Learner, Trial
from marginlab.words import listed
from marginlab_theory.drawing import FEW_ROWS, MOST_POINTS, Drawing, draw, plane_panel
from marginlab_theory.findings import Findings, Row, Runner, in_words
from marginlab_theory.parts import divide
from marginlab_theory.plane import Grid, suits_equal_axes, two_features, undivided


def boundary(runner: Runner, data: Dataset) -> Findings:
    """Draw each learner's boundary. With --product, draw the first again with x1*x2 as a third feature."""
    case, learners = _choose(runner, data)
    grid = Grid.around(case.data.X, equal=case.settings.scale == "none")
    case = replace(case, new=np.vstack([case.data.X[case.test], grid.points]))
    across, up = (each.name for each in case.data.features)
    trials = [Trial(each, case, draw, Answer[Drawing]) for each in learners]
    titles = {each.label: in_words(each) for each in learners}
    if runner.options.product and not runner.options.live:
        derived = replace(learners[0], label=f"{learners[0].label} + {across}*{up}")
        trials.insert(1, replace(trials[0], learner=derived, case=_with_product(case)))
        titles[derived.label] = f"{in_words(learners[0])}, given {across} times {up}"

    rows, panels, cells, workings, caption = [], [], [], [], ""
    for label, [answer] in runner.run(trials).items():
        row, drawing = _row(label, case, answer), answer.extra
        rows.append(row)
        panels.append(plane_panel(titles[label], case, grid, answer))
        test_error = numbers.percent(row["test_error"]) if len(case.test) else "-"
        cells.append([label, numbers.percent(row["train_error"]), test_error, drawing.made_of])
        if working := list(_working(case, drawing)):
            workings.append(Section(titles[label], working))
        if drawing.weights:
            caption = "In a figure, the area of a row's disc is its weight after the last round."
        if note := answer.fit.facts.get(Fact.NOTE):
            runner.notes.append(f"{label}: {note}")
    table = Table(["learner", "training error", "test error", "made of"], "lrrl", cells)
    title = f"Boundaries on {data.name}: {across} and {up}"
    drawn = f"{MOST_POINTS:,} are drawn" if len(case.train) > MOST_POINTS else "are drawn"
    tested = f"{len(case.test):,} test" if len(case.test) else "none test"
    scaled = "not scaled" if case.settings.scale == "none" else "scaled"
    method = f"{len(case.train):,} rows train and {drawn}, {tested}, {scaled}, {runner.method_ending()}"
    return runner.findings(title, method, [Chart(caption, panels), table, *workings], rows, _conclusion(rows))


def _choose(runner: Runner, data: Dataset) -> tuple[Case, list[Learner]]:
    """Choose the features, the rows that train, and the learners. In the live view, the user does."""
    plane, settings = two_features(data, runner.options.feature, runner.notes), runner.settings
    is_few = len(data.y) - data.test_rows <= FEW_ROWS
    if is_few and "scale" not in runner.given and suits_equal_axes(plane.X):
        settings = replace(settings, scale="none")
    if runner.options.live:
        from marginlab_theory.live import play

        case, learner = play(runner, plane, settings)
        return case, [learner]
    if is_few:
        return undivided(plane, settings), runner.learners
    case = replace(divide(data, settings, set_aside=False), data=plane)
    runner.disclose(case)
    return case, runner.learners


def _row(label: str, case: Case, answer: Answer) -> Row:
    assert answer.extra
    wrong = case.data.y[case.test] != answer.predictions[: len(case.test)]
    row = {
        "learner": label,
        "train_error": answer.fit.train_error,
        "test_error": float(wrong.mean()) if len(wrong) else None,
        "support_vectors": answer.extra.support_size,
        "margin_band": answer.extra.band,
        "margin_unit": answer.fit.margin_unit,
    }
    if line := answer.extra.line:
        row |= {"w1": line.w[0], "w2": line.w[1], "b": line.b, "width": line.width}
    return row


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
    cells, listed_rows = [], next(iter(columns.values()))
    for row in sorted(listed_rows, key=lambda row: (training.y[row], *training.X[row])):
        place = [f"{each:.4g}" for each in training.X[row]]
        values = [numbers.value(each[row]) for each in columns.values()]
        cells.append([classes[training.y[row]], *place, *values])
    names = [each.name for each in case.data.features]
    yield Table(["class", *names, *columns], "lrr" + "r" * len(columns), cells)


def _conclusion(rows: list[Row]) -> str:
    errors = {row["learner"]: row["train_error"] for row in rows}
    exact = [label for label, error in errors.items() if not error]
    short = [f"{label} ({numbers.percent(error)} wrong)" for label, error in errors.items() if error]
    if not exact:
        return f"No boundary separates the training rows: {listed(short)}."
    separated = f"The training rows are separated by {listed(exact)}"
    return f"{separated}, but not by {listed(short)}." if short else f"{separated}."
