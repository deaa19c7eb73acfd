"""Plans a repository's deploys on demand, and answers the questions that span deploys, the base and the snapshot."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from applylint.discover.repository import Repository
from applylint.manifests.manifest import Manifest
from applylint.paths import Object, entries, same, text
from applylint.plan.autoscalers import Autoscalers
from applylint.plan.change import SENDING_VERBS, Change
from applylint.plan.deploy import Deploy, are_variants
from applylint.snapshot.read import Lookup, Snapshot
from applylint.specs.inputs import Named, unnested

_CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")


class Knowledge(NamedTuple):
    """What is known besides the files."""

    base: "Planner | None" = None
    # The base is a file or folder that the user named, so its objects are matched by name alone.
    base_stated: bool = False
    snapshot_for: Callable[[Deploy], Snapshot | None] = lambda _: None
    kubernetes_version: str = ""


class Planner:
    def __init__(self, repository: Repository, knowledge: Knowledge, only: frozenset[str] | None = None) -> None:
        self.repository, self.knowledge = repository, knowledge
        # Narrows the plain files that are read, where a commit touches few of many.
        self.only = only
        self.autoscalers = Autoscalers(self)
        self._plans: dict[str, Deploy] = {}
        self._files: dict[Deploy, dict[tuple[str, str], list[Change]]] = {}
        self._definitions: dict[tuple[str, str], Object | None] = {}
        self._successions: dict[str, dict[tuple[str, ...], list[list[Change]]]] = {}
        # Live objects that several environments claim, for which the snapshot is not used.
        self.contested: set[tuple[int, tuple[str, ...]]] = set()

    def plan(self, name: str) -> Deploy:
        if name not in self._plans:
            self._plans[name] = Deploy(self, self.repository.deploys[name])
        return self._plans[name]

    def plans_reading(self, paths: Iterable[str]) -> list[Deploy]:
        senders = self.repository._readers
        return [self.plan(name) for name in dict.fromkeys(name for path in paths for name in senders.get(path, ()))]

    def is_deployed(self, path: str) -> bool:
        deploys = self.repository.deploys
        return any(deploys[name].origin != "guessed" for name in self.repository._readers.get(path, ()))

    def version_for(self, deploy: Deploy) -> str:
        """The cluster's Kubernetes version, or nothing where it is unknown."""
        snapshot = self.knowledge.snapshot_for(deploy)
        return self.knowledge.kubernetes_version or (snapshot.version if snapshot else "")

    def definition(self, deploy: Deploy, manifest: Manifest) -> Object | None:
        """A custom resource's CRD: the deploy's own, the cluster's, or the only one in the repository."""
        key = (manifest.group, manifest.kind)

        def defines(data: Object) -> bool:
            has_version = any(
                manifest.api_version.endswith(f"/{each.get('name')}") for each in entries(data, "spec", "versions")
            )
            return has_version and (text(data, "spec", "group"), text(data, "spec", "names", "kind")) == key

        if own := deploy.definitions.get(key):
            return own
        snapshot = self.knowledge.snapshot_for(deploy)
        for saved in snapshot.of_kind(*_CRD) if snapshot else ():
            if saved.name.endswith(f".{manifest.group}") and defines(saved.data):
                return saved.data
        if (cached := (manifest.api_version, manifest.kind)) not in self._definitions:
            paths = [
                path for path in self._definition_files if all(word in self.repository.index.text(path) for word in key)
            ]
            found = [
                each.data
                for each in self.repository.index.manifests_in(paths)
                if each.kind == _CRD[1] and defines(each.data)
            ]
            alike = found and all(same(each.get("spec"), found[0].get("spec")) for each in found)
            self._definitions[cached] = found[0] if alike else None
        return self._definitions[cached]

    @cached_property
    def _definition_files(self) -> list[str]:
        return self.repository.index.files_with("openAPIV3Schema")

    def find(self, deploy: Deploy, group: str, kind: str, name: str) -> Object | None:
        """A cluster-wide object as the deploy sends it, or else as the snapshot has it."""
        for identity, writes in deploy.writes.items():
            if identity[:4] == (group, kind, "", name) and writes[-1].policy.verb in SENDING_VERBS:
                return writes[-1].manifest.data
        snapshot = self.knowledge.snapshot_for(deploy)
        lookup = snapshot.find(group, kind, "", name) if snapshot else None
        return lookup.saved.data if lookup and lookup.saved else None

    def look_up(self, change: Change) -> Lookup | None:
        snapshot = self.knowledge.snapshot_for(change.deploy)
        group, kind, namespace, name, _ = change.identity
        if (
            snapshot is None
            or not name
            or "${" in name + namespace
            or (id(snapshot), change.identity[:4]) in self.contested
        ):
            return None
        return snapshot.find(group, kind, change.stated_namespace if namespace else "", name)

    def settle_claims(self, deploys: list[Deploy]) -> list[Change]:
        """Set aside each live object that these deploys claim for different environments, and return one claim each."""
        claims: dict[tuple[int, tuple[str, ...]], dict[str, Change]] = defaultdict(dict)
        for deploy in deploys:
            if (snapshot := self.knowledge.snapshot_for(deploy)) is not None:
                for change in deploy.changes:
                    if change.policy.verb in SENDING_VERBS and not change.named:
                        claims[id(snapshot), change.identity[:4]][deploy.name] = change
        found = []
        for key, by_deploy in claims.items():
            first, *others = by_deploy.values()
            elsewhere = any(each.identity != first.identity or each.root != first.root for each in others)
            if elsewhere and (lookup := self.look_up(first)) and lookup.saved:
                self.contested.add(key)
                found.append(first)
        return found

    def predecessors(self, change: Change) -> tuple[list[Change] | None, bool]:
        """The base's writes of this object, or None where the base cannot tell, and whether the match is certain."""
        if (base := self.knowledge.base) is None or not change.identity.name:
            return None, True
        deploy = change.deploy
        old = base.plan(deploy.name) if deploy.name in base.repository.deploys else None
        if old is not None and (writes := old.writes.get(change.identity)):
            if not old.guessed:
                return writes, True
            if mine := [each for each in writes if each.root == change.root]:
                copies = [each for each in deploy.writes[change.identity] if each.root == change.root]
                return ([mine[copies.index(change)]] if len(mine) == len(copies) else None), True
            return (writes if len(writes) == len(deploy.writes[change.identity]) == 1 else None), True
        if old is not None and (writes := self._by_file(old).get((change.root, change.name))):
            # What the context's namespace or a variable stood for may be just what is now spelt out.
            spaces = {writes[-1].stated_namespace or "${", change.stated_namespace or "${"}
            if writes[-1].identity not in deploy.writes and (len(spaces) == 1 or any("${" in each for each in spaces)):
                return writes, False
        candidates = self._given_up(deploy, base).get(change.identity[:4], [])
        if same_files := [writes for writes in candidates if writes[-1].root == change.root]:
            return same_files[0], True
        if len(candidates) == 1:
            return candidates[0], self.knowledge.base_stated
        return (None if candidates or (old is not None and old.incomplete) else []), True

    def _by_file(self, deploy: Deploy) -> dict[tuple[str, str], list[Change]]:
        if deploy not in self._files:
            self._files[deploy] = {(writes[-1].root, writes[-1].name): writes for writes in deploy.writes.values()}
        return self._files[deploy]

    def _given_up(self, deploy: Deploy, base: "Planner") -> dict[tuple[str, ...], list[list[Change]]]:
        """The base's objects that may have moved to this deploy, because their own no longer sends them."""
        if deploy.name not in self._successions:
            old, new = base.repository, self.repository
            moved = new.inputs(deploy.name) - (old.inputs(deploy.name) if deploy.name in old.deploys else set())
            names = (
                [name for name in old.deploys if name not in new.deploys or new.deploys[name].gone]
                if moved or not new.inputs(deploy.name)
                else []
            )
            # A file that a deploy has let go of, and that nothing else sends, is not deployed at all.
            givers = (name for path in moved for name in old._readers.get(path, ()))
            names += [name for name in givers if not deploy.guessed or old.deploys[name].origin == "guessed"]
            found: dict[tuple[str, ...], list[list[Change]]] = defaultdict(list)
            for name in old.deploys if self.knowledge.base_stated else dict.fromkeys(names):
                still_sent = self.plan(name).writes if name in new.deploys else {}
                for identity, writes in base.plan(name).writes.items():
                    if identity not in still_sent and writes[-1].policy.verb != "delete" and not writes[0].named:
                        found[identity[:4]].append(writes[-1:] if writes[-1].deploy.guessed else writes)
            self._successions[deploy.name] = found
        return self._successions[deploy.name]

    def dropped(self, deploy: Deploy) -> list[Change]:
        if (base := self.knowledge.base) is None or deploy.incomplete:
            return []
        names = [deploy.name] if deploy.name in base.repository.deploys else []
        if self.knowledge.base_stated and len(self.repository.deploys) == 1:
            names = list(base.repository.deploys)
        here = {identity[:4] for identity in deploy.writes}
        old = (
            writes[-1]
            for name in names
            for identity, writes in base.plan(name).writes.items()
            if identity[:4] not in here
        )
        gone = [each for each in old if each.identity.name and each.policy.verb in SENDING_VERBS and not each.named]
        # Where a name or namespace is filled in at deploy time, the object may well be the same one.
        vague = {each[:2] for each in here if "${" in each[2] + each[3]} if gone else set()
        gone = [each for each in gone if each.identity[:2] not in vague and "${" not in "".join(each.identity[2:4])]
        return [each for each in gone if not self._has_moved(each, deploy)]

    def _has_moved(self, old: Change, deploy: Deploy) -> bool:
        guessed = self._arrivals.get(old.identity[:4])
        if deploy.record.gone:
            # Its files may live on under another deploy, whose namespace is not known.
            return guessed is not None or (
                self.repository.tree.resolve(old.root) is not None and deploy.commands[0].policy.tool == "kubectl"
            )
        return guessed is not None and (old.deploy.guessed or not guessed)

    @cached_property
    def _arrivals(self) -> dict[tuple[str, ...], bool]:
        """The objects that some deploy has begun to send, and whether that deploy is only a guess."""
        assert self.knowledge.base is not None
        base, new, old = self.knowledge.base, self.repository, self.knowledge.base.repository
        found: dict[tuple[str, ...], bool] = {}
        for name, record in new.deploys.items():
            inputs = frozenset() if record.gone else new.inputs(name)
            is_old = name in old.deploys
            if (
                not is_old
                or inputs != old.inputs(name)
                or not all(new.tree.has_same(path, old.tree) for path in inputs)
            ):
                deploy, before = self.plan(name), base.plan(name).writes if is_old else {}
                for identity in deploy.writes.keys() - before.keys():
                    found[identity[:4]] = found.get(identity[:4], True) and deploy.guessed
        return found

    def writers(self, change: Change) -> list[Change]:
        found = [each for each in change.deploy.writes_of(change) if each is not change]
        if change.step.mode_guessed or not change.identity.name:
            return found
        repository, identity = self.repository, change.identity
        paths = (
            repository.index.files_with(identity.name)
            if change.named
            else [change.at().path if change.manifest.parent else change.root]
        )
        others = [*self.plans_reading(paths), *map(self.plan, self._imperative.get(identity.name, ()))]
        for deploy in dict.fromkeys(others):
            if deploy is not change.deploy and not are_variants(deploy.name, change.deploy.name):
                writes = (each for each in deploy.writes.get(identity, ()) if not each.step.mode_guessed)
                found += [each for each in writes if each.named or change.named or each.root == change.root]
        return found

    @cached_property
    def _imperative(self) -> dict[str, list[str]]:
        """For each name that a command such as `kubectl create deployment web` makes, the deploys that do."""
        found = defaultdict(list)
        for name, deploy in self.repository.deploys.items():
            for each in (each for step in deploy.steps for each in unnested(step.inputs)):
                if isinstance(each, Named) and each.body is not None:
                    found[each.name].append(name)
        return found
