"""One file for each kind of check. Each check carries the sentence that every output shows."""
