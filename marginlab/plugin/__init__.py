"""How learners and datasets arrive, and what is asked of them."""
