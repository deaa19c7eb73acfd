"""A finding as the engine hands it to the reports: with its rule, its final severity and its deploys."""

from typing import NamedTuple

from applylint.paths import Path, spell
from applylint.source import Location
from applylint.views.causes import Cause
from applylint.views.deploy import Change
from applylint.views.finding import Fix, Severity
from applylint.views.rule import Rule


class Reported(NamedTuple):
    rule: Rule
    severity: Severity
    message: str
    help: str
    location: Location
    label: str
    related: tuple[tuple[str, Location], ...]
    change: Change | None
    field: Path
    deploys: tuple[str, ...]
    fix: Fix | None
    of_change: bool
    cause: Cause | None
    fingerprint: str = ""

    @property
    def places(self) -> list[Location]:
        return [self.location, *(place for _, place in self.related)]

    @property
    def topic(self) -> tuple[str, ...]:
        """What it is about, with no word of where that stands. Fingerprints are made of this."""
        return self.topic_in(self.change.identity.namespace if self.change else "")

    def topic_in(self, namespace: str) -> tuple[str, ...]:
        if self.change is None:
            return self.rule.name, self.message
        return self.rule.name, *self.change.identity.group_kind, namespace, self.change.name, spell(self.field)
