"""One deploy as the list of its writes, in the order sent."""

import re
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from applylint.files.tree import parent
from applylint.manifests import objects
from applylint.manifests.edits import Splice
from applylint.manifests.manifest import Manifest
from applylint.manifests.origins import Edit
from applylint.model.schema import Kind, kind_of, resolve_kind
from applylint.model.selectors import selects
from applylint.model.versions import removal
from applylint.paths import Object, entries, mapping, text
from applylint.plan.change import SENDING_VERBS, Change, Identity
from applylint.render import files as loading
from applylint.render.interface import Item
from applylint.source import Location
from applylint.specs.deploys import DeploySpec, Step
from applylint.specs.inputs import Files, Named, unnested
from applylint.specs.policy import Policy
from applylint.tools.registry import TOOLS, guess_tool

if TYPE_CHECKING:
    from applylint.plan.planner import Planner

# `.YAML`, `.ymal`, `.yam` and the like, but not `.yaml.example`, which is meant to be passed over.
_MISSPELT = r"(?i)(\.(?:[yaml]{2,5}|[json]{3,5})|/[\w-]+)\s*$"
# argocd-vault-plugin fills in each `<name>` of an object that has this annotation.
_VAULT_PATH = "avp.kubernetes.io/path"


def are_variants(one: str, other: str) -> bool:
    """`deploy.sh[staging]` and `deploy.sh[prod]` go to different clusters."""
    return one.partition("[")[0] == other.partition("[")[0]


class Command:
    """One kubectl command, or one sync of a GitOps tool."""

    def __init__(self, deploy: "Deploy", index: int, step: Step) -> None:
        repository = deploy.planner.repository
        self.deploy, self.index = deploy, index
        self.load = repository.index.renderers.render_step(step)
        if step.mode_guessed and (tool := guess_tool([item.manifest for item in self.load.items])):
            step = step._replace(policy=tool.policy._replace(namespace=step.policy.namespace))
        self.step, self.policy, self.location, self.text = step, step.policy, step.location, step.text
        self.changes: list[Change] = []
        # The objects that its selector keeps it from sending.
        self.filtered: list[Manifest] = []

    @property
    def related(self) -> dict[str, Location | None]:
        """The command as a finding's related place."""
        return {self.text: self.location}

    def runs_with(self, other: "Command") -> bool:
        """False for commands in different arms of one `if` or `case`."""
        arms = dict(self.step.branches)
        return all(arms.get(statement, arm) == arm for statement, arm in other.step.branches)

    @cached_property
    def pruned(self) -> list[Change]:
        """The deletions that its pruning makes."""
        if not self.policy.prune:
            return []
        from applylint.plan.prune import pruned_by

        return pruned_by(self)

    def with_flag(self, flag: str) -> Splice | None:
        """An edit that adds a flag after the verb, if the verb is written out."""
        if self.location is None or not self.location.source.editable or self.policy.tool != "kubectl":
            return None
        before, verb, after = self.location.text.partition(f" {self.policy.verb} ")
        if not verb or verb in after or "|" in before:
            return None
        end = self.location.start + len(before + verb)
        return Splice(Location(self.location.source, end, end), f"{flag} ")

    def would_prune(self) -> list[Change]:
        """The writes of other deploys, to the same cluster, whose objects lie within its pruning."""
        from applylint.plan.prune import neighbours_within

        return neighbours_within(self)

    @property
    def lost_paths(self) -> list[str]:
        """The paths that it names, that the base had and that are gone."""
        tree, base = self.deploy.planner.repository.tree, self.deploy.planner.knowledge.base
        paths = (each.path for each in unnested(self.step.inputs) if isinstance(each, Files))
        return [path for path in paths if not tree.resolve(path) and base and base.repository.tree.resolve(path)]

    @property
    def folders(self) -> list[Files]:
        tree = self.deploy.planner.repository.tree
        return [each for each in unnested(self.step.inputs) if isinstance(each, Files) and tree.is_folder(each.path)]

    def passed_over(self) -> list[Manifest]:
        """An object of each file in its folders that kubectl does not read, and that nothing else deploys."""
        repository = self.deploy.planner.repository
        found = []
        for folder in self.folders:
            read = set(loading.files_of(repository.tree, folder))
            for path in repository.tree.walk(folder.path):
                if path in read or not re.search(_MISSPELT, path) or self.deploy.planner.is_deployed(path):
                    continue
                nested = parent(path) != repository.tree.resolve(folder.path) and not folder.recursive
                if not nested or path.endswith(objects.EXTENSIONS):
                    found += repository.index.manifests_in([path])[:1]
        return found

    def unreadable(self) -> list[Location]:
        """The files in its folders that kubectl reads, and that are no manifests."""
        repository = self.deploy.planner.repository
        read = {path for folder in self.folders for path in loading.files_of(repository.tree, folder)}
        paths = [each.path for each in self.load.skipped if each.category == "other" and each.path in read]
        return [place for path in paths if (place := objects.first_content(repository.tree.source(path)))]


class Deploy:
    """Commands that run in order and evidently share a cluster."""

    def __init__(self, planner: "Planner", record: DeploySpec) -> None:
        self.planner, self.record, self.name = planner, record, record.name
        # Its files are only assumed to be sent together, and may be alternatives.
        self.guessed = record.origin == "guessed"
        self.commands = [Command(self, index, step) for index, step in enumerate(record.steps)]
        self.incomplete = record.partial or any(command.load.incomplete for command in self.commands)
        self.changes: list[Change] = []
        self.writes: dict[Identity, list[Change]] = defaultdict(list)
        self._manifests = [item.manifest for command in self.commands for item in command.load.items]
        self._schemas: dict[tuple[str, str], Kind] = {}
        # Deletions of objects that they do not name: by selector, or of a whole namespace.
        self._sweeps: list[Change] = []
        for command in self.commands:
            self._add_command(command)

    @cached_property
    def definitions(self) -> dict[tuple[str, str], Object]:
        """Its CRDs, by the group and kind that each defines."""
        found = (each.data for each in self._manifests if each.kind == "CustomResourceDefinition")
        return {
            (text(each, "spec", "group"), text(each, "spec", "names", "kind")): each
            for each in found
            if entries(each, "spec", "versions")
        }

    def writes_of(self, change: Change) -> list[Change]:
        """This deploy's writes of the same object. A guessed folder's files are alternatives, not a sequence."""
        return [change] if self.guessed or not change.identity.name else self.writes.get(change.identity, [change])

    def existing(self, change: Change) -> bool | None:
        """Whether the snapshot has the object, or None where it does not say."""
        lookup = self.planner.look_up(change)
        return None if lookup is None else lookup.saved is not None

    @property
    def kubernetes_version(self) -> str:
        """The cluster's version, or nothing where it is unknown."""
        return self.planner.version_for(self)

    @property
    def missing_inputs(self) -> dict[str, bool]:
        """The files that it names and the repository lacks, and whether the base had each."""
        repository, base = self.planner.repository, self.planner.knowledge.base
        missing = (path for path in sorted(repository.inputs(self.name)) if repository.tree.resolve(path) is None)
        return {path: base is not None and base.repository.tree.resolve(path) is not None for path in missing}

    @cached_property
    def dropped(self) -> list[Change]:
        """The base's writes of objects that nothing sends or deletes any more."""
        return self.planner.dropped(self)

    def _add_command(self, command: Command) -> None:
        for item in command.load.items:
            manifest = item.manifest
            if self.guessed and manifest.document and "$patch" in manifest.document.text:
                continue
            if command.policy.selector and selects(command.policy.selector, mapping(manifest.data, "metadata", "labels")) is False:
                command.filtered.append(manifest)
            elif policy := TOOLS[command.policy.tool].policy_for(command.policy, manifest):
                self._add(self.make_change(command, item, policy))
        for each in command.load.named:
            if isinstance(each, Named) and (sketch := self._sketch(each, command)):
                self._add(self.make_change(command, Item(sketch, ""), command.policy, named=True))

    def make_change(self, command: Command, item: Item, policy: Policy, *, named: bool = False) -> Change:
        manifest = item.manifest
        if (schema := self._schemas.get(key := (manifest.api_version, manifest.kind))) is None:
            schema = kind_of(*key)
            if not schema.built_in and (definition := self.planner.definition(self, manifest)):
                schema = kind_of(*key, definition)
            self._schemas[key] = schema
        group = manifest.group
        if group == "extensions" and (removed := removal(*key)):
            group = removed[1].rpartition("/")[0]
        namespace = "" if schema.namespaced is False else manifest.namespace or policy.namespace or "default"
        identity = Identity(group, manifest.kind, namespace, manifest.name, policy.context)
        return Change(command, item, policy, schema, identity, named=named)

    def _add(self, change: Change) -> None:
        identity, deleting = change.identity, change.policy.verb == "delete"
        if deleting and (identity.kind == "Namespace" or not identity.name or "${" in identity.name):
            self._sweeps.append(change)
        if change.named and not identity.name:
            return
        if change.policy.verb in SENDING_VERBS and (sweep := self._sweep_over(change)):
            swept = self.make_change(sweep.command, Item(change.manifest, change.root), sweep.policy, named=True)
            swept.identity = identity
            self._append(swept)
        self._append(change)

    def _append(self, change: Change) -> None:
        writes = self.writes[change.identity]
        if change.identity.name and not self.guessed:
            change.earlier = next((each for each in reversed(writes) if each.command.runs_with(change.command)), None)
        writes.append(change)
        change.command.changes.append(change)
        self.changes.append(change)

    def _sweep_over(self, change: Change) -> Change | None:
        identity = change.identity
        last = max((each.command.index for each in self.writes.get(identity, ())), default=-1) if self._sweeps else 0
        for sweep in self._sweeps:
            if sweep.command.index <= last or not sweep.command.runs_with(change.command):
                continue
            if sweep.identity.kind == "Namespace" and sweep.identity.name == identity.namespace != "":
                return sweep
            unnamed = not sweep.identity.name or "${" in sweep.identity.name
            if (
                unnamed
                and sweep.identity[:3] == identity[:3]
                and selects(sweep.policy.selector, mapping(change.manifest.data, "metadata", "labels")) is not False
            ):
                return sweep
        return None

    def _sketch(self, named: Named, command: Command) -> Manifest | None:
        """As much of an object as a command line tells."""
        place, word = command.location, named.kind.lower().partition(".")[0]
        if (data := named.body) is None:
            if kind := resolve_kind(named.kind):
                header = kind.api_version, kind.name
            else:
                known = ((each.api_version, each.kind) for each in self._manifests)
                header = next((each for each in known if word in (each[1].lower(), kind_of(*each).plural)), ("", ""))
            data = {"apiVersion": header[0], "kind": header[1], "metadata": {"name": named.name}}
        return (
            Manifest(data, Edit("transform", lambda _: place), rewrites=command.step.rewrites)
            if place and data["kind"]
            else None
        )
