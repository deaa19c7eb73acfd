"""Helm 3's upgrade, which Helm 4 keeps for a release that began with it: a three-way merge with the last manifest."""

from collections.abc import Mapping
from typing import ClassVar

from applylint.manifests.manifest import Manifest
from applylint.model import patches, strategic, verbs
from applylint.model.refusal import Refusal
from applylint.model.server import Outcome
from applylint.paths import Object, text
from applylint.specs.policy import Policy
from applylint.tools.advice import Topic
from applylint.tools.interface import Tool, annotations_of, as_hook, own_metadata
from applylint.tools.sending import Sending, manager_of


class Helm(Tool):
    name = "helm"
    title = "Helm"
    policy = Policy(
        tool=name,
        field_manager="helm",
        validate=False,
        prune=True,
        remembers_manifest=True,
        default_namespace_only=True,
        ignored=own_metadata("annotations/meta.helm.sh~1release-name", "annotations/meta.helm.sh~1release-namespace"),
    )
    mark = ("metadata", "annotations", "meta.helm.sh/release-name")
    advice: ClassVar[Mapping[Topic, str]] = {
        "hand-over-replicas": "have the chart render the live count, with `lookup`, and set no count of its own.",
    }

    def policy_for(self, policy: Policy, manifest: Manifest) -> Policy | None:
        annotations = annotations_of(manifest)
        if "helm.sh/hook" in annotations:
            return as_hook(policy)
        return policy._replace(prune=annotations.get("helm.sh/resource-policy") != "keep")

    def write(self, outgoing: Sending) -> Outcome:
        policy, body, kind, live, previous = outgoing
        if live is None:
            return super().write(outgoing)
        if not kind.strategic:
            # For a custom resource Helm compares the two manifests, and never looks at the live object.
            patch = patches.three_way_merge_patch(previous or {}, body, previous or {})
            return verbs.patch(live, "merge", patch, kind, manager=manager_of(policy))
        try:
            patch = strategic.three_way_patch(previous or {}, body, live, kind.type)
        except patches.PatchError as error:
            return Outcome(None, (Refusal("patch", error.path, error.reason),))
        return verbs.patch(live, "strategic", patch, kind, manager=manager_of(policy))

    def manager_of(self, live: Object | None, field_managers: list[str]) -> str:
        release = text(live, *self.mark)
        return f"the Helm release {release}" if release else ""

    def describe(self, policy: Policy) -> str:
        return f"{self.title}, upgrade"
