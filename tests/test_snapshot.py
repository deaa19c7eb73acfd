"""`applylint snapshot` against a real server."""

import base64
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cluster import cluster
from conftest import autoscaler, deployment
from tools.live import Live
from tools.record import CASES, Server

APPLY = {"deploy.sh": "kubectl apply -f k8s/\n", "k8s/web.yaml": deployment()}
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: open-sesame}\n"


def saved(live):
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in json.loads(live.saved.read_text())["items"]}


def planned(live, *flags):
    return {item["name"]: (item["action"], item["prior"]) for item in live.json("plan", *flags)["objects"]}


def kubeconfig(live, edit):
    """The environment for an edited copy of the server's configuration."""
    config = json.loads(Path(live.env["KUBECONFIG"]).read_text())
    edit(config)
    (path := live.path.parent / "kubeconfig").write_text(json.dumps(config))
    return {"KUBECONFIG": str(path)}


@pytest.mark.real
def test_it_saves_the_deployed_objects_and_their_autoscalers_with_get_alone(live, tmp_path):
    live.write(APPLY | {"k8s/web.yaml": deployment(replicas=2)}).deploy()
    live.shell("kubectl autoscale deployment web --max=9; kubectl create deployment other --image=example.com/other")
    spy = tmp_path / "bin/kubectl"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/verbs\nexec {os.environ["KUBE_BIN"]}/kubectl "$@"\n')
    spy.chmod(0o755)
    run = live.run("snapshot", "k8s", env={"PATH": f"{spy.parent}:{live.env['PATH']}"})
    assert (run.returncode, run.stderr) == (0, "")
    assert set((tmp_path / "verbs").read_text().split()) == {"get"}
    live.saved.write_text(run.stdout)
    assert saved(live).keys() == {"Deployment/web", "HorizontalPodAutoscaler/web"}
    assert all(item["metadata"]["managedFields"] for item in saved(live).values())
    assert live.findings() == []
    assert live.findings("--snapshot", live.saved) == ["error replicas-with-hpa k8s/web.yaml:6"]


@pytest.mark.real
def test_it_saves_what_a_prune_would_reach(live):
    labelled = deployment().replace("  name: web\n", "  name: web\n  labels: {team: shop}\n", 1)
    live.write({"deploy.sh": "kubectl apply --prune -l team=shop -f k8s/\n", "k8s/web.yaml": labelled})
    for name, team in (("ours", "shop"), ("theirs", "bank")):
        live.shell(f"kubectl create configmap {name} --save-config; kubectl label configmap {name} team={team}")
    assert planned(live, *live.snapshot()) == {"web": ("create", "snapshot"), "ours": ("delete", "snapshot")}
    assert "configmap/ours pruned" in live.deploy()


@pytest.mark.real
def test_no_secret_value_is_saved_and_the_mask_is_no_change(live):
    encoded = base64.b64encode(b"abracadabra").decode()
    live.write(APPLY | {"k8s/login.yaml": SECRET + f"data: {{token: {encoded}}}\n"}).deploy()
    flags = live.snapshot()
    text = live.saved.read_text()
    assert not any(secret in text for secret in ("open-sesame", base64.b64encode(b"open-sesame").decode(), encoded))
    assert saved(live)["Secret/login"]["data"].keys() == {"password", "token"}
    assert planned(live, *flags)["login"] == ("unchanged", "snapshot")
    assert live.findings(*flags) == []


@pytest.mark.real
def test_absent_differs_from_not_looked_at_and_an_old_snapshot_is_mentioned(live):
    live.commit(APPLY | {"k8s/api.yaml": deployment("api")})
    live.write({"k8s/api.yaml": None})
    assert live.run("snapshot", "--no-base", "-o", live.saved).returncode == 0
    live.git("restore", ".")
    assert planned(live, "--snapshot", live.saved) == {"web": ("create", "snapshot"), "api": ("unchanged", "base")}

    taken = json.loads(live.saved.read_text())["applylint"]["takenAt"]
    assert abs(datetime.now(UTC) - datetime.fromisoformat(taken)) < timedelta(hours=1)
    assert live.json("check", "--snapshot", live.saved)["warnings"] == []
    earlier = (datetime.fromisoformat(taken) - timedelta(days=30)).isoformat()
    live.saved.write_text(live.saved.read_text().replace(taken, earlier))
    assert "30 days old" in live.run("check", "--snapshot", live.saved).stderr


@pytest.mark.real
def test_a_forbidden_or_missing_kind_is_reported_and_the_rest_is_saved(live):
    live.commit(APPLY | {"k8s/login.yaml": SECRET})
    live.deploy()
    live.write({"k8s/bucket.yaml": "apiVersion: example.com/v1\nkind: Bucket\nmetadata: {name: files}\n"})
    live.shell("kubectl create role reader --verb=get,list --resource=deployments,horizontalpodautoscalers")
    live.shell("kubectl create rolebinding reader --role=reader --user=reader")
    env = kubeconfig(live, lambda config: config["users"][0]["user"].update({"as": "reader"}))
    run = live.run("snapshot", "-o", live.saved, env=env)
    assert run.returncode == 0 and saved(live).keys() == {"Deployment/web"}
    assert "Secret is forbidden" in run.stderr and "Bucket is not installed" in run.stderr
    # What could not be read is not taken to be absent.
    assert planned(live, "--snapshot", live.saved)["login"] == ("unchanged", "base")


@pytest.mark.real
@pytest.mark.parametrize(("case", "name"), [("namespace", "web"), ("crd-first-same-command", "photos")])
def test_a_namespace_or_crd_known_to_be_absent_makes_a_refusal_certain(case, name, live):
    live.lay_out(CASES / f"apply-order-{case}", "files")
    objects = live.json("plan", *live.snapshot())["objects"]
    assert [item["name"] for item in objects if item["action"] == "rejected"] == [name]
    live.deploy(succeeds=False)


@pytest.mark.real
def test_a_context_chooses_the_namespace(live):
    live.write(APPLY).shell("kubectl create namespace shop; kubectl apply -n shop -f k8s/")
    context = {"name": "shop", "context": {"cluster": "test", "user": "test", "namespace": "shop"}}
    env = kubeconfig(live, lambda config: config["contexts"].append(context))
    assert live.run("snapshot", "--context", "shop", "-o", live.saved, env=env).returncode == 0
    assert saved(live)["Deployment/web"]["metadata"]["namespace"] == "shop"
    assert planned(live, "--snapshot", live.saved) == {"web": ("unchanged", "snapshot")}


@pytest.mark.real
@pytest.mark.parametrize("flags", ["-o yaml", "-o json --show-managed-fields"])
def test_what_kubectl_get_prints_is_a_snapshot_too(flags, live):
    live.write(APPLY | {"k8s/web.yaml": deployment(replicas=2), "hpa.txt": autoscaler()}).deploy()
    live.shell(f"kubectl apply -f hpa.txt; kubectl get deployments,hpa {flags} > {live.saved}")
    assert live.findings("--snapshot", live.saved) == ["error replicas-with-hpa k8s/web.yaml:6"]


def assert_fails_and_keeps_the_file(project, env, reason):
    project.write(APPLY | {"live.json": "earlier"})
    before = set(project.path.iterdir())
    run = project.run("snapshot", "k8s", "-o", "live.json", env=env)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1), run.stderr
    assert reason in run.stderr
    assert (project.path / "live.json").read_text() == "earlier" and set(project.path.iterdir()) == before


def test_a_missing_kubectl_is_one_line(project, tmp_path):
    assert_fails_and_keeps_the_file(project, {"PATH": str(tmp_path)}, "kubectl")


@pytest.mark.real
def test_an_unreachable_cluster_is_one_line(project, tmp_path):
    with cluster() as env:
        flattened = Live(tmp_path / "live", Server(env)).shell("kubectl config view --flatten")
    (tmp_path / "kubeconfig").write_text(flattened)
    stopped = {"PATH": env["PATH"], "KUBECONFIG": str(tmp_path / "kubeconfig")}
    assert_fails_and_keeps_the_file(project, stopped, "cannot reach the cluster")
