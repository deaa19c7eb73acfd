"""kubectl and oc. `command.run` reads one command."""
