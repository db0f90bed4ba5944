"""Rebuild the shipped tables, from R's mlbench and kernlab packages and from scikit-learn.

    apt-get install r-cran-mlbench r-cran-kernlab && pip install pyreadr
    python datasets/build.py /usr/lib/R/site-library

Rows keep their published order, the label is the last column, and the same inputs give the same bytes.
"""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyreadr
from sklearn import datasets

# Our name: the R package, the table in it, and its label column.
FROM_R = {
    "sonar": ("mlbench", "Sonar", "Class"),
    "ionosphere": ("mlbench", "Ionosphere", "Class"),
    "vehicle": ("mlbench", "Vehicle", "Class"),
    "glass": ("mlbench", "Glass", "Type"),
    "vowel": ("mlbench", "Vowel", "Class"),
    "vote": ("mlbench", "HouseVotes84", "Class"),
    "dna": ("mlbench", "DNA", "Class"),
    "satimage": ("mlbench", "Satellite", "classes"),
    "letter": ("mlbench", "LetterRecognition", "lettr"),
    "spam": ("kernlab", "spam", "type"),
}
FROM_SKLEARN = {
    "iris": (datasets.load_iris, "species"),
    "wine": (datasets.load_wine, "cultivar"),
    "breast-cancer": (datasets.load_breast_cancer, "diagnosis"),
    "digits": (datasets.load_digits, "digit"),
}


def tables(library: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, (package, title, label) in FROM_R.items():
        table = pyreadr.read_r(library / package / "data" / f"{title}.rda")[title]
        table = table[[*table.columns.drop(label), label]]
        yield name, table.rename(columns={"V1": "speaker"}) if name == "vowel" else table
    for name, (loader, label) in FROM_SKLEARN.items():
        bunch = loader(as_frame=True)
        yield name, bunch.data.assign(**{label: bunch.target_names[bunch.target]})


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the tables that marginlab ships.")
    parser.add_argument("library", type=Path, help="the R library folder that holds mlbench and kernlab")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "marginlab_datasets" / "data")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, table in tables(arguments.library):
        text = table.to_csv(index=False, float_format="%.15g", lineterminator="\n")
        (arguments.out / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
        print(f"{name}: {len(table)} rows, {table.shape[1]} columns")


if __name__ == "__main__":
    main()
