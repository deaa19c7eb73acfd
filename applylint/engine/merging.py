"""Makes one finding of those with one cause, and of those at one place."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from applylint.engine.reported import Reported
from applylint.paths import overlap
from applylint.views.causes import EXPLAINS
from applylint.views.deploy import writes_of
from applylint.views.finding import Severity
from applylint.wording import listing

_MOST_RELATED = 5


def without_explained(findings: list[Reported]) -> list[Reported]:
    """Drop each finding that another on the same field explains."""
    by_object: dict[Hashable, list[Reported]] = defaultdict(list)
    for finding in findings:
        if finding.cause in EXPLAINS or finding.rule.beats:
            for key in _object_keys(finding):
                by_object[key].append(finding)
    return [
        finding
        for finding in findings
        if not any(_explains(other, finding) for key in _object_keys(finding) for other in by_object.get(key, ()))
    ]


def _object_keys(finding: Reported) -> list[Hashable]:
    """An object is the same one within a deploy, and wherever the same file brings it in."""
    if (change := finding.change) is None:
        return []
    return [(change.identity, change.root), (change.identity, finding.deploys)]


def _explains(deeper: Reported, finding: Reported) -> bool:
    follows = deeper.cause is not None and finding.cause in EXPLAINS.get(deeper.cause, ())
    # A note hides nothing graver.
    is_grave_enough = deeper.severity >= min(finding.severity, Severity.WARNING)
    return (
        (follows or finding.rule.name in deeper.rule.beats) and is_grave_enough and overlap(deeper.field, finding.field)
    )


def merge(findings: Iterable[Reported]) -> list[Reported]:
    """One finding for each place and rule, however many deploys and objects reach it. Errors come first."""
    groups: dict[Hashable, list[Reported]] = defaultdict(list)
    for finding in findings:
        place = finding.location
        is_at_command = finding.change is not None and place == finding.change.command.location
        # Those at their own command are one whatever their field. They stay apart from the rest, since joining the
        # two would change released fingerprints.
        groups[finding.rule.name, place.path, place.start, None if is_at_command else finding.field].append(finding)
    merged = sorted(
        map(_joined, groups.values()),
        key=lambda finding: (-finding.severity, finding.location.path, finding.location.start, finding.topic),
    )
    return _with_fingerprints(merged)


def _with_fingerprints(findings: list[Reported]) -> list[Reported]:
    """A path, and then a count, enters a fingerprint only where the topic alone does not tell findings apart."""
    topics, seen = Counter(finding.topic for finding in findings), Counter[str]()
    marked = []
    for finding in findings:
        import hashlib  # It loads OpenSSL, which a run with no finding need not wait for.

        words = "\0".join((*finding.topic, finding.location.path if topics[finding.topic] > 1 else ""))
        seen[words] += 1
        digest = hashlib.sha256(f"{words}\0{seen[words]}".encode(errors="replace")).hexdigest()
        marked.append(finding._replace(fingerprint=digest[:32]))
    return marked


def _joined(group: list[Reported]) -> Reported:
    first = max(group, key=lambda finding: finding.severity)
    if len(group) == 1:
        return first
    peers = [finding for finding in group if finding.severity == first.severity]
    related = list(first.related)
    if first.change is not None:
        name, place = first.change.name, first.change.at()
        changes = (peer.change for peer in peers if peer.change)
        # The overlays of one base give one object many names. A chart gives one place many objects.
        is_chart = writes_of(first.change.deploy).spec.has_chart
        if others := [change for change in changes if change.name != name and (is_chart or change.at() != place)]:
            related.append((f"the same goes for {listing(other.name for other in others)}", others[0].at()))
    return first._replace(
        related=tuple(related[:_MOST_RELATED]),
        deploys=tuple(dict.fromkeys(name for peer in peers for name in peer.deploys)),
        fix=first.fix if all(finding.fix == first.fix for finding in group) else None,
    )
