"""Nothing that the last release offered is lost. released/README.md says what is recorded, and how."""

import re
import sys

import pytest
from conftest import deployment
from tools.checkout import ROOT
from tools.released import PROBED, RELEASED, interface, lay_out, probed, read_sections, recorded_values, reported

from applylint import api

REPORTS = read_sections(RELEASED / "reports.txt")


def test_commands_rules_exports_hooks_and_inputs_remain(project):
    offered = interface(project, sys.executable, lambda path: (ROOT / path).read_text(encoding="utf-8"))
    recorded = read_sections(RELEASED / "interface.txt")
    assert [
        f"{title}: {line}" for title, lines in recorded.items() for line in lines if line not in offered[title]
    ] == []


def milder(line):
    """A later build may report an error where the release gave a warning, and so fail a run that passed."""
    return re.sub("^error ", "warning ", line).replace("check exits 1", "check exits 0")


@pytest.mark.parametrize("repository", REPORTS)
def test_what_was_reported_is_still_reported(repository, project):
    lines = reported(project, repository)
    held = {*lines, *map(milder, lines)}
    lost = [line for line in REPORTS[repository] if line not in held]
    assert lost == [], [line for line in lines if not line.startswith("key ")]


@pytest.mark.parametrize("repository", PROBED)
def test_a_plugin_reads_the_same_values(repository, project):
    subjects, recorded = probed(project, repository), recorded_values(repository)
    assert [title for title in recorded if title not in subjects] == []
    changed = [
        f"{title}: {name} was {value}, and is {subjects[title][name]}"
        for title, values in recorded.items()
        for name, value in values.items()
        if subjects[title][name] != value
    ]
    assert not changed, "\n".join(changed)


def test_every_listed_member_has_a_recorded_value():
    recorded = set()
    for repository in PROBED:
        for title, values in recorded_values(repository).items():
            recorded |= {(title.split()[0], name) for name in values}
    for line in (RELEASED / "members.txt").read_text().splitlines()[1:]:
        class_name, names = line.split(":")
        assert {(class_name, name) for name in names.split()} <= recorded


HOTFIX_RULE = """
from applylint.api import Finding, Severity, rule

@rule(severity=Severity.WARNING, kinds={"apps/Deployment"}, needs_prior=True, beats=%r)
def hotfix_lost(change):
    for difference in change.differences:
        if difference.before == "nginx:hotfix":
            yield Finding("the hotfix is lost", change.at(*difference.path), "keep it", field=difference.path)
"""


@pytest.mark.parametrize(
    ("beats", "rules"), [((), ["hotfix-lost", "live-change-reverted"]), ({"live-change-reverted"}, ["hotfix-lost"])]
)
def test_a_plugin_hides_the_finding_of_a_rule_that_it_beats(beats, rules, project):
    lay_out(project, "released with files")
    project.write({"team/hotfix_lost.py": HOTFIX_RULE % (beats,)})
    on_the_image = [line for line in project.findings("--rules", "team") if line.endswith(" k8s/web.yaml:17")]
    assert sorted(line.split()[1] for line in on_the_image) == rules


@pytest.mark.parametrize(
    ("advise", "verb", "expected"),
    [
        (api.hand_over_replicas, "apply", "kubectl apply edit-last-applied deployment/web -n shop"),
        (api.hand_over_replicas, "apply --server-side", "kubectl apply -n shop --server-side --field-manager="),
        (api.hand_over_replicas, "replace", "kubectl apply set-last-applied"),
        (api.record_last_applied, "apply", "kubectl apply set-last-applied --create-annotation -f OLD_FILE -n shop"),
        (api.stop_replacing, "replace", "`kubectl apply`"),
    ],
)
def test_the_shared_advice_takes_a_change(advise, verb, expected):
    @api.rule(severity=api.Severity.WARNING)
    def advised(change):
        yield api.Finding("it is sent", change.at(), advise(change))

    files = {"deploy.sh": f"kubectl {verb} -n shop -f web.yaml\n", "web.yaml": deployment(replicas=2)}
    (finding,) = api.run_rule(advised, files)
    assert expected in finding["help"]
