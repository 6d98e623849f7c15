"""GitHub Actions: what `imbgate run` adds to a job, and the steps of the composite action."""
