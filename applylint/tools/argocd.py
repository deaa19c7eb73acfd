"""Argo CD: client-side apply, unless a sync option says otherwise."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from applylint.manifests.manifest import Manifest
from applylint.paths import Object
from applylint.specs.policy import Policy
from applylint.tools.advice import WHY_APPLY, Topic
from applylint.tools.interface import Tool, annotations_of, as_hook, own_metadata

_PREFIX = "argocd.argoproj.io/"
# Argo CD runs Helm's hooks as its own.
_HELM_HOOK = "helm.sh/hook"
_SYNC_OPTIONS: dict[str, Object] = {
    "ServerSideApply=true": {"server_side": True},
    "ServerSideApply=false": {"server_side": False},
    "Replace=true": {"verb": "replace"},
    "Replace=false": {"verb": "apply"},
    "Force=true": {"force": True},
    "Validate=false": {"validate": False},
    "CreateNamespace=true": {"creates_namespace": True},
    "Prune=false": {"prune": False},
    "Prune=confirm": {"prune": False},
}


class ArgoCD(Tool):
    name = "argocd"
    title = "Argo CD"
    policy = Policy(
        tool=name,
        field_manager="argocd-controller",
        force_conflicts=True,
        default_namespace_only=True,
        ignored=own_metadata("annotations/argocd.argoproj.io~1tracking-id", "labels/app.kubernetes.io~1instance"),
    )
    reconciles = True
    annotation_prefixes = (_PREFIX, _HELM_HOOK)
    mark = ("metadata", "annotations", f"{_PREFIX}tracking-id")
    advice: ClassVar[Mapping[Topic, str]] = {
        "apply-server-side": "add the sync option `ServerSideApply=true`",
        "hand-over-replicas": (
            "have Argo CD leave the count alone: list `/spec/replicas` under `ignoreDifferences`, and add the "
            "sync option `RespectIgnoreDifferences=true`."
        ),
        "name-the-object": "make it a hook, or give it a name",
        "stop-replacing": f"remove the sync option `Replace=true`, {WHY_APPLY}",
    }

    def policy_for(self, policy: Policy, manifest: Manifest) -> Policy | None:
        annotations = annotations_of(manifest)
        if annotations.get(f"{_PREFIX}hook") == "Skip":
            return None
        if _HELM_HOOK in annotations or f"{_PREFIX}hook" in annotations:
            return as_hook(policy)
        policy = with_sync_options(policy, annotations.get(f"{_PREFIX}sync-options", "").split(","))
        if policy.verb == "replace":
            # Argo CD updates these two in place, since deleting one would take all that it holds.
            spared = manifest.kind in ("Namespace", "CustomResourceDefinition")
            return policy._replace(server_side=False, force=policy.force and not spared)
        return policy._replace(force=True) if manifest.kind in ("RoleBinding", "ClusterRoleBinding") else policy


def with_sync_options(policy: Policy, options: Iterable[str]) -> Policy:
    for option in options:
        policy = policy._replace(**_SYNC_OPTIONS.get(option.strip(), {}))
    return policy
