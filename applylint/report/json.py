"""Findings and plans for programs. Keys are only ever added."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from applylint.engine.reported import Reported
from applylint.model.ownership import MANAGED_FIELDS
from applylint.paths import Object, without
from applylint.plan.change import Change
from applylint.snapshot.masking import masked
from applylint.specs.deploys import Skipped

if TYPE_CHECKING:
    from applylint.run.check import Result
    from applylint.run.session import Session

Shown = Callable[[str], str]


def object_json(change: Change) -> Object:
    manifest = change.manifest
    return {
        "apiVersion": manifest.api_version,
        "kind": manifest.kind,
        "namespace": change.stated_namespace,
        "name": manifest.name or None,
    }


def finding_json(finding: Reported, shown: Shown) -> Object:
    return {
        "rule": finding.rule.name,
        "severity": str(finding.severity),
        "path": shown(finding.location.path),
        "line": finding.location.line,
        "column": finding.location.column,
        "message": finding.message,
        "label": finding.label or None,
        "help": finding.help,
        "related": [
            {"path": shown(place.path), "line": place.line, "label": label} for label, place in finding.related
        ],
        "object": object_json(finding.change) if finding.change else None,
        "deploys": list(finding.deploys),
        "fingerprint": finding.fingerprint,
        "fix": finding.fix.title if finding.fix else None,
        "accept": f"# applylint: accept[{finding.rule.name}] <reason>" if finding.of_change else None,
    }


def context_json(session: "Session", skipped: list[Skipped]) -> Object:
    shown = session.workspace.shown
    return {
        "base": session.base.commit,
        "skipped": [{"path": shown(each.path), "line": each.line, "reason": each.reason} for each in skipped],
        "warnings": list(dict.fromkeys(session.warnings)),
    }


def check_json(session: "Session", result: "Result") -> Object:
    findings = [finding_json(each, session.workspace.shown) for each in result.findings]
    counts = {"old": result.old, "suppressed": result.suppressed, "fixed": result.fixed}
    return {"findings": findings, **context_json(session, result.skipped), "counts": counts}


def change_json(change: Change) -> Object:
    result = change.after if change.past.owners_known else without(change.after, MANAGED_FIELDS)
    return {
        "deploy": change.deploy.name,
        **object_json(change),
        "action": change.action,
        "reason": "; ".join(change.reasons) or None,
        "prior": change.prior,
        "manifest": None
        if change.policy.verb in ("patch", "delete")
        else masked(change.manifest.data, secret=change.secret),
        "result": None if result is None or change.reasons else masked(result, secret=change.secret),
    }
