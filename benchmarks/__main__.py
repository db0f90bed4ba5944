"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all. It fails if any answers disagree."""

import argparse
import importlib
import sys

from benchmarks.harness import show

NAMES = (
    *("svm", "perceptron", "boosting", "reading", "compare", "memory", "scale", "grading", "executors"),
    *("published", "calibration", "confidence", "guarantees", "explain", "splits", "release"),
    *("sparse", "large", "saved", "families"),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"unknown benchmark {unknown.pop()}")
    sound = True
    for name in names:
        print(f"\n{name}", flush=True)
        module = importlib.import_module(f"benchmarks.{name}")
        sound &= show(module.rows()) if hasattr(module, "rows") else module.main() is not False
    sys.exit(not sound)
