"""Joins the parts of a plan for one version of the repository: its writes, the base's, the cluster and the model."""

from typing import Literal

from applylint.paths import Object
from applylint.plan.authorship import Authorship
from applylint.plan.autoscalers import Autoscalers
from applylint.plan.catalog import Catalog
from applylint.plan.claims import Claims
from applylint.plan.cluster import Cluster
from applylint.plan.edits import Edits
from applylint.plan.fallout import Cascades, Fallout
from applylint.plan.graph import Graph
from applylint.plan.listing import DeployWrites, StepWrites
from applylint.plan.lookalikes import Lookalikes
from applylint.plan.matching import UNMATCHED, Matcher
from applylint.plan.nodes import Edge, Node
from applylint.plan.obstacles import Surroundings
from applylint.plan.parts import Parts, parts_over_deploy
from applylint.plan.prior import Prior
from applylint.plan.pruning import live_reinstall_cause, pruned_by
from applylint.plan.rollouts import Rollouts
from applylint.plan.simulation import Simulation
from applylint.plan.stages import held_back
from applylint.plan.stopping import never_sent
from applylint.plan.writers import Writers
from applylint.plan.writes import Identity, Write
from applylint.render.interface import Item
from applylint.specs.deploys import ReleaseKey
from applylint.tools.helm import is_install_hook
from applylint.tools.registry import TOOLS

Action = Literal["create", "update", "unchanged", "recreate", "delete", "rejected"]


class Planner:
    def __init__(
        self, catalog: Catalog, cluster: Cluster, base: "Planner | None" = None, *, base_is_files: bool = False
    ) -> None:
        """With `base_is_files`, the base is a file or folder that the user named, and not a commit."""
        self.catalog, self.repository, self.cluster, self.base = catalog, catalog.repository, cluster, base
        self.compares_commits = base is not None and not base_is_files
        self.matcher = Matcher(catalog, base.catalog, by_name_alone=base_is_files) if base else None
        self.claims = Claims(catalog, base.repository if base else None)
        self.graph = Graph(catalog, cluster, self.claims, self)
        self.autoscalers = Autoscalers(catalog, cluster, self.graph)
        self.lookalikes = Lookalikes(self.graph, catalog)
        self.writers = Writers(catalog)
        self.rollouts = Rollouts(catalog, self.simulation)
        self.edits = Edits(self.repository, base.repository) if base else None
        self._simulations: dict[Write, Simulation] = {}
        self._surroundings: dict[str, Surroundings] = {}
        self._pruned: dict[StepWrites, list[Write]] = {}
        self._pruned_names: dict[str, set[tuple[str, str]]] = {}
        self._new_custom_kinds: dict[str, set[str]] = {}
        self._parts: dict[Node, Parts | None] = {}
        self._cascades = Cascades(base.catalog if base else None, cluster)
        # For each object that is pruned directly, once `pruned` has given it.
        self.fallouts: dict[Write, Fallout] = {}
        self._never_sent: dict[StepWrites, dict[Write, str]] = {}

    def simulation(self, write: Write) -> Simulation:
        # Work forwards, since a script may write one object too often to recurse through.
        pending: list[Write] = []
        current: Write | None = write
        while current is not None and current not in self._simulations:
            pending.append(current)
            current = current.earlier
        for current in reversed(pending):
            deploy = self.catalog.deploy(current.deploy.name)
            match = self.matcher.match(current) if self.matcher else UNMATCHED
            prior = Prior(current, self.cluster.look_up(current), match, self.base)
            earlier = self._simulations[current.earlier] if current.earlier else None
            siblings, surroundings = deploy.writes_of(current), self._surroundings_of(deploy)
            is_hook = current.policy.hook and current.policy.outside_release
            skipped = is_hook and is_install_hook(current.manifest) and self._is_upgrade(self._step_of(current))
            self._simulations[current] = Simulation(current, prior, earlier, siblings, surroundings, skipped=skipped)
        return self._simulations[write]

    def authorship(self, write: Write) -> Authorship:
        return Authorship(self.simulation(write), self.simulation)

    def state_after(self, write: Write) -> Object | None:
        return self.simulation(write).state

    def is_autoscaled(self, write: Write) -> bool:
        return any(pairing.certain for pairing in self.autoscalers.scaling(write))

    def is_pruned(self, write: Write, edge: Edge) -> bool:
        """Whether the write's deploy prunes what an edge names."""
        if (name := write.deploy.name) not in self._pruned_names:
            pruned = self.all_pruned(self.catalog.deploy(name))
            self._pruned_names[name] = {(old.identity.kind, old.identity.name) for old in pruned}
        return (edge.link.kind, edge.link.name) in self._pruned_names[name]

    def parts(self, node: Node) -> Parts | None:
        """Each of a thousand variables may ask about the keys of one ConfigMap."""
        if node not in self._parts:
            self._parts[node] = parts_over_deploy(node, self.simulation)
        return self._parts[node]

    def new_custom_kinds(self, name: str) -> set[str]:
        """The kinds of a deploy's custom resources that are not known to exist yet."""
        if name not in self._new_custom_kinds:
            custom = self.graph.sent(name).custom
            new = (node for node in custom if node.write and not self.simulation(node.write).meets_live_object)
            self._new_custom_kinds[name] = {node.kind for node in new}
        return self._new_custom_kinds[name]

    def may_be_made(self, write: Write, edge: Edge) -> bool:
        """Where the write deletes an edge's target, a chart or a custom resource that is new may take its place."""
        if self.lookalikes.may_be_made(write, edge.link.kind, edge.link.name):
            return True
        if write.policy.verb != "delete":
            # Before its first deploy, the cluster lacks all that an operator makes.
            return self.graph.is_absent(write, edge) and self.lookalikes.grants_creation(write, edge.link.kind)
        return bool(self.claims.on(write)) or "HelmRelease" in self.new_custom_kinds(write.deploy.name)

    def dropped(self, deploy: DeployWrites) -> list[Write]:
        return self.matcher.dropped(deploy) if self.matcher else []

    def pruned(self, step: StepWrites, deploy: DeployWrites) -> list[Write]:
        """What a step prunes, each sync followed by what its deletion takes with it."""
        if step not in self._pruned:
            self._pruned[step] = []
            for deletion in self._pruned_directly(step, deploy):
                fallout = self.fallouts[deletion] = self._cascades.of(deletion, step, deploy)
                self._pruned[step] += [deletion, *fallout.taken]
        return self._pruned[step]

    def _pruned_directly(self, step: StepWrites, deploy: DeployWrites) -> list[Write]:
        policy, spec = step.step.policy, deploy.spec
        tool = TOOLS[policy.tool]
        if not policy.prune or not (step.writes or deploy.passed_by or policy.prunes_to_nothing or spec.gone):
            return []
        if spec.gone and spec.sync:
            # Nothing is known to send it, and so it is taken to go with its file.
            manifest = spec.sync.manifest
            deleting = policy._replace(verb="delete", namespace=manifest.namespace, context="")
            return [deploy.new_write(step, Item(manifest, manifest.file), deleting)]
        # What could not be followed may be what keeps an object.
        if step.rendered.incomplete and not (self.matcher and self.matcher.has_same_gaps(deploy)):
            return []
        # A sync prunes what it lets go of, even where another takes that up.
        left = self.matcher.left(deploy) if self.matcher and spec.sync else self.dropped(deploy)
        if tool.needs_namespace:
            # Where the change adds the namespace, it mends an object that was never made.
            names = {write.name for write in step.writes} if left else set()
            left = [old for old in left if old.stated_namespace or not old.identity.namespace or old.name not in names]
        pruned = pruned_by(step, deploy, left, self.cluster)
        if self.reinstall_cause(deploy):
            # The uninstall comes first, whatever becomes of the install.
            return pruned
        is_refused = (self.simulation(write).refusals for write in step.writes)
        return [] if pruned and not tool.prunes_after_refusal and any(is_refused) else pruned

    def reinstall_cause(self, deploy: DeployWrites) -> ReleaseKey | None:
        """The value that has Flux uninstall a HelmRelease's release, as the base or else the snapshot shows."""
        since_base = self.matcher.reinstall_cause(deploy) if self.matcher else None
        return since_base or live_reinstall_cause(deploy, self.cluster)

    def reasons(self, write: Write) -> list[str]:
        """Why a write is rejected. Rules still judge an object below a broken document, as if that were mended."""
        if reason := write.cut_off or self._unmet_need(write):
            return [reason]
        refusals = [refusal.reason for refusal in self.simulation(write).sent.refusals]
        stopped = self._stopped_before(write)
        return [stopped, *refusals] if stopped else refusals

    def action(self, write: Write) -> Action:
        if write.policy.verb == "delete":
            return "delete"
        if self.reasons(write):
            return "rejected"
        simulation = self.simulation(write)
        if simulation.skipped:
            return "unchanged"
        if simulation.before is None:
            return "update" if write.policy.verb == "patch" else "create"
        if simulation.sent.recreated:
            return "recreate"
        return "update" if simulation.changes_something else "unchanged"

    def _step_of(self, write: Write) -> StepWrites:
        return self.catalog.deploy(write.deploy.name).steps[write.step_index]

    def _is_upgrade(self, step: StepWrites) -> bool:
        """Whether the step's release is known to be installed: the snapshot has an object of it, or else the base."""
        for write in step.writes:
            if not write.policy.release or write.policy.outside_release:
                continue
            if lookup := self.cluster.look_up(write):
                if lookup.saved and write.tool.is_own(write.policy, lookup.saved.data):
                    return True
            elif self.matcher:
                old_writes = self.matcher.match(write).writes or []
                if any(write.policy.is_same_release(old.policy) for old in old_writes):
                    return True
        return False

    def _stopped_before(self, write: Write) -> str:
        # Asking about its sync runs every write of that through the model.
        if not write.policy.release and not self.simulation(write).changes_something:
            return ""
        if (step := self._step_of(write)) not in self._never_sent:
            if write.policy.release:
                self._never_sent[step] = never_sent(step.writes, self.simulation) if self._is_upgrade(step) else {}
            else:
                self._never_sent[step] = {} if write.step.mode_guessed else held_back(step.writes, self.simulation)
        return self._never_sent[step].get(write, "")

    def all_pruned(self, deploy: DeployWrites) -> list[Write]:
        return [deletion for step in deploy.steps for deletion in self.pruned(step, deploy)]

    def _unmet_need(self, write: Write) -> str:
        """The Namespace or CRD that the snapshot shows to be absent, and that the deploy makes too late."""
        if write.step.mode_guessed or self.cluster.has(write) is not False:
            return ""
        for maker in self.catalog.deploy(write.deploy.name).late_prerequisites(write):
            if self.cluster.has(maker) is False:
                return f"{maker.name} does not exist yet"
        return ""

    def _surroundings_of(self, deploy: DeployWrites) -> Surroundings:
        def storage_class(name: str) -> Object | None:
            """As the deploy sends it, or else as the snapshot has it."""
            for context in dict.fromkeys(step.policy.context for step in deploy.spec.steps):
                writes = deploy.by_identity.get(Identity("storage.k8s.io", "StorageClass", "", name, context))
                if writes and writes[-1].sends_manifest:
                    return writes[-1].manifest.data
            snapshot = self.cluster.snapshot_for(deploy.spec)
            lookup = snapshot.find("storage.k8s.io", "StorageClass", "", name) if snapshot else None
            return lookup.saved.data if lookup and lookup.saved else None

        if deploy.name not in self._surroundings:
            version = self.cluster.version(deploy.spec)
            self._surroundings[deploy.name] = Surroundings(
                version,
                deploy.definitions.keys(),
                self.repository.index.named,
                storage_class,
            )
        return self._surroundings[deploy.name]
