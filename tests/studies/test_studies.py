import json
import math
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, minimize, nnls
from scipy.sparse import csr_array
from sklearn.ensemble import AdaBoostClassifier

import marginlab
from marginlab import InputError
from marginlab.analysis.bounds import vapnik_bound
from marginlab.engine.trials import Case
from marginlab.report.document import Chart
from marginlab.report.formats.terminal import plain_text
from marginlab_boosting.adaboost import PlainAdaBoost
from marginlab_boosting.bagging import Bagging
from marginlab_theory.catalogue import STUDIES
from marginlab_theory.noise import flip
from marginlab_theory.rounds import Stage, pooled
from marginlab_theory.sweep import parse_sweep
from marginlab_theory.weights import row_weights


@pytest.fixture(scope="module")
def study(on_shared_workers):
    return partial(on_shared_workers, marginlab.study)


@pytest.fixture(scope="module")
def found(study):
    return {
        "rounds": study("rounds", "twonorm:rows=80", "adaboost:n_estimators=300", folds=2),
        "capacity": study("capacity", "circles:rows=300", sweep="gamma=0.001,1,300"),
        "noise": study("noise", "twonorm:rows=200", ["svm", "svm:gamma=5,C=100"], folds=2),
        "size": study("size", "twonorm:rows=1500", "svm:kernel=linear"),
        "boundary": study("boundary"),
        "shatter": study("shatter"),
    }


def column(findings, name, **where):
    return [row[name] for row in findings.rows if where.items() <= row.items()]


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_draws_in_any_width_and_ends_with_its_conclusion(found, name):
    for width in (40, 80):
        text = plain_text(found[name].document(), width)
        assert max(map(len, text.splitlines())) <= width
        assert "┤" in text
        assert "".join(text.split()).endswith("".join(found[name].conclusion.split()))


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_saves_its_numbers_and_its_figure(found, name):
    findings = found[name]
    assert not findings.failures
    assert json.loads(findings.render("a.json"))["rows"] == findings.rows
    assert len(findings.render("a.csv").splitlines()) == len(findings.rows) + 1
    assert b"<svg" in findings.render("a.svg")


def test_boostings_least_margin_climbs_towards_the_largest_but_never_past_it(found):
    rounds = found["rounds"]
    fitted = [row for row in rounds.rows if row["train_error"] == 0]
    assert 0 < fitted[0]["min_margin"] < fitted[-1]["min_margin"]
    largest = fitted[-1]["largest_reachable_margin"]
    assert 0.8 * largest < max(column(rounds, "min_margin")) <= largest
    assert f"by round {fitted[0]['round']}." in rounds.conclusion


def test_the_last_round_has_the_error_that_compare_finds(found, run_on):
    compared = run_on("twonorm:rows=80", "adaboost:n_estimators=300", folds=2, tune=False).datasets[0]
    assert found["rounds"].rows[-1]["test_error"] == compared.results[0].error


def test_training_error_chooses_a_needle_and_the_radius_margin_bound_does_not(found):
    chosen = {row["criterion"]: row["value"] for row in found["capacity"].rows if row["chosen"]}
    assert chosen["training error"] == 300
    assert chosen["radius-margin"] == chosen["cross-validation"] == chosen["test error"] == 1


def test_structural_risk_minimisation_shares_delta_and_finds_the_degree_of_a_circle(study):
    findings = study("capacity", "circles:rows=1000", "svm:kernel=poly,coef0=1", sweep="degree")
    assert column(findings, "value", criterion="Vapnik", chosen=True) == [2]
    [error], [bound] = (column(findings, "score", criterion=c, value=2) for c in ("training error", "Vapnik"))
    assert bound == pytest.approx(vapnik_bound(error, 6, 500, 0.05 / 6))


def test_cross_validation_sees_the_rows_as_the_fit_that_it_judges_does(study):
    class Threshold:
        def __init__(self, at=0.0):
            self.at = at

        def fit(self, X, y):
            pass

        def predict(self, X):
            return (X[:, 0] > self.at).astype(int)

    X = np.random.default_rng(0).normal(size=(200, 2))
    findings = study("capacity", (X, X[:, 0] > 0), Threshold, sweep="at=-1,-0.5,0,0.5,1")
    trained = column(findings, "score", criterion="training error")
    assert len(set(trained)) > 3
    assert column(findings, "score", criterion="cross-validation") == trained


def test_a_vote_that_ends_early_in_one_fold_keeps_its_last_stage():
    def history(counts, error):
        return [Stage(count, error / count, [0.0], np.array([count]), None, None) for count in counts]

    stages = list(pooled([history([1, 2, 3], 0.6), history([1, 2], 0.2)]))
    assert [stage.predictions.tolist() for stage in stages] == [[1, 1], [2, 2], [3, 2]]
    assert [stage.train_error for stage in stages] == pytest.approx([0.4, 0.2, 0.15])


def test_a_sweep_is_put_in_order_and_may_hold_words():
    assert parse_sweep("C = 10, 0.1,1,1") == ("C", [0.1, 1, 10])
    assert parse_sweep("kernel=rbf,linear") == ("kernel", ["rbf", "linear"])


def test_noise_reaches_only_the_training_labels(found):
    smooth = found["noise"].rows[4]
    assert (smooth["learner"], smooth["flipped"]) == ("svm", 0.3)
    assert smooth["test_error"] < 0.25
    assert column(found["noise"], "train_error", learner="svm:gamma=5,C=100") == [0] * 6
    assert smooth["median_test_margin"] < found["noise"].rows[0]["median_test_margin"]


def test_more_noise_flips_the_same_rows_and_more():
    y = np.arange(300) % 3 * 2
    data = marginlab.Dataset("", np.zeros((300, 1)), y, tuple("abcde"), ())
    clean = Case(data, None, None, np.arange(300), np.arange(0), seed=0)
    some, more = flip(clean, 0.1).data.y, flip(clean, 0.3).data.y
    assert ((some != y).sum(), (more != y).sum(), set(more)) == (30, 90, {0, 2, 4})
    assert (more == some)[some != y].all()


def test_bounds_fall_with_size_and_stay_above_the_test_error(found):
    rows = [row for row in found["size"].rows if "Vapnik" in row]
    assert [row["Vapnik"] for row in rows] == sorted((row["Vapnik"] for row in rows), reverse=True)
    assert all(row["test_error"] < row["test_set_bound"] < row["Vapnik"] for row in rows)
    assert rows[-1]["rows"] == 750


def test_on_xor_a_line_fails_and_the_product_and_the_quadratic_kernel_succeed(found):
    line, product, quadratic = found["boundary"].rows[:3]
    assert (line["learner"], product["learner"]) == ("perceptron:kernel=linear", f"{line['learner']} + x1*x2")
    assert line["train_error"] > 0.25
    assert product["train_error"] == quadratic["train_error"] == 0


def test_a_hard_margins_support_vectors_lie_on_the_edge_of_the_band_as_drawn(study):
    from scipy.interpolate import RegularGridInterpolator

    data = marginlab.load_dataset("xor:rows=100")
    findings = study("boundary", replace(data, X=data.X * [1, 50] + [0, 1000]), "svm:C=inf")
    [panel] = next(block for block in findings.blocks if isinstance(block, Chart)).panels
    field, rings = panel.field, panel.series[-1]
    margins = RegularGridInterpolator((field.y, field.x), field.margins)(np.c_[rings.y, rings.x])
    assert margins == pytest.approx(field.band, rel=0.01)
    drawn = [line for line in str(findings).splitlines() if "│" in line]
    assert {"O", "X", "o", "x", "#", "."} <= set("".join(drawn))


def test_a_line_realises_8_of_8_and_14_of_16(found, study):
    assert column(found["shatter"], "labellings", learner="svm:kernel=linear")[2:4] == [8, 14]
    assert all(
        row["labellings"] <= row["sauer_bound"] <= row["all_labellings"] for row in found["shatter"].rows
    )
    in_a_row = study("shatter", None, "perceptron:kernel=linear", point=["0,0", "1,1", "(2, 2)"])
    assert "6 of 8 for 3" in in_a_row.conclusion


def test_a_learner_that_fails_costs_only_its_own_curve(study):
    findings = study("rounds", "wine", ["svm", "bagging:n_estimators=5"], folds=2)
    assert set(column(findings, "learner")) == {"bagging:n_estimators=5"}
    assert "svm failed: it has no staged_class_margins" in str(findings)


@pytest.mark.parametrize("name", STUDIES)
def test_with_no_learner_left_a_study_says_so(study, name):
    findings = study(name, "xor:rows=40", lambda: 1 / 0)
    assert not findings.succeeded
    assert "<lambda> failed: " in str(findings)


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("round", None, {}, "Did you mean 'rounds'"),
        ("noise", None, {"sweep": "C"}, "only to capacity"),
        ("capacity", "xor", {"sweep": "C=1"}, "2 to 200 values"),
        ("capacity", "xor", {"sweep": "gama"}, "Did you mean 'gamma'"),
        ("capacity", "xor", {"sweep": "loss"}, "cannot be swept"),
        ("boundary", "vote", {}, "two numeric features"),
        ("boundary", "xor", {"feature": ["x1"]}, "twice"),
        ("shatter", None, {"points": 40}, "1 to 16 points"),
        ("shatter", None, {"point": ["0,0", "1"]}, "same number"),
        ("shatter", None, {"point": ["0,nan"]}, "takes numbers"),
    ],
)
def test_mistakes_are_refused_in_a_line(study, name, data, options, message):
    with pytest.raises(InputError, match=message):
        study(name, data, **options)


def test_report_says_what_a_studys_file_is(found, command, tmp_path):
    found["shatter"].save(tmp_path / "s.json")
    done = command("report", "s.json")
    assert (done.returncode, "only the numbers" in done.stderr) == (2, True)


def test_only_an_svm_is_said_to_have_support_vectors(found):
    [chart] = found["boundary"].document().pictures
    rings = {panel.title.split()[0]: panel.series[-1].name for panel in chart.panels}
    assert (rings["perceptron"], rings["svm"]) == ("rows updated on", "support vectors")


def test_figures_name_their_data_and_give_panels_one_size(study):
    figure = study("boundary", "iris", ["svm", "lda", "knn"]).figure()
    assert "iris" in figure.get_suptitle()
    assert len({axes.get_subplotspec().get_geometry()[:2] for axes in figure.axes}) == 1
    assert [len(axes.get_subplotspec().colspan) for axes in figure.axes] == [1, 1, 1]


def test_each_criterion_is_ringed_at_the_value_that_it_chooses(found):
    [chart] = found["capacity"].document().pictures
    ringed = [x for panel in chart.panels for x in panel.series[-1].x]
    assert sorted(ringed) == sorted(column(found["capacity"], "value", chosen=True))


def test_a_panel_whose_bounds_are_all_above_100_percent_is_left_out(study):
    findings = study("capacity", "xor:rows=40", "adaboost:n_estimators=20", sweep="max_depth=2,3")
    assert min(column(findings, "score", kind="guarantee")) > 1
    assert [panel.title.split()[0] for panel in findings.document().pictures[0].panels] == ["Errors"]
    [curves] = study("size", "xor:rows=40", "adaboost:n_estimators=20").document().pictures
    assert not any("guarantee" in panel.title for panel in curves.panels)


def test_all_eight_labellings_of_three_points_are_drawn_with_boundaries_that_fit(study):
    [chart] = study("shatter", points=3).document().pictures
    assert len({tuple(panel.series[0].x) for panel in chart.panels}) == 8
    for panel in chart.panels:
        field = panel.field
        for label, series in enumerate(panel.series):
            at = np.searchsorted(field.y, series.y), np.searchsorted(field.x, series.x)
            assert (np.array(field.regions)[at] == label).all()


def test_sauers_bound_is_drawn_over_covers_count(found):
    realised, bound = found["shatter"].document().pictures[-1].panels[0].series
    assert realised.y == [(m * m - m + 2) / 2**m for m in range(1, 11)]
    assert bound.y == [sum(math.comb(m, i) for i in range(4)) / 2**m for m in range(1, 11)]


@pytest.mark.parametrize("seed", [0, 5, 6])
def test_the_first_slide_prints_every_digit_of_the_quadratic_programs_solution(study, seed):
    data = marginlab.load_dataset(f"separable:seed={seed}")
    signed = (2 * data.y - 1)[:, None] * np.c_[data.X, np.ones(20)]
    beyond = LinearConstraint(signed, lb=1)
    best = minimize(lambda v: v[:2] @ v[:2] / 2, np.zeros(3), constraints=beyond, tol=1e-12).x
    alphas = nnls(signed.T * np.isclose(signed @ best, 1), [*best[:2], 0])[0]  # The KKT conditions.
    findings = study("boundary", data, "svm:kernel=linear,C=inf")
    printed = re.search(r"w = \((\S+), (\S+)\), b = (\S+), .* = (\S+)", str(findings)).groups()
    assert list(printed) == [f"{each:.3g}" for each in (*best, 2 / np.hypot(*best[:2]))]
    table = np.array(findings.blocks[-1].blocks[-1].rows, float)
    expected = np.array(sorted(np.c_[data.y, data.X, alphas][alphas > 0].tolist()))
    assert table[:, :3] == pytest.approx(expected[:, :3], abs=0.001)
    assert table[:, 3].tolist() == [float(f"{each:.3g}") for each in expected[:, 3]]
    assert findings.figure().axes[0].get_aspect() == 1


@pytest.mark.parametrize(
    ("stretch", "options", "as_given"), [(1, {}, True), (1, {"scale": "standard"}, False), (99, {}, False)]
)
def test_a_few_points_all_train_and_are_all_drawn(study, stretch, options, as_given):
    X = np.array([[0, 0], [1, 0], [2, 2], [3, 2.5]]) * [1, stretch]
    findings = study("boundary", (X, [0, 0, 1, 1]), "svm:kernel=linear,C=inf", **options)
    [panel] = findings.blocks[0].panels
    assert sorted(x for series in panel.series[:2] for x in series.x) == [0, 1, 2, 3]
    assert findings.rows[0]["test_error"] is None
    assert panel.equal == ("w = " in str(findings)) == as_given


def test_row_weights_are_those_on_which_the_next_round_measured_its_error():
    data = marginlab.load_dataset("iris")
    for vote in PlainAdaBoost(20), AdaBoostClassifier(n_estimators=20):
        weights = list(row_weights(vote.fit(data.X, data.y), data.X, data.y, range(20)).values())
        wrong = [voter.predict(data.X) != data.y for voter in vote.estimators_]
        assert (weights[:-1] * np.array(wrong[1:])).sum(axis=1) == pytest.approx(vote.estimator_errors_[1:])
        vote.estimator_weights_ /= 2  # As in books whose update is exp(-alpha y h).
        assert not row_weights(vote, data.X, data.y, ())
    assert not row_weights(Bagging().fit(data.X, data.y), data.X, data.y, ())


def test_after_one_round_the_only_wrong_point_has_half_the_weight(study):
    X = np.array([[0, 0], [1, 0.5], [2, 0.1], [3, 0.2], [4, 0.3], [5, 0.25]])
    findings = study("boundary", (X, [0, 0, 0, 1, 1, 0]), "adaboost:n_estimators=1")
    weights = {row[1]: float(row[3]) for row in findings.blocks[-1].blocks[-1].rows}
    assert weights == dict.fromkeys("01234", 0.1) | {"5": 0.5}
    first = findings.blocks[0].panels[0].series[0]
    assert first.x[np.argmax(first.sizes)] == 5


def test_boosting_gathers_its_weight_on_fewer_rows(found):
    half, tenth, one = (np.array(s.y) for s in found["rounds"].document().pictures[0].panels[2].series)
    assert (half > tenth).all() and (tenth > one).all() and half[-1] > half[0] > 0.5


def test_a_line_is_drawn_failing_on_xor(study):
    findings = study("shatter", None, "svm:kernel=linear", point=["0,0", "0,1", "1,0", "1,1"])
    [panel] = findings.document().pictures[0].panels
    plus, minus, wrong = (set(zip(each.x, each.y, strict=True)) for each in panel.series)
    assert (plus, minus, wrong) == ({(0, 1), (1, 0)}, {(0, 0), (1, 1)}, {(1, 1)})
    assert panel.field.regions[-1][-1] == 0 != panel.field.regions[0][0]


def test_a_rare_class_is_a_caveat_of_the_conclusion(study):
    X = np.random.default_rng(0).normal(size=(100, 2))
    findings = study("boundary", (X, np.arange(100) % 20 == 0), "lda")
    assert "errs only 5.0%" in findings.document().blocks[-1].caveats[0]


@pytest.mark.parametrize(("name", "options"), [("noise", {"folds": 3}), ("boundary", {})])
def test_a_study_keeps_each_subjects_rows_together_and_says_so(study, name, options):
    rng, subject = np.random.default_rng(0), np.arange(400) % 80
    frame = pd.DataFrame(
        rng.normal(size=(80, 2))[subject] + rng.normal(0, 0.001, (400, 2)), columns=["a", "b"]
    )
    findings = study(name, frame.assign(subject=subject, label=subject % 2), "knn:n_neighbors=1", **options)
    assert findings.rows[0]["test_error"] > 0.3
    assert "'subject'" in findings.caveats[0]


@pytest.mark.parametrize("name", ["rounds", "boundary", "shatter"])
def test_sparse_rows_give_what_dense_ones_do(study, name):
    X = np.random.default_rng(0).normal(size=(80, 2)) * (np.arange(160).reshape(80, 2) % 3 == 0)
    learner = "svm:kernel=linear" if name == "shatter" else "adaboost:n_estimators=5"
    sparse, dense = (study(name, (rows, X.sum(axis=1) > 0), learner).rows for rows in (csr_array(X), X))
    assert sparse and sparse == [pytest.approx(row) for row in dense]
