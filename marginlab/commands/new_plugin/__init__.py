"""`new-plugin`: starting a package for a learner."""
