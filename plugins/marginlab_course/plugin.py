"""Registers `grade` and `starter-kit`."""

from marginlab import CommandSpec, hookimpl


@hookimpl
def marginlab_commands() -> list[CommandSpec]:
    group, cli = "Teaching", "marginlab_course.cli"
    return [
        CommandSpec("grade", "Grade a folder of submissions.", f"{cli}:grade", group, table="assignment"),
        CommandSpec("starter-kit", "Write an assignment, and try its rubric.", f"{cli}:starter_kit", group),
    ]
