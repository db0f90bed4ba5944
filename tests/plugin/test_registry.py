from importlib.metadata import EntryPoint

from marginlab.commands.listings import plugins_document
from marginlab.plugin.registry import installed, load_plugins
from marginlab.report.formats.terminal import plain_text
from marginlab_theory.catalogue import Catalogue

HEAD = "from marginlab import hookimpl, LearnerSpec\n"
OFFERS = "def marginlab_learners(): return [LearnerSpec({!r}, 'summary', 'x:Y')]\n"
PLUGINS = {
    "a_raises": "raise RuntimeError('no licence')",
    "b_exits": "print('noise'); raise SystemExit",
    "c_misspelt": HEAD + "@hookimpl\ndef marginlab_learner(): return []",
    "d_unmarked": HEAD + OFFERS.format("unmarked"),
    "e_wrong_type": HEAD + "@hookimpl\ndef marginlab_learners(): return ['svm']",
    "f_sound": HEAD + "@hookimpl\n" + OFFERS.format("mine"),
    "g_clashes": HEAD + "@hookimpl\n" + OFFERS.format("mine"),
}


def test_each_broken_plugin_is_named_and_the_sound_one_loads(tmp_path, monkeypatch, capsys):
    for name, source in PLUGINS.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    registry = load_plugins(EntryPoint(name, name, "marginlab") for name in PLUGINS)
    problems = {plugin.name: " ".join(plugin.problems) for plugin in registry.plugins}
    assert list(registry.learners) == ["mine"]
    assert "RuntimeError: no licence" in problems["a_raises"]
    assert "SystemExit" in problems["b_exits"]
    assert "Did you mean 'marginlab_learners'?" in problems["c_misspelt"]
    assert "without @marginlab.hookimpl" in problems["d_unmarked"]
    assert "list of LearnerSpec" in problems["e_wrong_type"]
    assert problems["f_sound"] == ""
    assert "plugin 'f_sound' has taken" in problems["g_clashes"]
    assert capsys.readouterr().out == ""


def test_each_misspelt_name_in_a_spec_is_named_and_our_own_have_none(tmp_path, monkeypatch):
    fields = "grid={'depth': [1, 2]}, climb='dept', preload='json.decodr', studies={'nois': {'min:a=1': 1}}"
    source = f"@hookimpl\ndef marginlab_learners(): return [LearnerSpec('mine', '', 'json.tool:Y', {fields})]"
    (tmp_path / "slips.py").write_text(HEAD + source)
    monkeypatch.syspath_prepend(tmp_path)
    registry = load_plugins([EntryPoint("slips", "slips", "marginlab")])
    problems = plugins_document(registry).blocks[-1]
    wanted = ["'json.decodr'", "Did you mean 'depth'", "Did you mean 'mine'"]
    assert all(words in problem for words, problem in zip(wanted, problems.items, strict=True))
    with monkeypatch.context() as patch:
        patch.setattr("marginlab_theory.catalogue.installed", lambda: registry)
        assert "Did you mean 'noise'" in str(Catalogue())
    ours = plain_text(plugins_document(installed()))
    assert "Every plugin loaded" in ours and "steps: rank" in ours and "metrics: error" in ours
