"""Built-in rules and plugins have one API, and it is read-only."""

import ast
import re
import sys
from pathlib import Path

import pytest
from conftest import autoscaler, deployment

from applylint import api

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/writing-a-rule.md").read_text(encoding="utf-8")
DOCUMENTED = set(re.findall(r"(?m)^(?:\| `|### |`@)(\w+)", PAGE)) | {"Json", "Path"}
PYTHONS_OWN = {name for owner in (str, bytes, list, dict, set, re, re.Match) for name in dir(owner)}
PYTHONS_OWN |= {"dumps", "_replace"}
RULE_FILES = [*sorted(ROOT.glob("rules/[!_]*.py")), *ROOT.glob("examples/plugin/team_rules/[!_]*.py")]


@pytest.mark.parametrize("path", RULE_FILES, ids=lambda path: path.stem)
def test_a_rule_uses_only_what_the_page_documents(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name for name in modules if name.partition(".")[0] not in sys.stdlib_module_names} == {"applylint.api"}

    imports = (node for node in nodes if isinstance(node, ast.ImportFrom) and node.module == "applylint.api")
    used = {alias.name for node in imports for alias in node.names}
    used |= {node.attr for node in nodes if isinstance(node, ast.Attribute)} - PYTHONS_OWN
    assert used - DOCUMENTED == set()
    assert {node.id for node in nodes if isinstance(node, ast.Name)}.isdisjoint({"open", "print", "getattr", "vars"})


@pytest.mark.parametrize("name", ["tool", "guessed", "mode_guessed", "incomplete", "rewrites"])
def test_the_page_offers_no_way_to_name_a_tool_or_weigh_a_guess(name):
    assert name not in DOCUMENTED


VANDAL = '''\
"""Empties whatever it can reach."""
from applylint.api import Severity, deploy_rule

def empty(value):
    for inner in list(value.values() if isinstance(value, dict) else value):
        if isinstance(inner, dict | list):
            empty(inner)
    value.clear()

@deploy_rule(severity=Severity.NOTE)
def a_vandal(deploy):
    for change in deploy.changes:
        spec = change.field("spec")
        values = [change.manifest.data, change.before, change.after, change.live, change.fresh, change.body]
        values += [spec.written, spec.before, spec.after, spec.previous, change.state]
        values += [scaler.data for scaler in change.autoscalers] + [change.differences, change.command.changes]
        for value in filter(None, values):
            empty(value)
    deploy.changes.clear()
    deploy.commands.clear()
    return ()
'''


def test_a_rule_cannot_change_what_others_see(project):
    project.commit({"k8s/web.yaml": deployment(replicas=3, env="AB"), "deploy.sh": "kubectl apply -f k8s/\n"})
    project.write({"k8s/web.yaml": deployment(replicas=2, env="C"), "k8s/hpa.yaml": autoscaler()})
    alone = project.json("check")["findings"]
    assert [finding["rule"] for finding in alone] == ["replicas-with-hpa", "env-replaced"]
    assert project.write({"lint/vandal.py": VANDAL}).json("check", "--rules", "lint")["findings"] == alone


def test_a_view_cannot_be_assigned_to():
    views = []

    @api.rule(severity=api.Severity.NOTE)
    def collect(change):
        views.extend([change, change.command, change.deploy, change.manifest, change.field("spec")])
        return ()

    api.run_rule(collect, {"web.yaml": deployment()})
    assert len(views) == 5
    for view in views:
        for name in ("name", "path", "anything"):
            with pytest.raises(AttributeError):
                setattr(view, name, "other")


def rule_that(**finding):
    @api.rule(severity=api.Severity.ERROR)
    def probe(change):
        yield api.Finding("what", change.at(), "how", **finding)

    return probe


SENT = {"deploy.sh": "kubectl apply -f k8s/\n"}
KUSTOMIZED = {"k8s/kustomization.yaml": "resources: [web.yaml]\n"}


@pytest.mark.parametrize(
    ("assumption", "files", "severity"),
    [
        ("SENT", {}, "warning"),
        ("SENT", KUSTOMIZED, "error"),
        ("AS_WRITTEN", KUSTOMIZED, "warning"),
        ("COMMAND", KUSTOMIZED, "note"),
        ("VERB", {}, "note"),
        ("TOGETHER", {}, "note"),
        ("TOGETHER", KUSTOMIZED, "error"),
        ("COMPLETE", {"deploy.sh": "kubectl apply -f k8s/ -f https://example.com/more.yaml\n"}, "note"),
        ("ALL_READ", {"deploy.sh": "kubectl apply -f k8s/\n", "k8s/values.yaml": "a: 1\n"}, "note"),
        ("NOT_REWRITTEN", {"deploy.sh": "sed s/nothing/x/ k8s/web.yaml | kubectl apply -f -\n"}, "note"),
        ("ROUTINE", {"reset.sh": "kubectl apply -f k8s/\n"}, "note"),
        ("KUBERNETES_VERSION", SENT, "warning"),
        *((name, SENT, "error") for name in ("SENT", "AS_WRITTEN", "COMMAND", "VERB", "TOGETHER", "COMPLETE")),
        *((name, SENT, "error") for name in ("ALL_READ", "NOT_REWRITTEN", "ROUTINE", "SCHEMA", "NAMESPACED")),
    ],
)
def test_a_finding_is_lowered_only_where_its_assumption_is_in_doubt(assumption, files, severity):
    rule = rule_that(assumes=[api.Assumption[assumption]])
    [finding] = api.run_rule(rule, files | {"k8s/web.yaml": deployment()})
    assert finding["severity"] == severity


EXPLAINER = '''\
"""A team's own account of a count."""
from applylint.api import Cause, Finding, Severity, rule

@rule(severity=Severity.%s, cause=Cause.CONTROLLED)
def our_scaler(change):
    yield Finding("our scaler sets it", change.at(), "leave it", field=("spec", "%s"))
'''


@pytest.mark.parametrize(
    ("severity", "field", "rules"),
    [
        ("WARNING", "replicas", {"our-scaler"}),
        ("NOTE", "replicas", {"our-scaler", "replicas-removed"}),
        ("WARNING", "paused", {"our-scaler", "replicas-removed"}),
    ],
)
def test_a_plugins_cause_explains_a_built_in_finding_on_its_field(project, severity, field, rules):
    project.commit({"web.yaml": deployment(replicas=3)})
    project.write({"web.yaml": deployment(), "lint/scaler.py": EXPLAINER % (severity, field)})
    assert {finding["rule"] for finding in project.json("check", "--rules", "lint")["findings"]} == rules
