"""Fitting and scoring. scikit-learn is imported late, as predictions do not need it."""
