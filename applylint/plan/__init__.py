"""Lists each deploy's writes, matches them with the base's, and runs them through the model."""
