"""GitHub Actions: what `imbgate run` adds to a job, and the base run and the comment of the action."""
