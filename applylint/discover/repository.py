"""All the deploys of one version of the repository, in order of trust: stated, found, and guessed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from applylint.discover.finders.claims import shell_scripts
from applylint.discover.found import Found, find_deploys
from applylint.discover.guessed import guess_deploys
from applylint.discover.index import Index
from applylint.discover.kept_values import with_kept_values
from applylint.discover.nested import find_nested
from applylint.discover.stated import Statement, piped_deploy, stated_deploys
from applylint.discover.twins import Likeness
from applylint.files.tree import Tree
from applylint.paths import Object
from applylint.render.interface import NO_HELM, HelmSettings, Rendered
from applylint.source import Source
from applylint.specs.charts import Chart
from applylint.specs.deploys import DeploySpec, Skipped, Step
from applylint.specs.inputs import Input, Overlaid, Sources, unnested
from applylint.tools.helm import with_version
from applylint.unknown import is_unknown


class Guidance(NamedTuple):
    """What the user says about how things are deployed."""

    # With `--mode` or standard input, nothing is looked for.
    only: Statement | None = None
    piped: Source | None = None
    declared: tuple[Statement, ...] = ()
    # Files on the command line, which are read whatever their extension.
    named: frozenset[str] = frozenset()
    namespace: str = ""
    field_manager: str = ""
    is_excluded: Callable[[str], bool] = lambda _: False
    # The URLs under which a cluster may know this repository.
    remotes: Callable[[], list[str]] = list
    helm: HelmSettings = NO_HELM
    # `3` or `4`. Empty where it is unknown.
    helm_version: str = ""
    # The Secrets in the snapshot, among which are Argo CD's clusters.
    live_secrets: Callable[[], list[Object]] = list
    # The folder in which what the scripts deploy is kept between runs.
    scripts_cache: Callable[[], str | None] = lambda: None
    # Submodules, each with a last `/`. They deploy nothing of their own, though this repository may send their files.
    foreign: tuple[str, ...] = ()


class Repository:
    def __init__(
        self,
        index: Index,
        deploys: dict[str, DeploySpec],
        skipped: list[Skipped],
        found: Found | None = None,
        twin: "Twin | None" = None,
    ) -> None:
        self.index, self.tree, self.deploys, self.skipped = index, index.tree, deploys, skipped
        # What the finders gave, which may spare work on another version.
        self.found = found
        self._twin = twin
        self._inputs: dict[str, frozenset[str]] = {}
        self._rendered: dict[str, dict[int, Rendered]] = {}

    def rendered(self, name: str) -> list[Rendered]:
        """What each step of a deploy sends."""
        return [self.rendered_step(name, position) for position in range(len(self.deploys[name].steps))]

    def rendered_step(self, name: str, position: int) -> Rendered:
        if position not in (steps := self._rendered.setdefault(name, {})):
            step = (deploy := self.deploys[name]).steps[position]
            shared = self._twin.rendered(deploy, position) if self._twin else None
            steps[position] = shared or self.index.renderers.render_step(step, self.index.sent_by(deploy, step))
        return steps[position]

    def render_ahead(self, names: list[str], progress: Callable[[int, int], None]) -> None:
        """Have helm work on several charts of these deploys at a time."""
        steps = (step for name in names if name not in self._rendered for step in self.deploys[name].steps)
        charts = [part for step in steps for part in unnested(step.inputs) if isinstance(part, Chart)]
        if len(charts) > 1:
            from applylint.render.helm.ahead import render_ahead

            render_ahead(charts, self.index.renderers, progress)

    def inputs(self, name: str) -> frozenset[str]:
        """Every file that says what a deploy sends or how. Empty for a deploy that this version lacks."""
        if name not in self._inputs and (deploy := self.deploys.get(name)):
            places = (step.location.path for step in deploy.steps if step.location)
            self._inputs[name] = frozenset((*sent_files(self.index, deploy.steps), *places, *deploy.files))
        return self._inputs.get(name, frozenset())

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        readers = defaultdict(list)
        for name in self.deploys:
            for path in self.inputs(name):
                readers[path].append(name)
        return dict(readers)

    @property
    def files_read(self) -> Iterable[str]:
        """The inputs of all its deploys."""
        return self._readers.keys()

    def deploys_reading(self, paths: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(name for path in paths for name in self._readers.get(path, ())))

    def with_values_of(self, base: "Repository") -> "Repository":
        """Give each upgrade that has no values those that the base gave."""
        if not (changed := with_kept_values(self.deploys, base.deploys, base.tree)):
            return self
        return Repository(self.index, self.deploys | changed, self.skipped, self.found, self._twin)

    def with_deploys(self, deploys: dict[str, DeploySpec]) -> "Repository":
        """This version with other deploys. What is rendered of those that stay is kept."""
        same = {
            name
            for name, deploy in deploys.items()
            if name in self.deploys and deploy.steps is self.deploys[name].steps
        }
        if same == deploys.keys() == self.deploys.keys():
            return self
        other = Repository(self.index, deploys, self.skipped, self.found, self._twin)
        is_replaced = not same.issuperset(deploys.keys() & self.deploys.keys())
        other._rendered = (
            {name: self._rendered[name] for name in same & self._rendered.keys()} if is_replaced else self._rendered
        )
        return other


class Twin(NamedTuple):
    """Another version, which has the very same deploys."""

    repository: Repository
    likeness: Likeness

    def rendered(self, deploy: DeploySpec, position: int) -> Rendered | None:
        """Its render of a step, if that is sure to be the same. A chart may draw at random, and so may differ."""
        own = self.repository.deploys.get(deploy.name)
        if own is None or own.steps is not deploy.steps or deploy.has_chart or not self.likeness.holds():
            return None
        rendered = self.repository.rendered_step(deploy.name, position)
        return rendered if self.likeness.holds() else None


def sent_files(index: Index, steps: Iterable[Step]) -> set[str]:
    return {path for step in steps for path in index.renderers.reads(step.inputs)}


def discover(tree: Tree, guidance: Guidance, twin: Repository | None = None) -> Repository:
    """`twin` is another version of the same repository."""
    index = Index(
        tree, guidance.is_excluded, guidance.named, guidance.helm, guidance.live_secrets, guidance.scripts_cache
    )
    if guidance.only or guidance.piped:
        deploys = stated_deploys(index, guidance.only) if guidance.only and guidance.only.paths else []
        if guidance.piped:
            deploys.append(piped_deploy("-", guidance.piped, guidance.only.policy if guidance.only else None))
        return Repository(index, _by_name(deploys, guidance), [])

    if twin and (likeness := Likeness(tree, twin.index)).holds() and _finds_the_same(index, twin):
        return Repository(index, twin.deploys, twin.skipped, twin.found, Twin(twin, likeness))
    found = find_deploys(index, guidance.remotes, twin.found if twin else None)
    deploys = [deploy for deploy in found.deploys if not any(map(guidance.is_excluded, deploy.files[:1]))]
    deploys = _without_foreign(index, deploys, guidance.foreign)
    if declared := [deploy for statement in guidance.declared for deploy in stated_deploys(index, statement)]:
        deploys = _with_declared(index, declared, deploys)
    nested = find_nested(index, deploys, guidance.remotes)
    deploys += [deploy for deploy in nested if isinstance(deploy, DeploySpec)]
    guesses = list(guess_deploys(index, deploys))
    deploys += _without_foreign(index, [guess for guess in guesses if isinstance(guess, DeploySpec)], guidance.foreign)
    skipped = found.skipped + [part for part in (*nested, *guesses) if isinstance(part, Skipped)]
    skipped = [part for part in skipped if not part.path.startswith(guidance.foreign)]
    named = _by_name(deploys, guidance)
    return Repository(index, named | with_kept_values(named, named), skipped, found)


def _finds_the_same(index: Index, twin: Repository) -> bool:
    """Two things decide what is found and leave no footprint: which files are named, and which have a shebang."""
    same_scripts = set(shell_scripts(index)) == set(shell_scripts(twin.index))
    return twin.found is not None and index.named == twin.index.named and same_scripts


def _without_foreign(index: Index, deploys: list[DeploySpec], folders: tuple[str, ...]) -> list[DeploySpec]:
    """A submodule's sync stays if this repository sends it, however indirectly."""
    if not folders:
        return deploys
    foreign = {
        number
        for number, deploy in enumerate(deploys)
        if all(path.startswith(folders) for path in deploy.files[:1] or sent_files(index, deploy.steps))
    }
    while True:
        kept = [deploy for number, deploy in enumerate(deploys) if number not in foreign]
        syncs = {number: sync.file for number in foreign if (sync := deploys[number].sync)}
        sent = sent_files(index, (step for deploy in kept for step in deploy.steps)) if syncs else set()
        if not (adopted := {number for number, file in syncs.items() if file in sent}):
            return kept
        foreign -= adopted


def _with_declared(index: Index, declared: list[DeploySpec], found: list[DeploySpec]) -> list[DeploySpec]:
    """Declared deploys replace those that send only their files. What edited the files on the way still may."""
    editing = (step for deploy in found for step in deploy.steps if step.rewrites or not step.followed)
    edited = sent_files(index, editing)
    claimed = sent_files(index, (step for deploy in declared for step in deploy.steps))
    deploys = []
    for deploy in declared:
        if edited & sent_files(index, deploy.steps):
            deploy = deploy._replace(steps=tuple(step._replace(may_be_edited=True) for step in deploy.steps))
        deploys.append(deploy)
    return deploys + [deploy for deploy in found if not (sent := sent_files(index, deploy.steps)) or sent - claimed]


def _by_name(deploys: list[DeploySpec], guidance: Guidance) -> dict[str, DeploySpec]:
    named: dict[str, DeploySpec] = {}
    for deploy in deploys:
        name, copies = deploy.name, 1
        while name in named:
            copies += 1
            name = f"{deploy.name}#{copies}"
        named[name] = deploy._replace(name=name, steps=tuple(_with_flags(step, guidance) for step in deploy.steps))
    return named


def _with_flags(step: Step, guidance: Guidance) -> Step:
    """`--namespace`, `--field-manager` and `--helm-version` fill in what a step leaves open."""
    policy = step.policy
    if guidance.namespace and (not policy.namespace or is_unknown(policy.namespace)):
        # Only with `--mode` is the namespace known to be on the command itself.
        default_only = policy.default_namespace_only or guidance.only is None
        policy = policy._replace(namespace=guidance.namespace, default_namespace_only=default_only)
    if guidance.field_manager and not policy.field_manager and policy.verb != "patch":
        policy = policy._replace(field_manager=guidance.field_manager)
    if guidance.helm_version and policy.undecided:
        policy = with_version(policy, server_side=guidance.helm_version == "4")
    return step._replace(policy=policy, inputs=tuple(_in_namespace(input, policy.namespace) for input in step.inputs))


def _in_namespace(input: Input, namespace: str) -> Input:
    if isinstance(input, Sources | Overlaid):
        input = input._replace(inputs=tuple(_in_namespace(inner, namespace) for inner in input.inputs))
    if namespace and isinstance(input, Chart | Sources) and (not input.namespace or is_unknown(input.namespace)):
        return input._replace(namespace=namespace)
    return input
