"""Writing a new plugin package from the files in template/."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from marginlab.errors import InputError
from marginlab.plugin.registry import installed

_PLACES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "init": "$package/__init__.py",
    "plugin": "$package/plugin.py",
    "learner": "$package/learner.py",
    "tests": "tests/test_$package.py",
}


def write_plugin(folder: Path) -> Path:
    """Write a plugin whose learner is named after the folder, and give the file that holds that learner."""
    words = _words(folder.name)
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise InputError(f"{folder} already exists. Choose another name, or move it away.")
    try:
        for template, place in _PLACES.items():
            text = (files(__package__) / "template" / f"{template}.txt").read_text(encoding="utf-8")
            path = folder / Template(place).substitute(words)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(words), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
    return folder / Template(_PLACES["learner"]).substitute(words)


def _words(name: str) -> dict[str, str]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 60:
        raise InputError(
            f"'{name}' cannot name a plugin. Start with a letter, and use up to 60 letters, digits, - and _."
        )
    parts = re.split("[-_]", name.lower().removeprefix("marginlab-").removeprefix("marginlab_"))
    package = "_".join(["marginlab", *parts])
    registry = installed()
    if name.lower() in registry.learners or any(p.module.split(".")[0] == package for p in registry.plugins):
        raise InputError(f"An installed learner or plugin is already called '{name}'. Choose another name.")
    stem = "".join(part.capitalize() for part in parts)
    return {
        "name": name,
        "package": package,
        "project": package.replace("_", "-"),
        "Class": f"{stem}Classifier" if stem[0].isalpha() else f"Classifier{stem}",
    }
