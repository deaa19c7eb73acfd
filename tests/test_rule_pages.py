"""Runs the examples in each rule's docstring. CONTRIBUTING.md gives their conventions."""

import re

import pytest
import yaml

from applylint.engine.plugins import BUILT_IN, find_rules

RULES = {name: rule for name, rule in find_rules([]).items() if rule.check.__module__.startswith(BUILT_IN)}
DEFAULT_DEPLOY = "kubectl apply -f k8s/\n"
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 0.1.0\n"}
WITH_CHART = {name for name, rule in RULES.items() if "\n# chart/" in rule.page}
EXAMPLES = [pytest.param(name, marks=pytest.mark.real if name in WITH_CHART else ()) for name in RULES]


@pytest.fixture
def project(name, project, helm_project):
    return helm_project.write(CHART) if name in WITH_CHART else project


def blocks_under(heading, page):
    """Each block's path, with its old text (None unless it is a diff) and its new one."""
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    found = {}
    for language, path, body in re.findall(r"(?ms)^```(\w+)\n# (\S+)\n(.*?)^```$", section):
        lines = body.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        found[path] = (filled(old), filled(new)) if language == "diff" else (None, filled(body))
    assert len(found) * 2 == section.count("```") > 0, f"each block under {heading} must start with `# path`"
    return found


def filled(text):
    text = text.replace("<300 kB of text>", "x" * 300_000)
    if not re.search(r"(?m)^ *# \.\.\.$", text):
        return text
    data = yaml.safe_load(text)
    spec = data["spec"] = data.get("spec") or {}
    template = spec.setdefault("template", {})
    pod = template.setdefault("spec", {})
    for container in pod.setdefault("containers", [{"name": "web"}]):
        container.setdefault("image", "example.com/web:1.0")
    if data["kind"] == "Job":
        pod.setdefault("restartPolicy", "Never")
    else:
        spec.setdefault("selector", {"matchLabels": {"app": "web"}})
        template.setdefault("metadata", {"labels": {"app": "web"}})
    # Dumping drops comments. An `accept` covers its whole object, so it may stand anywhere.
    return yaml.safe_dump(data, sort_keys=False) + "".join(re.findall(r"# applylint: accept.*\n", text))


def findings_of(project, *sections):
    base, now, has_base = {"deploy.sh": DEFAULT_DEPLOY}, {"deploy.sh": DEFAULT_DEPLOY}, False
    for index, section in enumerate(sections):
        for path, (old, new) in section.items():
            now[path], has_base = new, has_base or old is not None
            if old is not None or index == 0:
                base[path] = new if old is None else old
    if has_base:
        project.commit(base)
    project.write(now)
    found = project.json("check", *(["--snapshot", "live.yaml"] if "live.yaml" in now else []))["findings"]
    return [(finding["rule"], finding["severity"]) for finding in found]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_bad_example_gives_the_rule(project, name):
    found = findings_of(project, blocks_under("Bad", RULES[name].page))
    assert name in [rule for rule, _ in found]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_good_example_is_quiet(project, name):
    page = RULES[name].page
    found = findings_of(project, blocks_under("Bad", page), blocks_under("Good", page))
    assert [(rule, severity) for rule, severity in found if rule == name or severity == "error"] == []


@pytest.mark.parametrize("name", RULES)
def test_the_page_has_a_summary_and_a_remedy(name):
    summary, blank, *_ = RULES[name].page.split("\n")
    assert summary.endswith(".") and not blank
    assert re.findall(r"(?m)^## (.*)", RULES[name].page) == ["Bad", "Good", "Remedy"]
