"""marginlab explain"""

from functools import partial
from typing import Any

from marginlab.cli import options as o
from marginlab.cli.compare import run_and_deliver


@o.shared_options(o.Reading, o.Settings, o.Resources)
def explain(
    options: dict[str, Any],
    data: o.Data = None,
    learners: o.Learners = None,
    details: o.Details = False,
    json: o.Json = False,
    outputs: o.Outputs = None,
    resume: o.Resume = False,
) -> None:
    """Say why one learner beats another, where, and which labels to check.

    It compares them, then changes one thing about the data at a time, and sees whether the gap closes.
    """
    experiment = o.experiment(data, learners, options)
    from marginlab.explanation.run import run_explanation

    run_and_deliver(partial(run_explanation, experiment), resume, json, details, outputs)
