"""Write applylint/model/kubernetes.json from a real API server.

    KUBE_BIN=DIR python scripts/regenerate.py

Fields, merge keys and list types come from the server's OpenAPI, and names from its discovery. Neither tells
which zero values Go keeps, nor most defaults, so each type is also sent through kubectl-convert: it runs the
server's decoding and defaulting without its validation, which would refuse such half-empty objects.
"""

import json
import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from cluster import cluster  # noqa: E402

Node = dict[str, Any]
Env = dict[str, str]

TABLE = ROOT / "applylint/model/kubernetes.json"
ZEROS = {"string": "", "integer": 0, "number": 0, "boolean": False, "bytes": ""}
SCALARS = {"resource.Quantity": "quantity", "intstr.IntOrString": "int-or-string"}
# Their defaults depend on other fields, so applylint/model/defaults.py has them.
CONDITIONAL = {
    "Container": "imagePullPolicy",
    "DaemonSetUpdateStrategy": "rollingUpdate",
    "DeploymentStrategy": "rollingUpdate",
    "EphemeralContainer": "imagePullPolicy",
    "HorizontalPodAutoscalerBehavior": "scaleUp scaleDown",
    "HorizontalPodAutoscalerSpec": "targetCPUUtilizationPercentage",
    "HPAScalingRules": "policies selectPolicy stabilizationWindowSeconds",
    "ImageVolumeSource": "pullPolicy",
    "JobSpec": "backoffLimit completionMode completions manualSelector parallelism suspend podReplacementPolicy",
    "NetworkPolicySpec": "policyTypes",
    "DeviceTaint": "timeAdded",
    "PodSpec": "enableServiceLinks",
    "RollingUpdateDaemonSet": "maxSurge maxUnavailable",
    "ServiceSpec": "internalTrafficPolicy",
    "StatefulSetUpdateStrategy": "rollingUpdate type",
    "Volume": "emptyDir",
    "ExactDeviceRequest": "count",
    "DeviceSubRequest": "count",
    "Subject": "apiGroup",
}
# kubectl-convert lacks these groups. A test checks what is written here against the server.
UNCONVERTED = ("apiextensions.k8s.io", "apiregistration.k8s.io")
POINTERS = {
    "CustomResourceDefinitionVersion": "deprecationWarning",
    "CustomResourceSubresourceScale": "labelSelectorPath",
    "JSONSchemaProps": "$ref maxItems maxLength maxProperties maximum "
    "minItems minLength minProperties minimum multipleOf x-kubernetes-preserve-unknown-fields",
    "ServiceReference": "path port",
    "ValidationRule": "optionalOldSelf reason",
}


def fetch(env: Env, path: str) -> Node:
    found: Node = json.loads(subprocess.check_output(["kubectl", "get", "--raw", path], env=env))
    return found


def short(reference: str) -> str:
    """`io.k8s.api.apps.v1.Deployment` becomes `apps.v1.Deployment`."""
    parts = reference.split(".")
    return ".".join(parts[-2:] if parts[-2] in ("resource", "intstr", "runtime") else parts[-3:])


def describe(schema: Node, definitions: Node) -> Node:
    """One field, with what is not a struct written in place."""
    if reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
        name = short(reference)
        target = definitions[name]
        if "properties" in target or name.endswith("SubresourceStatus"):
            node: Node = {"is": name}
        else:
            node = {"is": SCALARS.get(name, "string" if target.get("type") == "string" else "any")}
            if target.get("format") == "date-time":
                node["time"] = True
    elif schema["type"] == "array":
        node = {"is": "list", "of": describe(schema["items"], definitions)}
    elif schema["type"] == "object":
        node = {"is": "map", "of": describe(schema["additionalProperties"], definitions)}
    else:
        node = {"is": "bytes" if schema.get("format") == "byte" else schema["type"]}
    node.get("of", {}).pop("default", None)
    strategy = schema.get("x-kubernetes-patch-strategy", "").split(",")
    merge_key = schema.get("x-kubernetes-patch-merge-key")
    list_type = schema.get("x-kubernetes-list-type") or ("map" if "merge" in strategy else "atomic")
    keys = schema.get("x-kubernetes-list-map-keys") or ([merge_key] if merge_key and list_type == "map" else [])
    facts = {
        "merges": "merge" in strategy,
        "merge_key": merge_key,
        "replaces": "replace" in strategy,
        "retains_keys": "retainKeys" in strategy,
        "atomic": list_type == "atomic" if node["is"] == "list" else schema.get("x-kubernetes-map-type") == "atomic",
        "list_keys": keys,
        "enum": schema.get("enum"),
        "bits": 32 if schema.get("format") == "int32" else None,
    }
    node |= {name: value for name, value in facts.items() if value}
    if schema.get("x-kubernetes-map-type") == "granular" and "." in node["is"]:
        node["atomic"] = False  # a field may overrule its type
    return node | ({"default": schema["default"]} if "default" in schema else {})


def read_server(env: Env) -> tuple[Node, Node]:
    """The kinds that are served, and every struct that they reach."""
    definitions: Node = {}
    resources = []
    for path in fetch(env, "/openapi/v3")["paths"]:
        if path == "api/v1" or (path.startswith("apis/") and path.count("/") == 2):
            schemas = fetch(env, f"/openapi/v3/{path}")["components"]["schemas"]
            definitions |= {short(name): schema for name, schema in schemas.items()}
            resources.append(fetch(env, f"/{path}"))
    roots = {
        f"{gvk['group']}/{gvk['version']}".lstrip("/") + f" {gvk['kind']}": name
        for name, schema in definitions.items()
        for gvk in schema.get("x-kubernetes-group-version-kind", [])
    }
    kinds = {}
    for group in resources:
        names = {resource["name"] for resource in group["resources"]}
        for resource in group["resources"]:
            if "/" not in resource["name"]:
                key = f"{group['groupVersion']} {resource['kind']}"
                kinds[key] = {
                    "type": roots[key],
                    "plural": resource["name"],
                    "short": resource.get("shortNames", []),
                    "namespaced": resource["namespaced"],
                    "status": f"{resource['name']}/status" in names,
                }
    types: Node = {}
    waiting = [kind["type"] for kind in kinds.values()]
    while waiting:
        if (name := waiting.pop()) not in types:
            schema = definitions[name]
            fields = {
                field: describe(field_schema, definitions)
                for field, field_schema in schema.get("properties", {}).items()
            }
            # `atomic` comes first, where the model finds it without parsing the line.
            types[name] = {"atomic": True} if schema.get("x-kubernetes-map-type") == "atomic" else {}
            types[name] |= {"fields": fields, "required": schema.get("required", [])}
            waiting += [innermost(node)[0] for node in fields.values() if "." in innermost(node)[0]]
    return kinds, types


def innermost(node: Node) -> tuple[str, list[str | int]]:
    """What a field holds, and the steps through its lists and maps."""
    if "of" not in node:
        return node["is"], []
    name, steps = innermost(node["of"])
    return name, [0 if node["is"] == "list" else "key", *steps]


def shortest_paths(kinds: Node, types: Node) -> dict[str, tuple[str, list[str | int]]]:
    """For each struct, a kind that holds it and where."""
    found: dict[str, tuple[str, list[str | int]]] = {}
    waiting: deque[tuple[str, str, list[str | int]]] = deque(
        (kind["type"], key, []) for key, kind in kinds.items() if not key.startswith(UNCONVERTED)
    )
    while waiting:
        name, key, path = waiting.popleft()
        if name in types and name not in found:
            found[name] = key, path
            for field, node in types[name]["fields"].items():
                inner, steps = innermost(node)
                if field != "managedFields":  # the printer hides it
                    waiting.append((inner, key, [*path, field, *steps]))
    return found


def convert(env: Env, probes: list[tuple[str, list[str | int], Node]]) -> list[Node]:
    """Put each value at its path in an otherwise empty object, and return what decoding makes of it."""
    results: list[Node] = [{}] * len(probes)
    for version in {key.split()[0] for key, _, _ in probes}:
        chosen = [index for index, probe in enumerate(probes) if probe[0].split()[0] == version]
        documents = []
        for key, path, value in (probes[index] for index in chosen):
            nested: Any = value
            for step in reversed(path):
                nested = [nested] if step == 0 else {step: nested}
            documents.append(json.dumps(nested | {"apiVersion": version, "kind": key.split()[1]}))
        command = ["kubectl-convert", "-f-", "--local", "--validate=false", "-ojson", f"--output-version={version}"]
        output = json.loads(subprocess.check_output(command, input="\n".join(documents).encode(), env=env))
        for index, result in zip(chosen, output.get("items", [output]), strict=True):
            for step in probes[index][1]:
                result = result[step] if step == 0 else result.get(step, {})
            results[index] = result
    return results


def add_go_facts(env: Env, kinds: Node, types: Node) -> None:
    """Mark the fields whose zero value is kept, and give what fills each absent one."""
    paths = shortest_paths(kinds, types)
    asked = [(name, "") for name in paths]
    asked += [
        (name, field)
        for name in paths
        for field, node in types[name]["fields"].items()
        if node["is"] in ZEROS and "time" not in node and (paths[name][1] or field not in ("apiVersion", "kind"))
    ]
    probes = [
        (name, field, {field: ZEROS[types[name]["fields"][field]["is"]]} if field else {}) for name, field in asked
    ]
    results = convert(env, [(*paths[name], value) for name, _, value in probes])
    for (name, field, value), result in zip(probes, results, strict=True):
        fields = types[name]["fields"]
        if field and result.get(field) == value[field]:
            fields[field]["keeps_zero"] = True
        elif not field:
            left_out = [
                *CONDITIONAL.get(name.split(".")[-1], "").split(),
                *([] if paths[name][1] else ["apiVersion", "kind"]),
            ]
            types[name]["fill"] = {
                key: {} if "." in fields[key]["is"] and found is not None else found
                for key, found in result.items()
                if key not in left_out
            }
    for name in types.keys() - paths.keys():
        fields = types[name]["fields"]
        fill = {field: node["default"] for field, node in fields.items() if node.get("default") in ("", 0, {})}
        types[name]["fill"] = fill
        for field in fields.keys() & {*fill, *POINTERS.get(name.split(".")[-1], "").split()}:
            fields[field]["keeps_zero"] = True


def table(env: Env) -> str:
    version = fetch(env, "/version")
    kinds, types = read_server(env)
    add_go_facts(env, kinds, types)
    # One line an entry: a new release's diff stays readable, and a run parses only the lines that it needs.
    lines = [f'"version":"{version["major"]}.{version["minor"]}"']
    for name, entry in [*sorted(kinds.items()), *sorted(types.items())]:
        lines.append(f'"{name}":{json.dumps(entry, separators=(",", ":"))}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    with cluster() as environment:
        TABLE.write_text(table(environment))
    print(f"Wrote {TABLE.relative_to(ROOT)}")
