"""What a plugin may use to draw on matplotlib axes of its own. It loads matplotlib, as `toolkit` does not."""

from marginlab.report.formats.figures import draw_marks, style

__all__ = ["draw_marks", "style"]
