"""kubectl and the API server as pure functions. Nothing here changes its arguments."""

# Stands for each of a Secret's values in a snapshot.
MASK = "***"
