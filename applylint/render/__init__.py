"""Turns inputs into manifests. `registry.py` has one renderer for each kind of input."""
