"""The work tree and commits behind one interface."""
