"""A base that differs in nothing that matters is worked out once, and that changes no result."""

import json

import growing
import pytest
from conftest import deployment
from test_shortcuts import run

from applylint.files.footprint import Footprint
from applylint.files.tree import MemoryTree
from applylint.render.kustomize.layers import Layers

APPLICATION = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  destination: {namespace: shop, server: https://kubernetes.default.svc}
  source: {repoURL: https://example.com/shop.git, path: synced, kustomize: {namePrefix: a-}}
  syncPolicy: {automated: {prune: true}}
"""
SOURCE = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: shop, namespace: flux-system}
spec: {url: https://example.com/shop.git, ref: %s}
"""
KUSTOMIZATION = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: pinned, namespace: flux-system}
spec: {path: pinned, prune: true, sourceRef: {kind: GitRepository, name: shop}}
"""
GENERATOR = "configMapGenerator: [{name: motd, files: [motd.txt], options: {disableNameSuffixHash: true}}]\n"
FILES = {
    "apps/shop.yaml": APPLICATION,
    "synced/kustomization.yaml": f"resources: [web.yaml, ../shared.yaml]\n{GENERATOR}",
    "synced/web.yaml": deployment(replicas=3),
    "synced/motd.txt": "hello\n",
    "shared.yaml": deployment("shared"),
    "argocd-cm.yaml": growing.text(
        growing.settings("argocd-cm", **{"kustomize.buildOptions": "--load-restrictor LoadRestrictionsNone"})
    ),
    "built/kustomization.yaml": GENERATOR,
    "built/motd.txt": "hello\n",
    "k8s/api.yaml": deployment("api", replicas=3),
    "settings": "NAMESPACE=shop\n",
    "deploy.sh": ". ./settings\nkubectl apply -n $NAMESPACE -f k8s/\nkubectl apply -k built\n",
    "notes": "kubectl replace -f k8s/\n",
    "release": "#!/bin/sh\nkubectl apply -n other -f k8s/\n",
    "flux/source.yaml": SOURCE % "{tag: v1}",
    "flux/sync.yaml": KUSTOMIZATION,
    "pinned/web.yaml": deployment("pinned"),
    "README.md": "",
}
CHANGES = {
    "a file that only a build reads": {"built/motd.txt": "bye\n"},
    "a file that only a sync reads": {"synced/motd.txt": "bye\n"},
    "that file, deleted": {"synced/motd.txt": None},
    "a sourced file": {"settings": "NAMESPACE=other\n"},
    "a file that gains a shebang": {"notes": "#!/bin/sh\nkubectl replace -f k8s/\n"},
    "a script that loses it": {"release": "kubectl apply -n other -f k8s/\n"},
    "a manifest of a sync": {"synced/web.yaml": deployment()},
    "an option of a sync": {"apps/shop.yaml": APPLICATION.replace("a-}", "b-}")},
    "the source of a sync": {"flux/source.yaml": SOURCE % "{tag: v2}"},
    "a second kustomization": {"built/kustomization.yml": GENERATOR},
    "a new manifest": {"k8s/job.yaml": deployment("job")},
    "a deleted manifest": {"k8s/api.yaml": None, "k8s/job.yaml": deployment("job")},
    "the settings of Argo CD": {"argocd-cm.yaml": growing.text(growing.settings("argocd-cm"))},
}


def results(project):
    commands = (("check", "--new-from", "HEAD"), ("plan",))
    return [json.loads(run(project, *words, "--base", "HEAD", "--format", "json")) for words in commands]


@pytest.mark.parametrize("change", CHANGES)
def test_sharing_changes_no_result(project, monkeypatch, change):
    project.commit(FILES)
    untouched = results(project)
    shared = results(project.write(CHANGES[change]))
    monkeypatch.setattr(Footprint, "notices", lambda *_: True)
    assert shared == results(project) != untouched


@pytest.mark.parametrize(
    ("change", "builds"),
    [({"README.md": "a"}, 1), ({"k8s/api.yaml": deployment("api")}, 2), ({"synced/motd.txt": ""}, 2)],
)
def test_a_sync_is_built_again_only_after_a_change_that_may_matter(project, monkeypatch, change, builds):
    built, build = [], Layers.edited
    monkeypatch.setattr(Layers, "edited", lambda layers, input: built.append(input.folder) or build(layers, input))
    project.commit(FILES)
    run(project.write(change), "plan", "--base", "HEAD")
    assert built == ["synced"] * builds


def linked(project, **targets):
    for name, target in targets.items():
        (project.path / name).unlink(missing_ok=True)
        if target:
            (project.path / name).symlink_to(target)
    return project


def test_links_that_swap_the_same_files_are_a_change(project):
    script = "kubectl apply -n prod -f live/\nkubectl apply -n stage -f idle/\n"
    files = {f"{name}/web.yaml": growing.text(growing.workload(app=name)) for name in ("blue", "green")}
    linked(project, live="blue", idle="green").commit(files | {"deploy.sh": script})
    findings = linked(project, live="green", idle="blue").findings("--base", "HEAD")
    assert [finding.split()[1] for finding in findings] == ["immutable-field"] * 2


def test_a_link_that_is_deleted_from_the_middle_of_a_path_is_a_change(project):
    application = APPLICATION.replace("synced, kustomize: {namePrefix: a-}", "current/app")
    linked(project, current="v1").commit({"apps/shop.yaml": application, "v1/app/web.yaml": deployment()})
    (finding,) = linked(project, current=None).findings("--base", "HEAD", "--new-from", "HEAD")
    assert finding.startswith("error render-failed")


@pytest.mark.parametrize("content", ["v1", "v2"])
def test_a_link_that_becomes_a_file_is_a_change(project, content):
    application = APPLICATION.replace("synced, kustomize: {namePrefix: a-}", "current")
    linked(project, current="v1").commit({"apps/shop.yaml": application, "v1/web.yaml": deployment()})
    linked(project, current=None).write({"current": content}).git("add", "-A")
    (finding,) = project.findings("--hook", "--new-from", "HEAD")
    assert finding.startswith("error render-failed")


def test_a_link_that_a_wildcard_met_is_a_change(project):
    script = "cat envs/*/app.yaml | kubectl apply --prune --all -f -\n"
    project.write(
        {"deploy.sh": script, "envs/a/app.yaml": deployment(), "x/app.yaml": growing.text(growing.claim("db"))}
    )
    linked(project, **{"envs/b": "../x"}).commit()
    findings = linked(project, **{"envs/b": None}).json("check", "--base", "HEAD")["findings"]
    assert any("PersistentVolumeClaim/db" in finding["message"] for finding in findings)


def test_a_footprint_notices_a_link_in_the_place_of_a_missing_folder():
    tree = MemoryTree({"a": b""})
    assert not tree.is_folder("current/app")
    assert tree.footprint.notices([], tree.files, tree.files | {"current"})


@pytest.mark.parametrize(
    "naming",
    [
        {"apps/shop.yaml": APPLICATION.replace("namePrefix: a-", "patches: [{path: patch.txt}]")},
        {
            "synced/kustomization.yaml": "resources: [web.yaml]\ntransformers: [list.yaml]\n",
            "synced/list.yaml": "apiVersion: v1\nkind: List\nitems:\n"
            "- {apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patch.txt}\n",
        },
    ],
)
def test_a_patch_that_no_kustomization_names_is_an_input(project, naming):
    patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d}}\n"
    project.commit(FILES | naming | {"synced/patch.txt": patch % 4})
    plan = project.write({"synced/patch.txt": patch % 5}).run("plan", "--changed", "--base", "HEAD").stdout
    assert "replicas" in plan
