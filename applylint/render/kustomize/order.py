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
    """Negative for the kinds that come first and positive for the last ones. Any other kind has position 0."""
    numbered = (*enumerate(first, -len(first)), *enumerate(last, 1))
    return {kind: position for position, kind in numbered}


_LEGACY = _positions(_FIRST.split(), _LAST.split())


def rank(group: str, version: str, kind: str, positions: dict[str, int] = _LEGACY) -> tuple[int, str]:
    # A `~` sorts after every letter. The core Namespace alone comes before its namesakes.
    if not group:
        group = " " if kind == "Namespace" else "~G"
    return positions.get(kind, 0), f"{group}_{version or '~V'}_{kind or '~K'}"


def ordered(resources: list[Resource], options: Setting) -> list[Resource]:
    order = "legacy" if options.value is None else options["order"].text
    custom = options["legacySortOptions"]
    if order == "fifo" and custom.value is None:
        return resources
    if order != "legacy":
        raise FaultError("`sortOptions.order` must be `legacy`, or `fifo` without `legacySortOptions`")
    positions = _LEGACY
    if custom.value is not None:
        positions = _positions(
            [kind.text for kind in custom["orderFirst"]], [kind.text for kind in custom["orderLast"]]
        )
    return sorted(
        resources,
        key=lambda resource: (
            rank(resource.id.group, resource.id.version, resource.id.kind, positions),
            f"{resource.manifest.namespace or '~X'}|{resource.id.name or '~N'}",
        ),
    )
