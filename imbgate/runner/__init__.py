"""The order of the steps, from a spec to a `Result`."""
