"""Drawing a Document in each format."""
