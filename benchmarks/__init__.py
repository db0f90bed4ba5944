"""Speed, memory and calibration, measured. See docs/benchmarks.md."""
