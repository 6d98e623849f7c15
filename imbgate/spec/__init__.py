"""The spec: its model, its YAML and the rules that span several keys."""
