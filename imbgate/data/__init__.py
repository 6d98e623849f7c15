"""From files as people save them to typed columns, classes and splits."""
