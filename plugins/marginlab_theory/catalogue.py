"""The studies by name, and their options. Nothing heavy is imported until one runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from marginlab import installed
from marginlab.errors import suggest
from marginlab.options import option, require
from marginlab.report.document import Document, Table, Text
from marginlab.report.outputs import Reportable


@dataclass(frozen=True)
class Confidence:
    delta: float = option(0.05, "CHANCE", "The chance that a guarantee fails. Default: 0.05.", float)

    def __post_init__(self) -> None:
        advice = "--delta is the chance that a guarantee fails: from 1e-12 to 0.5, such as 0.05."
        require(1e-12 <= self.delta <= 0.5, advice)


@dataclass(frozen=True)
class Options(Confidence):
    """The options that only some studies take."""

    sweep: str | None = option(None, "NAME[=VALUES]", "capacity: C, or C=0.1,1,10.")
    feature: Sequence[str] = option((), "COLUMN", "boundary: an axis. Give it twice.")
    product: bool = option(False, "", "boundary: also give the first learner the features' product.", bool)
    live: bool = option(False, "", "boundary: move points and parameters, and see the fit follow.", bool)
    points: int | None = option(None, "N", "shatter: how many points. Default: 10.", int)
    dimensions: int | None = option(None, "N", "shatter: for random points. Default: 2.", int)
    point: Sequence[str | Sequence[float]] = option((), "X,Y", "shatter: a point of your own.")


@dataclass(frozen=True)
class Study:
    """A study, which the function of its name carries out, in the module of its name."""

    summary: str
    data: str | None
    options: Sequence[str]


STUDIES = {
    "rounds": Study("Boosting's errors and margins, round by round", "sonar", ["folds"]),
    "capacity": Study(
        "A parameter swept, and what each criterion would choose", "ionosphere", ["sweep", "delta"]
    ),
    "noise": Study("Error and margins as training labels are flipped", "breast-cancer", ["folds"]),
    "size": Study("Learning curves, with bounds", "twonorm:rows=4000", ["delta"]),
    "boundary": Study(
        "Boundaries, margins and support vectors in a plane", "xor:rows=120", ["feature", "product", "live"]
    ),
    "shatter": Study("The labellings that a machine can realise", None, ["points", "dimensions", "point"]),
}
NOT_TAKEN = "repeats", "metric", "positive", "cost", "against"


class Catalogue(Reportable):
    """The list of studies, with any learner that is put forward for one that does not exist."""

    command = "study"

    def document(self, details: bool = False) -> Document:
        rows = [[name, each.summary, each.data or "random points"] for name, each in STUDIES.items()]
        misspelt = [
            Text(f"The learner {spec.name} names '{name}', which is no study.{suggest(name, STUDIES)}", "bad")
            for spec in installed().learners.values()
            for name in spec.studies
            if name not in STUDIES
        ]
        table = Table(["study", "shows", "default data"], "lll", rows)
        return Document(
            "Studies", [table, *misspelt, Text("Run one with: marginlab study NAME [DATA]", "faint")]
        )

    def members(self) -> dict[str, Any]:
        return {"studies": {name: each.summary for name, each in STUDIES.items()}}
