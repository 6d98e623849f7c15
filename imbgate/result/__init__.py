"""The outcome of a run, as plain data."""
