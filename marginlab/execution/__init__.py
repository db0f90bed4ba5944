"""Running jobs in other processes, under limits, so that every job ends with an outcome."""
