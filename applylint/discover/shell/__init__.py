"""Reads shell scripts as a shell would run them, without running anything."""
