"""SARIF 2.1.0, for code scanning."""

from urllib.parse import quote

from applylint import __version__
from applylint.engine.reported import Reported
from applylint.paths import Object
from applylint.report.text import accept_line
from applylint.run.result import Result
from applylint.source import Location
from applylint.views.rule import Rule


def _physical(place: Location) -> Object:
    end = place.column + max(len(place.text.partition("\n")[0].rstrip()), 1)
    return {
        "artifactLocation": {"uri": quote(place.path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": place.line, "startColumn": place.column, "endLine": place.line, "endColumn": end},
    }


def _message(text: str) -> Object:
    """Brackets would make a link."""
    return {"text": text.replace("\\", "\\\\").replace("](", "\\](")}


def _rule(rule: Rule) -> Object:
    return {
        "id": rule.name,
        "name": rule.name,
        "shortDescription": {"text": rule.summary or rule.name},
        "fullDescription": {"text": " ".join(" ".join(rule.page.split("\n\n")[:2]).split())[:1000] or rule.name},
        "help": {"text": rule.page or rule.name, "markdown": rule.page or rule.name},
        "defaultConfiguration": {"level": str(rule.severity)},
    }


def _result(finding: Reported, rules: list[str]) -> Object:
    parts = (
        finding.message + (f" ({finding.label})" if finding.label else ""),
        f"help: {finding.help}",
        accept_line(finding),
    )
    return {
        "ruleId": finding.rule.name,
        "ruleIndex": rules.index(finding.rule.name),
        "level": str(finding.severity),
        "message": _message("\n".join(filter(None, parts))),
        "locations": [{"physicalLocation": _physical(finding.location)}],
        "relatedLocations": [
            {"id": number, "physicalLocation": _physical(place), "message": _message(label)}
            for number, (label, place) in enumerate(finding.related, 1)
        ],
        "partialFingerprints": {"applylint/v1": finding.fingerprint},
    }


def sarif_json(result: Result) -> Object:
    names = [rule.name for rule in result.check.rules]
    notifications = [{"level": "warning", "message": _message(warning)} for warning in result.warnings]
    run = {
        "tool": {
            "driver": {"name": "applylint", "version": __version__, "rules": list(map(_rule, result.check.rules))}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": not result.crashes, "toolExecutionNotifications": notifications}],
        "results": [_result(finding, names) for finding in result.check.findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
