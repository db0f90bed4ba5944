"""For those who write learners: checking one, and starting a package for it."""
