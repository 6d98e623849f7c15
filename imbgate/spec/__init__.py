"""The spec: its keys, its YAML, and the `Plan` that it resolves to."""
