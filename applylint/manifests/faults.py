"""What reading a document finds besides its data."""

from typing import Literal, NamedTuple

from applylint import limits
from applylint.paths import Json, Path

TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING}"
TOO_MANY_ALIASES = f"its aliases expand past the limit of {limits.ALIAS_EXPANSION:,}"


class YamlError(Exception):
    """Text that kubectl refuses. The reason never quotes the text, which may be secret."""

    def __init__(self, reason: str, offset: int, *, limit: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.offset, self.limit = reason, offset, limit


class Quirk(NamedTuple):
    """Text that was written and is not sent. `offset` is the key that wins, or the first dropped character."""

    kind: Literal["duplicate-key", "merge-overrides", "dropped-text"]
    path: Path
    offset: int
    lost: Json = None


class Built(NamedTuple):
    data: Json
    quirks: list[Quirk]
    end: int
    # What its aliases add.
    expansion: int = 0
    # It has a word such as `yes` or `off`, which was read as a boolean as in YAML 1.1.
    has_old_boolean: bool = False
