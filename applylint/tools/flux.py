"""Flux's kustomize-controller: server-side apply that forces conflicts, and takes over kubectl's fields."""

from applylint.manifests.manifest import Manifest
from applylint.model import ownership
from applylint.model.annotation import LAST_APPLIED, last_applied
from applylint.model.server import Outcome
from applylint.paths import Object, mapping, without
from applylint.specs.policy import Policy
from applylint.tools.interface import Tool, annotations_of, own_metadata
from applylint.tools.sending import Sending, manager_of

_PREFIX = "kustomize.toolkit.fluxcd.io/"
# What a label or annotation of an object changes in its policy. None leaves the object out.
_OPTIONS: dict[tuple[str, str], Object | None] = {
    ("ssa", "merge"): {"takes_over": False},
    ("ssa", "ifnotpresent"): {"only_if_absent": True},
    ("ssa", "ignore"): None,
    ("force", "enabled"): {"force": True},
    ("prune", "disabled"): {"prune": False},
    ("reconcile", "disabled"): None,
}


class Flux(Tool):
    name = "flux"
    title = "Flux"
    policy = Policy(
        tool=name,
        server_side=True,
        field_manager="kustomize-controller",
        force_conflicts=True,
        takes_over=True,
        default_namespace_only=True,
        ignored=own_metadata(
            "labels/kustomize.toolkit.fluxcd.io~1name", "labels/kustomize.toolkit.fluxcd.io~1namespace"
        ),
    )
    reconciles = True
    annotation_prefixes = (_PREFIX,)
    mark = ("metadata", "labels", f"{_PREFIX}name")

    def policy_for(self, policy: Policy, manifest: Manifest) -> Policy | None:
        for name, value in (mapping(manifest.abridged, "metadata", "labels") | annotations_of(manifest)).items():
            if name.startswith(_PREFIX):
                if (changes := _OPTIONS.get((name.removeprefix(_PREFIX), str(value).lower()), {})) is None:
                    return None
                policy = policy._replace(**changes)
        return policy

    def body(self, data: Object, policy: Policy) -> Object:
        """Flux decrypts a SOPS file, and drops what SOPS noted in it."""
        decrypted: Object = without(data, ("sops",))
        return decrypted

    def write(self, outgoing: Sending) -> Outcome:
        if outgoing.live is not None and outgoing.policy.takes_over:
            outgoing = outgoing._replace(live=_taken_over(outgoing.live, manager_of(outgoing.policy)))
        return super().write(outgoing)


def _taken_over(live: Object, heir: str) -> Object:
    owners = ownership.read(live)
    own = ownership.Manager(heir, "Apply", live.get("apiVersion", ""))
    for manager in list(owners):
        if manager.name.startswith(("kubectl", "before-first-apply", heir)) and not manager.subresource:
            fields = owners.pop(manager)
            owners[own] = owners.get(own, set()) | fields
    return ownership.write(without(live, LAST_APPLIED) if last_applied(live) else live, owners)
