"""Each feature of kustomize: what it must give, and with the mark `real`, that kustomize itself gives the same."""

import json
import os
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
import yaml

from applylint.files.tree import FolderTree, list_folder
from applylint.paths import get, has
from applylint.render.kustomize import Builder

K = "kustomization.yaml"
COMPONENT = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
ABSENT = object()
WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {tier: front}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: registry:5000/web:1
          args: [a, b]
          env:
            - name: A
              value: "1"
            - name: B
              value: b
          envFrom:
            - configMapRef: {name: settings}
          ports:
            - containerPort: 80
            - containerPort: 90
"""
POD = ("spec", "template", "spec")
CONTAINER = (*POD, "containers", 0)
HEAD = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"


def thing(kind, name, rest="", api="v1", meta=""):
    return f"---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: {name}, {meta}}}\n{dedent(rest)}\n"


def container_patch(fields):
    return HEAD + f"spec:\n  template:\n    spec:\n      containers:\n        - {{name: web, {fields}}}\n"


def on_web(settings, more="", **files):
    """A kustomization of WEB and more objects. Each keyword is a YAML file."""
    named = {f"{name}.yaml": dedent(text) for name, text in files.items()}
    return {K: "resources: [web.yaml]\n" + dedent(settings), "web.yaml": WEB + more, **named}


def patched(patch, more="", target=""):
    return on_web(f"patches: [{{path: patch.yaml, {target and f'target: {target}'}}}]", more, patch=patch)


def copying(target, source="{kind: ConfigMap, fieldPath: data.v}", value="'7'"):
    settings = f"replacements: [{{source: {source}, targets: [{{select: {{kind: Deployment}}, {target}}}]}}]"
    return on_web(settings, thing("ConfigMap", "values", f"data: {{v: {value}}}"))


def builder(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Builder(FolderTree(str(root), list_folder(str(root))))


def real_build(folder):
    return subprocess.run([Path(os.environ["KUBE_BIN"], "kustomize"), "build", folder], text=True, capture_output=True)


RBAC = "rbac.authorization.k8s.io/v1"
ACCESS = (
    thing("ServiceAccount", "web")
    + thing("ClusterRole", "reader", api=RBAC)
    + thing(
        "RoleBinding",
        "web",
        """
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
        subjects:
          - {kind: ServiceAccount, name: web}
          - {kind: ServiceAccount, name: default}
          - {kind: ServiceAccount, name: other, namespace: far}
        """,
        RBAC,
    )
)
WIDGET = thing("Widget", "w", "spec: {list: [{name: a}], secret: token, size: 1}", "example.com/v1")
SERVICE = thing("Service", "web", "spec: {ports: [{port: 53, protocol: TCP}, {port: 80, protocol: TCP}]}")
A, B = {"name": "A", "value": "1"}, {"name": "B", "value": "b"}

# For each feature: the files, and the expected values by kind and path. The key `order` lists the objects.
FEATURES = {
    "order": (
        on_web("", WIDGET + SERVICE + thing("Namespace", "n") + thing("Service", "a")),
        {"order": ["Namespace/n", "Service/a", "Service/web", "Deployment/web", "Widget/w"]},
    ),
    "order as written": (on_web("sortOptions: {order: fifo}", SERVICE), {"order": ["Deployment/web", "Service/web"]}),
    "order of one's own": (
        on_web("sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Widget]}}", SERVICE + WIDGET),
        {"order": ["Widget/w", "Deployment/web", "Service/web"]},
    ),
    "lists and local configuration": (
        on_web(
            "",
            "---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: s}}]}\n"
            + thing("ConfigMap", "c", meta="annotations: {config.kubernetes.io/local-config: 'true'}"),
        ),
        {"order": ["Secret/s", "Deployment/web"]},
    ),
    "scalars": (
        on_web(
            "",
            thing("Widget", "w", meta="annotations: {a: 1.50, b: true, c: 2020-01-02}")
            + "flag: yes\nmode: 0755\nday: 2020-01-02\nempty: {a: , b: 1}\n"
            + "folded: >\n  a\n  b\n    c\n  d\nsteep: >2\n    a\n  b\n\n  c\nlast: |\n  text",
        ),
        {
            ("Widget", "metadata", "annotations"): {"a": "1.50", "b": "true", "c": "2020-01-02"},
            ("Widget", "flag"): "yes",
            ("Widget", "mode"): 493,
            ("Widget", "day"): "2020-01-02T00:00:00Z",
            ("Widget", "empty", "a"): "",
            ("Widget", "folded"): "a b\n\n  c\nd\n",
            ("Widget", "steep"): "  a\nb c\n",
            ("Widget", "last"): "text",
        },
    ),
    "namespace": (
        on_web("namespace: prod", ACCESS + thing("Namespace", "n") + thing("ClusterIssuer", "i", api="x.io/v1")),
        {
            ("Deployment", "metadata", "namespace"): "prod",
            ("ClusterRole", "metadata", "namespace"): ABSENT,
            ("ClusterIssuer", "metadata", "namespace"): "prod",
            ("Namespace", "metadata", "name"): "prod",
            ("RoleBinding", "subjects", 0, "namespace"): "prod",
            ("RoleBinding", "subjects", 1, "namespace"): "prod",
            ("RoleBinding", "subjects", 2, "namespace"): "far",
        },
    ),
    "prefix and suffix": (
        on_web("namePrefix: a-\nnamesuffix: -z", ACCESS + thing("Namespace", "n")),
        {
            ("Deployment", "metadata", "name"): "a-web-z",
            ("Deployment", *POD, "serviceAccountName"): "a-web-z",
            ("Deployment", *CONTAINER, "envFrom", 0, "configMapRef", "name"): "settings",
            ("RoleBinding", "roleRef", "name"): "a-reader-z",
            ("Namespace", "metadata", "name"): "n",
        },
    ),
    "one base twice": (
        {
            K: "bases: [a, b]",
            "a/" + K: "resources: [../base]\nnamePrefix: a-",
            "b/" + K: "resources: [../base]\nnamePrefix: b-",
            "base/" + K: "resources: [web.yaml]",
            "base/web.yaml": WEB + thing("ServiceAccount", "web"),
        },
        {
            "order": ["ServiceAccount/a-web", "ServiceAccount/b-web", "Deployment/a-web", "Deployment/b-web"],
            ("Deployment", *POD, "serviceAccountName"): "b-web",
        },
    ),
    "labels and annotations": (
        on_web(
            """
            commonLabels: {all: x}
            labels: [{pairs: {top: x}}, {pairs: {pods: x}, includeTemplates: true}]
            commonAnnotations: {note: x}
            """,
            SERVICE,
        ),
        {
            ("Deployment", "metadata", "labels"): {"tier": "front", "all": "x", "top": "x", "pods": "x"},
            ("Deployment", "spec", "template", "metadata", "labels"): {"app": "web", "all": "x", "pods": "x"},
            ("Deployment", "spec", "template", "metadata", "annotations"): {"note": "x"},
            ("Deployment", "spec", "selector", "matchLabels"): {"app": "web", "all": "x"},
            ("Service", "spec", "selector"): {"all": "x"},
        },
    ),
    "images and replicas": (
        on_web(
            """
            images:
              - {name: web, newTag: wrong}
              - {name: "registry:5000/web", newName: new.io/web}
              - {name: new.io/.*, digest: "sha256:ab"}
              - {name: side, tagSuffix: -x}
            replicas: [{name: web, count: 5}]
            """,
            thing("Widget", "w", "deep: {containers: [{image: 'side:1'}]}"),
        ),
        {
            ("Deployment", *CONTAINER, "image"): "new.io/web@sha256:ab",
            ("Deployment", "spec", "replicas"): 5,
            ("Widget", "deep", "containers", 0, "image"): "side:1-x",
        },
    ),
    "generators": (
        on_web(
            """
            generatorOptions: {labels: {made: here}}
            configMapGenerator:
              - {name: settings, literals: ['a="<é>"'], envs: [env.yaml], files: [key=file.yaml, binary]}
            secretGenerator:
              - {name: token, files: [long.yaml], options: {disableNameSuffixHash: true, immutable: true}}
            """,
            env="# comment\r\n B=1 \r\nC\n",
            file="text\n",
            long="a" * 60,
        )
        | {"binary": b"\xff"},
        {
            ("ConfigMap", "data"): {"a": "<é>", "B": "1 ", "C": "", "key": "text\n"},
            ("ConfigMap", "binaryData"): {"binary": "/w=="},
            ("ConfigMap", "metadata", "labels"): {"made": "here"},
            ("Deployment", *CONTAINER, "envFrom", 0, "configMapRef", "name"): "settings-b9dh9cbf6g",
            ("Secret", "metadata", "name"): "token",
            ("Secret", "immutable"): True,
            ("Secret", "data", "long.yaml"): "YWFh" * 17 + "YW\nFhYWFhYWFh\n",
        },
    ),
    "generators that merge and replace": (
        {
            K: "resources: [base]\nconfigMapGenerator: [{name: c, behavior: merge, literals: [b=2]}]\n"
            "secretGenerator: [{name: s, behavior: replace, literals: [b=2]}]",
            "base/" + K: "namePrefix: x-\nresources: [c.yaml]\nsecretGenerator: [{name: s, literals: [a=1]}]",
            "base/c.yaml": thing("ConfigMap", "c", "data: {a: 1.10}"),
        },
        {
            "order": ["ConfigMap/x-c", "Secret/x-s-6dg6bbh8f9"],
            ("ConfigMap", "data"): {"a": "1.10", "b": "2"},
            ("Secret", "data"): {"b": "Mg=="},
        },
    ),
    "a patch's entries come first": (
        patched(container_patch("args: [c], env: [{name: C}, {name: B, value: c}]")),
        {
            ("Deployment", *CONTAINER, "env"): [{"name": "C"}, {"name": "B", "value": "c"}, A],
            ("Deployment", *CONTAINER, "args"): ["c"],
        },
    ),
    "a patch deletes": (
        patched(container_patch("args: null, env: [{name: A, $patch: delete}]")),
        {("Deployment", *CONTAINER, "env"): [B], ("Deployment", *CONTAINER, "args"): ABSENT},
    ),
    "a patch replaces a list": (
        patched(container_patch("env: [{$patch: replace}, {name: C}]")),
        {("Deployment", *CONTAINER, "env"): [{"name": "C"}]},
    ),
    "a patch deletes an object": (patched(HEAD + "$patch: delete", SERVICE), {"order": ["Service/web"]}),
    "a patched field keeps its quotes": (
        patched(container_patch("env: [{name: A, value: 1.10}, {name: B, value: 2}]")),
        {("Deployment", *CONTAINER, "env"): [{"name": "A", "value": "1.10"}, {"name": "B", "value": 2}]},
    ),
    "any patch drops repeated entries and empty values": (
        patched(
            thing("Pod", "p", "extra: 1"),
            thing("Pod", "p", "a:\nb: null\nspec: {volumes: [{name: v, n: 1}, {name: w}, {name: v, n: 2}]}"),
        ),
        {("Pod", "a"): ABSENT, ("Pod", "b"): None, ("Pod", "spec", "volumes"): [{"name": "v", "n": 2}, {"name": "w"}]},
    ),
    "ports merge by number and protocol": (
        patched(thing("Service", "web", "spec: {ports: [{port: 53, protocol: UDP}]}"), SERVICE),
        {
            ("Service", "spec", "ports", index, "protocol"): protocol
            for index, protocol in enumerate(("UDP", "TCP", "TCP"))
        },
    ),
    "a port's patch is lost if it alone has a protocol": (
        patched(container_patch("ports: [{containerPort: 80, protocol: TCP, name: http}]")),
        {("Deployment", *CONTAINER, "ports"): [{"containerPort": 80}, {"containerPort": 90}]},
    ),
    "a custom resource's list is replaced": (
        patched(thing("Widget", "w", "spec: {list: [{name: b}]}", "example.com/v1"), WIDGET),
        {("Widget", "spec", "list"): [{"name": "b"}]},
    ),
    "targets": (
        patched(
            thing("Any", "any", "hit: true"),
            SERVICE + WIDGET,
            "{name: 'w.*', kind: 'Deployment|Service', labelSelector: 'tier in (front, back),!old'}",
        ),
        {("Deployment", "hit"): True, ("Service", "hit"): ABSENT, ("Widget", "hit"): ABSENT},
    ),
    "a target's expression has Go's syntax": (
        patched(thing("Any", "any", "hit: true"), SERVICE, r"{name: '(?i)\pL[[:upper:]]B', kind: 'Dep)|(x'}"),
        {("Deployment", "hit"): True, ("Service", "hit"): ABSENT},
    ),
    "a target's expression does not backtrack": (
        patched(thing("Any", "any", "hit: true"), thing("Pod", "a" * 60), "{name: '(a+)+b|web'}"),
        {("Deployment", "hit"): True, ("Pod", "hit"): ABSENT},
    ),
    "a null label with a target becomes text": (
        patched(thing("Any", "any", meta="labels: {tier: null}"), target="{name: web}"),
        {("Deployment", "metadata", "labels"): {"tier": "null"}},
    ),
    "a patch renames": (
        on_web(
            "patches: [{path: p.yaml, target: {kind: ServiceAccount}, options: {allowNameChange: true}}]",
            thing("ServiceAccount", "web"),
            p=thing("ServiceAccount", "new"),
        ),
        {("Deployment", *POD, "serviceAccountName"): "new"},
    ),
    "a JSON patch": (
        on_web(
            """
            patches:
              - target: {kind: Deployment}
                patch: |
                  - {op: add, path: /metadata/annotations/a~1b, value: 1}
                  - {op: add, path: /spec/template/spec/containers/0/args/-, value: c}
                  - {op: replace, path: /spec/paused, value: yes}
                  - {op: move, from: /spec/replicas, path: /spec/minReadySeconds}
                  - {op: copy, from: /kind, path: ignored/copy}
                  - op: add
                    path: /text
                    value: |
                      trimmed
            """
        ),
        {
            ("Deployment", "metadata", "annotations"): {"a/b": "1"},
            ("Deployment", *CONTAINER, "args"): ["a", "b", "c"],
            ("Deployment", "spec", "paused"): True,
            ("Deployment", "spec", "replicas"): ABSENT,
            ("Deployment", "copy"): "Deployment",
            ("Deployment", "text"): "trimmed",
        },
    ),
    "the older patch fields": (
        on_web(
            """
            namePrefix: a-
            patchesStrategicMerge: [p.yaml, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, b: 2}"]
            patchesJson6902: [{target: {name: web}, path: j.yaml}]
            """,
            p=HEAD + "a: 1",
            j='[{"op": "remove", "path": "/spec/replicas"}]',
        ),
        {("Deployment", "a"): 1, ("Deployment", "b"): 2, ("Deployment", "spec", "replicas"): ABSENT},
    ),
    "components": (
        on_web("components: [part]\nnamePrefix: a-")
        | {
            "part/" + K: COMPONENT + "resources: [s.yaml]\nreplicas: [{name: web, count: 3}]",
            "part/s.yaml": SERVICE,
        },
        {"order": ["Service/a-web", "Deployment/a-web"], ("Deployment", "spec", "replicas"): 3},
    ),
    "configurations": (
        on_web(
            "configurations: [c.yaml]\nnamePrefix: a-\nreplicas: [{name: w, count: 4}]",
            WIDGET + thing("Secret", "token"),
            c="""
            nameReference: [{kind: Secret, fieldSpecs: [{kind: Widget, path: spec/secret}]}]
            replicas: [{kind: Widget, path: spec/size}]
            """,
        ),
        {("Widget", "spec", "secret"): "a-token", ("Widget", "spec", "size"): 4},
    ),
    "a replacement keeps the target's type": (
        copying("fieldPaths: [spec.replicas, 'spec.template.spec.containers.[name=we].env.*.value']"),
        {("Deployment", "spec", "replicas"): 7, ("Deployment", *CONTAINER, "env", 1, "value"): "7"},
    ),
    "a replacement creates": (
        copying("fieldPaths: ['spec.[a.b].[name=x].n', 'metadata.annotations.n'], options: {create: true}"),
        {
            ("Deployment", "spec", "a.b"): [{"name": "x", "n": 7}],
            ("Deployment", "metadata", "annotations"): {"n": "7"},
        },
    ),
    "a replacement of a part": (
        copying(
            "fieldPaths: [spec.template.spec.containers.0.image], options: {delimiter: ':', index: 2}",
            "{name: values, fieldPath: data.v, options: {delimiter: /, index: 1}}",
            "a/b",
        ),
        {("Deployment", *CONTAINER, "image"): "registry:5000/web:b"},
    ),
    "a replacement rejects": (
        copying("fieldPaths: [spec.replicas], reject: [{labelSelector: tier=front}]"),
        {("Deployment", "spec", "replicas"): 2},
    ),
    "built-in plugins": (
        on_web(
            "generators: [g.yaml]\ntransformers: [t.yaml]",
            thing("Service", "far", meta="namespace: far"),
            g=thing("ConfigMapGenerator", "c", "literals: [a=1]\noptions: {disableNameSuffixHash: true}", "builtin"),
            t=thing("NamespaceTransformer", "n", "unsetOnly: true", "builtin", "namespace: near")
            + thing("LabelTransformer", "l", "labels: {v: 1}\nfieldSpecs: [{path: x/y, create: true}]", "builtin")
            + thing("PrefixSuffixTransformer", "p", "suffix: -z\nfieldSpecs: [{path: metadata/name}]", "builtin"),
        ),
        {
            "order": ["ConfigMap/c-z", "Service/far-z", "Deployment/web-z"],
            ("Service", "metadata", "namespace"): "far",
            ("Deployment", "metadata", "namespace"): "near",
            ("Deployment", "x", "y"): {"v": "1"},
        },
    ),
}

JSON_TARGET = "{kind: Deployment}"
# What kustomize refuses: the files, some words of the reason, and its place.
FAULTS = {
    "missing file": ({K: "resources:\n- gone.yaml"}, "`gone.yaml` does not exist", f"{K}:2"),
    "no kustomization": ({K: "resources: [a]", "a/web.yaml": WEB}, "a has no kustomization file", f"{K}:1"),
    "two kustomizations": (on_web("") | {"Kustomization": "{}"}, "more than one", f"{K}:1"),
    "empty": ({K: "resources:\n"}, "is empty", f"{K}:1"),
    "unknown field": (on_web("patchs: []"), "`patchs` is a field", f"{K}:2"),
    "number for a string": (on_web("images: [{name: a, newTag: 1.2}]"), "`images[0].newTag` must be a s", f"{K}:2"),
    "wrong kind": (on_web("kind: Other"), "`kind` must be", f"{K}:2"),
    "cycle": ({K: "resources: [a]", "a/" + K: "resources: [..]"}, "makes a cycle", f"a/{K}:1"),
    "load restriction": (
        {K: "resources: [a]", "a/" + K: "resources: [../web.yaml]", "web.yaml": WEB},
        "lies outside",
        f"a/{K}:1",
    ),
    "component as resource": ({K: "resources: [a]", "a/" + K: COMPONENT + "namespace: a"}, "is a Component", f"{K}:1"),
    "resource as component": ({K: "components: [a]", "a/" + K: "namespace: a"}, "is no Component", f"{K}:1"),
    "object twice": (on_web("", "---\n" + HEAD), "Deployment/web is in the build twice", "web.yaml:31"),
    "object without name": (on_web("", "---\nkind: Pod"), "no `metadata.name`", "web.yaml:30"),
    "repeated key": (on_web("", "kind: Deployment\n"), "a key is repeated", "web.yaml:29"),
    "namespaces collide": (
        on_web("namespace: a", thing("Deployment", "web", api="apps/v1", meta="namespace: b")),
        "two objects become",
        f"{K}:2",
    ),
    "patch without target": (patched(thing("Service", "web")), "has no Service/web", "patch.yaml:3"),
    "patch of another shape": (patched(HEAD + "spec: [a]"), "`spec` is a map in the object", "patch.yaml:2"),
    "JSON patch without target": (patched("- {op: remove, path: /spec}"), "needs a `target`", f"{K}:2"),
    "JSON patch that misses": (
        patched("- {op: test, path: /kind, value: Deployment}\n- {op: remove, path: /no}", target=JSON_TARGET),
        "cannot `remove` at `/no`",
        "patch.yaml:2",
    ),
    "bad expression": (patched(HEAD, target="{name: '('}"), "not valid", f"{K}:2"),
    "bad expression that no object reaches": (patched(HEAD, target="{kind: Pod, name: '('}"), "not valid", f"{K}:2"),
    "bad expression in a replacement": (copying("reject: [{kind: Pod, name: '('}]"), "not valid", f"{K}:2"),
    "any byte": (patched(HEAD, target=r"{name: 'w\Cb'}"), "invalid escape", f"{K}:2"),
    "lookahead": (patched(HEAD, target="{name: '(?!a).*'}"), "no lookaround", f"{K}:2"),
    "bad selector": (patched(HEAD, target="{labelSelector: 'a b'}"), "selector is not valid", f"{K}:2"),
    "replicas of nothing": (on_web("replicas: [{name: api, count: 1}]"), "no such workload", f"{K}:2"),
    "merge into nothing": (on_web("configMapGenerator: [{name: c, behavior: merge}]"), "cannot merge", f"{K}:2"),
    "replacement without source": (copying("fieldPaths: [kind]", "{name: gone}"), "fits no object", f"{K}:2"),
    "replacement without field": (copying("fieldPaths: [spec.gone]"), "has no `spec.gone`", f"{K}:2"),
    "replacement of another type": (copying("fieldPaths: [spec.replicas]", value="a"), "the type of", f"{K}:2"),
}


@pytest.mark.parametrize("feature", FEATURES)
def test_feature(tmp_path, feature):
    files, expected = FEATURES[feature]
    build = builder(tmp_path, files).build(".")
    assert (build.faults, build.skipped, build.broken, build.unknown, build.incomplete) == ([], [], [], (), False)
    last_of_kind = {manifest.kind: manifest.data for manifest in build.manifests}
    for key, value in expected.items():
        if key == "order":
            assert [f"{manifest.kind}/{manifest.name}" for manifest in build.manifests] == value
        elif value is ABSENT:
            assert not has(last_of_kind[key[0]], *key[1:])
        else:
            assert has(last_of_kind, *key)
            assert json.dumps(get(last_of_kind, *key), sort_keys=True) == json.dumps(value, sort_keys=True)


@pytest.mark.real
@pytest.mark.parametrize("feature", FEATURES)
def test_feature_is_as_in_kustomize(tmp_path, feature):
    ours = [manifest.data for manifest in builder(tmp_path, FEATURES[feature][0]).build(".").manifests]
    real = real_build(tmp_path)
    assert real.returncode == 0, real.stderr
    assert yaml.safe_dump(json.loads(json.dumps(ours))) == yaml.safe_dump(list(yaml.safe_load_all(real.stdout)))


@pytest.mark.parametrize("fault", FAULTS)
def test_fault(tmp_path, fault):
    files, words, place = FAULTS[fault]
    build = builder(tmp_path, files).build(".")
    [(reason, location)] = build.faults
    assert words in reason
    assert f"{location.path}:{location.line}" == place
    assert build.incomplete


@pytest.mark.real
@pytest.mark.parametrize("fault", FAULTS)
def test_fault_fails_kustomize(tmp_path, fault):
    builder(tmp_path, FAULTS[fault][0])
    assert real_build(tmp_path).returncode == 1
