"""`ignore` and `accept` comments, the annotation, and suppression by path."""

import pytest
from conftest import autoscaler, deployment

IGNORE = "# applylint: ignore[replicas-with-hpa] the count is a floor"
ACCEPT = "# applylint: accept[replicas-removed] handed over"
HAZARD = {
    "k8s/web.yaml": deployment(replicas=2),
    "k8s/hpa.yaml": autoscaler(),
    "deploy.sh": "kubectl apply -f k8s/\n",
}
STANDING = "error replicas-with-hpa k8s/web.yaml:6"
OVERLAY = {
    "base/web.yaml": deployment(),
    "base/hpa.yaml": autoscaler(),
    "base/kustomization.yaml": "resources: [web.yaml, hpa.yaml]\n",
}


def edited(path, old, new):
    assert old in HAZARD[path]
    return HAZARD | {path: HAZARD[path].replace(old, new, 1)}


def suppressed(project, *words):
    result = project.json("check", *words)
    assert result["findings"] == []
    return result["counts"]["suppressed"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("k8s/web.yaml", "replicas: 2", f"replicas: 2  {IGNORE}"),
        ("k8s/web.yaml", "  replicas: 2", f"  {IGNORE}\n  # More words.\n  replicas: 2"),
        ("k8s/hpa.yaml", "    name: web", f"    name: web  {IGNORE}"),
        ("deploy.sh", "kubectl", f"{IGNORE}\nkubectl"),
        ("deploy.sh", "-f k8s/", f"\\\n  -f k8s/  {IGNORE}"),
        ("k8s/web.yaml", "  name: web\n", "  name: web\n  annotations: {applylint/ignore: replicas-with-hpa}\n"),
    ],
    ids=["on", "above", "autoscaler", "script", "continued", "annotation"],
)
def test_an_ignore_works_at_any_of_the_findings_places(project, path, old, new):
    assert suppressed(project.write(edited(path, old, new))) == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Makefile", f"deploy:\n\t{IGNORE}\n\tkubectl apply -f k8s/\n"),
        (
            ".github/workflows/cd.yml",
            f"on: push\njobs:\n  cd:\n    steps:\n      {IGNORE}\n      - run: kubectl apply -f k8s/\n",
        ),
        ("Jenkinsfile", f"node {{\n  //{IGNORE[1:]}\n  sh 'kubectl apply -f k8s/'\n}}\n"),
    ],
    ids=["make", "workflow", "jenkins"],
)
def test_an_ignore_works_in_other_holders_of_commands(project, path, text):
    assert suppressed(project.write(HAZARD).write({"deploy.sh": None, path: text})) == 1


def test_an_ignore_in_one_overlay_leaves_the_other_reported(project):
    overlay = "resources: [../base]\nreplicas:\n  - {name: web, count: 3}%s\n"
    project.write(OVERLAY | {"a/kustomization.yaml": overlay % f"  {IGNORE}", "b/kustomization.yaml": overlay % ""})
    assert project.findings(notes=True) == ["error replicas-with-hpa b/kustomization.yaml:3"]


def test_an_ignore_covers_only_its_own_line_and_rules(project):
    web = deployment(replicas=2).replace("replicas: 2", "replicas: 2  # applylint: ignore[yaml-trap] other")
    project.write(HAZARD | {"k8s/web.yaml": web.replace("  selector:", f"  selector:  {IGNORE}")})
    assert project.findings(notes=True) == [
        STANDING,
        "note unused-suppression k8s/web.yaml:6",
        "note unused-suppression k8s/web.yaml:7",
    ]


def test_an_annotation_lists_rules_and_covers_only_its_object(project):
    marked = deployment("api", replicas=2).replace(
        "  name: api\n",
        "  name: api\n  labels: {tier: 1}\n  annotations:\n    applylint/ignore: yaml-trap, replicas-with-hpa\n",
        1,
    )
    project.write(HAZARD | {"k8s/web.yaml": "---\n".join([deployment(replicas=2), marked, autoscaler("api")])})
    assert project.findings(notes=True) == [STANDING]


def test_an_override_ignores_a_rule_under_its_paths_only(project):
    project.write({f"{folder}/web.yaml": f"{deployment(replicas=2)}---\n{autoscaler()}" for folder in ("old", "new")})
    project.write({".applylint.yaml": "overrides:\n  - paths: [old/]\n    ignore: [replicas-with-hpa]\n"})
    assert project.findings() == ["error replicas-with-hpa new/web.yaml:6"]


def test_the_summary_counts_what_is_suppressed(project):
    run = project.write(edited("k8s/web.yaml", "replicas: 2", f"replicas: 2  {IGNORE}")).run("check")
    assert run.returncode == 0
    assert "1 suppressed" in run.stdout


def test_an_unused_ignore_is_a_note_that_fix_leaves(project):
    text = deployment().replace("spec:", f"spec:  {IGNORE}", 1)
    project.write({"web.yaml": text})
    assert project.findings("--fix", notes=True) == ["note unused-suppression web.yaml:5"]
    assert (project.path / "web.yaml").read_text() == text
    assert project.findings("--select", "unused-suppression", notes=True) == [], "its rule did not run"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("replicas: 2", "replicas: 2  # applylint: ignore[replica-with-hpa]", 6),
        ("  name: web\n", "  name: web\n  annotations: {applylint/ignore: replica-with-hpa}\n", 5),
    ],
    ids=["comment", "annotation"],
)
def test_an_unknown_rule_gets_the_nearest_name(project, old, new, line):
    hazard, mistake = project.write(edited("k8s/web.yaml", old, new)).json("check")["findings"]
    assert (hazard["rule"], mistake["rule"], mistake["line"]) == ("replicas-with-hpa", "invalid-suppression", line)
    assert "replicas-with-hpa" in mistake["message"]


def test_a_comment_without_rules_suppresses_nothing_and_says_so(project):
    project.write(edited("k8s/web.yaml", "replicas: 2", "replicas: 2  # applylint: ignore"))
    assert project.findings() == [STANDING, "warning invalid-suppression k8s/web.yaml:6"]


def test_an_accept_lets_one_change_through_and_not_the_next(project):
    project.commit({"web.yaml": deployment(replicas=4)})
    [finding] = project.write({"web.yaml": deployment()}).json("check")["findings"]
    assert finding["accept"].startswith("# applylint: accept[replicas-removed]")
    assert suppressed(project.write({"web.yaml": f"{deployment()}{ACCEPT}\n"})) == 1

    project.commit({"web.yaml": f"{deployment(replicas=4)}{ACCEPT}\n"})
    project.write({"web.yaml": f"{deployment()}{ACCEPT}\n"})
    assert project.findings(notes=True) == ["error replicas-removed web.yaml:5", "note unused-suppression web.yaml:17"]
    assert suppressed(project.write({"web.yaml": f"{deployment()}{ACCEPT} again\n"})) == 1


def test_an_accept_covers_only_its_object(project):
    project.commit({"all.yaml": f"{deployment('api', 4)}---\n{deployment('web', 4)}"})
    project.write({"all.yaml": f"{ACCEPT}\n{deployment('api')}---\n{deployment('web')}"})
    assert [finding["object"]["name"] for finding in project.json("check")["findings"]] == ["web"]


def test_an_accept_works_in_a_script_and_in_a_kustomization(project):
    patch = "resources: [../base]\nlabels:\n  - includeSelectors: true\n    pairs: {tier: %s}%s\n"
    project.commit(OVERLAY | {"prod/kustomization.yaml": patch % ("old", "")})
    project.commit({"k8s/api.yaml": deployment("api", 4), "deploy.sh": "kubectl apply -f k8s/\n"})
    project.write({"k8s/api.yaml": deployment("api"), "prod/kustomization.yaml": patch % ("new", "")})
    assert {finding.split()[1] for finding in project.findings()} == {"replicas-removed", "immutable-field"}
    project.write({"deploy.sh": f"kubectl apply -f k8s/  {ACCEPT}\n"})
    project.write({"prod/kustomization.yaml": patch % ("new", "  # applylint: accept[immutable-field] made anew")})
    assert suppressed(project) == 2


def test_an_accept_stays_spent_when_its_file_is_renamed(project):
    project.commit({"k8s/web.yaml": f"{deployment(replicas=4)}{ACCEPT}\n", "deploy.sh": "kubectl apply -f k8s/\n"})
    project.write({"k8s/web.yaml": None, "k8s/shop.yaml": f"{deployment()}{ACCEPT}\n"})
    assert project.findings() == ["error replicas-removed k8s/shop.yaml:5"]


def test_fix_removes_spent_accepts_but_no_line_of_a_configmaps_file(project):
    notes = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: notes}}\ndata:\n  help: |\n    Write\n    {ACCEPT}\n"
    project.commit(
        {
            "own-line.yaml": deployment("api").replace("spec:\n", f"spec:\n  {ACCEPT}\n", 1),
            "trailing.yaml": deployment("web").replace("spec:\n", f"spec:  {ACCEPT}\n", 1),
            "notes.yaml": notes,
        }
    )
    assert project.run("check", "--fix").returncode == 0
    texts = [(project.path / name).read_text() for name in ("own-line.yaml", "trailing.yaml", "notes.yaml")]
    assert texts == [deployment("api"), deployment("web"), notes]
