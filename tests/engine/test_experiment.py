from dataclasses import replace

import pytest

from marginlab import InputError
from marginlab.engine.experiment import make_experiment

FILE = """
seed = 3
folds = 4
time_limit = 30
datasets = ["iris", { data = "mine.csv", target = "kind", name = "mine" }]
learners = ["mine.py", { learner = "svm:gamma=1", name = "wide", grid = { C = [1, 10] } }]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text("")
    (tmp_path / "mine.csv").write_text("kind,x\na,1.5\nb,2.5\na,0.5\nb,7\n")
    (tmp_path / "experiment.toml").write_text(FILE)
    return tmp_path / "experiment.toml"


def test_a_file_describes_the_whole_experiment_with_paths_from_its_own_folder(file):
    experiment = make_experiment(file)
    assert [(data.name, len(data.y)) for data in experiment.load()[0]] == [("iris", 150), ("mine", 4)]
    assert [learner.label for learner in experiment.learners] == ["mine.py", "wide", "majority"]
    assert (experiment.learners[1].params, experiment.learners[1].spec.grid) == ({"gamma": 1}, {"C": [1, 10]})
    assert (experiment.settings.seed, experiment.resources.time_limit) == (3, 30)
    assert {file, file.with_name("mine.py"), file.with_name("mine.csv")} <= set(experiment.inputs())


def test_options_override_the_file(file):
    experiment = make_experiment([file, "wine"], ["svm"], seed=0, folds=None)
    assert (experiment.settings.seed, experiment.settings.folds) == (0, 4)
    assert [source.data for source in experiment.sources] == ["wine"]
    assert [learner.label for learner in experiment.learners] == ["svm", "majority"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sed = 1", "unknown field `sed`"),
        ("folds = 'ten'", "folds"),
        ("folds = 1", "at least 2"),
        ("[", "toml"),
    ],
)
def test_a_mistake_in_the_file_is_named(file, text, cause):
    file.write_text(text)
    with pytest.raises(InputError, match=cause):
        make_experiment(file)


def test_a_file_names_learners_as_the_command_line_does(file, monkeypatch):
    file.write_text(
        'learners = ["rank+mine.py", "big=knn", { learner = "knn", params = { max_rows = 100 } }]'
    )
    stepped, named, sampled, _ = make_experiment([file, "iris"]).learners
    monkeypatch.chdir(file.parent)
    typed = make_experiment("iris", ["rank+mine.py", "big=knn", "knn:max_rows=100"]).learners
    assert [stepped, named, replace(sampled, label="knn:max_rows=100")] == typed[:3]
    assert (sampled.spec.max_rows, sampled.params, named.label) == (100, {}, "big")
