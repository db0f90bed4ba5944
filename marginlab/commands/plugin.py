"""Registers the core's commands."""

from marginlab.plugin.hooks import hookimpl
from marginlab.plugin.specs import CommandSpec

_COMMANDS = {
    "Everyday": {
        "compare": "Say which learner is better on your data.",
        "explain": "Say why, where, and which labels to check.",
        "predict": "Label new rows.",
        "inspect": "Show what was read, and each column's role.",
    },
    "Results and listings": {
        "report": "Draw a saved run again, in any format.",
        "learners": "List the learners, steps and metrics.",
        "datasets": "List the datasets that can be given by name.",
        "plugins": "List the plugins, and name any mistakes in them.",
    },
    "Writing learners": {
        "check": "Check a learner against the contract, or an algorithm.",
        "new-plugin": "Start a package with a working learner and tests.",
    },
}
_OPENS = {"compare": "marginlab:Run", "explain": "marginlab.commands.explain.run:Explanation"}


@hookimpl
def marginlab_commands() -> list[CommandSpec]:
    return [
        CommandSpec(
            name, summary, f"marginlab.commands.cli:{name.replace('-', '_')}", group, opens=_OPENS.get(name)
        )
        for group, commands in _COMMANDS.items()
        for name, summary in commands.items()
    ]
