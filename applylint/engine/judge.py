"""Runs rules on deploys. A rule that raises is recorded, and the others still report."""

from collections.abc import Callable
from typing import NamedTuple

from applylint.engine.reported import Reported, without_beaten
from applylint.errors import UsageError
from applylint.model import MASK
from applylint.paths import mapping
from applylint.plan.change import Change
from applylint.plan.deploy import Deploy
from applylint.plan.planner import Planner
from applylint.rule import Finding, Rule, Severity
from applylint.snapshot.masking import VALUE_FIELDS
from applylint.unknown import Rewrite

_SHORTEST_SECRET = 6


class Fault(NamedTuple):
    """An exception in a rule or in planning."""

    error: BaseException
    path: str
    rule: Rule | None = None
    # The exception's text may quote a Secret.
    may_quote: bool = False


class Verdict(NamedTuple):
    findings: list[Reported]
    faults: list[Fault]
    deploys: list[Deploy]
    # One write for each live object that several environments claim.
    contested: list[Change]


def plan_all(planner: Planner, names: list[str], tick: Callable[[int, int], None] = lambda *_: None) -> Verdict:
    deploys, faults = [], []
    for done, name in enumerate(names):
        tick(done, len(names))
        try:
            deploys.append(planner.plan(name))
        except UsageError:
            raise
        except Exception as error:
            faults.append(Fault(error, name))
    return Verdict([], faults, deploys, planner.settle_claims(deploys))


def judge(
    planner: Planner, names: list[str], rules: list[Rule], tick: Callable[[int, int], None] = lambda *_: None
) -> Verdict:
    verdict = plan_all(planner, names, tick)
    fitting: dict[tuple[str, ...], tuple[list[Rule], list[Rule]]] = {}
    total, done = sum(len(deploy.changes) for deploy in verdict.deploys), 0
    for deploy in verdict.deploys:
        for rule in rules:
            if rule.per_deploy:
                _run(rule, deploy, None, verdict)
        for change in deploy.changes:
            tick((done := done + 1), total)
            # An imperative command's object is only a sketch.
            if change.named and change.policy.verb not in ("patch", "delete"):
                continue
            if (key := (change.identity.group, change.kind, change.policy.verb)) not in fitting:
                kind = f"{key[0] or 'core'}/{change.kind}"
                fit = [
                    each
                    for each in rules
                    if not each.per_deploy
                    and key[2] in each.verbs
                    and (each.kinds is None or not each.kinds.isdisjoint((kind, change.kind)))
                ]
                fitting[key] = (
                    [each for each in fit if not each.needs_prior],
                    [each for each in fit if each.needs_prior],
                )
            try:
                applicable = fitting[key][0] + fitting[key][1] if change.updates else fitting[key][0]
            except UsageError:
                raise
            except Exception as error:
                verdict.faults.append(Fault(error, change.root or deploy.name))
                continue
            for rule in applicable:
                _run(rule, deploy, change, verdict)
    return verdict._replace(findings=without_beaten(verdict.findings))


def _run(rule: Rule, deploy: Deploy, change: Change | None, into: Verdict) -> None:
    try:
        for finding in rule.check(change or deploy):
            if reported := _resolve(rule, finding, deploy, finding.change or change):
                into.findings.append(reported)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        harmless = not any(each.secret for each in deploy.changes)
        into.faults.append(Fault(error, (change.root if change else "") or deploy.name, rule, harmless))


def _resolve(rule: Rule, finding: Finding, deploy: Deploy, change: Change | None) -> Reported | None:
    severity = Severity(finding.severity or rule.severity)
    of_change = rule.needs_prior if finding.of_change is None else finding.of_change
    texts = [finding.message, finding.help, finding.label]
    if change is not None:
        field = change.field(*finding.field)
        if Rewrite() in change.rewrites:
            severity = Severity.NOTE
        elif finding.field and field.is_written and not isinstance(field.written, dict | list) and field.rewritten:
            return None
        if of_change and not change.past.certain:
            severity = min(severity, Severity.WARNING)
        if change.secret:
            texts = [_scrubbed(each, change) for each in texts]
    related = [(label, place) for label, place in (finding.related or {}).items() if place and place != finding.at]
    fix = finding.fix if finding.fix and finding.fix.splices and all(finding.fix.splices) else None
    if not finding.at.path or not all(isinstance(each, str) for each in texts):
        raise TypeError("a finding needs a place, and strings for its message, help and label")
    return Reported(
        rule,
        severity,
        texts[0],
        texts[1],
        finding.at,
        texts[2],
        tuple(related),
        change,
        finding.field,
        (deploy.name,),
        fix,
        of_change,
    )


def _scrubbed(message: str, change: Change) -> str:
    """A last guard, for a plugin that prints a value without `Field.show`."""
    versions = (change.manifest.data, change.before if change.updates else None)
    values = {str(value) for data in versions for name in VALUE_FIELDS for value in mapping(data, name).values()}
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET and value not in change.name:
            message = message.replace(value, MASK)
    return message
