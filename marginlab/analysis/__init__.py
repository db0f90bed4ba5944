"""Margins, statistics and bounds, as pure functions of arrays."""
