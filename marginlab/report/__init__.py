"""Content is decided once, as a Document. Each format only draws it."""
