"""The command line: the only code that knows flags, the environment, streams and exit statuses."""

from applylint.cli.app import main

__all__ = ["main"]
