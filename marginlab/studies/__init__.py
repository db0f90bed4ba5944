"""Theory beside measurement: `bounds` and the studies. All their fitting is done by the engine."""
