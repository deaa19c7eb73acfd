"""What a rule yields."""

from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import NamedTuple

from applylint.manifests.edits import Splice
from applylint.paths import Path
from applylint.source import Location
from applylint.views.assumptions import Assumption
from applylint.views.causes import Cause
from applylint.views.deploy import Change, Command


class Severity(IntEnum):
    """How grave a finding is, taking what it assumes to be true."""

    NOTE = 1
    """Worth knowing. It never fails a run."""
    WARNING = 2
    """Harm is likely, or may be intended."""
    ERROR = 3
    """The deploy will fail, or undo or lose something."""

    def __str__(self) -> str:
        return self.name.lower()


class Fix(NamedTuple):
    """Edits that are safe to make unasked."""

    title: str
    """Ends the sentence "--fix will ..."."""
    splices: Collection[Splice | None]
    """The edits. One that is None, because it cannot be made, withdraws the fix."""


class Finding(NamedTuple):
    """One hazard. The first three are required."""

    message: str
    """What will happen, with the real values."""
    at: Location
    """The line that someone must edit."""
    help: str
    """A next step that is itself safe."""
    label: str = ""
    """A few words under that line."""
    related: Mapping[str, Location | None] | None = None
    """Other places, by their labels. One that is None is left out."""
    severity: Severity | None = None
    """In place of the rule's."""
    field: Path = ()
    """The field that it is about, which tells an object's findings apart. Empty for the whole object."""
    change: Change | None = None
    """The write that it is about, where that is not the rule's argument."""
    fix: Fix | None = None
    """What `--fix` does about it."""
    of_change: bool | None = None
    """Whether it comes of this commit, so that an `accept` comment lets it through. By default, `needs_prior`."""
    cause: Cause | None = None
    """In place of the rule's."""
    assumes: Collection[Assumption] = ()
    """What it takes to be true. Where one of these is in doubt, its severity is lowered."""
    command: Command | None = None
    """The command that its assumptions are about, where it has no `change`."""
