"""A live object as the server shows it in another version of its kind."""

from applylint.model.schema import Kind
from applylint.paths import Object, entries, get, mapping, put, without

_TARGET = ("spec", "targetCPUUtilizationPercentage")
_UTILIZATION = ("resource", "target", "averageUtilization")


def converted(live: Object, kind: Kind) -> Object:
    """Among built-in kinds only autoscalers differ by version. A custom resource is taken to need no webhook."""
    version = live.get("apiVersion")
    if version == kind.api_version:
        return live
    live = live | {"apiVersion": kind.api_version}
    if (kind.group, kind.name) != ("autoscaling", "HorizontalPodAutoscaler"):
        return live
    if kind.version == "v1":
        # The server moves other metrics and `behavior` into annotations, which the model leaves out.
        cpu = [metric for metric in entries(live, "spec", "metrics") if get(metric, "resource", "name") == "cpu"]
        spec = {name: value for name, value in mapping(live, "spec").items() if name not in ("metrics", "behavior")}
        live = live | {"spec": spec}
        target = get(cpu, 0, *_UTILIZATION)
        return live if target is None else dict(put(live, _TARGET, target))
    if (target := get(live, *_TARGET)) is None:
        return live
    resource = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": target}}
    return dict(put(without(live, _TARGET), ("spec", "metrics"), [{"type": "Resource", "resource": resource}]))
