"""Histories from real edits: each change that a git repository ever made to a manifest, deployed five ways."""

import json
import subprocess

import yaml

from applylint.model.schema import kind_of
from applylint.paths import get, mapping, text
from histories.runner import History, Step

WAYS = (("client", "client"), ("server", "server"), ("create", "replace"), ("create", "client"), ("client", "server"))
# These would make the server dial out, change how it treats the other objects, or clash over their own names.
LEFT_OUT = {
    "APIService",
    "CustomResourceDefinition",
    "FlowSchema",
    "LimitRange",
    "PriorityLevelConfiguration",
    "ResourceQuota",
}
LEFT_OUT |= {"ValidatingAdmissionPolicyBinding"}


class Loader(yaml.CSafeLoader):
    yaml_constructors = yaml.CSafeLoader.yaml_constructors | {
        "tag:yaml.org,2002:timestamp": yaml.CSafeLoader.construct_scalar
    }


def objects(content):
    """A file's objects by kind and name."""
    try:
        documents = json.loads(json.dumps(list(yaml.load_all(content, Loader))))
    except (yaml.YAMLError, TypeError, ValueError):
        return {}
    named = ((text(document, "kind"), text(document, "metadata", "name"), document) for document in documents)
    return {(kind, name): document for kind, name, document in named if kind and name and text(document, "apiVersion")}


def changed_files(repository):
    """The content before and after each change to a small YAML file, newest first."""
    git = ["git", "-C", repository]
    log = [*git, "log", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=M", "--format=", "--", "*.yaml", "*.yml"]
    lines = subprocess.check_output(log, text=True, errors="replace").splitlines()
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:

        def read(blob):
            reader.stdin.write(f"{blob}\n".encode())
            reader.stdin.flush()
            size = reader.stdout.readline().split()[-1]
            return reader.stdout.read(int(size) + 1) if size.isdigit() else b""

        for line in filter(None, lines):
            contents = [read(blob) for blob in line.split()[2:4]]
            if all(b"apiVersion" in content and len(content) < 40_000 for content in contents):
                yield contents


def changed_fields(old, new, path=""):
    if isinstance(old, dict) and isinstance(new, dict):
        free = path.endswith(("abels", "annotations", "ata")) and not path.endswith("metadata")
        parts = [(old.get(name), new.get(name), f"{path}.{'*' if free else name}") for name in old | new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        parts = [(*pair, path) for pair in zip(old, new, strict=True)]
    else:
        return set() if old == new else {f"{path} {old is None} {new is None}"}
    return set().union(*(changed_fields(*part) for part in parts))


def edits(repository, seen):
    """Pairs of manifests of a served kind. Edits of the same fields of a kind count once, across `seen`."""
    for before, after in changed_files(repository):
        earlier = objects(before)
        for key, new in objects(after).items():
            old = earlier.get(key)
            if (
                old
                and old != new
                and key[0] not in LEFT_OUT
                and not any(has_placeholder(side) or is_shared(side) for side in (old, new))
            ):
                shape = key[0], frozenset(changed_fields(old, new))
                if shape not in seen and all(kind_of(side["apiVersion"], key[0]).built_in for side in (old, new)):
                    seen.add(shape)
                    yield old, new


def has_placeholder(value):
    if isinstance(value, dict | list):
        return any(map(has_placeholder, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and ("${" in value or "{{" in value)


def is_shared(manifest):
    """Whether the object claims what only one in a cluster can have, or changes the defaults of others."""
    written = json.dumps(manifest)
    fixed_address = get(manifest, "spec", "clusterIP") not in (None, "", "None")
    return fixed_address or any(word in written for word in ('"nodePort"', "is-default-class", '"globalDefault": true'))


def histories(pairs, prefix="e"):
    found = []
    for old, new in pairs:
        kind = kind_of(new["apiVersion"], new["kind"])
        for verbs in WAYS:
            name = f"{prefix}{len(found)}"
            steps = []
            for verb, manifest in zip(verbs, (old, new), strict=True):
                metadata = {key: value for key, value in mapping(manifest, "metadata").items() if key != "namespace"}
                steps.append(
                    Step(verb, manifest | {"apiVersion": new["apiVersion"], "metadata": metadata | {"name": name}})
                )
            # Every second object is touched by another writer between the two deploys.
            touch = {"metadata": {"labels": {"touched": "yes"}}} if len(found) % 2 else {}
            found.append(History(name, kind, [steps[0], Step("merge", touch, "operator"), steps[1]]))
    return found
