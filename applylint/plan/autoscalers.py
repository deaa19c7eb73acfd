"""Pairs workloads with the autoscalers that scale them."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from applylint.files.tree import parent
from applylint.paths import Json, Object, get, text
from applylint.plan.change import SENDING_VERBS, Change
from applylint.source import Location

if TYPE_CHECKING:
    from applylint.plan.deploy import Deploy
    from applylint.plan.planner import Planner

# Each kind's fields for its least and its most pods, with their defaults.
KINDS = {
    ("autoscaling", "HorizontalPodAutoscaler"): (("minReplicas", 1), ("maxReplicas", None)),
    ("keda.sh", "ScaledObject"): (("minReplicaCount", 0), ("maxReplicaCount", 100)),
}
_Target = tuple[str, str]


class Autoscaler(NamedTuple):
    # As in `HorizontalPodAutoscaler/web`.
    name: str
    least: Json
    most: Json
    data: Object
    # The write that sends it, or None where only the cluster has it.
    change: Change | None
    # False where only its target's name pairs it with the workload.
    certain: bool = True
    # How many workloads in the repository it could mean.
    candidates: int = 1

    @property
    def location(self) -> Location | None:
        return self.change.at("spec", "scaleTargetRef", "name") if self.change else None

    @property
    def related(self) -> dict[str, Location | None]:
        """The autoscaler as a finding's related place."""
        known = isinstance(self.least, int) and isinstance(self.most, int)
        return {
            f"{self.name} "
            + (f"keeps it between {self.least} and {self.most}" if known else "scales it"): self.location
        }


def _target(data: Object) -> _Target:
    """KEDA's target is a Deployment unless it says otherwise."""
    return text(data, "spec", "scaleTargetRef", "kind") or "Deployment", text(data, "spec", "scaleTargetRef", "name")


def _autoscaler(group: str, data: Object, change: Change | None) -> Autoscaler:
    bounds = (
        default if (value := get(data, "spec", name)) is None else value for name, default in KINDS[group, data["kind"]]
    )
    return Autoscaler(f"{data['kind']}/{text(data, 'metadata', 'name')}", next(bounds), next(bounds), data, change)


class Autoscalers:
    def __init__(self, planner: "Planner") -> None:
        self._planner = planner
        self._sent: dict[str, dict[_Target, list[Change]]] = {}
        self._saved: dict[int, dict[tuple[str, _Target], list[Autoscaler]]] = {}
        self._roots: dict[Change, set[str]] = {}
        self._touched: dict[str, set[str]] = {}
        self._workloads: dict[str, dict[_Target, list[Change]]] = {}

    def scaling(self, workload: Change) -> list[Autoscaler]:
        target, identity = (workload.kind, workload.manifest.name), workload.identity
        found: dict[str, Autoscaler] = {}
        for change in self._sent_by(workload.deploy).get(target, ()):
            # A namespace that only one of the two states may well be the context's.
            loose = (change.stated_namespace is None) != (workload.stated_namespace is None)
            loose = loose and identity._replace(namespace=change.identity.namespace) not in workload.deploy.writes
            together = change.identity.context == identity.context and change.command.runs_with(workload.command)
            if together and (change.identity.namespace == identity.namespace or loose):
                certain = change.identity.namespace == identity.namespace and not self._has_alternatives(workload)
                found[change.name] = _autoscaler(change.identity.group, change.manifest.data, change)._replace(
                    certain=certain
                )
        for each in self._in_cluster(workload):
            if each.name not in found or not found[each.name].certain:
                found[each.name] = each._replace(change=found[each.name].change) if each.name in found else each
        return list(found.values()) or self._strays_for(workload)

    def _has_alternatives(self, workload: Change) -> bool:
        """Whether a guessed folder has another version of the workload, which leaves the count to the autoscaler."""
        versions = workload.deploy.writes[workload.identity] if workload.deploy.guessed else ()
        return any(each is not workload and not each.field("spec", "replicas").is_written for each in versions)

    def _sent_by(self, deploy: "Deploy") -> dict[_Target, list[Change]]:
        if deploy.name not in self._sent:
            found = self._sent[deploy.name] = defaultdict(list)
            for change in deploy.changes:
                lasting = change.identity[:2] in KINDS and deploy.writes[change.identity][-1].policy.verb != "delete"
                if lasting and change.policy.verb in SENDING_VERBS:
                    found[_target(change.manifest.data)].append(change)
        return self._sent[deploy.name]

    def _in_cluster(self, workload: Change) -> list[Autoscaler]:
        snapshot, deploy = self._planner.knowledge.snapshot_for(workload.deploy), workload.deploy
        if snapshot is None or (id(snapshot), workload.identity[:4]) in self._planner.contested:
            return []
        if id(snapshot) not in self._saved:
            index = self._saved[id(snapshot)] = defaultdict(list)
            for saved in (saved for kind in KINDS for saved in snapshot.of_kind(*kind)):
                # KEDA's own HorizontalPodAutoscaler is not a second autoscaler.
                if get(saved.data, "metadata", "ownerReferences", 0, "kind") != "ScaledObject" or not snapshot.of_kind(
                    "keda.sh", "ScaledObject"
                ):
                    index[saved.namespace or "default", _target(saved.data)].append(
                        _autoscaler(saved.group, saved.data, None)
                    )
        lookup = self._planner.look_up(workload)
        namespace = (lookup and lookup.saved and lookup.saved.namespace) or workload.identity.namespace
        found = self._saved[id(snapshot)].get((namespace, (workload.kind, workload.manifest.name)), [])
        if not found:
            return []
        # One that this deploy rewrites, deletes or prunes is judged as the deploy leaves it.
        if deploy.name not in self._touched:
            pruned = (each for command in deploy.commands for each in command.pruned)
            self._touched[deploy.name] = {each.name for each in (*deploy.changes, *pruned)}
        touched = self._touched[deploy.name]
        mine = {each.name for each in self._sent_by(deploy).get((workload.kind, workload.manifest.name), ())}
        return [each for each in found if each.name in mine or each.name not in touched]

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """The files that declare an autoscaler, by its target's name."""
        repository, found = self._planner.repository, defaultdict(list)
        paths = repository.index.files_with("scaleTargetRef")
        for path in paths if (only := self._planner.only) is None else [path for path in paths if path in only]:
            if "openAPIV3Schema" not in repository.index.text(path):
                for manifest in repository.index.manifests_in([path]):
                    found[_target(manifest.data)[1]].append(path)
        return found

    def missing_targets(self, deploy: "Deploy") -> list[str]:
        return [target[1] for target in self._sent_by(deploy) if target[1] and not self._workloads_of(deploy, target)]

    def _workloads_of(self, deploy: "Deploy", target: _Target) -> list[Change]:
        if deploy.name not in self._workloads:
            found = self._workloads[deploy.name] = defaultdict(list)
            for each in deploy.changes:
                found[each.kind, each.manifest.name].append(each)
        return self._workloads[deploy.name].get(target, [])

    @cached_property
    def _named_deploys(self) -> "list[Deploy]":
        """Every deploy that may hold the target of an autoscaler."""
        repository = self._planner.repository
        # Past a few names, searching for each costs more than planning everything.
        return self._planner.plans_reading(
            repository.index.files_with(*self._files) if len(self._files) < 50 else repository.index.yaml_files
        )

    def _strays_for(self, workload: Change) -> list[Autoscaler]:
        """Autoscalers that are deployed without their target, and that name this workload."""
        target, planner = (workload.kind, workload.manifest.name), self._planner
        found: dict[str, Autoscaler] = {}
        for path in self._files.get(target[1], ()):
            deploys = planner.plans_reading([path])
            if any(self._workloads_of(deploy, target) for deploy in deploys):
                continue
            for change in (change for deploy in deploys for change in self._sent_by(deploy).get(target, ())):
                stated = {change.stated_namespace, workload.stated_namespace} - {None}
                contexts = {change.identity.context, workload.identity.context} - {""}
                if (
                    len(stated) < 2
                    and len(contexts) < 2
                    and workload.root in (roots := self._candidates(target, change))
                ):
                    stray = _autoscaler(change.identity.group, change.manifest.data, change)
                    found[change.name] = stray._replace(certain=False, candidates=len(roots))
        return list(found.values())

    def _candidates(self, target: _Target, autoscaler: Change) -> set[str]:
        """The files and kustomizations whose workload it could mean. One in its own folder rules the others out."""
        if autoscaler not in self._roots:
            changes = (each for deploy in self._named_deploys for each in self._workloads_of(deploy, target))
            fitting = (
                each for each in changes if len({each.stated_namespace, autoscaler.stated_namespace} - {None}) < 2
            )
            roots = {each.root for each in fitting if not each.named}
            self._roots[autoscaler] = {each for each in roots if parent(each) == parent(autoscaler.root)} or roots
        return self._roots[autoscaler]
