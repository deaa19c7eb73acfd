"""One reading of a script, target or job, and what it has found so far."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from applylint import limits
from applylint.discover.masking import mask
from applylint.discover.shell.budget import ScriptBudget, ScriptLimitError
from applylint.discover.shell.disk import Disk
from applylint.discover.shell.unknowns import shown, unknown
from applylint.errors import UnreadableError
from applylint.files.tree import Tree
from applylint.source import Location, Source
from applylint.specs.charts import Chart
from applylint.specs.deploys import Skipped, Step

ENVIRONMENTS = (
    *("dev", "develop", "development", "qa", "uat", "test", "stage", "staging"),
    *("preprod", "pre-prod", "preproduction", "pre-production", "prod", "production"),
)


class CommandFiles(NamedTuple):
    """The files of a repository that hold commands."""

    tree: Tree
    # For each of them, the name of the finder that claims it.
    formats: Mapping[str, str]
    # Those of them that may lead to a deploy.
    deploying: frozenset[str]


class Choice(NamedTuple):
    """One way to settle unknowns. Its bindings give a variable its value, or a statement the number of its arm."""

    label: str
    bindings: dict[str, str]
    # The file or folder that it makes a word mean.
    path: str = ""


class ThrowawayCluster(NamedTuple):
    """A cluster that the script makes for a test."""

    tool: str
    location: Location
    branches: tuple[tuple[int, int], ...]


class Reading:
    def __init__(self, command_files: CommandFiles, bindings: dict[str, str], budget: ScriptBudget) -> None:
        self.tree, self.formats, self.deploying = command_files
        self.bindings, self.budget = bindings, budget
        self.disk = Disk()
        self.steps: list[Step] = []
        self.skipped: list[Skipped] = []
        # Some command could not be followed.
        self.partial = False
        # The files that were read, in order.
        self.files: dict[str, None] = {}
        # The names of the scripts, targets and jobs that it calls.
        self.called: set[str] = set()
        # The files, functions and jobs that are being read now, which stops a recursion.
        self.active: list[Hashable] = []
        # The folders that START may be, the likeliest first.
        self.starts = ["."]
        # The ways to settle the first unknown that several things fit. Each is then read as a deploy of its own.
        self.choices: list[Choice] = []
        # The same, among the ways that may lead to more deploy commands.
        self.leads: list[Choice] = []
        # For a variable that the arms of a statement set differently, the choice of each arm.
        self.alternatives: dict[str, list[Choice]] = {}
        # The variables whose defaults name an environment, with those defaults.
        self.defaults: dict[str, str] = {}
        self.throwaway_clusters: list[ThrowawayCluster] = []
        # The places of the steps that follow a login, and so go to no throwaway cluster.
        self.logged_in: set[Location] = set()
        # How many commands it has followed.
        self.commands = 0
        # How often `kubectl get` or the like has asked the cluster.
        self.probes = 0
        # The addresses that `helm repo add` has named.
        self.chart_repositories: dict[str, str] = {}
        # See `DeploySpec`.
        self.pushes: dict[str, Location] = {}
        self.restarts: list[str] = []
        self.sets_pod_security = False
        # The objects that it gives Helm's marks, as in `Policy.marked`.
        self.marked_for_helm: list[tuple[str, str]] = []
        # The archives that `helm package` has made, by patterns of their paths, since parts may be unknown.
        self.chart_archives: dict[str, Chart] = {}
        self._numbers = 0

    def unknown(self, name: str) -> str:
        """The value that this reading has chosen for an unknown, or else its stand-in."""
        return self.bindings.get(name, unknown(name))

    def default(self, name: str, value: str) -> str:
        """A default that the caller may override. Where it names an environment, the others are read too."""
        if value not in ENVIRONMENTS:
            return value
        self.defaults.setdefault(name, value)
        return self.bindings.get(name, value)

    def offer(self, choices: list[Choice]) -> None:
        if not self.leads and not any(name in self.bindings for choice in choices for name in choice.bindings):
            self.choices = self.choices or choices
            self.leads = [choice for choice in choices if not choice.path or choice.path in self.deploying]

    def skip(self, location: Location, reason: str, content: str = "", inputs: tuple[str, ...] = ()) -> None:
        part = Skipped(location.path, mask(shown(reason)), "command", location.line, content=content, inputs=inputs)
        self.skipped.append(part)
        self.partial = True

    def read(self, path: str, any_length: bool = False) -> Source | None:
        try:
            source = self.tree.source(path)
        except UnreadableError as error:
            self.skipped.append(Skipped(path, str(error), "unreadable"))
            self.partial = True
            self.disk.doubt()
            return None
        if len(source.text) > limits.SCRIPT_CHARACTERS and not any_length:
            raise ScriptLimitError(f"{path} is longer than the limit of {limits.SCRIPT_CHARACTERS:,} characters")
        self.files[path] = None
        return source

    @contextmanager
    def inside(self, key: Hashable) -> Iterator[None]:
        self.active.append(key)
        yield
        self.active.pop()

    def new_number(self) -> int:
        """A number that no other statement or temporary file of this reading has."""
        self._numbers += 1
        return self._numbers

    def amend(self, first: int, change: Callable[[Step], Step]) -> None:
        """Change the steps from this position on."""
        if count := len(self.steps) - first:
            self.budget.spend(10 * count)
            self.steps[first:] = map(change, self.steps[first:])

    def tolerate(self, first: int) -> None:
        """The steps from this position on may fail without stopping the script."""
        self.amend(first, lambda step: step._replace(tolerated=True))

    def mark_as_fallback(self, first: int) -> None:
        """The steps from this position on run only after a failure."""
        self.amend(first, lambda step: step._replace(fallback=True))
