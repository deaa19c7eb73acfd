"""The order in which kustomize prints objects."""

from collections.abc import Sequence

from applylint.render.kustomize.resources import Resource
from applylint.render.kustomize.settings import Setting
from applylint.render.kustomize.state import FaultError

_FIRST = (
    "Namespace ResourceQuota StorageClass CustomResourceDefinition ServiceAccount PodSecurityPolicy Role ClusterRole "
    "RoleBinding ClusterRoleBinding ConfigMap Secret Endpoints Service LimitRange PriorityClass PersistentVolume "
    "PersistentVolumeClaim Deployment StatefulSet CronJob PodDisruptionBudget"
)
_LAST = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"


def _positions(first: Sequence[str], last: Sequence[str]) -> dict[str, int]:
    return {kind: n for n, kind in enumerate(first, -len(first))} | {kind: n for n, kind in enumerate(last, 1)}


_LEGACY = _positions(_FIRST.split(), _LAST.split())


def rank(group: str, version: str, kind: str, positions: dict[str, int] = _LEGACY) -> tuple[int, str]:
    # A `~` sorts after every letter. The core Namespace alone comes before its namesakes.
    group = group or ("" if kind == "Namespace" else "~G")
    return positions.get(kind, 0), f"{group or ' '}_{version or '~V'}_{kind or '~K'}"


def ordered(resources: list[Resource], options: Setting) -> list[Resource]:
    order, custom = "legacy" if options.value is None else options["order"].text, options["legacySortOptions"]
    if order == "fifo" and custom.value is None:
        return resources
    if order != "legacy":
        raise FaultError("`sortOptions.order` must be `legacy`, or `fifo` without `legacySortOptions`")
    positions = _LEGACY
    if custom.value is not None:
        positions = _positions(
            [each.text for each in custom["orderFirst"]], [each.text for each in custom["orderLast"]]
        )
    return sorted(
        resources,
        key=lambda each: (
            rank(each.id.group, each.id.version, each.id.kind, positions),
            f"{each.manifest.namespace or '~X'}|{each.id.name or '~N'}",
        ),
    )
