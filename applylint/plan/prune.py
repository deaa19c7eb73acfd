"""What a pruning deploy deletes."""

import re
from collections.abc import Callable, Iterator

from applylint.files.tree import parent
from applylint.manifests.manifest import Manifest
from applylint.manifests.origins import Edit
from applylint.model.annotation import last_applied
from applylint.model.selectors import selects
from applylint.paths import mapping
from applylint.plan import sending
from applylint.plan.change import SENDING_VERBS, Change
from applylint.plan.deploy import Command, are_variants
from applylint.render.interface import Item
from applylint.source import Location, Source
from applylint.specs.policy import Policy
from applylint.tools.registry import TOOLS

# What `kubectl apply --prune` looks at without `--prune-allowlist`.
_DEFAULT_KINDS = {
    "": "ConfigMap Endpoints Namespace PersistentVolume PersistentVolumeClaim Pod ReplicationController Secret Service",
    "apps": "DaemonSet Deployment ReplicaSet StatefulSet",
    "batch": "CronJob Job",
    "networking.k8s.io": "Ingress",
}


def prunable_kinds(policy: Policy) -> set[tuple[str, str]]:
    if policy.prune_kinds:
        parts = (each.split("/") for each in policy.prune_kinds)
        return {("" if each[0] == "core" else each[0], each[-1]) for each in parts}
    return {(group, kind) for group, kinds in _DEFAULT_KINDS.items() for kind in kinds.split()}


def pruned_by(command: Command) -> list[Change]:
    """Any refusal makes kubectl skip its pruning, and what could not be followed may be what keeps an object."""
    policy, deploy = command.policy, command.deploy
    if command.load.incomplete or (policy.tool == "kubectl" and any(each.refusals for each in command.changes)):
        return []
    deletion = policy._replace(verb="delete")
    if policy.tool != "kubectl" or policy.applyset:
        wanted = (
            each
            for each in deploy.dropped
            if (own := TOOLS[policy.tool].policy_for(policy, each.manifest)) and own.prune
        )
        found = [deploy.make_change(command, Item(each.manifest, each.root), deletion) for each in wanted]
        return [each for each in found if deploy.existing(each) is not False]
    kept = {each.identity for each in command.changes}
    pruned, reaches = {}, _reach_of(command)
    for change in _candidates(command, deletion):
        if change.identity not in kept and reaches(change) and change.identity not in pruned:
            earlier = [each for each in deploy.writes.get(change.identity, ()) if each.command.index < command.index]
            change.earlier = earlier[-1] if earlier else None
            if change.earlier or deploy.existing(change) is not False:
                pruned[change.identity] = change
    return list(pruned.values())


def _reach_of(command: Command) -> Callable[[Change], bool]:
    """Tells whether an object lies within kubectl's pruning: by its kind, its namespace and its labels."""
    policy, kinds = command.policy, prunable_kinds(command.policy)
    namespaces = {"", policy.namespace, *(each.identity.namespace for each in command.changes)}

    def reaches(change: Change) -> bool:
        identity = change.identity
        if identity[:2] not in kinds or identity.namespace not in namespaces or identity.context != policy.context:
            return False
        return policy.everything or (bool(policy.selector) and selects(policy.selector, mapping(change.manifest.data, "metadata", "labels")) is True)

    return reaches


def _candidates(command: Command, deletion: Policy) -> Iterator[Change]:
    """Objects that have the last-applied annotation: this deploy's, the base's and the snapshot's."""
    deploy = command.deploy
    sent = (each for each in deploy.changes if each.command.index < command.index and each.command.runs_with(command))
    for each in (*sent, *deploy.dropped):
        if each.policy.verb in SENDING_VERBS and sending.writes_annotation(each.policy):
            yield deploy.make_change(
                command, Item(each.manifest, each.root), deletion._replace(namespace=each.policy.namespace)
            )
    if snapshot := deploy.planner.knowledge.snapshot_for(deploy):
        place = command.location or Location(Source(snapshot.paths[0], ""), 0, 0)
        for saved in (saved for kind in sorted(prunable_kinds(deletion)) for saved in snapshot.of_kind(*kind)):
            if last_applied(saved.data) is not None:
                manifest = Manifest(saved.data, Edit("transform", lambda _: place))
                yield deploy.make_change(command, Item(manifest, ""), deletion, named=True)


def neighbours_within(command: Command) -> list[Change]:
    planner, kept = command.deploy.planner, {each.identity for each in command.deploy.changes}
    words = re.findall(r"[\w./-]+", command.policy.selector)
    if not words or "=" not in command.policy.selector:
        return []
    others = (
        each
        for each in planner.plans_reading(planner.repository.index.files_with(words[0]))
        if each is not command.deploy
    )
    reaches = _reach_of(command)
    # A file that no command sends may have been applied by hand, if it lies among the command's own.
    folders = {parent(each.root) for each in command.changes}
    writes = (
        each for deploy in others if not are_variants(deploy.name, command.deploy.name) for each in deploy.changes
    )
    return [
        each
        for each in writes
        if each.client_side
        and (not each.step.mode_guessed or parent(each.root) in folders)
        and each.identity not in kept
        and reaches(each)
    ]
