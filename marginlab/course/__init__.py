"""Grading a class: submissions run confined, on the engine that `compare` uses."""
