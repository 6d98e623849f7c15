"""The remedies for imbalance, and the preprocessing that they share with the built-in models."""
