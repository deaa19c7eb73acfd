"""Bounds on the work that one file's scripts may cause."""

from applylint import limits

TOO_DEEP = f"it is nested deeper than the limit of {limits.SHELL_NESTING}"
TOO_SLOW = f"parsing it takes longer than the limit of {limits.SHELL_PARSE_SECONDS} seconds"
_TOO_MUCH = f"it expands past the limit of {limits.SHELL_WORK:,} commands"
# Work is counted in characters, and a command costs as much as this many.
COMMAND_COST = 200


class ScriptLimitError(Exception):
    """A script costs more than any real one would."""


class ScriptBudget:
    def __init__(self) -> None:
        self._left = limits.SHELL_WORK * COMMAND_COST
        self._depth = 0

    def refill(self) -> None:
        """Each reading earns a little, so that a file with many jobs or environments stays within bounds."""
        self._left += 10 * COMMAND_COST

    def spend(self, characters: int = COMMAND_COST) -> None:
        self._left -= characters
        if self._left < 0:
            raise ScriptLimitError(_TOO_MUCH)

    def nested(self) -> "ScriptBudget":
        """For a `with` around one level of nesting. Each statement has one, so a generator would cost too much."""
        return self

    def __enter__(self) -> None:
        self._left -= 50
        self._depth += 1
        if self._left < 0 or self._depth > limits.SHELL_NESTING:
            raise ScriptLimitError(_TOO_MUCH if self._left < 0 else TOO_DEEP)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._depth -= 1
