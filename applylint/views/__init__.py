"""All that a rule sees and yields. The docstrings here are the tables of docs/writing-a-rule.md."""
