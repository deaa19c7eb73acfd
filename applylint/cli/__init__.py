"""The command line: the only code that knows flags, the environment, streams and exit statuses."""
