"""From a spec's files to typed columns, classes, splits and rows."""
