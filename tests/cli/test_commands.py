import json
import os
import subprocess
import sys
import time

import psutil
import pytest

SLOW = """\
import os, time
class Slow:
    def fit(self, X, y):
        if len(y) < 100:  # These are not a fold's training rows.
            return
        with open("fits", "a") as log:
            log.write(".")
        while os.path.getsize("fits") > 3 and not os.path.exists("go"):
            time.sleep(0.05)
    def predict(self, X):
        return (X[:, 2] > 0) * 2
"""
# The command, which presses Ctrl-C for itself when asked, since on Windows only a console can send it.
STOPPABLE = """\
import os, signal, threading, time
from marginlab.cli import main
def wait():
    while not os.path.exists("stop"):
        time.sleep(0.05)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=wait, daemon=True).start()
main()
"""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare iris -l smv", "Did you mean 'svm'?"),
        ("compare irsi", "Did you mean 'iris'?"),
        ("compare absent.csv", "absent.csv"),
        ("compare one.csv", "one class"),
        ("compare infinite.csv", "infinite"),
        ("compare iris --scale big", "standard, range or none"),
        ("compare one.csv -o link.csv", "is one of the inputs"),
        ("compare iris -o run.jsno", "Did you mean '.json'?"),
        ("compare iris -o nowhere/run.json", "no folder nowhere"),
        ("compare iris --resume --no-cache", "Leave out --no-cache"),
        ("comprae iris", "Did you mean 'compare'?"),
        ("report one.csv", "damaged"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(command, tmp_path, arguments, cause):
    (tmp_path / "one.csv").write_text("x,class\n1.5,a\n2.5,a\n0.5,a\n")
    (tmp_path / "infinite.csv").write_text("x,class\n1.5,a\ninf,b\n0.5,a\n")
    (tmp_path / "link.csv").hardlink_to(tmp_path / "one.csv")
    done = command(*arguments.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr


def test_a_mistyped_parameter_leaves_an_earlier_run_file_alone(command, tmp_path):
    (tmp_path / "run.json").write_text("earlier")
    done = command("compare", "iris", "-l", "svm:C=1", "-l", "svm:gama=1", "--jobs", 1, "-o", "run.json")
    assert done.returncode == 2 and "Did you mean 'gamma'?" in done.stderr
    assert (tmp_path / "run.json").read_text() == "earlier"


def test_status_is_1_when_only_the_baseline_ran(command, tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    done = command("compare", "xor", "-l", "broken.py", "--json", "-o", "x.png")
    assert done.returncode == 1
    assert [result["status"] for result in json.loads(done.stdout)["datasets"][0]["results"]] == [
        "failed",
        "ok",
    ]


@pytest.mark.parametrize(
    "arguments",
    ["--help", "compare --help", "study --help", "grade --help", "learners", "datasets", "plugins"],
)
def test_help_and_listings_import_no_numerical_library(command, arguments):
    done = command(*arguments.split(), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "click" in imported
    assert imported.isdisjoint({"numpy", "numba", "sklearn", "pandas"})


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill -9"])
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_same_numbers(
    command, run_on, tmp_path, stop, monkeypatch
):
    (tmp_path / "slow.py").write_text(SLOW)
    arguments = ["compare", "iris", "-l", "slow.py", "--folds", "6", "--jobs", "1", "-o", "run.json"]
    monkeypatch.setenv("MARGINLAB_CACHE", str(cache := tmp_path / "cache"))
    process = psutil.Popen(
        [sys.executable, "-c", STOPPABLE, *arguments], cwd=tmp_path, stderr=subprocess.PIPE
    )
    fits = tmp_path / "fits"
    deadline = time.monotonic() + 200
    while not (fits.exists() and len(fits.read_text()) == 4 and len(list(cache.glob("*.job"))) == 6):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    family = process.children(recursive=True)
    process.kill() if stop == "kill -9" else (tmp_path / "stop").touch()
    assert b"Traceback" not in process.communicate(timeout=20)[1]
    assert family and not psutil.wait_procs(family, timeout=0 if stop == "Ctrl-C" else 20)[1]

    (tmp_path / "go").touch()
    resumed = command(*arguments, "--resume", "--json")
    assert len(fits.read_text()) == 4 + 3
    (tmp_path / "same.py").write_text(
        "class A:\n fit = print\n def predict(self, X): return (X[:, 2] > 0) * 2"
    )
    unbroken = run_on("iris", [tmp_path / "same.py"], folds=6).datasets[0].results[0]
    result = json.loads(resumed.stdout)["datasets"][0]["results"][0]
    assert (result["confusion"], result["error_interval"]) == (
        unbroken.confusion,
        list(unbroken.error_interval),
    )


def test_a_script_with_no_main_guard_compares_its_own_class(tmp_path):
    script = """\
import marginlab, numpy as np
print("started")
class Mine:
    def fit(self, X, y): pass
    def predict(self, X): return (X[:, 0] > 0) * 1
x = np.linspace(-1, 1, 30)
print(marginlab.compare((x[:, None], x > 0), learners=[Mine], scale="none").datasets[0].winner)
"""
    (tmp_path / "script.py").write_text(script)
    assert (
        subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "started\nMine\n"
    )


def test_a_first_run_says_that_it_is_compiling(tmp_path):
    (tmp_path / "warm.py").write_text("from marginlab.compiled import compiled\ncompiled()(lambda: 1)()")
    spec = "marginlab.LearnerSpec('nb', '', 'sklearn.naive_bayes:GaussianNB', preload='warm')"
    script = f"import marginlab; marginlab.compare('xor', {spec}, folds=2)"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stderr.count("Compiling") == 1


def test_the_published_svmguide1_accuracy(command, real_files):
    train, test = real_files / "svmguide1", real_files / "svmguide1.t"
    done = command("compare", train, "--test", test, "--scale", "range", "-l", "svm:C=2,gamma=2", "--json")
    (data,) = json.loads(done.stdout)["datasets"]
    assert (data["rows"], data["test_rows"], data["results"][0]["error"]) == (3089, 4000, 0.03125)
