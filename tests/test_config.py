"""`.applylint.yaml`: each key, declared deploys, and mistakes."""

import json

import pytest
from conftest import autoscaler, deployment

FILE = ".applylint.yaml"
SETTINGS = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n  labels: {app: web}\ndata:\n  port: %s\n"
HAZARDS = {"k8s/web.yaml": deployment(replicas=2), "k8s/hpa.yaml": autoscaler(), "k8s/settings.yaml": SETTINGS % 80}
TRAP, SCALED = "error yaml-trap k8s/settings.yaml:7", "error replicas-with-hpa k8s/web.yaml:6"


def planned(project, *words):
    return project.json("plan", *words)["objects"]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("# Nothing yet.\n", [TRAP, SCALED]),
        ("version: 1\nselect: [yaml-trap]", [TRAP]),
        ("ignore: [yaml-trap]", [SCALED]),
        ("exclude: ['sett*.yaml']", [SCALED]),
        ("exclude: [k8s/]", []),
        ("exclude: [./k8s]", []),
        ("exclude: ['*.yaml', '!web.yaml', '!hpa.yaml']", [SCALED]),
        ("exclude: [/settings.yaml]", [TRAP, SCALED]),
        ("severity: {yaml-trap: off, replicas-with-hpa: warning}", [SCALED.replace("error", "warning")]),
        (
            "severity: {yaml-trap: note}\noverrides:\n"
            "  - {paths: ['**/*.yaml'], ignore: [yaml-trap, replicas-with-hpa]}\n"
            "  - {paths: [k8s/settings.yaml], severity: {yaml-trap: warning}}\n",
            [TRAP.replace("error", "warning")],
        ),
    ],
)
def test_keys_that_choose_findings(project, config, expected):
    assert project.write(HAZARDS | {FILE: config}).findings() == expected


def test_flags_beat_the_files_lists(project):
    project.write(HAZARDS | {FILE: "ignore: [yaml-trap]"})
    assert project.findings("--select", "yaml-trap") == [TRAP]
    assert project.findings("--ignore", "replicas-with-hpa") == [TRAP]


def test_format_and_fail_on(project):
    run = project.write(HAZARDS | {FILE: "format: json\nfail-on: never"}).run("check")
    assert (run.returncode, len(json.loads(run.stdout)["findings"])) == (0, 2)
    run = project.run("check", "--format", "text", "--fail-on", "error")
    assert (run.returncode, run.stdout[:6]) == (1, "error[")


def test_base(project):
    deployed = project.commit({"web.yaml": deployment(replicas=4)})
    project.git("tag", "deployed")
    head = project.commit({"web.yaml": deployment(), FILE: "base: deployed"})
    result = project.json("check")
    assert (result["base"], [finding["rule"] for finding in result["findings"]]) == (deployed, ["replicas-removed"])
    assert project.json("check", "--no-base")["base"] is None
    assert project.write({FILE: "base: false"}).json("check")["base"] is None
    assert project.json("check", "--base", "HEAD")["base"] == head


def test_new_from(project):
    empty = project.commit({FILE: "new-from: HEAD"})
    project.commit(HAZARDS)
    assert project.findings() == []
    assert project.findings("--new-from", empty) == [TRAP, SCALED]


def test_snapshot_is_found_from_the_files_folder(project):
    project.commit(
        {"k8s/web.yaml": deployment(replicas=2), "live/web.yaml": deployment(replicas=8), "live/hpa.yaml": autoscaler()}
    )
    project.write({FILE: "snapshot: [live/web.yaml, live/hpa.yaml]"})
    [finding] = project.json("check", "--select", "replicas-with-hpa", cwd="k8s")["findings"]
    assert (finding["rule"], finding["path"]) == ("replicas-with-hpa", "web.yaml")
    assert "8" in finding["label"]
    project.write({"live/other.yaml": deployment(replicas=5)})
    words = ("k8s", "--snapshot", "live/other.yaml", "--snapshot", "live/hpa.yaml")
    assert "5" in project.json("check", *words)["findings"][0]["label"]


def test_mode_namespace_and_field_manager(project):
    project.write({"web.yaml": deployment(), FILE: "mode: server\nnamespace: shop\nfield-manager: ci"})

    def sent(*words):
        [web] = planned(project, *words)
        [owner] = web["result"]["metadata"]["managedFields"]
        return web["namespace"], owner["manager"], owner["operation"]

    assert sent() == ("shop", "ci", "Apply")
    assert sent("--mode", "create", "-n", "test", "--field-manager", "me") == ("test", "me", "Update")


def test_kubernetes_version(project):
    budget = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {minAvailable: 1}\n"
    project.write(
        {"budget.yaml": budget, "deploy.sh": "kubectl apply -f budget.yaml", FILE: 'kubernetes-version: "1.20"'}
    )
    assert project.run("check").returncode == 0
    assert project.findings("--kubernetes-version", "1.25") == ["error removed-api budget.yaml:1"]


def test_config_names_another_file(project):
    project.write(HAZARDS | {FILE: "ignore: [yaml-trap]", "ci/lint.yaml": "ignore: [replicas-with-hpa]"})
    assert project.findings("--config", "ci/lint.yaml") == [TRAP]
    run = project.run("check", "--config", "missing.yaml")
    assert run.returncode == 2 and "missing.yaml" in run.stderr


def test_declared_deploys_replace_found_ones_and_have_their_own_snapshots(project):
    config = """\
        deploys:
          - {name: prod, paths: [k8s], mode: argocd, namespace: prod, snapshot: prod.yaml}
          - {name: test, paths: k8s, mode: server, namespace: test, field-manager: ci}
        """
    saved = deployment(replicas=8).replace("  name: web\n", "  name: web\n  namespace: prod\n", 1)
    project.write(
        {"k8s/web.yaml": deployment(), "deploy.sh": "kubectl create -f k8s\n", "prod.yaml": saved, FILE: config}
    )
    listed = [
        (deploy["name"], deploy["origin"], command["tool"], command["mode"], command["namespace"])
        for deploy in project.json("deploys")["deploys"]
        for command in deploy["commands"]
    ]
    assert listed == [("prod", "stated", "argocd", "client", "prod"), ("test", "stated", "kubectl", "server", "test")]
    assert [(change["deploy"], change["prior"]) for change in planned(project)] == [
        ("prod", "snapshot"),
        ("test", "none"),
    ]
    [test] = planned(project, "--deploy", "test")
    assert test["result"]["metadata"]["managedFields"][0]["manager"] == "ci"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", {"web": "rejected"}),
        ("force: true", {"web": "recreate"}),
        ("mode: flux, force: true, prune: true", {"web": "recreate", "settings": "delete"}),
    ],
)
def test_declared_force_and_prune(project, keys, expected):
    config = f"deploys: [{{name: prod, paths: k8s, {keys}}}]"
    project.commit({"k8s/web.yaml": deployment(), "k8s/settings.yaml": SETTINGS % "http", FILE: config})
    project.write({"k8s/web.yaml": deployment().replace("app: web", "app: shop"), "k8s/settings.yaml": None})
    assert {change["name"]: change["action"] for change in planned(project)} == expected


def test_a_declared_prune_can_have_a_selector(project):
    kept = (SETTINGS % "http").replace("settings", "kept")
    config = "deploys: [{name: prod, paths: k8s, prune: app=web}]"
    project.commit(
        {"k8s/kept.yaml": kept, "k8s/settings.yaml": SETTINGS % "http", "k8s/web.yaml": deployment(), FILE: config}
    )
    project.write({"k8s/settings.yaml": None})
    assert {change["name"]: change["action"] for change in planned(project)} == {
        "kept": "unchanged",
        "settings": "delete",
    }


@pytest.mark.parametrize(("forced", "action"), [("false", "rejected"), ("true", "update")])
def test_declared_force_conflicts(project, forced, action):
    owner = (
        "{manager: other, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {f:data: {f:port: {}}}}"
    )
    saved = (SETTINGS % "old").replace("  labels", f"  managedFields: [{owner}]\n  labels")
    config = f"deploys: [{{name: prod, paths: k8s, mode: server, force-conflicts: {forced}, snapshot: live.yaml}}]"
    project.write({"k8s/settings.yaml": SETTINGS % "new", "live.yaml": saved, FILE: config})
    assert [change["action"] for change in planned(project)] == [action]


@pytest.mark.parametrize("field", ["spec.replicas", "/spec/replicas"])
def test_declared_ignored_fields(project, field):
    project.write(HAZARDS | {FILE: f"deploys: [{{name: prod, paths: k8s, mode: argocd, ignored-fields: [{field}]}}]"})
    assert project.findings() == [TRAP]


@pytest.mark.parametrize(
    ("config", "line", "hint"),
    [
        ("version: 1\nexlude: [old]", 2, "`exclude`"),
        ("deploys:\n  - name: prod\n    path: k8s", 3, "`paths`"),
        ("deploys:\n  - name: prod", 2, "paths"),
        ("deploys:\n  - name: prod\n    paths: [gone]", 3, "gone"),
        ("deploys:\n  - {name: prod, paths: k8s}\n  - {name: prod, paths: k8s}", 3, "prod"),
        ("\nfail-on: warn", 2, "warning"),
        ("ignore:\n  - yaml-trap\n  - replica-with-hpa", 3, "`replicas-with-hpa`"),
        ("overrides:\n  - paths: [k8s]\n    severity:\n      yaml-traps: note", 4, "`yaml-trap`"),
        ("severity:\n  yaml-trap: fatal", 2, "error"),
        ("ignore: yaml-trap", 1, "list"),
        ("kubernetes-version: 1.30", 1, "quotes"),
        ("version: 2", 1, "version"),
        ("base: main\nbase: other", 2, "twice"),
        ("base: main\n  ignore: [", 2, ""),
        ("- base", 1, "map"),
        ("snapshot: ../live.yaml", 1, "--snapshot"),
        ("fix: true", 1, "`fix`"),
    ],
)
def test_a_mistake_names_its_line_and_exits_2(project, config, line, hint):
    run = project.write(HAZARDS | {FILE: config}).run("check")
    assert (run.returncode, run.stdout) == (2, "")
    [message] = run.stderr.splitlines()
    assert f"{FILE}:{line}:" in message and hint in message
