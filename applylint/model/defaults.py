"""The defaults that depend on other fields, and what conversion does. The plain ones are in kubernetes.json.

Each function finishes, in place, a struct whose fields are already decoded.
"""

import binascii
import re
from collections.abc import Callable

from applylint.model import MASK
from applylint.paths import Object, entries, get, mapping, text
from applylint.unknown import Unknown, is_unknown

# A DaemonSet's counter. Like `generation`, the model does not advance it.
TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
_INIT_CONTAINER_ANNOTATIONS = [
    f"pod.{stage}.kubernetes.io/init-container{rest}" for stage in ("alpha", "beta") for rest in ("s", "-statuses")
]
_REPOSITORY_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_IMAGE = (
    rf"(?:[A-Za-z0-9][A-Za-z0-9.-]*(?::[0-9]+)?/)?{_REPOSITORY_PART}(?:/{_REPOSITORY_PART})*"
    r"(?::(\w[\w.-]{0,127}))?(@sha256:[0-9a-f]{64}|@sha384:[0-9a-f]{96}|@sha512:[0-9a-f]{128})?"
)


def _pull_policy(image: str) -> str:
    if is_unknown(image):
        # Whatever fills it in is more often a version than `latest`.
        return "Always" if image.endswith(":latest") else "IfNotPresent"
    match = re.fullmatch(_IMAGE, image, re.ASCII) if len(image) < 600 else None
    if match is None:
        return "IfNotPresent"
    tag, digest = match.groups()
    return "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"


def _container(container: Object) -> None:
    if "imagePullPolicy" not in container:
        container["imagePullPolicy"] = _pull_policy(text(container, "image"))


def _pod_spec(spec: Object) -> None:
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account


def _pod(pod: Object) -> None:
    _pod_template(pod)
    spec = mapping(pod, "spec")
    spec.setdefault("enableServiceLinks", True)
    if isinstance(grace := spec.get("terminationGracePeriodSeconds"), int) and grace < 0:
        spec["terminationGracePeriodSeconds"] = 1
    for container in entries(spec, "containers") + entries(spec, "initContainers"):
        if limits := mapping(container, "resources", "limits"):
            container["resources"]["requests"] = limits | mapping(container, "resources", "requests")
        if spec.get("hostNetwork"):
            for port in entries(container, "ports"):
                port.setdefault("hostPort", port["containerPort"])


def _volume(volume: Object) -> None:
    if len(volume) == 1:
        volume["emptyDir"] = {}


def _deployment_strategy(strategy: Object) -> None:
    if strategy["type"] == "RollingUpdate":
        strategy.setdefault("rollingUpdate", {"maxUnavailable": "25%", "maxSurge": "25%"})


def _daemon_set(daemon_set: Object) -> None:
    metadata = mapping(daemon_set, "metadata")
    metadata["annotations"] = {TEMPLATE_GENERATION: "0"} | mapping(metadata, "annotations")


def _daemon_set_strategy(strategy: Object) -> None:
    if strategy["type"] == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": 1, "maxSurge": 0} | mapping(strategy, "rollingUpdate")


def _stateful_set_strategy(strategy: Object) -> None:
    if "type" not in strategy:
        strategy["type"] = "RollingUpdate"
        strategy.setdefault("rollingUpdate", {"partition": 0})


def _stateful_set_spec(spec: Object) -> None:
    for claim in entries(spec, "volumeClaimTemplates"):
        claim.update(apiVersion="v1", kind="PersistentVolumeClaim")


def _job(job: Object) -> None:
    spec = mapping(job, "spec")
    if "parallelism" not in spec:
        spec.setdefault("completions", 1)
    defaults = {
        "parallelism": 1,
        "backoffLimit": 2**31 - 1 if "backoffLimitPerIndex" in spec else 6,
        "completionMode": "NonIndexed",
        "suspend": False,
        "manualSelector": False,
        "podReplacementPolicy": "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed",
    }
    spec.update(defaults | spec)
    for rule in entries(spec, "podFailurePolicy", "rules"):
        for condition in entries(rule, "onPodConditions"):
            condition["status"] = condition.get("status") or "True"
    # The server shares one map too, so the labels that it later generates for the pods reach the Job.
    if labels := mapping(spec, "template", "metadata", "labels"):
        mapping(job, "metadata").setdefault("labels", labels)


def _replication_controller(controller: Object) -> None:
    if labels := mapping(controller, "spec", "template", "metadata", "labels"):
        controller["spec"].setdefault("selector", dict(labels))
        mapping(controller, "metadata").setdefault("labels", dict(labels))


def is_external(spec: Object) -> bool:
    """Whether a Service can be reached from outside the cluster."""
    service_type = spec.get("type") or "ClusterIP"
    return service_type in ("LoadBalancer", "NodePort") or (
        service_type == "ClusterIP" and bool(spec.get("externalIPs"))
    )


def _service_spec(spec: Object) -> None:
    if spec["sessionAffinity"] == "None":
        spec.pop("sessionAffinityConfig", None)
    elif spec["sessionAffinity"] == "ClientIP" and not mapping(spec, "sessionAffinityConfig", "clientIP"):
        spec["sessionAffinityConfig"] = {"clientIP": {"timeoutSeconds": 10800}}
    for port in entries(spec, "ports"):
        port["targetPort"] = port["targetPort"] or port["port"]
    if is_external(spec):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if spec["type"] != "ExternalName":
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if spec["type"] == "LoadBalancer":
        spec.setdefault("allocateLoadBalancerNodePorts", True)


def _secret(secret: Object) -> None:
    for key, value in mapping(secret, "stringData").items():
        if isinstance(value, str) and value != MASK:
            value = _derived(binascii.b2a_base64(value.encode(errors="replace"), newline=False).decode(), value)
        if not isinstance(secret.get("data"), dict):
            secret["data"] = {}
        secret["data"][key] = value
    secret.pop("stringData", None)


def _derived(value: str, source: str) -> str:
    """A value that was computed from an unknown one is unknown too."""
    return Unknown(value) if is_unknown(source) else value


def _namespace(namespace: Object) -> None:
    if name := text(namespace, "metadata", "name"):
        labels = mapping(namespace, "metadata", "labels")
        namespace["metadata"]["labels"] = labels | {"kubernetes.io/metadata.name": name}


def _limit_range_item(item: Object) -> None:
    if item["type"] == "Container":
        limits = mapping(item, "max") | mapping(item, "default")
        requests = mapping(item, "min") | limits | mapping(item, "defaultRequest")
        if limits:
            item["default"] = limits
        if requests:
            item["defaultRequest"] = requests


def _network_policy_spec(spec: Object) -> None:
    spec.setdefault("policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"])


def _subject(subject: Object) -> None:
    # Flow control has a Subject too, which has no name of its own.
    if "name" in subject and subject["kind"] in ("User", "Group"):
        subject.setdefault("apiGroup", "rbac.authorization.k8s.io")


def _autoscaler_behavior(behavior: Object) -> None:
    def doubling() -> Object:
        return {"type": "Percent", "value": 100, "periodSeconds": 15}

    up = {"stabilizationWindowSeconds": 0, "policies": [{"type": "Pods", "value": 4, "periodSeconds": 15}, doubling()]}
    behavior["scaleUp"] = {"selectPolicy": "Max"} | up | mapping(behavior, "scaleUp")
    behavior["scaleDown"] = {"selectPolicy": "Max", "policies": [doubling()]} | mapping(behavior, "scaleDown")


def _definition_spec(spec: Object) -> None:
    spec.setdefault("conversion", {"strategy": "None"})
    if kind := text(spec, "names", "kind"):
        spec["names"] = {"singular": _derived(kind.lower(), kind), "listKind": _derived(f"{kind}List", kind)} | spec[
            "names"
        ]


def _drop_annotations(holder: Object, names: list[str]) -> None:
    if annotations := mapping(holder, "metadata", "annotations"):
        for name in names:
            annotations.pop(name, None)
        if not annotations:
            del holder["metadata"]["annotations"]


def _pod_template(template: Object) -> None:
    _drop_annotations(template, _INIT_CONTAINER_ANNOTATIONS)


def _autoscaler(autoscaler: Object) -> None:
    """Version 1 carries the status, and what only version 2 can say, in annotations."""
    carried = ["conditions", "current-metrics"]
    if autoscaler.get("apiVersion") != "autoscaling/v1":
        carried += ["metrics", "behavior"]
    elif not get(autoscaler, "metadata", "annotations", "autoscaling.alpha.kubernetes.io/metrics"):
        mapping(autoscaler, "spec").setdefault("targetCPUUtilizationPercentage", 80)
    _drop_annotations(autoscaler, [f"autoscaling.alpha.kubernetes.io/{name}" for name in carried])


def _node_spec(spec: Object) -> None:
    if first := spec.get("podCIDR") or get(spec, "podCIDRs", 0):
        spec.update(podCIDR=first, podCIDRs=spec["podCIDRs"] if get(spec, "podCIDRs", 0) == first else [first])


def _device_request(request: Object) -> None:
    if request["allocationMode"] == "ExactCount":
        request.setdefault("count", 1)


def _service_reference(service: Object) -> None:
    service.setdefault("port", 443)


DEFAULTS: dict[str, Callable[[Object], None]] = {
    "Container": _container,
    "CustomResourceDefinitionSpec": _definition_spec,
    "DaemonSet": _daemon_set,
    "DaemonSetUpdateStrategy": _daemon_set_strategy,
    "DeploymentStrategy": _deployment_strategy,
    "DeviceSubRequest": _device_request,
    "EphemeralContainer": _container,
    "ExactDeviceRequest": _device_request,
    "HorizontalPodAutoscaler": _autoscaler,
    "HorizontalPodAutoscalerBehavior": _autoscaler_behavior,
    "Job": _job,
    "LimitRangeItem": _limit_range_item,
    "Namespace": _namespace,
    "NetworkPolicySpec": _network_policy_spec,
    "NodeSpec": _node_spec,
    "Pod": _pod,
    "PodSpec": _pod_spec,
    "PodTemplateSpec": _pod_template,
    "ReplicationController": _replication_controller,
    "Secret": _secret,
    "ServiceReference": _service_reference,
    "ServiceSpec": _service_spec,
    "StatefulSetSpec": _stateful_set_spec,
    "StatefulSetUpdateStrategy": _stateful_set_strategy,
    "Subject": _subject,
    "Volume": _volume,
}
