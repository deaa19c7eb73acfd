"""Tells new findings from those that an older version of the repository has too."""

from collections import defaultdict
from collections.abc import Hashable

from applylint.engine.reported import Reported
from applylint.views.finding import Severity


def without_old(findings: list[Reported], old: list[Reported]) -> list[Reported]:
    """Drop what the older version had as gravely: in the same file, or in one that has since been renamed."""
    before, now = _gravest(old), _gravest(findings)
    # Spelling out a namespace moves an object no more than renaming its file does.
    topics = {_key(finding): finding.topic_in("") for finding in (*old, *findings)}
    moved: dict[Hashable, list[Severity]] = defaultdict(list)
    for key, severity in before.items():
        if key not in now:
            moved[topics[key]].append(severity)
    for key in now:
        if key not in before and moved[topics[key]]:
            before[key] = moved[topics[key]].pop()
    return [finding for finding in findings if finding.severity > before.get(_key(finding), 0)]


def _gravest(findings: list[Reported]) -> dict[Hashable, Severity]:
    gravest: dict[Hashable, Severity] = {}
    for finding in findings:
        key = _key(finding)
        gravest[key] = max(finding.severity, gravest.get(key, finding.severity))
    return gravest


def _key(finding: Reported) -> Hashable:
    """Another command that reaches the same lines makes no new finding, but another overlay's autoscaler does."""
    command = finding.change.command.location if finding.change else None
    others = frozenset(place.path for _, place in finding.related if place != command and not place.source.outdated)
    return finding.topic, finding.location.path, others - {finding.location.path}
