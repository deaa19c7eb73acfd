"""One finder for each format that says what is deployed. `registry.py` lists them."""
