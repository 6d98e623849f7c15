"""Fitting and scoring. Only `finished` and `usercode` load without scikit-learn."""
