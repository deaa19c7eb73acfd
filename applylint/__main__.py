import os
import sys

# `python -m` puts the working folder first on the path, and a checked repository must never supply a module.
if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(os.curdir) and not sys.flags.safe_path:
    del sys.path[0]

from applylint.cli.app import main

main()
