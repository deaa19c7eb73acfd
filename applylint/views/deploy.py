"""A deploy, its commands and their changes as a rule sees them. Each leads to the others, so they share a file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from applylint.caching import cached_property
from applylint.discover.environments import name_different_environments
from applylint.discover.shared_values import keys_read_from
from applylint.manifests import edits
from applylint.manifests.documents import Broken
from applylint.manifests.origins import Printed
from applylint.manifests.quirks import REPEATED_KEY, UnsentText, unsent_text
from applylint.model import lifecycle
from applylint.model.lifecycle import ControllerField, Loss
from applylint.model.references import pod_spec_path
from applylint.model.refusal import Refusal
from applylint.model.versions import removal
from applylint.paths import Json, Key, Object, Path, get, text
from applylint.plan import folders, selections
from applylint.plan.authorship import Authorship
from applylint.plan.catalog import Catalog
from applylint.plan.differences import Difference
from applylint.plan.edits import is_still_written
from applylint.plan.folders import MissingFile
from applylint.plan.listing import DeployWrites, StepWrites
from applylint.plan.nodes import Edge, Node
from applylint.plan.patched import Patched, patches_of
from applylint.plan.planner import Action, Planner
from applylint.plan.prior import Level
from applylint.plan.pruning import neighbours_within
from applylint.plan.repeats import Repeat, repeats_of
from applylint.plan.simulation import Simulation
from applylint.plan.successors import Successors
from applylint.plan.writes import Identity, Write
from applylint.render.interface import IgnoredValue, LargeNumber, RenderFailure, ReplacedList, UnsetVariable
from applylint.source import Location
from applylint.specs.charts import Chart
from applylint.specs.inputs import unnested
from applylint.specs.policy import Policy
from applylint.tools.advice import Topic
from applylint.tools.helm import hook_events
from applylint.tools.registry import SYNC_KINDS, TOOLS
from applylint.tools.sending import is_client_side, manager_of
from applylint.views.assumptions import Assumption
from applylint.views.copying import ReadOnly, copied, copied_together
from applylint.views.field import Field
from applylint.views.graph import Neighbour, Reference
from applylint.views.manifest import Manifest
from applylint.views.overrides import Overrides, UnmatchedOverride
from applylint.views.released import ReleasedChange, ReleasedCommand, ReleasedDeploy


class Change(ReleasedChange, ReadOnly):
    """One write of one object, run through the model."""

    _views: "Views"
    _write: Write

    def __init__(self, views: "Views", write: Write) -> None:
        vars(self).update(_views=views, _write=write)

    @cached_property
    def _simulation(self) -> Simulation:
        return self._views.planner.simulation(self._write)

    @cached_property
    def _authorship(self) -> Authorship:
        return self._views.planner.authorship(self._write)

    # The object

    @property
    def name(self) -> str:
        """As in `Deployment/web`."""
        return self._write.name

    @cached_property
    def kind(self) -> str:
        """As in `Deployment`."""
        return self._write.manifest.kind

    @property
    def identity(self) -> Identity:
        """Which live object it is."""
        return self._write.identity

    @property
    def stated_namespace(self) -> str | None:
        """The namespace that the file or the command gives, if the kind has one."""
        return self._write.stated_namespace

    @property
    def target(self) -> str:
        """How a kubectl command names it: `deployment/web -n shop`."""
        return str(self._write.target)

    @property
    def manifest(self) -> Manifest:
        """What is sent."""
        return Manifest(self._write.manifest)

    @property
    def root(self) -> str:
        """The file or kustomization that brings it in."""
        return self._write.root

    @property
    def named(self) -> bool:
        """Whether only a command line names it, so that its manifest is a sketch."""
        return self._write.named

    @property
    def secret(self) -> bool:
        """Whether it holds a Secret's values."""
        return self._write.is_secret

    @property
    def built_in(self) -> bool:
        """Whether the server knows its kind without a CRD."""
        return self._write.schema.built_in

    @property
    def has_crd(self) -> bool:
        """Whether its CRD is known, from the repository or the snapshot."""
        return self._write.schema.definition is not None

    @property
    def runs_once(self) -> bool:
        """Whether it is a Job or a Pod, which is made anew to run again."""
        return self.kind in lifecycle.RUN_ONCE

    @property
    def loss(self) -> Loss | None:
        """What deleting it takes with it."""
        return lifecycle.loss_of(self._write.manifest.abridged) if self.built_in else None

    # How it is sent

    @cached_property
    def deploy(self) -> "Deploy":
        """The deploy that sends it."""
        return self._views.deploy(self._write.deploy.name)

    @cached_property
    def command(self) -> "Command":
        """The command that sends it."""
        return self.deploy._commands[self._write.step_index]

    @cached_property
    def policy(self) -> Policy:
        """The command's policy, as the annotations of the object and of its live copy change it."""
        return self._simulation.policy

    @property
    def client_side(self) -> bool:
        """Whether it goes by client-side apply, with the last-applied annotation."""
        return is_client_side(self.policy)

    @property
    def manager(self) -> str:
        """The field manager under which it is written."""
        return manager_of(self._write.policy)

    def advise(self, topic: Topic) -> str:
        """The tool's own next step for `adopt`, `apply-server-side`, `hand-over-replicas`, `keep`,
        `keep-contents`, `keep-the-hook`, `move`, `name-the-object`, `record-last-applied` or `stop-replacing`."""
        if topic == "keep-contents" and self.identity.group_kind in SYNC_KINDS:
            return SYNC_KINDS[self.identity.group_kind][1].advice
        return self._write.tool.advise(topic, self.policy, self._write.target)

    # What was there

    @property
    def prior(self) -> Level:
        """Where its state before the deploy is known from: `snapshot`, `base` or `none`."""
        return self._simulation.prior.level

    @property
    def exists(self) -> bool | None:
        """Whether the snapshot has it. None where no snapshot says."""
        return self._views.planner.cluster.has(self._write)

    @property
    def live(self) -> Object | None:
        """The live object before the deploy starts. None where it is absent or unknown."""
        live: Object | None = copied(self._simulation.prior.live)
        return live

    @property
    def before(self) -> Object | None:
        """The live object just before this write."""
        before: Object | None = copied(self._simulation.before)
        return before

    @cached_property
    def updates(self) -> bool:
        """Whether it meets a known live object, other than the one that the very same write left."""
        return self._simulation.updates

    @property
    def base(self) -> "Change | None":
        """The base's last write that sent this object."""
        old = self._simulation.prior.base_write
        return self._views.base.change(old) if old and self._views.base else None

    @property
    def lacks_annotation(self) -> bool:
        """Whether the live object has no last-applied annotation."""
        return self._simulation.lacks_annotation

    @property
    def owners_known(self) -> bool:
        """False where the snapshot was taken without `managedFields`."""
        return self._simulation.prior.owners_known

    @property
    def was_autoscaled(self) -> bool:
        """Whether the base had an autoscaler for it, so that its live count may be anything."""
        return self._simulation.prior.was_autoscaled

    @property
    def managed_by(self) -> str:
        """The release or the operator's object that the live object belongs to, in words."""
        return self._authorship.managing_tool(reconciles=False) or self._authorship.controlling_owner

    @property
    def synced_by(self) -> str:
        """The GitOps tool, other than its own, that keeps the live object in sync."""
        return self._authorship.managing_tool(reconciles=True)

    # What happens

    @property
    def action(self) -> Action:
        """`create`, `update`, `unchanged`, `recreate`, `delete` or `rejected`, as in a plan."""
        return self._views.planner.action(self._write)

    @property
    def is_unchanged(self) -> bool:
        """Whether its `action` is `unchanged`, at less cost than that."""
        return not self._simulation.changes_something and self.action == "unchanged"

    @property
    def reasons(self) -> list[str]:
        """Why it is rejected, as in a plan."""
        return self._views.planner.reasons(self._write)

    @property
    def after(self) -> Object | None:
        """What the server stores. None where it refuses or deletes."""
        after: Object | None = copied(self._simulation.after)
        return after

    @property
    def fresh(self) -> Object | None:
        """What the same manifest would make on an empty cluster."""
        fresh: Object | None = copied(self._simulation.fresh)
        return fresh

    def after_without(self, *path: str | int | Key) -> Object | None:
        """What the server would store if the manifest lacked this field."""
        after: Object | None = copied(self._simulation.after_without(path))
        return after

    @property
    def would_change(self) -> bool:
        """Whether applying the manifest, however it is really sent, would change the live object."""
        return self._simulation.would_change

    @property
    def refusals(self) -> tuple[Refusal, ...]:
        """Why the tool or the server says no. None of them rests on an unknown value."""
        return self._simulation.refusals

    def refused_for(self, *causes: str) -> list[Refusal]:
        """The refusals with these causes."""
        refusals = self._simulation.refusals
        return [refusal for refusal in refusals if refusal.cause in causes] if refusals else []

    @property
    def overridden(self) -> tuple[Refusal, ...]:
        """The refusals that make a forced apply delete the object and create it again."""
        return self._simulation.sent.overridden if self.updates else ()

    @property
    def unchecked_fields(self) -> list[Refusal]:
        """The unknown fields that are silently dropped, by the tool or where validation is switched off."""
        return self._simulation.unchecked_fields

    @property
    def successor_version(self) -> str:
        """The apiVersion that took the place of its own, if that was removed."""
        _, successor = removal(self._write.manifest.api_version, self.kind) or ("", "")
        return successor

    # Its fields

    def at(self, *path: str | int | Key) -> Location:
        """The line that wrote a field, through any patch. With no path, the object's `kind`."""
        return self._write.manifest.at(*path)

    def field(self, *path: str | int | Key) -> Field:
        """One field."""
        return Field(self, self._authorship, path)

    def find(self, name: str, data: Json = None, path: Path = ()) -> Iterator[Field]:
        """Each field with this name, at any depth of the manifest or of other data such as `before`."""
        data = self._write.manifest.data if data is None and not path else data
        return (self.field(*found) for found in _paths_to(name, data, path))

    @property
    def differences(self) -> list[Difference]:
        """What it changes in the live object, less the fields whose new value is unknown."""
        return [Difference._make(map(copied, difference)) for difference in self._simulation.differences]

    @property
    def leftovers(self) -> list[Field]:
        """The fields that an earlier deploy sent, that the manifest no longer has, and that stay all the same."""
        return [self.field(*path) for path in self._authorship.leftovers]

    @property
    def lost_by_deletion(self) -> list[Field]:
        """What others wrote into the live object, and deleting it takes for good."""
        return [self.field(*path) for path in self._authorship.lost_by_deletion]

    @property
    def exported(self) -> list[Field]:
        """The fields of the manifest that only the server sets, such as `resourceVersion`."""
        return [self.field(*path) for path in lifecycle.exported_paths(self._write.manifest.abridged)]

    @property
    def fixed_by_server(self) -> Field | None:
        """The field that the server fills in for this kind, and that cannot change after that."""
        name = lifecycle.FIXED_BY_SERVER.get(self.kind)
        return self.field("spec", name) if name else None

    @property
    def controller_fields(self) -> list[ControllerField]:
        """The fields of the manifest that a controller fills in."""
        return list(lifecycle.controller_fields(self._write.as_sent(self._write.manifest.abridged)))

    @property
    def repeats(self) -> list[Repeat]:
        """The list entries that share a merge key, in the manifest or in the live object."""
        return repeats_of(self._simulation)

    @property
    def patches(self) -> list[Patched]:
        """The patch that the command sends, or the kustomize patches that shaped the object. They share parts."""
        if not (self._write.manifest.parent or self._write.step.patch):
            return []
        copies: dict[int, Json] = {}
        return [
            Patched._make(copied_together(part, copies) for part in patch) for patch in patches_of(self._simulation)
        ]

    @property
    def drawn(self) -> list[Field]:
        """The values of a Secret that its chart draws at random at each deploy."""
        *_, first = self._write.manifest.history()
        return [self.field(*path) for path in first.origin.drawn] if isinstance(first.origin, Printed) else []

    @property
    def unsent_text(self) -> list[UnsentText]:
        """What its document has, and kubectl's reader drops."""
        if self._write.manifest.deferred and self._simulation.skips_schemas:
            return []
        return [unsent._replace(lost=copied(unsent.lost)) for unsent in unsent_text(self._write.manifest)]

    # Other writes

    @property
    def earlier(self) -> "Change | None":
        """The same deploy's last write of this object."""
        return self._views.change(self._write.earlier) if self._write.earlier else None

    @property
    def writers(self) -> "list[Change]":
        """Every other write of this object, in this deploy or in another that evidently reaches it."""
        return self._views.changes(self._views.planner.writers.of(self._write))

    @property
    def unlike_writers(self) -> "list[Change]":
        """Those of `writers` with another tool, verb or side. It costs less where many deploys send the object."""
        return self._views.changes(self._views.planner.writers.of(self._write, only_unlike=True))

    @property
    def claimants(self) -> "list[Change]":
        """The writes of this object by other syncs that evidently reach the same cluster."""
        return self._views.changes(self._views.planner.claims.on(self._write))

    def is_alternative_to(self, other: "Change") -> bool:
        """Whether nothing is known to send the two, and their files are named for different environments."""
        return self._write.deploy.guessed and name_different_environments(self.at().path, other.at().path)

    @property
    def tenants(self) -> "list[Change]":
        """For a Namespace that a sync deletes: what the syncs of its cluster still send into it, charts aside."""
        return self._views.changes(self._views.planner.claims.within(self._write))

    @property
    def fallout(self) -> "Fallout | None":
        """For an object that is pruned: what else that deletes. None for one that only goes with another."""
        found = self._views.planner.fallouts.get(self._write)
        return Fallout._make(map(self._views.changes, found)) if found else None

    @property
    def is_still_written(self) -> bool:
        """For a deletion: whether the repository keeps the text that the object came from."""
        planner = self._views.planner
        is_moved = planner.edits is not None and planner.edits.has_moved(self._write)
        return is_moved or is_still_written(self._write, planner.repository)

    @property
    def edit(self) -> Location | None:
        """For a deletion: the edited line that takes the object out of its deploy, if one evidently does."""
        found = self._views.planner.edits
        return found.behind(self._write) if found else None

    @property
    def late_prerequisites(self) -> "list[Change]":
        """The writes of its Namespace and its CRD that a new cluster gets too late for it."""
        return self._views.changes(self.deploy._writes.late_prerequisites(self._write))

    # The graph of references

    @property
    def pod_spec(self) -> Field | None:
        """Its pod spec, if it has one."""
        path = pod_spec_path(self._write.manifest.abridged)
        return self.field(*path) if path else None

    @property
    def references(self) -> "list[Reference]":
        """The objects that it names."""
        if self._write.named or not self._write.sends_manifest:
            return []
        node = self._views.planner.graph.node(self._write)
        return [Reference(self._views, self._write, Edge(node, link)) for link in node.links]

    @property
    def referenced_by(self) -> "list[Reference]":
        """The references to it in the state that the deploy leaves, the snapshot's objects included."""
        graph = self._views.planner.graph
        edges = (edge for edge in graph.edges_to(self._write) if edge.surely_means(graph.node(self._write)))
        return [Reference(self._views, self._write, edge) for edge in edges]

    @property
    def referrers(self) -> "list[Neighbour]":
        """The objects that refer to it. For a Namespace, the workloads in it."""
        graph = self._views.planner.graph
        if self.kind == "Namespace":
            return self._neighbours(graph.workloads_in(self._write))
        return list(dict.fromkeys(reference.source for reference in self.referenced_by))

    @property
    def namespace_object(self) -> "Neighbour | None":
        """Its Namespace, where a deploy or the snapshot has that, and no script sets its level by hand."""
        return next(iter(self._neighbours([self._views.planner.graph.namespace_of(self._write)])), None)

    @property
    def selected(self) -> "list[Neighbour] | None":
        """The workloads whose pods a Service selects. None where it has no selector, or that is not known."""
        found = selections.selected(self._write, self._views.planner)
        return None if found is None else self._neighbours(found)

    @property
    def selected_before(self) -> "list[Neighbour]":
        """The workloads that it selected in the base or the snapshot, as they were then."""
        return self._neighbours(selections.selected_before(self._write, self._views.planner))

    @property
    def deserted_services(self) -> "list[Neighbour]":
        """The Services that only the snapshot has, and that lose their last pods by this workload's new labels."""
        return self._neighbours(selections.deserted_by(self._write, self._views.planner))

    @property
    def nearly_selected(self) -> "Neighbour | None":
        """A workload of its deploy that no Service selects, and whose pods nearly fit its selector."""
        selector = selections.selector_of(self._write.manifest.data)
        return next(iter(self._neighbours([self._views.planner.lookalikes.of_pods(self._write, selector)])), None)

    def _neighbours(self, nodes: Iterable[Node | None]) -> "list[Neighbour]":
        return [Neighbour(self._views, self._write, node) for node in nodes if node]

    @property
    def changed_keys(self) -> list[str]:
        """The keys of a ConfigMap or a Secret whose values it changes, adds or takes away."""
        return self._simulation.changed_keys

    @property
    def runs_at_install(self) -> bool:
        """False for a hook that only an upgrade runs."""
        events = hook_events(self._write.manifest) if self._write.policy.release else ()
        return not events or any(event.endswith("-install") for event in events)

    @property
    def runs_at_upgrade(self) -> bool:
        """False for a hook that only an install runs."""
        events = hook_events(self._write.manifest) if self._write.policy.release else ()
        return not events or any(event.endswith("-upgrade") for event in events)

    @property
    def always_rolls(self) -> bool:
        """Whether each run of the deploy may replace its pods: by a restart, Keel or an unknown value."""
        return self._views.planner.rollouts.always_rolls(self._write)

    @property
    def autoscalers(self) -> "list[Autoscaler]":
        """What scales it, in the repository or in the snapshot."""
        found = []
        for pairing in self._views.planner.autoscalers.scaling(self._write):
            least, most = copied(pairing.bounds)
            change = self._views.change(pairing.write) if pairing.write else None
            data = copied(pairing.data)
            found.append(Autoscaler(pairing.name, least, most, data, change, pairing.certain, pairing.candidates))
        return found


def _paths_to(name: str, data: Json, path: Path) -> Iterator[Path]:
    if isinstance(data, list):
        for position, entry in enumerate(data):
            if isinstance(entry, dict):
                key = text(entry, "name")
                yield from _paths_to(name, entry, (*path, (("name", key),) if key else position))
    elif isinstance(data, dict):
        for key, value in data.items():
            if key == name:
                yield (*path, key)
            elif isinstance(value, dict | list) and key not in ("metadata", "status"):
                yield from _paths_to(name, value, (*path, key))


class Fallout(NamedTuple):
    """What pruning a sync, such as an Application or a HelmRelease, does to the objects that it deployed."""

    taken: list[Change]
    """The deletions that follow, those of further syncs and of their objects among them."""
    left: list[Change]
    """The objects that stay, and that it no longer manages."""
    unread: list[Change]
    """The deleted syncs whose objects are not all known."""
    syncs: list[Change]
    """Those of `taken` that are syncs themselves."""


class Reinstall(NamedTuple):
    """Why Flux uninstalls a HelmRelease's release. What goes is among its command's `pruned`."""

    cause: str
    """What has changed, and its new value: the release name, a namespace or the chart name."""
    location: Location
    """The line that sets it."""
    is_unread: bool
    """Whether the release may have more objects than are known."""


class Autoscaler(NamedTuple):
    """A HorizontalPodAutoscaler or a KEDA ScaledObject of some workload."""

    name: str
    """As in `HorizontalPodAutoscaler/web`."""
    least: Json
    """Its fewest pods."""
    most: Json
    """Its most pods."""
    data: Object
    """All of it."""
    change: Change | None
    """The write that sends it. None where only the cluster has it."""
    certain: bool = True
    """False where only its target's name pairs it with the workload."""
    candidates: int = 1
    """How many workloads in the repository it could mean."""

    @property
    def assumes(self) -> list[Assumption]:
        """What a finding that rests on this pairing assumes."""
        if self.certain:
            return []
        return [Assumption.SAME_CLUSTER if self.candidates == 1 else Assumption.THIS_TARGET]

    @property
    def location(self) -> Location | None:
        """Where it names its target."""
        return self.change.at("spec", "scaleTargetRef", "name") if self.change else None

    @property
    def related(self) -> dict[str, Location | None]:
        """It as a finding's related place."""
        has_bounds = isinstance(self.least, int) and isinstance(self.most, int)
        effect = f"keeps it between {self.least} and {self.most}" if has_bounds else "scales it"
        return {f"{self.name} {effect}": self.location}


class Command(ReleasedCommand, ReadOnly):
    """One kubectl command, or one sync of a GitOps tool."""

    _deploy: "Deploy"
    _step: StepWrites

    def __init__(self, deploy: "Deploy", step: StepWrites) -> None:
        vars(self).update(_deploy=deploy, _step=step)

    @property
    def _planner(self) -> Planner:
        return self._deploy._views.planner

    @property
    def deploy(self) -> "Deploy":
        """The deploy that it is part of."""
        return self._deploy

    @property
    def index(self) -> int:
        """Its place among that deploy's commands, from 0."""
        return self._step.index

    @property
    def text(self) -> str:
        """As it is written, on one line. Empty for a guess."""
        return self._step.step.text

    @property
    def location(self) -> Location | None:
        """Where it stands. None for a guess."""
        return self._step.step.location

    @property
    def related(self) -> dict[str, Location | None]:
        """It as a finding's related place."""
        return {self.text: self.location}

    @property
    def policy(self) -> Policy:
        """Its verb and flags."""
        return self._step.step.policy

    @property
    def keeps_inventory(self) -> bool:
        """Whether its tool remembers what it has sent and manages it from then on, as opposed to a lone command."""
        return TOOLS[self.policy.tool].keeps_inventory

    @property
    def reconciles(self) -> bool:
        """Whether its tool runs again and again, so that it retries, and is meant to undo changes in the cluster."""
        return TOOLS[self.policy.tool].reconciles

    @property
    def conditional(self) -> bool:
        """Whether it stands in an arm of an `if` or a `case`."""
        return bool(self._step.step.branches)

    @property
    def tolerated(self) -> bool:
        """Whether the script expects it to fail at times, as before `||`."""
        return self._step.step.tolerated

    @property
    def fallback(self) -> bool:
        """Whether it runs only where the command before it has failed."""
        return self._step.step.fallback

    @property
    def usage_error(self) -> str:
        """Why the program refuses its flags. Empty where it takes them."""
        return self._step.step.usage_error

    def runs_with(self, other: "Command") -> bool:
        """False for commands in different arms of one `if` or `case`."""
        return self._step.step.runs_with(other._step.step)

    def always_runs_with(self, other: "Command") -> bool:
        """Whether it runs whenever the other does."""
        return set(self._step.step.branches) <= set(other._step.step.branches)

    @cached_property
    def _changes(self) -> list[Change]:
        return self._deploy._views.changes(self._step.writes)

    @property
    def changes(self) -> list[Change]:
        """Its writes in order, with patches and deletions."""
        return list(self._changes)

    @property
    def pruned(self) -> list[Change]:
        """The deletions that its pruning makes, with those that follow from them."""
        return self._deploy._views.changes(self._planner.pruned(self._step, self._deploy._writes))

    def would_prune(self) -> list[Change]:
        """The writes of other deploys whose objects lie within its pruning."""
        return self._deploy._views.changes(neighbours_within(self._step, self._deploy._writes, self._planner.catalog))

    @property
    def filtered(self) -> list[Manifest]:
        """The objects that its selector keeps it from sending."""
        return [Manifest(manifest) for manifest in self._step.filtered]

    def patched_value(self, *path: str | int | Key) -> Json:
        """What it sets a field to, where it is a `patch`, `scale` or `set`."""
        patch = self._step.step.patch
        return copied(get(patch.body, *path)) if patch else None

    @property
    def broken(self) -> list[Broken]:
        """Its documents that cannot be read."""
        return list(self._step.rendered.broken)

    @property
    def build_failures(self) -> list[tuple[str, Location]]:
        """Why its kustomization cannot be built, and where."""
        failures = list(self._step.rendered.failures)
        # A build does not look for repeated keys in deferred schemas.
        for change in self._changes:
            manifest = change._write.manifest
            if manifest.deferred and manifest.document and manifest.document.syntax == "kustomize":
                failures += [(REPEATED_KEY, unsent.location) for unsent in change.unsent_text]
        return failures

    @property
    def render_failures(self) -> list[RenderFailure]:
        """Why its chart gives no objects."""
        return list(self._step.rendered.render_failures)

    @property
    def unset_variables(self) -> list[UnsetVariable]:
        """The variables that it fills in, and has no value for."""
        return list(self._step.rendered.unset_variables)

    @property
    def ignored_values(self) -> list[IgnoredValue]:
        """The values that it sets for a chart, and that have no effect."""
        values = [value for review in self._step.rendered.reviews for value in review.ignored_values]
        paths = {value.location.path for value in values if value.why == "unread"}
        read = {(path, key) for path in paths for key in keys_read_from(path, catalog_of(self._deploy).repository)}
        return [value for value in values if value.why != "unread" or (value.location.path, value.key) not in read]

    @property
    def unmatched_overrides(self) -> list[UnmatchedOverride]:
        """The `images` entries and patch targets of its kustomize builds that match nothing."""
        views = self._deploy._views
        base = views.base.overrides if views.base else None
        return list(views.overrides.unmatched(self._step.rendered.overrides, base))

    @property
    def reuses_values(self) -> bool:
        """Whether it keeps the deployed chart's defaults, as `--reuse-values` does."""
        return any(isinstance(part, Chart) and part.reuses_values for part in unnested(self._step.step.inputs))

    @property
    def replaced_lists(self) -> list[ReplacedList]:
        """The lists that it sets for a chart in place of a default list."""
        reviews = self._step.rendered.reviews
        return [ReplacedList._make(map(copied, found)) for review in reviews for found in review.replaced_lists]

    @property
    def large_numbers(self) -> list[LargeNumber]:
        """The numbers among its chart's values that may be printed with an exponent."""
        return [number for review in self._step.rendered.reviews for number in review.large_numbers]

    @property
    def new_build_failures(self) -> list[tuple[str, Location]]:
        """Those of `build_failures` that the base did not have, and that nothing is known to mend at deploy time."""
        if not self._step.rendered.failures or (base := self._planner.base) is None:
            return []
        from applylint.plan.builds import new_failures

        return new_failures(self._step, self._planner.repository, base.repository)

    @property
    def missing_files(self) -> list[MissingFile]:
        """What it needs, and the repository lacks."""
        base = self._planner.base.repository if self._planner.base else None
        return list(folders.missing_files(self._step.step, self._planner.repository, base))

    @property
    def folders(self) -> list[str]:
        """The folders that it sends with `-f`."""
        return [folder.path for folder in folders.folders_of(self._step.step, self._planner.repository.tree)]

    def passed_over(self) -> list[Manifest]:
        """An object of each file in those folders that is not read, and that nothing else deploys."""
        return [Manifest(manifest) for manifest in folders.passed_over(self._step.step, self._planner.repository)]

    def left_out(self) -> list[Manifest]:
        """An object of each new file that nothing deploys, in a folder whose files its deploy names one by one."""
        if not self._planner.base:
            return []
        spec, base = self._deploy._writes.spec, self._planner.base.repository
        return [Manifest(new) for new in folders.left_out(self._step.step, spec, self._planner.repository, base)]

    def unreadable(self) -> list[Location]:
        """The files in those folders that are read, and that are no manifests."""
        return folders.mistaken_for_manifests(self._step, self._planner.repository.tree)

    def with_flag(self, flag: str) -> edits.Splice | None:
        """An edit that adds a flag after its verb, for a `Fix`."""
        return edits.add_flag(self.location, self.policy.verb, flag) if self.location else None


class Deploy(ReleasedDeploy, ReadOnly):
    """Commands that run in order and evidently share a cluster."""

    _views: "Views"
    _writes: DeployWrites

    def __init__(self, views: "Views", writes: DeployWrites) -> None:
        vars(self).update(_views=views, _writes=writes)

    @cached_property
    def _commands(self) -> list[Command]:
        return [Command(self, step) for step in self._writes.steps]

    @cached_property
    def _changes(self) -> list[Change]:
        return self._views.changes(self._writes.writes)

    @property
    def name(self) -> str:
        """As `applylint deploys` lists it."""
        return self._writes.name

    @property
    def is_variant(self) -> bool:
        """Whether it is one of several that a script makes, as `deploy.sh[prod]` is."""
        return self.name.endswith("]")

    @property
    def gone(self) -> bool:
        """Whether only the base has it. It then sends nothing."""
        return self._writes.spec.gone

    @property
    def pushed_images(self) -> dict[str, Location]:
        """The images that its script or pipeline pushes under a fixed name, each with its command."""
        return dict(self._writes.spec.pushes)

    @property
    def has_base(self) -> bool:
        """Whether the run has a base."""
        return self._views.base is not None

    @property
    def kubernetes_version(self) -> str:
        """The cluster's version, or nothing where it is unknown."""
        return self._views.planner.cluster.version(self._writes.spec)

    @property
    def commands(self) -> list[Command]:
        """Its commands in order."""
        return list(self._commands)

    @property
    def changes(self) -> list[Change]:
        """Its writes in order, with patches and deletions."""
        return list(self._changes)

    def changes_named(self, name: str) -> list[Change]:
        """Its writes of the objects with a name such as `Deployment/web`, in any namespace."""
        return list(self._by_name.get(name, ()))

    @cached_property
    def _by_name(self) -> dict[str, list[Change]]:
        by_name: dict[str, list[Change]] = {}
        for change in self._changes:
            by_name.setdefault(change.name, []).append(change)
        return by_name

    def writes_of(self, change: Change) -> list[Change]:
        """Its writes of the same object, in order."""
        writes = self._writes.writes_of(change._write)
        return [change if write is change._write else self._views.change(write) for write in writes]

    @property
    def dropped(self) -> list[Change]:
        """The base's writes of the objects that nothing sends or deletes any more."""
        return self._views.base.changes(self._views.planner.dropped(self._writes)) if self._views.base else []

    @property
    def reinstall(self) -> "Reinstall | None":
        """For a HelmRelease: the edit that has Flux uninstall its release and install it anew, if there is one."""
        planner = self._views.planner
        if (key := planner.reinstall_cause(self._writes)) is None:
            return None
        # What the base sent is taken to be pruned only where both versions are read.
        is_unread = planner.catalog.is_incomplete(self.name)
        if planner.base and self.name in planner.base.repository.deploys:
            is_unread |= planner.base.catalog.is_incomplete(self.name)
        return Reinstall(f"{key.title} `{key.value}`", key.location, is_unread)

    def successors(self, old: Change) -> list[Change]:
        """What takes the place of a dropped or pruned object: a new one of its kind, or itself outside the release."""
        return self._views.changes(self._successors.of(old.identity))

    @cached_property
    def _successors(self) -> Successors:
        return Successors(self._writes, self._views.planner.simulation)

    def users_of(self, old: Change) -> list[Neighbour]:
        """The objects that still refer to one that it has dropped."""
        graph, write = self._views.planner.graph, old._write
        sources = dict.fromkeys(edge.source for edge in graph.edges_to(write) if edge.surely_means(graph.node(write)))
        return [Neighbour(self._views, write, source) for source in sources]

    def may_have_handed_over(self, old: Change) -> bool:
        """For a dropped object: whether its text stays, and the change adds a deploy command that is not followed."""
        planner = self._views.planner
        if planner.base is None or old._write.deploy.sync or not is_still_written(old._write, planner.repository):
            return False
        now, before = (
            {(part.path, part.reason) for part in repository.skipped if part.category == "command" and part.deployed}
            for repository in (planner.repository, planner.base.repository)
        )
        return bool(now - before)

    def existing(self, change: Change) -> bool | None:
        """Whether its snapshot has the object, which may be one of the base's. None where no snapshot says."""
        return self._views.planner.cluster.has(change._write)


class Views:
    """Keeps one view of each write and each deploy of a planner, so that rules can compare them with `is`."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.base = Views(planner.base) if planner.base else None
        self.overrides = Overrides(planner.repository)
        self._changes: dict[Write, Change] = {}
        self._deploys: dict[str, Deploy] = {}

    def change(self, write: Write) -> Change:
        if write not in self._changes:
            self._changes[write] = Change(self, write)
        return self._changes[write]

    def changes(self, writes: Iterable[Write]) -> list[Change]:
        return [self._changes.get(write) or self.change(write) for write in writes]

    def deploy(self, name: str) -> Deploy:
        if (view := self._deploys.get(name)) is None:
            view = self._deploys[name] = Deploy(self, self.planner.catalog.deploy(name))
        return view


# The engine and the reports look behind a view. Rules cannot import these.


def write_of(change: Change) -> Write:
    return change._write


def simulation_of(change: Change) -> Simulation:
    return change._simulation


def step_of(command: Command) -> StepWrites:
    return command._step


def writes_of(deploy: Deploy) -> DeployWrites:
    return deploy._writes


def catalog_of(deploy: Deploy) -> Catalog:
    return deploy._views.planner.catalog


def is_incomplete(deploy: Deploy) -> bool:
    return deploy._views.planner.catalog.is_incomplete(deploy.name)


def base_writes_of(deploy: Deploy) -> DeployWrites | None:
    matcher = deploy._views.planner.matcher
    return matcher.old_version(deploy.name) if matcher else None
