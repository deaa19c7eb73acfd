"""A suppression as a rule sees it."""

from typing import NamedTuple

from applylint.manifests.edits import Splice
from applylint.source import Location


class Suppression(NamedTuple):
    """An `applylint:` comment, or the `applylint/ignore` annotation."""

    location: Location
    """Where it stands."""
    verb: str
    """`ignore` or `accept`. Empty where it is malformed."""
    rules: tuple[str, ...]
    """The names that it lists."""
    known_rules: tuple[str, ...]
    """The names of all the rules that are loaded."""
    idle: tuple[str, ...]
    """Those of its rules that ran, and of which it hid no finding."""
    spent: bool
    """It is an `accept` that the base has too."""
    removal: Splice | None
    """An edit that deletes the comment, if that is safe."""
