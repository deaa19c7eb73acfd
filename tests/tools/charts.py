"""Compare plans with real Helm upgrades of randomly edited charts. Run it in tests/; see test_helm_real.py.

KUBE_BIN=DIR HELM3=PROGRAM python -m tools.charts [--first SEED] [--helm 3|4|3-then-4] COUNT
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from cluster import cluster
from conftest import ENV, Project
from histories.api import Api
from test_cases import comparable
from tools.fidelity import difference
from tools.record import shell

# The Helm that installs, and the one that upgrades. A release stays in the mode of the first.
HELMS = {"3": ("3", "3"), "4": ("4", "4"), "3-then-4": ("3", "4")}
KINDS = {
    "ConfigMap": ("v1", "configmaps"),
    "Secret": ("v1", "secrets"),
    "PersistentVolumeClaim": ("v1", "persistentvolumeclaims"),
    "Service": ("v1", "services"),
    "Deployment": ("apps/v1", "deployments"),
    "StatefulSet": ("apps/v1", "statefulsets"),
    "Job": ("batch/v1", "jobs"),
}
KEEP = {"helm.sh/resource-policy": "keep"}
HOOK_EVENTS = ["pre-install,pre-upgrade", "post-install,post-upgrade", "pre-upgrade", "post-upgrade", "pre-install"]
# The ways in which Helm's error names an object.
REFUSED = re.compile(
    r'(?:cannot patch|\.apps|\.batch|Service|Claim|ConfigMap|Secret) "([\w-]+)"'
    r"|(?:for|applying) object [\w-]+/([\w-]+) "
)


def manifest(kind, name, annotations=None, **body):
    metadata = {"name": name, "labels": {"team": "shop"}, "annotations": {"note": "first"} | (annotations or {})}
    return {"apiVersion": KINDS[kind][0], "kind": kind, "metadata": metadata, **body}


def pod(name, **spec):
    container = {
        "name": "main",
        "image": f"example.com/{name}:{{{{ .Values.{name}.tag }}}}",
        "args": ["serve"],
        "env": [{"name": "A", "value": "a"}, {"name": "B", "value": "{{ .Values.level }}"}],
        "ports": [{"name": "http", "containerPort": 8080}],
        "resources": {"limits": {"memory": "64Mi"}},
    }
    labels = {"app": f"{{{{ .Values.{name}.app }}}}"}
    return {"metadata": {"labels": labels}, "spec": {"containers": [container], **spec}}


def workload(name, **spec):
    selector = {"matchLabels": {"app": f"{{{{ .Values.{name}.app }}}}"}}
    return {"replicas": f"{{{{ .Values.{name}.replicas }}}}", "selector": selector, "template": pod(name), **spec}


def claim(name):
    requests = {"storage": f"{{{{ .Values.{name}.size }}}}"}
    storage_class = f"{{{{ .Values.{name}.class }}}}"
    return {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "resources": {"requests": requests}}


class Chart:
    """A chart and its deploy command, as data. Each template holds one object, which a value switches."""

    def __init__(self, dice, namespace):
        self.namespace, self.flags = namespace, []
        claims = [{"metadata": {"name": "data"}, "spec": claim("db")}]
        ports = [{"name": "http", "port": "{{ .Values.front.port }}"}, {"name": "metrics", "port": 9090}]
        front = {"type": "{{ .Values.front.type }}", "selector": {"app": "{{ .Values.web.app }}"}, "ports": ports}
        hook = {"helm.sh/hook": dice.choice(HOOK_EVENTS)}
        self.templates = {
            "web": manifest("Deployment", "web", spec=workload("web", minReadySeconds=5)),
            "db": manifest("StatefulSet", "db", spec=workload("db", serviceName="db", volumeClaimTemplates=claims)),
            "front": manifest("Service", "front", spec=front),
            "settings": manifest("ConfigMap", "settings", data={"level": "{{ .Values.level }}", "colour": "red"}),
            "login": manifest("Secret", "login", type="Opaque", data={"user": "YWRtaW4=", "word": "b3Blbg=="}),
            "files": manifest("PersistentVolumeClaim", "files", spec=claim("files")),
            "seed": manifest("Job", "seed", spec={"backoffLimit": 2, "template": pod("seed", restartPolicy="Never")}),
            # Helm would wait for a Job that is a hook, and no controller runs.
            "hook": manifest("ConfigMap", "hook", hook, data={"level": "{{ .Values.level }}"}),
            "kept": manifest("ConfigMap", "kept", KEEP, data={"level": "{{ .Values.level }}"}),
        }
        values = {
            "web": {"app": "web", "tag": "one", "replicas": 3},
            "db": {"app": "db", "tag": "one", "replicas": 2, "size": "2Gi", "class": "fast"},
            "front": {"port": 80, "type": dice.choice(["ClusterIP", "NodePort"])},
            "files": {"size": "2Gi", "class": "fast"},
            "seed": {"app": "seed", "tag": "one"},
        }
        self.values = {name: {"enabled": dice.random() < 0.85} | values.get(name, {}) for name in self.templates}
        self.values["web"]["enabled"] = True
        self.values["level"] = "info"

    def enabled(self, *kinds):
        """The templates that are switched on, of these kinds or of any."""
        names = [name for name in self.templates if self.values[name]["enabled"]]
        return [name for name in names if not kinds or self.templates[name]["kind"] in kinds]

    def files(self):
        command = ["helm upgrade --install shop ./chart --namespace", self.namespace, *self.flags]
        files = {
            "deploy.sh": " ".join(command) + "\n",
            "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 0.1.0\n",
            "chart/values.yaml": yaml.safe_dump(self.values),
        }
        for name, data in self.templates.items():
            text = re.sub(r"'(\{\{.*\}\})'", r"\1", yaml.safe_dump(data, sort_keys=False, width=200))
            files[f"chart/templates/{name}.yaml"] = f"{{{{- if .Values.{name}.enabled }}}}\n{text}{{{{- end }}}}\n"
        return files


VALUES = [
    ("web", "tag", "two"),
    ("web", "app", "store"),
    ("web", "replicas", 5),
    ("db", "tag", "two"),
    ("db", "app", "store"),
    ("db", "replicas", 1),
    ("db", "size", "4Gi"),
    ("front", "port", 8000),
    ("front", "type", "ClusterIP"),
    ("front", "type", "NodePort"),
    ("files", "size", "4Gi"),
    ("files", "size", "1Gi"),
    ("files", "class", "slow"),
    ("seed", "tag", "two"),
]
CONTAINER = ("spec", "template", "spec", "containers", 0)
WORKLOADS = ("Deployment", "StatefulSet")
# Each is the kinds that it suits, a path, and the new value. None removes the field.
FIELDS = [
    ((), ("metadata", "labels", "team"), None),
    ((), ("metadata", "labels", "tier"), "gold"),
    ((), ("metadata", "annotations", "note"), None),
    ((), ("metadata", "annotations", "helm.sh/resource-policy"), "keep"),
    (WORKLOADS, ("spec", "replicas"), None),
    (WORKLOADS, ("spec", "replicas"), -1),
    (WORKLOADS, ("spec", "replica"), 2),
    (WORKLOADS, ("spec", "template", "metadata", "labels", "tier"), "gold"),
    ((*WORKLOADS, "Job"), (*CONTAINER, "args"), None),
    ((*WORKLOADS, "Job"), (*CONTAINER, "resources"), None),
    ((*WORKLOADS, "Job"), (*CONTAINER, "imagePolicy"), "Always"),
    (WORKLOADS, (*CONTAINER, "env"), [{"name": "C", "value": "c"}, {"name": "A", "value": "a"}]),
    (WORKLOADS, (*CONTAINER, "env"), [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]),
    (WORKLOADS, (*CONTAINER, "ports", 0, "containerPort"), 8081),
    (WORKLOADS, (*CONTAINER, "name"), "app"),
    (("Deployment",), ("spec", "minReadySeconds"), None),
    (("Deployment",), ("spec", "strategy"), {"type": "Recreate"}),
    (("StatefulSet",), ("spec", "serviceName"), "other"),
    (("Job",), ("spec", "backoffLimit"), None),
    (("Service",), ("spec", "ports"), [{"name": "http", "port": 80}]),
    (("Service",), ("spec", "clusterIP"), "None"),
    (("Service",), ("spec", "type"), None),
    (("ConfigMap",), ("data", "level"), None),
    (("ConfigMap",), ("data", "shape"), "round"),
    (("Secret",), ("data", "word"), None),
    (("Secret",), ("type",), "example.com/login"),
    (("PersistentVolumeClaim",), ("spec", "accessModes"), ["ReadWriteMany"]),
]


def change_value(chart, dice):
    name, key, value = dice.choice(VALUES)
    if dice.random() < 0.3:
        chart.flags.append(f"--set {name}.{key}={value}")
    else:
        chart.values[name][key] = value
    return f"set {name}.{key} to {value}"


def change_shared_value(chart, dice):
    chart.values["level"] = "debug"
    return "set level to debug"


def change_field(chart, dice):
    kinds, path, value = dice.choice([field for field in FIELDS if chart.enabled(*field[0])])
    name = dice.choice(chart.enabled(*kinds))
    holder = chart.templates[name]
    for step in path[:-1]:
        holder = holder[step]
    if value is None:
        holder.pop(path[-1], None)
    else:
        holder[path[-1]] = json.loads(json.dumps(value))
    return f"set {'.'.join(map(str, path))} of {name} to {value}"


def switch(chart, dice):
    name = dice.choice(list(chart.templates))
    chart.values[name]["enabled"] = not chart.values[name]["enabled"]
    return f"switch {name} {'on' if chart.values[name]['enabled'] else 'off'}"


def remove(chart, dice):
    name = dice.choice(chart.enabled())
    del chart.templates[name]
    return f"remove {name}"


def rename(chart, dice):
    name = dice.choice(chart.enabled())
    chart.templates[name]["metadata"]["name"] += "-new"
    return f"rename {name}"


EDITS = {change_value: 5, change_shared_value: 1, change_field: 7, switch: 2, remove: 2, rename: 2}
# What another writer does between the install and the upgrade, and the template whose object that needs.
DRIFTS = [
    ("web", "scale deployment web --replicas=7"),
    ("db", "scale statefulset db --replicas=7"),
    ("web", "set image deployment web main=example.com/web:hotfix"),
    ("web", "set env deployment web EXTRA=1"),
    ("settings", """patch configmap settings -p '{"data": {"colour": "blue"}}'"""),
    ("settings", """patch configmap settings -p '{"data": {"extra": "1"}}'"""),
    ("settings", "annotate configmap settings helm.sh/resource-policy=keep"),
    ("kept", "annotate configmap kept helm.sh/resource-policy-"),
    ("front", "delete service front"),
]


class Trial:
    """One release in a namespace of its own: installed, edited, planned and upgraded."""

    def __init__(self, folder, env, helm, seed):
        self.helm, self.namespace = helm, f"helm-{helm}-seed-{seed}"
        self.dice, self.api = random.Random(f"{helm} {seed}"), Api(env)
        self.folder, self.project = folder, Project(folder / self.namespace)
        self.env = {name: env[name] for name in ("PATH", "KUBECONFIG", "KUBECACHEDIR")}
        self.env["XDG_CACHE_HOME"] = str(folder / "cache")
        self.chart = Chart(self.dice, self.namespace)
        self.story, self.figures = [], Counter(trials=1)

    def run(self):
        """Make the seed's edits, and return the disagreements."""
        self.install()
        dice, chart = self.dice, self.chart
        drift = ""
        if dice.random() < 0.3:
            drift = dice.choice([command for name, command in DRIFTS if name in chart.enabled()])
        for edit in dice.choices(list(EDITS), list(EDITS.values()), k=dice.randint(1, 3)):
            self.story.append(edit(chart, dice))
        if drift and self.helm == "4" and dice.random() < 0.3:
            chart.flags.append("--force-conflicts")
        return self.upgrade(drift)

    def install(self):
        self.api.make_namespace(self.namespace)
        storage_class = {"metadata": {"name": "fast"}, "provisioner": "example.com/disk", "allowVolumeExpansion": True}
        self.api.request("POST", "/apis/storage.k8s.io/v1/storageclasses", storage_class)
        self.project.commit(self.chart.files())
        installed = self._deploy(HELMS[self.helm][0])
        assert installed.returncode == 0, installed.stdout
        bound = {"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}}
        url = self._url("PersistentVolumeClaim") + "/files/status?fieldManager=kube-controller-manager"
        self.api.request("PATCH", url, bound, "merge")

    def upgrade(self, drift=""):
        """Plan and deploy the chart as it now is, after the kubectl command `drift`. Returns the disagreements."""
        installer, upgrader = HELMS[self.helm]
        self.project.git("rm", "-rq", ".")
        self.project.write(self.chart.files()).git("add", "-A")
        if drift:
            self.story.append(f"kubectl {drift}")
            drifted = shell(f"kubectl -n {self.namespace} {drift}", self.folder, ENV | self.env)
            assert drifted.returncode == 0, drifted.stdout
        env, saved = self._env_with(upgrader), self.folder / f"{self.namespace}.json"
        taken = self.project.run("snapshot", "-o", saved, env=env)
        assert taken.returncode == 0, taken.stderr
        # A snapshot must show the mode by itself.
        levels = {"snapshot": ["--snapshot", saved, "--no-base"], "both": ["--snapshot", saved, "--base", "HEAD"]}
        if not drift:
            levels["base"] = ["--base", "HEAD", "--helm-version", installer]
        if installer == "3" and self._drops_scaled_replicas(drift):
            del levels["snapshot"]
        plans = {level: self.project.json("plan", *flags, env=env)["objects"] for level, flags in levels.items()}

        before = self._stored()
        upgraded = self._deploy(upgrader)
        after = self._stored()
        error = upgraded.stdout.partition("Error: ")[2]
        refused = {first or second for first, second in REFUSED.findall(error)}
        assert bool(refused) == bool(upgraded.returncode), upgraded.stdout
        self.figures.update(refusals=len(refused), deletions=len(before.keys() - after.keys()), drifts=bool(drift))
        problems = [
            f"{self.namespace}, from {level}: {problem}"
            for level, plan in plans.items()
            for problem in self._disagreements(plan, before, after, refused, sees_cluster=level != "base")
        ]
        self.figures.update(plans=len(plans), disagreements=len(problems))
        return [*problems, f"  after: {'; '.join(self.story)}", f"  helm: {error[:400]}"] if problems else []

    def _drops_scaled_replicas(self, drift):
        """Then only Helm's masked record, or the base, says that the last manifest had `replicas`."""
        scaled = re.match(r"scale \w+ (\w+)", drift)
        data = self.chart.templates.get(scaled[1]) if scaled else None
        return data is not None and "replicas" not in data["spec"]

    def _disagreements(self, plan, before, after, refused, *, sees_cluster):
        changes = {change["name"]: change for change in plan}
        known = json.dumps([list(before.values()) if sees_cluster else [], [change["manifest"] for change in plan]])
        for name in sorted({*before, *after, *changes, *refused}):
            self.figures["objects"] += 1
            change = changes.get(name, {"action": "left out", "reason": None, "result": before.get(name)})
            action, real = change["action"], after.get(name)
            predicted = before.get(name) if action == "rejected" else change["result"]
            is_refused = action == "rejected" and not change["reason"].startswith("it is never sent")
            if is_refused != (name in refused):
                yield f"{name} is {'refused' if name in refused else 'not refused'}: {action}, {change['reason']}"
            elif (real is None) != (predicted is None):
                yield f"{name} is {'absent' if real is None else 'there'} afterwards: {action}"
            elif real and (found := difference(comparable(real, known), comparable(predicted, known))):
                yield f"{name} differs ({action}) at {found}"

    def _env_with(self, version):
        if version == "4":
            return self.env
        return self.env | {"PATH": str(Path(os.environ["HELM3"]).parent) + os.pathsep + self.env["PATH"]}

    def _deploy(self, version):
        return shell("bash -e deploy.sh", self.project.path, ENV | self._env_with(version))

    def _url(self, kind):
        version, plural = KINDS[kind]
        return f"/{'api' if version == 'v1' else 'apis'}/{version}/namespaces/{self.namespace}/{plural}"

    def _stored(self):
        """The namespace's objects by name, less Helm's records. No controller runs to finish a deletion."""
        return {
            item["metadata"]["name"]: {"apiVersion": version, "kind": kind} | item
            for kind, (version, _) in KINDS.items()
            for item in self.api.request("GET", self._url(kind))[0]["items"]
            if item.get("type") != "helm.sh/release.v1" and "deletionTimestamp" not in item["metadata"]
        }


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.charts", description=__doc__)
    parser.add_argument("count", type=int, metavar="COUNT", help="how many seeds to try under each Helm")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--helm", choices=HELMS, action="append", help="all three by default")
    options = parser.parse_args()
    helms = options.helm or list(HELMS)
    if helms != ["4"] and "HELM3" not in os.environ:
        parser.error("set HELM3 to Helm 3's program, or pass --helm 4")
    figures = Counter()
    with cluster() as env, tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.count):
            for helm in helms:
                trial = Trial(Path(folder), env, helm, seed)
                for line in trial.run():
                    print(line)
                figures.update(trial.figures)
            print(f"to seed {seed}:", ", ".join(f"{count} {name}" for name, count in figures.items()), flush=True)
    return 1 if figures["disagreements"] else 0


if __name__ == "__main__":
    sys.exit(main())
