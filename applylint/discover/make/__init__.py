"""Reads Makefiles, both for their finder and for scripts that call make."""
