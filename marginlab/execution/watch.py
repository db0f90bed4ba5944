"""Importing this starts to watch a worker, so that the files which a plugin reads on loading are seen."""

from marginlab.execution.inputs import start_watching

start_watching()
