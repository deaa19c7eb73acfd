"""What admission and each kind's registry do to an object between the field manager and validation."""

from collections.abc import Callable

from applylint.model.defaults import TEMPLATE_GENERATION, is_external
from applylint.model.gates import drop_gated_fields
from applylint.model.schema import Kind
from applylint.model.storage import copy, decode
from applylint.paths import Object, entries, get, mapping, text

# Written by the server alone. A new object's values are unknown, and the model does not count versions.
_SERVER_METADATA = ("creationTimestamp", "generation", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink")
_PROTECTIONS = {
    "PersistentVolume": "kubernetes.io/pv-protection",
    "PersistentVolumeClaim": "kubernetes.io/pvc-protection",
    "VolumeAttributesClass": "kubernetes.io/vac-protection",
}


def prepare(new: Object, live: Object | None, kind: Kind) -> Object:
    """Finish the decoded object `new` in place. What the server would allocate is left out."""
    metadata, before = new["metadata"], mapping(live, "metadata")
    for name in (*_SERVER_METADATA, "uid", "resourceVersion"):
        # A uid that differs from the live one stays, for validation to refuse.
        if live is None or name in _SERVER_METADATA:
            metadata.pop(name, None)
        if name in before:
            metadata.setdefault(name, before[name])
    if kind.namespaced is False:
        metadata.pop("namespace", None)
    # A node registers with its status.
    if kind.has_status and (live is not None or kind.name != "Node" or not kind.built_in):
        new.pop("status", None)
        source = live
        if source is None:
            source = decode({}, kind) if kind.built_in else {}
        if "status" in source:
            new["status"] = copy(source["status"])
    if kind.built_in:
        if live is None and (finalizer := _PROTECTIONS.get(kind.name)):
            finalizers = metadata.setdefault("finalizers", [])
            if isinstance(finalizers, list) and finalizer not in finalizers:
                finalizers.append(finalizer)
        drop_gated_fields(new, live, kind.name)
        if kind.name == "ServiceAccount" and (secrets := entries(new, "secrets")):
            new["secrets"] = [{"name": secret["name"]} if "name" in secret else {} for secret in secrets]
        if (finish := _FINISHERS.get(kind.name)) and isinstance(new.get("spec"), dict):
            finish(new, live)
    return new


def _daemon_set(new: Object, live: Object | None) -> None:
    annotations = new["metadata"].setdefault("annotations", {})
    count = text(live, "metadata", "annotations", TEMPLATE_GENERATION) if live else "1"
    if count:
        annotations[TEMPLATE_GENERATION] = count
    else:
        annotations.pop(TEMPLATE_GENERATION, None)
        if not annotations:
            del new["metadata"]["annotations"]


def _namespace(new: Object, live: Object | None) -> None:
    finalizers = get(live or new, "spec", "finalizers")
    finalizers = list(finalizers) if isinstance(finalizers, list) else []
    if live is None and "kubernetes" not in finalizers:
        finalizers.append("kubernetes")
    new["spec"] = {"finalizers": finalizers} if finalizers else {}


def _node(new: Object, live: Object | None) -> None:
    taints, not_ready = entries(new, "spec", "taints"), {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}
    if live is None and not any(taint | not_ready == taint for taint in taints):
        new["spec"]["taints"] = [*taints, not_ready]


def _job(new: Object, live: Object | None) -> None:
    template, name = mapping(new, "spec", "template", "metadata"), text(new, "metadata", "name")
    if live is None and not new["spec"].get("manualSelector") and name:
        # The selector and two more labels hold the uid, which is not known yet.
        labels = template["labels"] = mapping(template, "labels")
        labels.setdefault("job-name", name)
        labels.setdefault("batch.kubernetes.io/job-name", name)
    if labels := mapping(new, "metadata", "labels") or mapping(template, "labels"):
        new["metadata"]["labels"] = dict(labels)


def _pod(new: Object, live: Object | None) -> None:
    spec, before = new["spec"], mapping(live, "spec")
    if live is None and not spec.get("priorityClassName"):
        before = {"priority": 0, "preemptionPolicy": "PreemptLowerPriority"}
    for name in ("priority", "preemptionPolicy"):
        if name in before:
            spec.setdefault(name, before[name])
    tolerations = spec["tolerations"] = entries(spec, "tolerations")
    for taint in ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"):
        if not any(
            toleration.get("key") in (taint, None) and toleration.get("effect") in ("NoExecute", None)
            for toleration in tolerations
        ):
            tolerations.append({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300})


def _claim(new: Object, live: Object | None) -> None:
    spec, before = new["spec"], mapping(live, "spec")
    if get(spec, "dataSourceRef", "namespace") and "dataSourceRef" not in before:
        del spec["dataSourceRef"]  # behind a feature gate
    source, reference = mapping(spec, "dataSource"), mapping(spec, "dataSourceRef")
    understood = source.get("kind") in ("PersistentVolumeClaim", "VolumeSnapshot")
    if source and not reference and not understood and "dataSourceRef" not in before:
        del spec["dataSource"]
    elif source and not reference:
        spec["dataSourceRef"] = dict(source)
    elif reference and not source and "namespace" not in reference:
        spec["dataSource"] = dict(reference)


def _definition(new: Object, live: Object | None) -> None:
    stored = get(live, "status", "storedVersions")
    stored = list(stored) if isinstance(stored, list) else []
    for version in entries(new, "spec", "versions"):
        if version.get("storage") is True and version["name"] not in stored:
            stored.append(version["name"])
    new["status"] = mapping(new, "status") | {"storedVersions": stored}


def _node_ports(spec: Object) -> set[int]:
    return {port["nodePort"] for port in entries(spec, "ports") if isinstance(port.get("nodePort"), int)}


def checks_health(spec: Object) -> bool:
    return spec.get("type") == "LoadBalancer" and spec.get("externalTrafficPolicy") == "Local"


def _has_address(spec: Object) -> bool:
    return spec.get("type") != "ExternalName"


def _is_balancer(spec: Object) -> bool:
    return spec.get("type") == "LoadBalancer"


def _has_node_ports(spec: Object) -> bool:
    return spec.get("type") in ("NodePort", "LoadBalancer")


# Fields that only some Services have. An update that ends the need, and leaves them as they were, drops them.
_TYPE_DEPENDENT: tuple[tuple[Callable[[Object], bool], tuple[str, ...]], ...] = (
    (_has_address, ("clusterIP", "clusterIPs")),
    (_has_address, ("ipFamilies",)),
    (_has_address, ("ipFamilyPolicy",)),
    (checks_health, ("healthCheckNodePort",)),
    (_is_balancer, ("allocateLoadBalancerNodePorts",)),
    (_is_balancer, ("loadBalancerClass",)),
    (is_external, ("externalTrafficPolicy",)),
)


def _service(new: Object, live: Object | None) -> None:
    spec, before = new["spec"], mapping(live, "spec")
    if before:
        _keep_allocations(spec, before)
    if spec.get("clusterIP") != before.get("clusterIP") and spec.get("clusterIPs") == before.get("clusterIPs"):
        spec.pop("clusterIPs", None)
        if "clusterIP" in spec:
            spec["clusterIPs"] = [spec["clusterIP"]]
    if _has_address(spec):
        _choose_families(spec, before)
    else:
        spec.pop("internalTrafficPolicy", None)
    if before:
        for needs, names in _TYPE_DEPENDENT:
            if needs(before) and not needs(spec) and all(spec.get(name) == before.get(name) for name in names):
                for name in names:
                    spec.pop(name, None)
    if _has_node_ports(before) and not _has_node_ports(spec) and _node_ports(spec) <= _node_ports(before):
        for port in entries(spec, "ports"):
            port.pop("nodePort", None)
    if not _is_balancer(spec) and mapping(new, "status", "loadBalancer"):
        new["status"]["loadBalancer"] = {}


def _keep_allocations(spec: Object, before: Object) -> None:
    kept = ["clusterIP", "clusterIPs"] if _has_address(spec) and _has_address(before) else []
    if spec.get("clusterIP") == before.get("clusterIP"):
        kept.append("clusterIPs")
    if checks_health(spec) and checks_health(before):
        kept.append("healthCheckNodePort")
    for name in kept:
        if name in before:
            spec.setdefault(name, copy(before[name]))
    if all(_has_node_ports(side) and side.get("allocateLoadBalancerNodePorts") is not False for side in (spec, before)):
        free = _node_ports(before) - _node_ports(spec)
        held = {text(port, "name"): port.get("nodePort") for port in entries(before, "ports")}
        for port in entries(spec, "ports"):
            if isinstance(number := held.get(text(port, "name")), int) and number in free:
                port.setdefault("nodePort", number)


def _choose_families(spec: Object, before: Object) -> None:
    """Fill in a Service's IP families. Where neither spec gives them, assume a cluster with only IPv4."""
    unbound = spec.get("clusterIP") == "None" and "selector" not in spec
    policy = spec.setdefault(
        "ipFamilyPolicy", before.get("ipFamilyPolicy", "RequireDualStack" if unbound else "SingleStack")
    )
    if "ipFamilies" not in spec:
        known = before.get("ipFamilies") if not unbound else None
        spec["ipFamilies"] = copy(known) or ["IPv6" if ":" in text(spec, "clusterIP") else "IPv4"]
    for name in ("ipFamilies", "clusterIPs"):
        if policy == "SingleStack" and isinstance(spec.get(name), list) and spec[name] == before.get(name):
            spec[name] = spec[name][:1]
    if unbound and policy != "SingleStack" and spec["ipFamilies"] in (["IPv4"], ["IPv6"]):
        spec["ipFamilies"].append("IPv6" if spec["ipFamilies"] == ["IPv4"] else "IPv4")


_FINISHERS: dict[str, Callable[[Object, Object | None], None]] = {
    "CustomResourceDefinition": _definition,
    "DaemonSet": _daemon_set,
    "Job": _job,
    "Namespace": _namespace,
    "Node": _node,
    "PersistentVolumeClaim": _claim,
    "Pod": _pod,
    "Service": _service,
}
