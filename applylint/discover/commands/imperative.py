"""The objects that `kubectl create KIND`, `run`, `expose` and `autoscale` make."""

import posixpath
import re
from typing import TYPE_CHECKING

from applylint.discover.commands import places
from applylint.discover.commands.flags import Flags
from applylint.discover.commands.patches import number, pairs, text_of
from applylint.discover.commands.values import MARKER, UNKNOWN, Stream, known, lost
from applylint.paths import Json, Object
from applylint.specs.inputs import Named

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

_RBAC = "rbac.authorization.k8s.io"
# Each kind's version, its other names, and the fields that are left unknown unless they are worked out below.
_KINDS = {
    "Namespace": ("v1", "ns", ""),
    "ServiceAccount": ("v1", "sa", ""),
    "ConfigMap": ("v1", "cm", ""),
    "Secret": ("v1", "", ""),
    "Service": ("v1", "svc", "spec"),
    "Pod": ("v1", "po", "spec"),
    "ResourceQuota": ("v1", "quota", "spec"),
    "ReplicationController": ("v1", "rc", "spec"),
    "Deployment": ("apps/v1", "deploy", "spec"),
    "StatefulSet": ("apps/v1", "sts", "spec"),
    "ReplicaSet": ("apps/v1", "rs", "spec"),
    "Job": ("batch/v1", "", "spec"),
    "CronJob": ("batch/v1", "cj", "spec"),
    "HorizontalPodAutoscaler": ("autoscaling/v2", "hpa", "spec"),
    "Ingress": ("networking.k8s.io/v1", "ing", "spec"),
    "PodDisruptionBudget": ("policy/v1", "pdb", "spec"),
    "PriorityClass": ("scheduling.k8s.io/v1", "pc", "value"),
    "Role": (f"{_RBAC}/v1", "", "rules"),
    "ClusterRole": (f"{_RBAC}/v1", "", "rules"),
    "RoleBinding": (f"{_RBAC}/v1", "", "subjects"),
    "ClusterRoleBinding": (f"{_RBAC}/v1", "", "subjects"),
}
_SPELLINGS = {
    name: kind for kind, each in _KINDS.items() for name in (kind.lower(), f"{kind.lower()}s", each[1]) if name
}
_SERVICE_TYPES = {each.lower(): each for each in ("ClusterIP", "NodePort", "LoadBalancer", "ExternalName")}
_SECRETS = {
    "tls": ("kubernetes.io/tls", ("tls.crt", "tls.key")),
    "docker-registry": ("kubernetes.io/dockerconfigjson", (".dockerconfigjson",)),
}


def made(shell: "Shell", command: str, operands: list[str], flags: Flags) -> Stream:
    operands = [*operands[0].split("/", 1), *operands[1:]] if operands else []
    operands = ["pod", *operands] if command == "run" else operands
    kind = _SPELLINGS.get(operands[0].lower().partition(".")[0]) if operands else None
    variant = operands.pop(1) if command == "create" and kind in ("Secret", "Service") and operands[1:] else ""
    if not kind or len(operands) < 2:
        return lost("the object that it makes is not known")
    typed, name, labels = str(operands[0]), str(operands[1]), None
    if command == "autoscale":
        fields: Object = {"spec": _autoscaler(kind, name, flags)}
        typed, kind, name = "horizontalpodautoscaler", "HorizontalPodAutoscaler", str(flags.get("name", name))
    elif command == "expose":
        fields = {"spec": _exposed(flags)}
        typed, kind, name = "service", "Service", str(flags.get("name", name))
    else:
        if kind in ("Deployment", "Service", "Pod"):
            stated = pairs(flags.listed("labels") + flags.listed("selector"))
            labels = stated or {"run" if kind == "Pod" else "app": name}
        fields = _fields(shell, kind, variant, flags, labels)
        if kind in ("ConfigMap", "Secret") and operands[2:]:
            fields["data"] = UNKNOWN  # Further flags hide in a variable.
    metadata: Object = {"name": f"{name}-{UNKNOWN}" if flags.on("append-hash") else name}
    metadata |= {"labels": labels} if labels else {}
    if flags.get("namespace") and not kind.startswith(("Cluster", "Namespace", "Priority")):
        metadata["namespace"] = str(flags.get("namespace"))
    version, _, unknown = _KINDS[kind]
    body = {"apiVersion": version, "kind": kind, "metadata": metadata, **dict.fromkeys(unknown.split(), UNKNOWN)}
    return Stream((Named(typed, metadata["name"], body | fields),))


def _fields(shell: "Shell", kind: str, variant: str, flags: Flags, labels: dict[str, str] | None) -> Object:
    if kind == "Secret" and variant in _SECRETS:
        return {"type": _SECRETS[variant][0], "data": dict.fromkeys(_SECRETS[variant][1], UNKNOWN)}
    if kind in ("ConfigMap", "Secret"):
        data = _data(shell, flags, secret=kind == "Secret")
        return ({"data": data} if data else {}) | ({"type": str(flags.get("type"))} if flags.get("type") else {})
    if kind.endswith("Binding"):
        role = "Role" if flags.get("role") else "ClusterRole"
        return {"roleRef": {"apiGroup": _RBAC, "kind": role, "name": str(flags.get(role.lower(), UNKNOWN))}}
    if (
        kind == "Service"
        and variant in _SERVICE_TYPES
        and not {"clusterip", "node-port", "external-name"} & {*flags.values}
    ):
        ports = [
            {
                "name": each.replace(":", "-"),
                "protocol": "TCP",
                "port": number(port),
                "targetPort": number(target or port),
            }
            for each in flags.listed("tcp")
            for port, _, target in [each.partition(":")]
        ]
        return {"spec": {"type": _SERVICE_TYPES[variant], "selector": labels, "ports": ports}}
    if kind == "Deployment" and len(images := flags.listed("image")) == 1:
        name = re.split("[:@]", images[0].rpartition("/")[2])[0]
        # kubectl gives a name that it has to mend a random ending.
        container: Object = {"name": name if re.fullmatch(r"[a-z0-9-]+", name) else UNKNOWN, "image": str(images[0])}
        container |= {"ports": [{"containerPort": number(flags.get("port"))}]} if flags.get("port") else {}
        container |= {"command": list(map(str, flags.rest))} if flags.rest else {}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        replicas = number(flags.get("replicas", "1"))
        return {"spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}}
    return {}


def _data(shell: "Shell", flags: Flags, secret: bool) -> Json:
    """A ConfigMap's or Secret's entries, or UNKNOWN where even their keys are."""
    tree = shell.run.tree
    data = pairs(flags.each("from-literal"))
    if not all("=" in each for each in flags.each("from-literal")):
        return UNKNOWN
    for source in flags.listed("from-file"):
        key, _, word = source.rpartition("=")
        folder = next((path for path in places.options(shell, word) if tree.is_folder(path)), None)
        if folder:
            files = {
                posixpath.basename(path): places.absolute(path) for path in tree.children(folder) if tree.is_file(path)
            }
        elif key or "." in posixpath.basename(word) or any(map(tree.is_file, places.options(shell, word))):
            files = {key or posixpath.basename(word): word}
        else:
            return UNKNOWN
        for name, path in files.items():
            text = None if secret or not known(path) else text_of(shell, path)
            data[name] = UNKNOWN if text is None or "\ufffd" in text else text
    for word in flags.listed("from-env-file"):
        if not known(word) or (text := text_of(shell, word)) is None:
            return UNKNOWN
        lines = [line.lstrip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
        data |= pairs([line if "=" in line else f"{line}={UNKNOWN}" for line in lines])
    if any(MARKER.search(key) for key in data):
        return UNKNOWN
    return dict.fromkeys(data, UNKNOWN) if secret else data


def _autoscaler(kind: str, name: str, flags: Flags) -> Object:
    spec: Object = {"scaleTargetRef": {"apiVersion": _KINDS[kind][0], "kind": kind, "name": name}}
    spec |= {"minReplicas": number(flags.get("min"))} if flags.get("min") else {}
    spec["maxReplicas"] = number(flags.get("max", UNKNOWN))
    targets = {"cpu": flags.get("cpu") or (flags.get("cpu-percent") and flags.get("cpu-percent") + "%")}
    for resource, amount in (targets | {"memory": flags.get("memory")}).items():
        if amount.endswith("%"):
            target: Object = {"type": "Utilization", "averageUtilization": number(amount[:-1])}
        else:
            target = {"type": "AverageValue", "averageValue": UNKNOWN if amount.isdecimal() else str(amount)}
        if amount:
            spec.setdefault("metrics", []).append(
                {"type": "Resource", "resource": {"name": resource, "target": target}}
            )
    return spec


def _exposed(flags: Flags) -> Object:
    """The selector, and the ports unless they are given, come from the live object."""
    port = number(flags.get("port"))
    entry = {
        "protocol": str(flags.get("protocol", "TCP")),
        "port": port,
        "targetPort": number(flags.get("target-port")) or port,
    }
    spec: Object = {"ports": [entry] if port else UNKNOWN, "selector": pairs(flags.listed("selector")) or UNKNOWN}
    stated = {"type": "type", "cluster-ip": "clusterIP", "load-balancer-ip": "loadBalancerIP"}
    return spec | {field: str(flags.get(flag)) for flag, field in stated.items() if flags.get(flag)}
