"""Registers the shipped datasets, each with its source, credit and licence."""

from functools import partial
from typing import Any

import marginlab
from marginlab import DatasetSpec

UCI = "UCI Machine Learning Repository"
# What is known of each original's licence, where it is more or less than REPORTED.
REPORTED = "CC BY 4.0 at UCI, as others report it"
LICENCES = {"ionosphere": "CC BY 4.0 at UCI", "vehicle": "Licence at UCI not confirmed"}
COPIES = {
    "mlbench": "the R package mlbench (GPL-2)",
    "kernlab": "the R package kernlab (GPL-2)",
    "sklearn": "scikit-learn (BSD-3-Clause)",
}
BREIMAN = "L. Breiman, Bias, Variance and Arcing Classifiers, 1996"


def _read(name: str, **layout: Any) -> "marginlab.Dataset":
    from marginlab_datasets.tables import read

    return read(name, **layout)


def _generate(name: str, rows: int, seed: int) -> "marginlab.Dataset":
    from marginlab_datasets.generators import generate

    return generate(name, rows, seed)


def _table(
    name: str, summary: str, title: str, credit: str, copy: str, lineup: int | None = None, **layout: Any
) -> DatasetSpec:
    original = LICENCES.get(name, REPORTED)
    return DatasetSpec(
        name,
        summary,
        partial(_read, name, **layout),
        source=f"{UCI}: {title}",
        credit=credit,
        licence=f"{original}; this copy comes from {COPIES[copy]}",
        lineup=lineup,
    )


def _generator(name: str, rows: int, summary: str, credit: str = "A textbook example") -> DatasetSpec:
    return DatasetSpec(
        name,
        f"{rows} {summary}",
        partial(_generate, name),
        {"rows": rows, "seed": 0},
        source="Generated from a seed",
        credit=credit,
        licence="No third-party data",
    )


@marginlab.hookimpl
def marginlab_datasets() -> list[DatasetSpec]:
    return [
        _table(
            "iris", "150 x 4, 3 classes: iris species from flower sizes", "Iris", "R. A. Fisher", "sklearn"
        ),
        _table(
            "wine",
            "178 x 13, 3 classes: cultivars from chemistry",
            "Wine",
            "M. Forina and others; S. Aeberhard",
            "sklearn",
            lineup=3,
        ),
        _table(
            "breast-cancer",
            "569 x 30, 2 classes: tumours from cell nuclei",
            "Breast Cancer Wisconsin (Diagnostic)",
            "W. Wolberg, W. N. Street and O. Mangasarian",
            "sklearn",
        ),
        _table(
            "digits",
            "1797 x 64, 10 classes: handwritten digits",
            "Optical Recognition of Handwritten Digits (its test set)",
            "E. Alpaydin and C. Kaynak",
            "sklearn",
        ),
        _table(
            "sonar",
            "208 x 60, 2 classes: mines or rocks from echoes",
            "Connectionist Bench (Sonar, Mines vs. Rocks)",
            "R. P. Gorman and T. Sejnowski",
            "mlbench",
            lineup=1,
        ),
        _table(
            "ionosphere",
            "351 x 34, 2 classes: good or bad radar returns",
            "Ionosphere",
            "V. Sigillito, S. Wing, L. Hutton and K. Baker",
            "mlbench",
            lineup=2,
        ),
        _table(
            "vehicle",
            "846 x 18, 4 classes: vehicles from silhouettes",
            "Statlog (Vehicle Silhouettes)",
            "P. Mowforth and B. Shepherd; a publication should acknowledge the Turing Institute, Glasgow",
            "mlbench",
        ),
        _table(
            "glass",
            "214 x 9, 6 classes: kinds of glass from oxides",
            "Glass Identification",
            "B. German",
            "mlbench",
        ),
        _table(
            "vowel",
            "990 x 9, 11 classes: vowels, grouped by speaker",
            "Connectionist Bench (Vowel Recognition, Deterding Data)",
            "D. Deterding, M. Niranjan and T. Robinson",
            "mlbench",
            grouped=True,
        ),
        _table(
            "vote",
            "435 x 16, 2 classes: party from votes, some missing",
            "Congressional Voting Records",
            "Congressional Quarterly Almanac 1984; J. Schlimmer",
            "mlbench",
            levels=("n", "y"),
        ),
        _table(
            "dna",
            "3186 x 180, 3 classes: splice junctions, 1186 to test",
            "Molecular Biology (Splice-junction Gene Sequences), as Statlog coded it",
            "G. Towell, M. Noordewier and J. Shavlik",
            "mlbench",
            test_rows=1186,
        ),
        _table(
            "satimage",
            "6435 x 36, 6 classes: land cover, 2000 to test",
            "Statlog (Landsat Satellite)",
            "A. Srinivasan",
            "mlbench",
            test_rows=2000,
        ),
        _table(
            "letter",
            "20000 x 16, 26 classes: capitals, 4000 to test",
            "Letter Recognition",
            "D. Slate",
            "mlbench",
            test_rows=4000,
        ),
        _table(
            "spam",
            "4601 x 57, 2 classes: spam from word counts",
            "Spambase",
            "M. Hopkins, E. Reeber, G. Forman and J. Suermondt",
            "kernlab",
        ),
        _generator("separable", 20, "x 2, 2 classes: either side of a line, with a gap"),
        _generator("xor", 400, "x 2, 2 classes: the sign of x1 x2"),
        _generator("moons", 400, "x 2, 2 classes: interlocking half circles"),
        _generator("circles", 400, "x 2, 2 classes: one ring inside another"),
        _generator("twonorm", 1000, "x 20, 2 classes: two normals, best error 2.3%", BREIMAN),
        _generator("ringnorm", 1000, "x 20, 2 classes: a narrow normal in a wide one", BREIMAN),
        _generator(
            "waveform",
            1000,
            "x 21, 3 classes: noisy blends of waves",
            "L. Breiman, J. Friedman, R. Olshen and C. Stone, Classification and Regression Trees, 1984",
        ),
    ]
