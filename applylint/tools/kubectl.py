"""kubectl: each command stands alone, and sends its files in order."""

from applylint.specs.policy import Policy
from applylint.tools.interface import Tool, describe_verb

# What `kubectl apply --prune` looks at without `--prune-allowlist`, by group.
_PRUNED_KINDS = {
    "": "ConfigMap Endpoints Namespace PersistentVolume PersistentVolumeClaim Pod ReplicationController Secret Service",
    "apps": "DaemonSet Deployment ReplicaSet StatefulSet",
    "batch": "CronJob Job",
    "networking.k8s.io": "Ingress",
}


class Kubectl(Tool):
    name = title = "kubectl"
    policy = Policy()
    orders_objects = False
    keeps_inventory = False
    prunes_after_refusal = False

    def needs_live_object(self, policy: Policy) -> bool:
        return policy.verb in ("patch", "replace") and not policy.force

    def kinds_pruned_by_label(self, policy: Policy) -> set[tuple[str, str]]:
        if not policy.prune or policy.applyset:
            return set()
        if policy.prune_kinds:
            entries = (entry.split("/") for entry in policy.prune_kinds)
            return {("" if parts[0] == "core" else parts[0], parts[-1]) for parts in entries}
        return {(group, kind) for group, kinds in _PRUNED_KINDS.items() for kind in kinds.split()}

    def describe(self, policy: Policy) -> str:
        return describe_verb(policy)
