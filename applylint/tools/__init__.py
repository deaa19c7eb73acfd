"""How kubectl, Argo CD, Flux and Helm send and prune: one file each, listed in `registry.py`."""
