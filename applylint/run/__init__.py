"""One run, from a Request to a Result."""
