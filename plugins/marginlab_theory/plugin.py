"""Registers `bounds` and `study`."""

from marginlab import CommandSpec, hookimpl


@hookimpl
def marginlab_commands() -> list[CommandSpec]:
    return [
        CommandSpec(
            "bounds",
            "Show test error beside every bound that applies.",
            "marginlab_theory.cli:bounds",
            group="Theory",
            python="marginlab_theory.bounds:bounds",
            opens="marginlab_theory.bounds:BoundsRun",
        ),
        CommandSpec(
            "study",
            "Run an experiment that shows one idea.",
            "marginlab_theory.cli:study",
            group="Theory",
            python="marginlab_theory.study:study",
        ),
    ]
