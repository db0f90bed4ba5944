import json
import runpy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import marginlab
from marginlab import Bound, InputError
from marginlab.report.formats.terminal import plain_text
from marginlab.settings import Settings
from marginlab_theory.bounds import BoundsRun
from marginlab_theory.parts import divide


@pytest.fixture(scope="module")
def bounds(on_shared_workers):
    return partial(on_shared_workers, marginlab.bounds)


@pytest.fixture(scope="module")
def twonorm(bounds):
    return bounds("twonorm:rows=4000", ["svm", "adaboost:n_estimators=30", "perceptron"], tune=False)


def guarantees(result):
    return {each.name: each.value for each in result.bounds if each.kind == "guarantee" and each.value}


def stub(claims):
    class Stub:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return (X.sum(axis=1) > 0).astype(int)

        def bounds(self, X, y, delta):
            return claims(X, y, delta)

    return Stub


def test_on_twonorm_the_training_rows_alone_guarantee_better_than_a_coin(twonorm):
    svm = twonorm.datasets[0].results[0]
    assert 0.0228 < guarantees(svm)["PAC-Bayes"] < 0.5
    assert 0.0228 < guarantees(svm)["compression"] < 0.5


def test_the_json_has_the_test_set_bound_first_and_a_reason_for_each_gap(twonorm):
    [data] = json.loads(twonorm.to_json())["datasets"]
    assert (data["rows"], data["aside_rows"], data["train_rows"], data["test_rows"]) == (
        4000,
        800,
        2000,
        1200,
    )
    assert data["results"][-1]["learner"] == "majority"
    for result in data["results"]:
        wrong = round(result["error"] * 1200)
        assert result["bounds"][0]["value"] == pytest.approx(stats.beta.ppf(0.95, wrong + 1, 1200 - wrong))
        assert all(bound["reason"] for bound in result["bounds"] if bound["value"] is None)


@pytest.mark.parametrize("width", [40, 80])
def test_the_report_fits_and_names_what_is_vacuous(twonorm, width):
    text = plain_text(twonorm.document(), width)
    assert max(map(len, text.splitlines())) <= width
    assert all(word in text for word in ("vacuous", "does not", "Novikoff", "estimate"))


def test_a_saved_file_is_drawn_again_as_it_was(twonorm, tmp_path):
    twonorm.save(tmp_path / "bounds.json")
    again = BoundsRun.load(tmp_path / "bounds.json")
    assert (str(again), again.to_json()) == (str(twonorm), twonorm.to_json())
    assert len(again.to_frame()) == sum(len(result.bounds) for result in again.datasets[0].results)


def test_the_parts_share_no_row_and_do_not_depend_on_the_labels():
    data = marginlab.load_dataset("twonorm:rows=200")
    parts, other = divide(data, Settings()), divide(replace(data, y=np.sort(data.y)), Settings())
    assert sorted([*parts.aside, *parts.train, *parts.test]) == list(range(200))
    assert (parts.train.tolist(), parts.test.tolist()) == (other.train.tolist(), other.test.tolist())


def test_no_test_label_enters_a_job():
    import cloudpickle

    data = marginlab.load_dataset("twonorm:rows=200")
    case = divide(data, Settings())
    flipped = replace(data, y=np.where(np.isin(np.arange(200), case.test), 1 - data.y, data.y))
    sent = [cloudpickle.dumps(replace(case, data=each).problem()) for each in (data, flipped)]
    assert sent[0] == sent[1]


def test_scaling_is_learnt_apart_from_the_training_rows(bounds):
    learner = stub(lambda X, y, delta: [Bound("off centre", abs(X.mean(axis=0)).max())])
    apart, together = (
        bounds("twonorm:rows=200", learner, set_aside=each).datasets[0].results[0].bounds
        for each in (True, False)
    )
    assert (apart[1].kind, together[1].kind, together[0].kind) == ("guarantee", "estimate", "guarantee")
    assert together[1].value < 1e-12 < 0.1 < apart[1].value


def test_copies_of_noise_do_not_buy_a_guarantee(bounds):
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(400, 5)), 8, axis=0), np.repeat(rng.integers(2, size=400), 8)
    result = bounds((X, y), "svm:gamma=5,C=100", split="shuffled").datasets[0].results[0]
    assert result.error < 0.1
    assert guarantees(result) == {"test set": pytest.approx(1, abs=0.05)}


def test_where_two_rows_in_five_are_zeros_with_random_labels_nothing_under_a_fifth_is_guaranteed(bounds):
    rng = np.random.default_rng(0)
    y, is_zero = rng.integers(2, size=2000), rng.random(2000) < 0.4
    X = (rng.normal(size=(2000, 3)) + 6 * y[:, None] - 3) * ~is_zero[:, None]
    [data] = bounds((X, y), "svm:kernel=linear", tune=False).datasets
    assert data.aside_rows + data.train_rows + data.test_rows == 2000
    assert 0.2 < min(guarantees(data.results[0]).values()) < 0.27
    assert "PAC-Bayes" in guarantees(data.results[0])


def test_a_rare_class_is_still_bounded_by_its_error_and_a_moved_threshold_by_the_test_rows_alone(bounds):
    X = np.random.default_rng(0).normal(size=(400, 2))
    plain, moved = (
        bounds((X, X[:, 0] > 1.5), "svm:kernel=linear", tune=False, metric=metric).datasets[0].results[0]
        for metric in ("auto", "f1")
    )
    assert "Vapnik" in guarantees(plain)
    assert list(guarantees(moved)) == ["test set"]


@pytest.mark.parametrize("split", ["blocks", "time"])
def test_rows_in_order_are_divided_in_order_and_guarantee_nothing(bounds, split):
    data = marginlab.load_dataset("twonorm:rows=400")
    parts = divide(data, Settings(split=split))
    if split == "time":
        assert parts.aside.max() < parts.train.min() < parts.train.max() < parts.test.min()
    else:
        assert not set(parts.splits.units[parts.test]) & set(parts.splits.units[parts.train])
        assert len(set(parts.splits.units)) == 10
    assert not any(map(guarantees, bounds(data, "svm", tune=False, split=split).datasets[0].results))


def test_a_given_test_set_of_drifting_rows_guarantees_nothing():
    rng = np.random.default_rng(0)
    walk = marginlab.load_dataset((rng.normal(size=(1000, 5)).cumsum(axis=0), np.arange(1000) // 25 % 2))
    parts = divide(replace(walk, test_rows=300), Settings())
    assert sorted(parts.test) == list(range(700, 1000))
    assert "neighbouring rows" in parts.dependent


def test_grouped_rows_stay_together_and_guarantee_nothing(bounds):
    data = replace(marginlab.load_dataset("twonorm:rows=200"), groups=np.arange(200) // 10, group_name="site")
    parts = divide(data, Settings())
    assert sum(len(set(data.groups[rows])) for rows in (parts.aside, parts.train, parts.test)) == 20
    assert not any(map(guarantees, bounds(data, "svm", tune=False).datasets[0].results))


def test_with_three_classes_only_the_test_set_bound_applies(bounds):
    run = bounds("wine", "svm", tune=False)
    assert [bound.name for bound in run.datasets[0].results[0].bounds] == ["test set"]
    assert "more than two classes" in str(run)


def test_a_fault_costs_a_learner_only_what_it_touches(bounds):
    learners = {
        "raises": stub(lambda *_: 1 / 0),
        "misshapen": stub(lambda *_: [0.1]),
        "infinite": stub(lambda *_: [Bound("mine", np.inf)]),
        "exits": stub(lambda *_: exit(3)),
    }
    raises, misshapen, infinite, exits, majority = bounds("twonorm:rows=200", learners).datasets[0].results
    assert "ZeroDivisionError" in raises.bounds[1].reason
    assert "marginlab.Bound" in misshapen.bounds[1].reason
    assert list(guarantees(raises)) == list(guarantees(infinite)) == ["test set"]
    assert (exits.status, exits.bounds, majority.status) == ("failed", (), "ok")


def test_mistakes_are_refused_in_a_line(bounds):
    with pytest.raises(InputError, match="too small"):
        bounds("xor:rows=6")
    with pytest.raises(InputError, match="no parameter 'D'"):
        bounds("xor", "svm:D=1")
    with pytest.raises(InputError, match="--delta"):
        marginlab.bounds("xor", delta=95)
    with pytest.raises(InputError, match="'folds'"):
        marginlab.bounds("xor", folds=3)


def test_in_simulation_guarantees_hold_and_training_error_does_not(shared_pool):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "guarantees.py"))
    learners = {"twonorm": ["svm:kernel=linear", "perceptron:average=false"]}
    tallies = benchmark["simulate"](shared_pool, learners, 15, 0.2, rows=400, fresh_rows=3000, tune=False)
    assert {each.bound for each in tallies} >= {"test set", "Vapnik", "PAC-Bayes", "compression"}
    assert all(each.holds(0.2) != each.is_control for each in tallies)


def test_in_simulation_guarantees_hold_on_repeated_rows_unless_the_copies_are_dropped(shared_pool):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "guarantees.py"))
    sources = ["rare flags", "one atom", "oversampled", "control: one atom, copies dropped"]
    learners = {source: ["knn:n_neighbors=1"] for source in sources}
    tallies = benchmark["simulate"](shared_pool, learners, 6, 0.05, rows=400, fresh_rows=2000, tune=False)
    held = {each.source: each.holds(0.05) for each in tallies if each.bound == "test set"}
    assert held == dict(zip(sources, [True, True, True, False], strict=True))


def test_the_command_saves_what_report_redraws(command):
    first = command("bounds", "moons:rows=100", "-l", "svm", "--delta", "0.01", "-o", "b.json")
    again = command("report", "b.json")
    assert (first.returncode, again.returncode, again.stdout) == (0, 0, first.stdout)
    assert "99% confidence" in first.stdout
