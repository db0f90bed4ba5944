"""The Schema gives each column a role and a parse rule. It is learnt once, and applied to any rows."""
