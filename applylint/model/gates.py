"""Fields that the server drops because their feature gate is off by default."""

from collections.abc import Iterator

from applylint.paths import Json, Object, entries, mapping

POD_SPECS = {
    "Pod": ("spec",),
    "PodTemplate": ("template", "spec"),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
} | dict.fromkeys(
    ("DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"),
    ("spec", "template", "spec"),
)
# A path goes through every entry of the lists on its way.
_IN_PODS = (
    ("hostnameOverride",),
    ("containers", "restartPolicy"),
    ("containers", "restartPolicyRules"),
    ("initContainers", "restartPolicyRules"),
    ("containers", "lifecycle", "stopSignal"),
    ("initContainers", "lifecycle", "stopSignal"),
    ("volumes", "projected", "sources", "clusterTrustBundle"),
    ("volumes", "projected", "sources", "podCertificate"),
)
_DEVICE_REQUESTS = ("spec", "devices", "requests")
_IN_KINDS: dict[str, list[tuple[str, ...]]] = {
    "CSIDriver": [("spec", "nodeAllocatableUpdatePeriodSeconds")],
    "EndpointSlice": [("endpoints", "deprecatedTopology")],
    "HorizontalPodAutoscaler": [("spec", "behavior", way, "tolerance") for way in ("scaleUp", "scaleDown")],
    "Lease": [("spec", "preferredHolder"), ("spec", "strategy")],
    "ResourceClaim": [(*_DEVICE_REQUESTS, way, "capacity") for way in ("exactly", "firstAvailable")],
    "ResourceClaimTemplate": [("spec", *_DEVICE_REQUESTS, way, "capacity") for way in ("exactly", "firstAvailable")],
    "StatefulSet": [("spec", "updateStrategy", "rollingUpdate", "maxUnavailable")],
}


def drop_gated_fields(new: Object, live: Object | None, kind: str) -> None:
    """Change `new` in place. A field stays where the live object shows that its gate is on."""
    for path in _IN_KINDS.get(kind, ()):
        _drop(new, live, path)
    if kind in POD_SPECS:
        pod, before = mapping(new, *POD_SPECS[kind]), mapping(live, *POD_SPECS[kind])
        for path in _IN_PODS:
            if _drop(pod, before, path) and path[-1] == "stopSignal":
                for container in entries(pod, path[0]):
                    if container.get("lifecycle") == {}:
                        del container["lifecycle"]
        if any(_holders(pod, ("volumes", "image"))) and not any(_holders(before, ("volumes", "image"))):
            _drop_image_volumes(pod)


def _holders(value: Json, path: tuple[str, ...]) -> Iterator[Object]:
    """The maps that have the path's last field."""
    name, rest = path[0], path[1:]
    candidates = value if isinstance(value, list) else (value,)
    for holder in candidates:
        if isinstance(holder, dict) and name in holder:
            if rest:
                yield from _holders(holder[name], rest)
            else:
                yield holder


def _drop(new: Object, live: Object | None, path: tuple[str, ...]) -> bool:
    holders = list(_holders(new, path))
    if not holders or any(_holders(live, path)):
        return False
    for holder in holders:
        del holder[path[-1]]
    return True


def _drop_image_volumes(pod: Object) -> None:
    names = [volume.get("name") for volume in _holders(pod, ("volumes", "image"))]
    containers = entries(pod, "containers") + entries(pod, "initContainers")
    for holder, field in [(pod, "volumes"), *((container, "volumeMounts") for container in containers)]:
        holder[field] = [entry for entry in entries(holder, field) if entry.get("name") not in names]
        if not holder[field]:
            del holder[field]
