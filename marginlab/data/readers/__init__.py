"""Readers turn bytes, or data in memory, into a RawTable. They give no column a role."""
