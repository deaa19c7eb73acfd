"""What each program and builtin means for a deploy. `registry.py` lists them."""
