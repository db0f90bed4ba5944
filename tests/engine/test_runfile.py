import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marginlab import InputError, Run


@pytest.fixture(scope="module")
def saved(run_on, two_blobs):
    X, y = two_blobs
    return run_on((X[:12], y[:12]), ["svm:C=1,gamma=1", "sklearn.svm.SVC:C=-1"], folds=2).to_json()


def test_the_json_has_its_public_shape(saved):
    run = json.loads(saved, parse_constant=pytest.fail)
    (data,) = run["datasets"]
    assert run["format"] == 3
    assert (data["rows"], data["features"], data["classes"]) == (12, 3, {"0": 6, "1": 6})
    assert {"name", "target", "ignored_columns", "winner"} <= data.keys()
    assert [result["status"] for result in data["results"]] == ["ok", "failed", "ok"]
    svm, _, baseline = data["results"]
    assert svm["error_interval"][0] <= svm["error"] <= svm["error_interval"][1]
    assert svm["margin_unit"] == "kernel" and svm["train_margins"]["min"] <= svm["train_margins"]["median"]
    assert (baseline["learner"], baseline["test_margins"]) == ("majority", None)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"predictions":[', '"predictions":[0,', 1), "do not match the splits"),
        (lambda text: text.replace('"format": 3', '"format": 4'), "newer marginlab"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(saved, tmp_path, damage, cause):
    (tmp_path / "run.json").write_text(damage(saved))
    with pytest.raises(InputError, match=cause):
        Run.load(tmp_path / "run.json")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(data=st.data(), value=st.sampled_from([None, -1, 7, 2**70, 0.5, "x", True, [], {}]))
def test_any_changed_value_gives_a_report_or_our_own_message(saved, tmp_path_factory, data, value):
    run = json.loads(saved)
    parent, key = run, "record"
    while isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 9)):
        parent = parent[key]
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    parent[key] = value
    path = tmp_path_factory.getbasetemp() / "changed.json"
    path.write_text(json.dumps(run))
    with contextlib.suppress(InputError):
        assert Run.load(path).document(details=True).blocks
