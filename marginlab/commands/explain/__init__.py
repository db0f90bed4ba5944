"""`explain`: why learners differ, where they do, and what each relies on."""
