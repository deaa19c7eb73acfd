"""What the server demands of fields in relation to each other, by the name of the type that holds them.

Each function takes a struct before or after defaulting, and gives the same answer for both.
"""

from collections.abc import Callable

from applylint.model import MASK, formats, regexes
from applylint.model.annotation import ANNOTATIONS_LIMIT
from applylint.model.defaults import is_external
from applylint.model.quantities import parse_quantity
from applylint.model.refusal import Fault, Faults, invalid
from applylint.model.registry import checks_health
from applylint.model.workloads import WORKLOAD_RELATIONS, numbered
from applylint.paths import Json, Object, Path, entries, get, mapping, text
from applylint.unknown import holds_unknown, is_unknown

DATA_LIMIT = 2**20
_APPROVAL = ("metadata", "annotations", "api-approved.kubernetes.io")
_SECRET_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}


def labels(found: Json, *path: str) -> Faults:
    if not isinstance(found, dict):
        return
    for key, value in found.items():
        if complaint := formats.LABEL_KEY(key):
            yield invalid((*path, key), f"has a key that {complaint}")
        elif complaint := formats.LABEL_VALUE(value):
            yield invalid((*path, key), complaint)


def labels_and_annotations(holder: Object) -> Faults:
    metadata = mapping(holder, "metadata")
    yield from labels(metadata.get("labels"), "metadata", "labels")
    if isinstance(annotations := metadata.get("annotations"), dict):
        size = 0
        for key, value in annotations.items():
            size += len(f"{key}{value or ''}".encode(errors="replace"))
            if complaint := formats.LABEL_KEY(key.lower()):
                yield invalid(("metadata", "annotations", key), f"has a key that {complaint}")
        if size > ANNOTATIONS_LIMIT:
            predicate = f"hold {size:,} bytes, and may hold {ANNOTATIONS_LIMIT:,}"
            yield Fault("too-large", ("metadata", "annotations"), predicate)


def _service_spec(spec: Object) -> Faults:
    service_type, ports, address = spec.get("type") or "ClusterIP", numbered(spec, "ports"), spec.get("clusterIP")
    for index, port in ports:
        if len(ports) > 1 and not port.get("name"):
            yield invalid(("ports", index, "name"), "is required where a Service has several ports")
    if not isinstance(service_type, str) or is_unknown(service_type):
        return
    addresses = spec.get("clusterIPs")
    if not spec.get("ports") and service_type != "ExternalName" and address != "None" and not is_unknown(address):
        yield invalid(("ports",), "is required")
    if address and address != "None" and (complaint := formats.ip_address(address)):
        yield invalid(("clusterIP",), complaint)
    if address and addresses and get(addresses, 0) != address and not holds_unknown([address, addresses]):
        yield invalid(("clusterIPs",), "must start with the value of clusterIP")
    forbidden: list[Path] = []
    if service_type == "ExternalName":
        if complaint := formats.EXTERNAL_NAME(spec.get("externalName") or ""):
            yield invalid(("externalName",), complaint if spec.get("externalName") else "is required")
        forbidden += [("clusterIP",), ("ipFamilies",), ("ipFamilyPolicy",)]
    elif service_type == "ClusterIP":
        forbidden += [("ports", index, "nodePort") for index, port in ports if "nodePort" in port]
    elif address == "None":
        yield Fault("exclusive", ("clusterIP",), f"cannot be None where the type is {service_type}", (("type",),))
    if service_type != "LoadBalancer":
        forbidden += [("loadBalancerSourceRanges",), ("loadBalancerClass",), ("allocateLoadBalancerNodePorts",)]
    if not is_external(spec):
        forbidden.append(("externalTrafficPolicy",))
    for path in forbidden:
        if path[0] in spec and ((value := get(spec, *path)) or value is False):
            yield Fault("exclusive", path, f"cannot be set where the type is {service_type}", (("type",),))
    if (
        spec.get("healthCheckNodePort")
        and not checks_health(spec)
        and not is_unknown(spec.get("externalTrafficPolicy"))
    ):
        predicate = "is only for a LoadBalancer whose externalTrafficPolicy is Local"
        yield Fault("exclusive", ("healthCheckNodePort",), predicate, (("externalTrafficPolicy",), ("type",)))


def _data(holder: Object) -> Faults:
    """Keys and size of a ConfigMap or a Secret."""
    encoded = "data" if holder.get("kind") == "Secret" else "binaryData"
    sizes: dict[str, int] = {}
    for field in ("data", "binaryData", "stringData"):
        for key, value in mapping(holder, field).items():
            if complaint := formats.DATA_KEY(key):
                yield invalid((field, key), f"has a key that {complaint}")
            if field == "binaryData" and key in sizes:
                yield Fault("exclusive", (field, key), "is in data too", (("data", key),))
            content = value if isinstance(value, str) and value != MASK else ""
            if field == encoded:
                digits = len(content.rstrip("=\n")) - content.count("\n")
                sizes[key] = digits * 3 // 4
            else:
                sizes[key] = len(content.encode(errors="replace"))
    if (size := sum(sizes.values())) > DATA_LIMIT:
        yield Fault("too-large", ("data",), f"holds {size:,} bytes, and may hold {DATA_LIMIT:,}")
    account = ("metadata", "annotations", "kubernetes.io/service-account.name")
    if holder.get("type") == "kubernetes.io/service-account-token" and not get(holder, *account):
        yield invalid(account, "is required in a Secret of this type")
    for key in _SECRET_KEYS.get(text(holder, "type"), ()):
        if key not in sizes and not holds_unknown([*sizes, text(holder, "data"), text(holder, "stringData")]):
            yield invalid(("data", key), f"is required in a Secret of type {holder['type']}")


def _claim_spec(spec: Object) -> Faults:
    resources = spec.get("resources")
    if isinstance(resources, dict) and not is_unknown(resources.get("requests")):
        size = get(resources, "requests", "storage")
        if size is None or ((amount := parse_quantity(size)) is not None and amount <= 0):
            yield invalid(("resources", "requests", "storage"), "is required, and must be above zero")


def _volume_spec(spec: Object) -> Faults:
    if spec.get("local") is not None and spec.get("nodeAffinity") is None:
        yield invalid(("nodeAffinity",), "is required for a local volume")


def _autoscaler_spec(spec: Object) -> Faults:
    low, high = spec.get("minReplicas"), spec.get("maxReplicas")
    if isinstance(low, int) and isinstance(high, int) and 0 < high < low:
        yield invalid(("maxReplicas",), f"is {high}, below minReplicas of {low}")


def _metric(metric: Object) -> Faults:
    word = text(metric, "type")
    source = word[:1].lower() + word[1:]
    if word and not is_unknown(word) and metric.get(source) is None:
        yield invalid((source,), f"is required where the type is {word}")
    if source in ("resource", "containerResource") and (target := mapping(metric, source, "target")):
        chosen = [
            (source, "target", name) for name in ("averageUtilization", "averageValue") if target.get(name) is not None
        ]
        if not chosen:
            yield invalid((source, "target"), "needs averageUtilization or averageValue")
        elif len(chosen) > 1:
            utilization, value = chosen
            yield Fault("exclusive", value, "cannot be set together with averageUtilization", (utilization,))


def _ingress_spec(spec: Object) -> Faults:
    if not spec.get("rules") and spec.get("defaultBackend") is None:
        yield invalid(("rules",), "is required where there is no defaultBackend")


def _ingress_path(route: Object) -> Faults:
    path = text(route, "path")
    if (path or route.get("pathType") in ("Exact", "Prefix")) and not path.startswith("/") and not is_unknown(path):
        yield invalid(("path",), "must start with `/`")


def _peer(peer: Object) -> Faults:
    selectors = [name for name in ("podSelector", "namespaceSelector") if peer.get(name) is not None]
    if peer.get("ipBlock") is not None and selectors:
        others = tuple((name,) for name in selectors)
        yield Fault("exclusive", ("ipBlock",), f"cannot be set together with {selectors[0]}", others)
    elif peer.get("ipBlock") is None and not selectors:
        yield invalid((), "needs podSelector, namespaceSelector or ipBlock")


def _policy_rule(rule: Object) -> Faults:
    for name in ("apiGroups", "resources"):
        if rule.get("nonResourceURLs") and rule.get(name):
            yield Fault("exclusive", (name,), "cannot be set together with nonResourceURLs", (("nonResourceURLs",),))
        elif not rule.get("nonResourceURLs") and not rule.get(name):
            yield invalid((name,), "is required")


def _role(role: Object) -> Faults:
    for index, rule in numbered(role, "rules"):
        if rule.get("nonResourceURLs"):
            yield invalid(("rules", index, "nonResourceURLs"), "is only for a ClusterRole")


def _binding(binding: Object) -> Faults:
    everywhere = binding.get("kind") == "ClusterRoleBinding"
    kinds = formats.one_of("ClusterRole") if everywhere else formats.one_of("Role", "ClusterRole")
    if complaint := kinds(get(binding, "roleRef", "kind") or None):
        yield invalid(("roleRef", "kind"), complaint)
    for index, subject in numbered(binding, "subjects"):
        group = subject.get("apiGroup")
        if subject.get("kind") != "ServiceAccount":
            if (
                group
                and subject.get("kind") in ("User", "Group")
                and (complaint := formats.one_of("rbac.authorization.k8s.io")(group))
            ):
                yield invalid(("subjects", index, "apiGroup"), complaint)
            continue
        if everywhere and not subject.get("namespace"):
            yield invalid(("subjects", index, "namespace"), "is required for a ServiceAccount")
        if group and not is_unknown(group):
            yield invalid(("subjects", index, "apiGroup"), "must be empty for a ServiceAccount")
        if complaint := formats.SUBDOMAIN(subject.get("name") or None):
            yield invalid(("subjects", index, "name"), complaint)


def _definition(definition: Object) -> Faults:
    spec, name = mapping(definition, "spec"), text(definition, "metadata", "name")
    plural, group, versions = text(spec, "names", "plural"), text(spec, "group"), entries(spec, "versions")
    if name and plural and group and name != f"{plural}.{group}" and not holds_unknown([name, plural, group]):
        yield invalid(("metadata", "name"), f"must be {plural}.{group}")
    if group.endswith((".k8s.io", ".kubernetes.io")) and not get(definition, *_APPROVAL):
        yield invalid(_APPROVAL, f"is required in the group {group}")
    if spec.get("preserveUnknownFields") is True:
        yield invalid(("spec", "preserveUnknownFields"), "cannot be true; use x-kubernetes-preserve-unknown-fields")
    flags = [version.get("storage") for version in versions]
    if versions and flags.count(True) != 1 and not any(map(is_unknown, flags)):
        yield invalid(("spec", "versions"), "must have exactly one version with `storage: true`")


def _definition_schema(validation: Object) -> Faults:
    return _invalid_patterns(validation.get("openAPIV3Schema"), ("openAPIV3Schema",))


def _invalid_patterns(schema: Json, path: Path) -> Faults:
    """The server refuses a CRD whose schema has a `pattern` that Go cannot compile."""
    if not isinstance(schema, dict):
        return
    for keyword, value in schema.items():
        if keyword == "pattern" and isinstance(value, str) and not is_unknown(value):
            try:
                regexes.check(value)
            except regexes.InvalidRegexError as error:
                yield invalid((*path, keyword), f"is not a valid regular expression: {error}")
        elif keyword == "properties" and isinstance(value, dict):
            for name, field in value.items():
                yield from _invalid_patterns(field, (*path, keyword, name))
        elif keyword in ("items", "additionalProperties", "not"):
            yield from _invalid_patterns(value, (*path, keyword))
        elif keyword in ("allOf", "anyOf", "oneOf"):
            for index, alternative in numbered(schema, keyword):
                yield from _invalid_patterns(alternative, (*path, keyword, index))


RELATIONS: dict[str, Callable[[Object], Faults]] = WORKLOAD_RELATIONS | {
    "ClusterRoleBinding": _binding,
    "ConfigMap": _data,
    "CustomResourceDefinition": _definition,
    "CustomResourceValidation": _definition_schema,
    "HTTPIngressPath": _ingress_path,
    "HorizontalPodAutoscalerSpec": _autoscaler_spec,
    "IngressSpec": _ingress_spec,
    "MetricSpec": _metric,
    "NetworkPolicyPeer": _peer,
    "PersistentVolumeClaimSpec": _claim_spec,
    "PersistentVolumeSpec": _volume_spec,
    "PodTemplateSpec": labels_and_annotations,
    "PolicyRule": _policy_rule,
    "Role": _role,
    "RoleBinding": _binding,
    "Secret": _data,
    "ServiceSpec": _service_spec,
}
