"""Bringing the JSON of an older run file up to today's format. What it never held stays empty."""

from typing import Any

import numpy as np


def migrate(saved: dict[str, Any], written: int) -> None:
    """Rewrite a file of an older format in place, one format at a time."""
    for step in (_from_format_1, _from_format_2)[written - 1 :]:
        step(saved)


def _from_format_2(saved: dict[str, Any]) -> None:
    """Keep thresholds as offsets, and name the test file. It came second, or else a file of labels did."""
    record = saved.get("record", {})
    for data in record.get("datasets", ()):
        if data["split"] == "test" and len(data["files"]) > 1:
            data["test_name"] = data["files"][1]
        for fold in (fold for learner in data["learners"] for fold in learner["folds"] if fold):
            threshold = fold["fit"]["facts"].get("tuned threshold")
            if isinstance(threshold, float) and fold["fit"]["margin_unit"]:
                fold["fit"]["offsets"] = [0.0, -threshold]
    files = [name for data in record.get("datasets", ()) for name in data["files"]]
    files = files or [data["name"] for data in saved.get("datasets", ())]
    saved["provenance"] = {"files": files, "unreadable": record.get("unreadable", {})}


def _from_format_1(saved: dict[str, Any]) -> None:
    """Add the splits, the task and every class's margin to a file from `compare` or `bounds`."""
    holder = saved.get("record", saved)
    holder["protocol"]["split"] = "shuffled"
    for data in holder["datasets"]:
        data["metric"] = holder["protocol"]["metric"]
        if "record" in saved:
            _dataset_record(data)
        else:
            data["split"] = "test" if data["test_rows"] else "shuffled"


def _dataset_record(data: dict[str, Any]) -> None:
    y, folds, classes = np.array(data["y"]), np.array(data["folds"]), data["classes"]
    held_out = [y[repeat == fold] for repeat in folds for fold in range(folds.max() + 1)]
    data["split"] = "test" if folds.min() < 0 else "groups" if data["groups"] else "shuffled"
    data["units"] = data["groups"]
    data["training_sizes"] = [len(y) - len(labels) for labels in held_out]
    rarer = int(np.count_nonzero(y == 1) <= np.count_nonzero(y == 0)) if len(classes) == 2 else None
    data["task"] = {"classes": classes, "positive": rarer, "costs": [1.0] * len(classes)}
    lacking = (
        "Probabilities" + ", and the margins of classes other than a row's own," if len(classes) > 2 else ""
    )
    data["notes"].append(f"{lacking} were not recorded by the version that saved this run.")
    for learner in data["learners"]:
        for fold, labels in zip(learner["folds"], held_out, strict=True):
            if fold and fold["margins"]:
                fold["class_margins"] = _class_margins(fold["margins"], labels.tolist(), len(classes))


def _class_margins(own: list[float | None], y: list[int], classes: int) -> list[list[float | None]]:
    """Spread out the margins of the rows' own classes. With two classes, the other's is the opposite."""
    rows = list(zip(own, y, strict=True))
    return [
        [m if label == k else -m if classes == 2 and m is not None else None for m, label in rows]
        for k in range(classes)
    ]
