"""Joins the findings of two plans of a release that could go client-side or server-side."""

from collections.abc import Hashable

from applylint.engine.reported import Reported
from applylint.views.finding import Severity


def under_either(client_side: list[Reported], server_side: list[Reported]) -> list[Reported]:
    """What holds under only one is at most a warning, and says which."""
    others = {_key(finding): finding for finding in server_side}
    joined = []
    for finding in client_side:
        if twin := others.pop(_key(finding), None):
            is_milder = twin.severity < finding.severity
            graver, which = (finding, _CLIENT_SIDE) if is_milder else (twin, _SERVER_SIDE)
            joined.append(finding if twin.severity == finding.severity else _only_with(graver, which))
        else:
            joined.append(_only_with(finding, _CLIENT_SIDE))
    shown = {_key(finding) for finding in client_side}
    return joined + [_only_with(finding, _SERVER_SIDE) for finding in server_side if _key(finding) not in shown]


_CLIENT_SIDE, _SERVER_SIDE = "Helm 3, or a release that it began", "Helm 4"


def _key(finding: Reported) -> Hashable:
    return finding.topic, finding.deploys


def _only_with(finding: Reported, which: str) -> Reported:
    return finding._replace(
        severity=min(finding.severity, Severity.WARNING),
        message=f"with {which}, {finding.message}",
        help=f"{finding.help}. `--helm-version` says which Helm deploys",
    )
