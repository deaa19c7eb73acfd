"""What a pruning step deletes."""

import re
from collections.abc import Callable, Iterator

from applylint.files.tree import parent
from applylint.manifests.manifest import Manifest
from applylint.manifests.origins import made_at
from applylint.model.annotation import last_applied
from applylint.plan.catalog import Catalog, are_variants
from applylint.plan.cluster import Cluster
from applylint.plan.listing import DeployWrites, StepWrites, is_selected
from applylint.plan.writes import Identity, Write
from applylint.render.interface import Item
from applylint.snapshot.read import Saved, Snapshot
from applylint.source import Location, Source
from applylint.tools.registry import TOOLS
from applylint.tools.sending import is_client_side, writes_annotation


def pruned_by(step: StepWrites, deploy: DeployWrites, dropped: list[Write], cluster: Cluster) -> list[Write]:
    """The step's deletions. `dropped` are the base's writes of what the deploy no longer sends."""
    policy = step.step.policy
    tool = TOOLS[policy.tool]
    if not tool.kinds_pruned_by_label(policy):
        return _pruned_by_record(step, deploy, dropped, cluster)
    kept, reaches = {write.identity for write in step.writes}, _reach_of(step)
    pruned: dict[Identity, Write] = {}
    for deletion in _annotated_objects(step, deploy, dropped, cluster):
        may_exist = deletion.earlier or cluster.has(deletion) is not False
        if deletion.identity not in kept and reaches(deletion) and may_exist:
            pruned.setdefault(deletion.identity, deletion)
    return list(pruned.values())


def _pruned_by_record(step: StepWrites, deploy: DeployWrites, dropped: list[Write], cluster: Cluster) -> list[Write]:
    policy = step.step.policy
    tool, deleting = TOOLS[policy.tool], policy._replace(verb="delete")
    pruned: dict[Identity, Write] = {}
    for old in dropped:
        own = tool.policy_for(policy, old.manifest)
        # When a HelmRelease names another release or namespace, Flux uninstalls the old one.
        is_its_own = not policy.release or deploy.spec.is_object or policy.is_same_release(old.policy)
        if own and own.prune and is_its_own and not old.policy.outside_release:
            deletion = deploy.new_write(step, Item(old.manifest, old.root), deleting)
            pruned[deletion.identity] = deletion
    if policy.release and policy.verb != "delete" and (snapshot := cluster.snapshot_for(deploy.spec)):
        recorded = [write.identity for write in step.writes if not write.policy.outside_release]
        # An object whose name is not known may be any of its kind.
        kept, vague = set(recorded), {identity.group_kind for identity in recorded if not identity.known}
        for saved in snapshot.objects:
            if tool.is_own(policy, saved.data) and (saved.group, saved.kind) not in vague:
                deletion = deploy.new_write(step, _saved_item(saved, step, snapshot), deleting, named=True)
                own = tool.policy_for(policy, deletion.manifest)
                if not own or not own.prune:
                    pruned.pop(deletion.identity, None)
                elif deletion.identity not in kept:
                    pruned.setdefault(deletion.identity, deletion)
    return [deletion for deletion in pruned.values() if cluster.has(deletion) is not False]


def _saved_item(saved: Saved, step: StepWrites, snapshot: Snapshot) -> Item:
    """An object that only the cluster has stands at the command that deletes it."""
    return Item(Manifest(saved.data, made_at(step.step.location or Location(Source(snapshot.paths[0], ""), 0, 0))), "")


def _reach_of(step: StepWrites) -> Callable[[Write], bool]:
    """Tells whether an object lies within a prune by label: by its kind, its namespace and its labels."""
    policy = step.step.policy._replace(prune=True)
    kinds = TOOLS[policy.tool].kinds_pruned_by_label(policy)
    namespaces = {"", policy.namespace, *(write.identity.namespace for write in step.writes)}

    def reaches(write: Write) -> bool:
        identity = write.identity
        if identity.group_kind not in kinds or identity.namespace not in namespaces:
            return False
        is_matched = policy.everything or (bool(policy.selector) and is_selected(policy, write.manifest) is True)
        return is_matched and identity.context == policy.context

    return reaches


def _annotated_objects(
    step: StepWrites, deploy: DeployWrites, dropped: list[Write], cluster: Cluster
) -> Iterator[Write]:
    """A deletion of each object with the last-applied annotation: this deploy's, the base's and the snapshot's."""
    policy = step.step.policy
    deleting = policy._replace(verb="delete")
    sent = (write for write in deploy.writes if write.step_index < step.index and write.step.runs_with(step.step))
    for write in (*sent, *dropped):
        if write.sends_manifest and writes_annotation(write.policy):
            item = Item(write.manifest, write.root)
            yield deploy.new_write(step, item, deleting._replace(namespace=write.policy.namespace))
    if snapshot := cluster.snapshot_for(deploy.spec):
        for kind in sorted(TOOLS[policy.tool].kinds_pruned_by_label(policy)):
            for saved in snapshot.of_kind(*kind):
                if last_applied(saved.data) is not None:
                    yield deploy.new_write(step, _saved_item(saved, step, snapshot), deleting, named=True)


def neighbours_within(step: StepWrites, deploy: DeployWrites, catalog: Catalog) -> list[Write]:
    """The writes of other deploys whose objects lie within the step's prune by label."""
    selector = step.step.policy.selector
    if "=" not in selector or (label := re.search(r"[\w./-]+", selector)) is None:
        return []
    others = catalog.deploys_reading(catalog.repository.index.files_with(label[0]))
    writes = (write for other in others if not are_variants(other.name, deploy.name) for write in other.writes)
    # A file that no command sends may have been applied by hand, if it lies among the step's own.
    folders, reaches = {parent(write.root) for write in step.writes}, _reach_of(step)
    return [
        write
        for write in writes
        if is_client_side(write.policy)
        and (not write.step.mode_guessed or parent(write.root) in folders)
        and write.identity not in deploy.by_identity
        and reaches(write)
    ]
