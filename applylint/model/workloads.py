"""The part of relations.py that concerns pods and the workloads that hold them."""

from collections.abc import Callable

from applylint.model import formats
from applylint.model.quantities import parse_quantity
from applylint.model.refusal import Fault, Faults, invalid
from applylint.model.selectors import may_select
from applylint.paths import Json, Object, entries, get, mapping, text
from applylint.unknown import holds_unknown, is_unknown


def numbered(holder: Json, name: str) -> list[tuple[int, Object]]:
    """The maps in a list, each with its index."""
    found = holder.get(name) if type(holder) is dict else None
    if type(found) is not list:
        return []
    return [(index, entry) for index, entry in enumerate(found) if type(entry) is dict]


def _mounts(pod: Object, claims: list[str]) -> Faults:
    volumes = [*claims, *(volume.get("name") for _, volume in numbered(pod, "volumes"))]
    known = {name for name in volumes if isinstance(name, str)}
    listed = pod.get("volumes")
    if is_unknown(listed) or any(map(is_unknown, volumes)):
        return
    if isinstance(listed, list) and any(map(is_unknown, listed)):
        return
    for group in ("containers", "initContainers"):
        for index, container in numbered(pod, group):
            for position, mount in numbered(container, "volumeMounts"):
                if (name := text(mount, "name")) and name not in known and not is_unknown(name):
                    yield invalid((group, index, "volumeMounts", position, "name"), "names no volume of the pod")


def _pod_spec(pod: Object) -> Faults:
    if pod.get("initContainers"):
        names = {text(container, "name") for container in entries(pod, "containers")}
        for index, container in numbered(pod, "initContainers"):
            if (name := text(container, "name")) and name in names:
                yield Fault("duplicate-key", ("initContainers", index, "name"), "is also a container's name")
            for field in ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle"):
                if container.get(field) is not None and not container.get("restartPolicy"):
                    yield invalid(
                        ("initContainers", index, field), "needs `restartPolicy: Always` on an init container"
                    )
    if not pod.get("serviceAccountName") and (complaint := formats.SUBDOMAIN(pod.get("serviceAccount") or None)):
        yield invalid(("serviceAccount",), complaint)
    if pod.get("ephemeralContainers"):
        yield invalid(("ephemeralContainers",), "can only be added to a running Pod, through its subresource")
    if pod.get("dnsPolicy") == "None" and not get(pod, "dnsConfig", "nameservers"):
        yield invalid(("dnsConfig", "nameservers"), "is required where dnsPolicy is None")
    if pod.get("hostNetwork") is True:
        yield from _host_ports(pod)


def _host_ports(pod: Object) -> Faults:
    for index, container in numbered(pod, "containers"):
        for position, port in numbered(container, "ports"):
            host_port, container_port = port.get("hostPort"), port.get("containerPort")
            if host_port and host_port != container_port and not holds_unknown([host_port, container_port]):
                yield invalid(
                    ("containers", index, "ports", position, "hostPort"),
                    "must equal containerPort on the host's network",
                )


def _pod(pod: Object) -> Faults:
    return (fault.under("spec") for fault in _mounts(mapping(pod, "spec"), []))


def _container(container: Object) -> Faults:
    for index, mount in numbered(container, "volumeMounts"):
        if mount.get("mountPropagation") == "Bidirectional" and not get(container, "securityContext", "privileged"):
            yield invalid(("volumeMounts", index, "mountPropagation"), "can be Bidirectional only if privileged")
    for name in ("livenessProbe", "startupProbe"):
        if (
            type(probe := container.get(name)) is dict
            and type(count := probe.get("successThreshold")) is int
            and count > 1
        ):
            yield invalid((name, "successThreshold"), "must be 1")


def _profile(profile: Object) -> Faults:
    if profile.get("type") == "Localhost" and profile.get("localhostProfile") is None:
        yield invalid(("localhostProfile",), "is required where the type is Localhost")
    if profile.get("type") in ("RuntimeDefault", "Unconfined") and profile.get("localhostProfile") is not None:
        yield Fault("exclusive", ("localhostProfile",), "is only for the type Localhost", (("type",),))


def _security_context(context: Object) -> Faults:
    if context.get("allowPrivilegeEscalation") is False and context.get("privileged") is True:
        predicate = "cannot be true while allowPrivilegeEscalation is false"
        yield Fault("exclusive", ("privileged",), predicate, (("allowPrivilegeEscalation",),))


def _resources(resources: Object) -> Faults:
    limits, requests = mapping(resources, "limits"), mapping(resources, "requests")
    for side, amounts in (("limits", limits), ("requests", requests)):
        for name in amounts:
            if name != "cpu" and name != "memory" and (complaint := formats.RESOURCE_NAME(name)):
                yield invalid((side, name), f"has a key that {complaint}")
    for name, written in requests.items():
        request, limit = parse_quantity(written), parse_quantity(limits.get(name))
        if "/" in name and "kubernetes.io/" not in name and request is not None and limits.get(name) is None:
            yield invalid(("limits", name), "is required, since this resource cannot be overcommitted")
        # Both are first rounded up to thousandths.
        if request is not None and limit is not None and -request // 10**6 < -limit // 10**6:
            yield invalid(("requests", name), f"is {written}, above its limit of {limits[name]}")


def _toleration(toleration: Object) -> Faults:
    operator = toleration.get("operator")
    if operator == "Exists" and toleration.get("value"):
        yield invalid(("value",), "must be empty where the operator is Exists")
    if not toleration.get("key") and operator in (None, "", "Equal"):
        yield invalid(("operator",), "must be Exists where there is no key")
    effect = toleration.get("effect")
    if toleration.get("tolerationSeconds") is not None and effect in (None, "", "NoSchedule", "PreferNoSchedule"):
        yield invalid(("effect",), "must be NoExecute where tolerationSeconds is set")


def _requirement(requirement: Object) -> Faults:
    operator = requirement.get("operator")
    if operator in ("In", "NotIn") and not requirement.get("values"):
        yield invalid(("values",), f"is required where the operator is {operator}")
    if operator in ("Exists", "DoesNotExist") and requirement.get("values"):
        yield invalid(("values",), f"must be empty where the operator is {operator}")


def _workload(spec: Object) -> Faults:
    selector, template = spec.get("selector"), mapping(spec, "template")
    pod, found = mapping(template, "spec"), get(template, "metadata", "labels") or {}
    if isinstance(selector, dict):
        if not selector.get("matchLabels") and not selector.get("matchExpressions"):
            yield invalid(("selector",), "cannot be empty")
        elif template and isinstance(found, dict) and not may_select(selector, found):
            yield invalid(("template", "metadata", "labels"), "do not match the selector")
    if pod.get("restartPolicy") in ("Never", "OnFailure"):
        yield invalid(("template", "spec", "restartPolicy"), "must be Always")
    if pod.get("activeDeadlineSeconds") is not None:
        yield invalid(("template", "spec", "activeDeadlineSeconds"), "is only for Jobs and Pods")
    claims = [text(claim, "metadata", "name") for _, claim in numbered(spec, "volumeClaimTemplates")]
    for fault in _mounts(pod, claims):
        yield fault.under("template", "spec")


def _controller_spec(spec: Object) -> Faults:
    template = spec.get("template")
    selector = spec.get("selector") or get(template, "metadata", "labels")
    if not selector:
        # The labels, which the selector defaults to, may lie within an unknown value.
        selector = next(filter(is_unknown, (template, get(template, "metadata"))), selector)
    return _workload(spec | {"selector": {"matchLabels": selector}})


def _deployment_spec(spec: Object) -> Faults:
    yield from _workload(spec)
    deadline, ready = spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds") or 0
    deadline = 600 if deadline is None else deadline
    if isinstance(deadline, int) and isinstance(ready, int) and deadline <= ready:
        yield invalid(("progressDeadlineSeconds",), "must be above minReadySeconds")


def _job_spec(spec: Object) -> Faults:
    pod = mapping(spec, "template", "spec")
    if pod and pod.get("restartPolicy") in (None, "", "Always"):
        yield invalid(("template", "spec", "restartPolicy"), "must be Never or OnFailure")
    if (
        spec.get("completionMode") == "Indexed"
        and spec.get("completions") is None
        and spec.get("parallelism") is not None
    ):
        yield invalid(("completions",), "is required where the completionMode is Indexed")
    if spec.get("manualSelector") is True and spec.get("selector") is None:
        yield invalid(("selector",), "is required with manualSelector")
    for fault in _mounts(pod, []):
        yield fault.under("template", "spec")


def _cron_job_spec(spec: Object) -> Faults:
    if get(spec, "jobTemplate", "spec", "selector") is not None:
        yield invalid(("jobTemplate", "spec", "selector"), "is generated, and cannot be set")


def _is_zero(amount: Json) -> bool:
    return amount in (0, "0%")


def _strategy(strategy: Object) -> Faults:
    if strategy.get("type") in ("Recreate", "OnDelete") and strategy.get("rollingUpdate") is not None:
        yield Fault(
            "exclusive", ("rollingUpdate",), f"cannot be set where the type is {strategy['type']}", (("type",),)
        )
    elif all(_is_zero(get(strategy, "rollingUpdate", name)) for name in ("maxSurge", "maxUnavailable")):
        yield invalid(("rollingUpdate", "maxUnavailable"), "cannot be 0 while maxSurge is 0")


def _daemon_set_strategy(strategy: Object) -> Faults:
    amounts = {"maxSurge": 0, "maxUnavailable": 1}
    amounts |= {name: amount for name, amount in mapping(strategy, "rollingUpdate").items() if amount is not None}
    if strategy.get("type") in (None, "", "RollingUpdate") and not any(map(is_unknown, amounts.values())):
        surge, unavailable = ("rollingUpdate", "maxSurge"), ("rollingUpdate", "maxUnavailable")
        if _is_zero(amounts["maxSurge"]) and _is_zero(amounts["maxUnavailable"]):
            yield invalid(unavailable, "cannot be 0 while maxSurge is 0")
        elif not _is_zero(amounts["maxSurge"]) and not _is_zero(amounts["maxUnavailable"]):
            yield Fault("exclusive", surge, "cannot be set unless maxUnavailable is 0", (unavailable,))


WORKLOAD_RELATIONS: dict[str, Callable[[Object], Faults]] = {
    "AppArmorProfile": _profile,
    "Container": _container,
    "CronJobSpec": _cron_job_spec,
    "DaemonSetSpec": _workload,
    "DaemonSetUpdateStrategy": _daemon_set_strategy,
    "DeploymentSpec": _deployment_spec,
    "DeploymentStrategy": _strategy,
    "JobSpec": _job_spec,
    "LabelSelectorRequirement": _requirement,
    "NodeSelectorRequirement": _requirement,
    "Pod": _pod,
    "PodSpec": _pod_spec,
    "ReplicaSetSpec": _workload,
    "ReplicationControllerSpec": _controller_spec,
    "ResourceRequirements": _resources,
    "SeccompProfile": _profile,
    "SecurityContext": _security_context,
    "StatefulSetSpec": _workload,
    "StatefulSetUpdateStrategy": _strategy,
    "Toleration": _toleration,
}
