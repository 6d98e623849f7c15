"""One module for each output. They see only the `Result`."""
