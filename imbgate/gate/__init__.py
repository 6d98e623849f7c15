"""From scored rows to checks, a verdict and what the report shows."""
