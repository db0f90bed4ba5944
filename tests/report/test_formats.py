import csv
import html
import io
import itertools
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

import marginlab
from marginlab.commands.compare.margins import margin_panel
from marginlab.report.document import Bars, Chart, Document, Series, breakable
from marginlab.report.formats.figures import figure, to_bytes
from marginlab.report.formats.latex import to_latex
from marginlab.report.formats.terminal import plain_text, show

NAMES = ["mass [kg]", "rate [/s]", "load:fire:", "a_b & 5%", "<b>", "=1+1", "$x^{", "_é|~\\#", "μ中"]


@pytest.fixture(scope="module")
def hostile(run_on, tmp_path_factory):
    """Users' text as class names, and as the names of the learners."""
    rng = np.random.default_rng(0)
    y = np.arange(180) % len(NAMES)
    frame = pd.DataFrame(rng.normal(size=(180, 2)) + y[:, None], columns=["a", "b"])
    frame["<b>"] = np.array(NAMES)[y]
    path = tmp_path_factory.mktemp("data") / "a_b & 5%.csv"
    frame.to_csv(path, index=False)
    learners = {name: f"svm:C={index + 1},gamma=1" for index, name in enumerate(NAMES)} | {
        "<i>": "sklearn.svm.SVC:C=-1"
    }
    return run_on(path, learners, folds=2)


@pytest.fixture(scope="module")
def page(hostile):
    return hostile.render("r.html").decode()


@pytest.fixture(scope="module")
def two_datasets(run_on):
    return run_on(
        ["xor:rows=80", "iris"], ["svm:C=9,gamma=1", "adaboost:max_depth=1,n_estimators=3"], folds=4
    )


def needs(program):
    if not shutil.which(program) and "CI" not in os.environ:
        pytest.skip(f"{program} is not installed")
    return program


def test_the_terminal_shows_names_as_typed(hostile):
    assert all(name in str(hostile) for name in NAMES)


@pytest.mark.parametrize("width", [40, 80])
def test_no_line_is_too_wide_and_no_number_is_cut(hostile, two_datasets, width):
    for run in (hostile, two_datasets):
        text = plain_text(run.document(details=True), width)
        prose = [line for line in text.splitlines() if "marginlab" not in line]  # Commands stay whole.
        assert max(map(cell_len, prose)) <= width
        for result in (result for data in run.datasets for result in data.results if result.status == "ok"):
            low, high = result.error_interval
            assert f"{result.error:.1%}" in text
            assert result.baseline or f"{100 * low:.1f} - {100 * high:4.1f}" in text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_encoding_gives_a_readable_report(hostile, two_datasets, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    for run in (hostile, two_datasets):
        show(run.document(details=True), Console(file=stream, width=80))
    text = stream.buffer.getvalue().decode(encoding)
    assert "+-----" in text and "\\u25" not in text and "\\u4e2d" in text


def test_markdown_renders_names_as_text(hostile):
    rendered = MarkdownIt("commonmark").enable("table").render(hostile.render("r.md").decode())
    cells = {html.unescape(cell) for cell in re.findall(r"<td[^>]*>([^<]*)</td>", rendered)}
    assert set(NAMES) <= cells


def test_csv_defuses_formulas_and_leaves_numbers(hostile, run_on, two_blobs):
    rows = list(csv.DictReader(io.StringIO(hostile.render("r.csv").decode("utf-8-sig"))))
    assert [row["learner"] for row in rows[: len(NAMES)]] == [n.replace("=", "'=") for n in NAMES]
    signed = run_on((two_blobs[0], 2 * two_blobs[1] - 1), ["svm:C=1,gamma=1"], folds=2)
    table = pd.read_csv(io.BytesIO(signed.render("r.rows.csv"))).query("learner != 'majority'")
    assert set(table.label) == {-1, 1}
    assert ((table.label != table.prediction) == (table.margin < 0)).all()
    assert np.mean(table.margin < 0) == signed.datasets[0].results[0].error


def typeset(folder, *results):
    """pdfLaTeX's log, and the text of the paper."""
    tables = "".join(result.render("t.tex").decode() for result in results)
    paper = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    (folder / "paper.tex").write_text(paper, encoding="utf-8")
    done = subprocess.run(
        [needs("pdflatex"), "-halt-on-error", "paper"], cwd=folder, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-1500:]
    text = subprocess.check_output([needs("pdftotext"), "paper.pdf", "-"], cwd=folder, encoding="utf-8")
    return done.stdout.decode(errors="replace"), text


def test_latex_compiles_and_shows_names_as_typed(hostile, two_datasets, tmp_path):
    _, text = typeset(tmp_path, hostile, two_datasets)
    assert all(name in text for name in ["mass [kg]", "rate [/s]", "load:fire:", "b & 5%", "<b>", "=1+1"])


def test_the_table_across_datasets_goes_into_a_paper_as_it_is(tmp_path):
    rng = np.random.default_rng(0)
    for name, rare in (("a_long_name_for_a_file.csv", 2), ("rare.data", 12), ("c.csv", 2)):
        y = np.arange(1020) % rare == 0
        table = pd.DataFrame({"x": rng.normal(y), "class": np.where(y, "yes", "no")})
        table.to_csv(tmp_path / name, index=False)
    (tmp_path / "empty.csv").write_text("")
    learners = ["lda", "qda", "naive-bayes", "nearest-mean"]
    run = marginlab.compare(tmp_path, learners, folds=5, tune=False, executor="inline")
    assert re.search(r"empty.csv +left out", str(run))
    log, text = typeset(tmp_path, run)
    assert "Overfull" not in log
    assert text.count("Table ") == 2 and "none" not in text and "c.csv" not in text
    assert text.count("1,020") == 3 and "rare (AUC)" in text
    for data in run.datasets:
        scale, decimals = (100, 1) if data.percent else (1, 3)
        assert (
            "\N{EN DASH}".join(f"{scale * end:.{decimals}f}" for end in data.results[0].score_interval)
            in text
        )


def test_only_a_backed_winner_is_bold(hostile, two_datasets):
    assert rb"\textbf" not in hostile.render("r.tex")
    assert [data.winner for data in two_datasets.datasets] == ["svm:C=9,gamma=1", None]
    error = f"{100 * two_datasets.datasets[0].results[0].error:.1f}\\%"
    assert set(re.findall(r"\\textbf\{(.*?)\}", two_datasets.render("r.tex").decode())) == {error}


def test_a_long_name_breaks_where_a_reader_would():
    assert breakable("svm:kernel=poly,degree=2 is 1,234.5", 16) == "svm:kernel=poly,\ndegree=2 is 1,234.5"


def test_the_page_fits_a_desktop_and_a_phone_and_shows_names_as_text(page, tmp_path):
    assert not re.search(r"<script|(src|href)=\"(?!data:)", page)
    opened = page.replace("<details>", "<details open>")
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{html.escape(opened)}"></iframe>' for width in (1200, 375)
    )
    measure = """<script>onload = () => document.body.textContent = JSON.stringify([0, 1].map(i => {
        const d = frames[i].document, root = d.documentElement;
        return [root.scrollWidth - root.clientWidth, [...d.images].map(image => image.naturalWidth),
                [...d.querySelectorAll("td")].map(td => td.textContent), d.querySelectorAll("b, i").length]
    }))</script>"""
    (tmp_path / "frames.html").write_text(f"<meta charset=utf-8>{frames}{measure}", encoding="utf-8")
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    flags += " --disable-sync --disable-quic --dump-dom" + " --no-sandbox" * (
        os.name != "nt" and os.geteuid() == 0
    )
    browser = [
        needs("chromium"),
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        tmp_path / "frames.html",
    ]
    dom = subprocess.run(browser, capture_output=True, text=True, timeout=120).stdout
    views = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    assert len(views) == 2
    for overflow, images, cells, injected in views:
        assert (overflow, injected) == (0, 0)
        assert images and min(images) > 0
        assert set(NAMES) <= set(cells)


def test_hard_rows_are_given_by_their_line_in_the_file(run_on, tmp_path):
    rows = [f"{x / 10 + (x % 2) * 50},{'ab'[x % 2]}" for x in range(40)]
    rows[7] = "1.05,b"
    (tmp_path / "d.csv").write_text("\n".join(["x,class", "", *rows]))
    run = run_on(tmp_path / "d.csv", ["svm:C=1,kernel=linear"], folds=4)
    assert [(row.line, row.label, row.predicted) for row in run.datasets[0].hard_rows] == [(10, "b", ["a"])]


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_figures_are_saved_in_each_format(two_datasets, ending, start):
    assert two_datasets.render(f"f.{ending}").startswith(start)


def test_curves_differ_in_more_than_colour_and_share_one_panel(two_datasets, hostile):
    drawn = hostile.figure()
    assert to_bytes(drawn, "svg")
    curves = [line for line in drawn.axes[1].lines if len(line.get_xdata()) > 2]
    assert len({(line.get_linestyle(), line.get_marker()) for line in curves}) == len(curves) == 6
    labels = [axes.get_xlabel() for axes in two_datasets.figures()["iris"].axes]
    assert labels.count("margin, in log-odds") == 1 and "kernel margin" not in labels


def test_a_saved_run_gives_the_same_report_in_every_format(two_datasets, tmp_path):
    two_datasets.save(tmp_path / "run.json")
    loaded = marginlab.Run.load(tmp_path / "run.json")
    for name in ("r.json", "r.md", "r.tex", "r.csv", "r.rows.csv", "r.svg"):
        assert loaded.render(name) == two_datasets.render(name)
    assert "<table>" in loaded._repr_html_()


def test_a_failed_write_leaves_the_old_file_whole(two_datasets, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "run.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(marginlab.InputError, match="No space left"):
        two_datasets.save(tmp_path / "run.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("run.json", "old")]


def test_a_learner_has_one_colour_in_every_panel(two_datasets):
    colours = {}
    for axes in two_datasets.figures()["iris"].axes[1:]:
        legend = axes.figure.legends[0]
        for text, line in zip(legend.get_texts(), legend.legend_handles, strict=True):
            colours.setdefault(text.get_text(), set()).add(line.get_color())
    svm, adaboost = (colours[result.learner] for result in two_datasets.datasets[0].results[:2])
    assert len(svm) == len(adaboost) == 1 and svm != adaboost


def test_the_page_leads_with_the_verdict_and_folds_each_learners_details(page):
    assert page.index('class="verdict"') < page.index("<table") < page.index("<details")
    folded = {html.unescape(title).strip() for title in re.findall("<summary>(.*?)<small>", page)}
    assert set(NAMES) <= folded


def test_no_two_ticks_collide_however_small_the_margins():
    panels = [
        margin_panel("", "vote", [Series("a", [-size, size / 3], [0, 1])]) for size in (3e-5, 0.0015, 4e4)
    ]
    document = Document("", [Chart("", panels)])
    drawn = figure(document)
    drawn.draw_without_rendering()
    for axes in drawn.axes:
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        assert not any(left.overlaps(right) for left, right in itertools.pairwise(boxes))


def test_bars_share_one_scale_and_become_a_table_in_latex():
    document = Document("", [Bars("", "", ["a", "b"], {"svm": [0.4, -1e-9], "knn": [0.2, float("nan")]})])
    *_, a, b = plain_text(document).splitlines()
    assert [len(bar) for bar in re.findall("█+", a)] == [17, 8] and b.split() == ["b", "0.00"]
    assert r"a & 0.40 & 0.20 \\" in to_latex(document)


def test_only_the_terminal_gets_the_folders_of_a_suggested_command(tmp_path, two_blobs):
    X, y = two_blobs
    path = tmp_path / "private" / "blobs.csv"
    path.parent.mkdir()
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False)
    run = marginlab.compare(str(path), ["lda", "nearest-mean"], folds=2, executor="inline")
    assert "private" in "".join(str(run).split())
    for name in ("run.json", "run.md"):
        assert b"explain blobs.csv" in run.render(name) and b"private" not in run.render(name)
