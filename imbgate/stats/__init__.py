"""Curves, metrics, intervals and thresholds: arithmetic on arrays, with no I/O."""
