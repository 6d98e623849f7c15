"""Advice, and the numbers behind the plots. Nothing here changes a verdict."""
