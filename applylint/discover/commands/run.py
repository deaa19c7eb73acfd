"""One reading of a script, target or job: what it has found so far, and what the shell would hold at this point."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from applylint import limits
from applylint.discover.commands.masking import mask
from applylint.discover.commands.values import Status, Stream
from applylint.errors import UnreadableError
from applylint.files.tree import Tree
from applylint.source import Location, Source
from applylint.specs.deploys import Skipped, Step
from applylint.unknown import Rewrite

if TYPE_CHECKING:
    from tree_sitter import Node

    from applylint.discover.commands.syntax import Script

# Stand-ins for two absolute paths: the repository's root, and a working folder that nothing states.
ROOT = "/.repository"
START = "/.start"
# The state that is kept among the variables, so that branches merge it alike.
CONTEXT, NAMESPACE, CREDENTIALS = "kubectl context", "kubectl namespace", "kubectl credentials"


class LimitError(Exception):
    """A script costs more than any real one would."""


class Choice(NamedTuple):
    """One way to settle unknowns: values by variable, or an arm by statement."""

    label: str
    bindings: dict[str, str]


class Budget:
    def __init__(self) -> None:
        self.left, self.depth = limits.SHELL_WORK * 200, 0

    def refill(self) -> None:
        """Each reading earns a little, so that a file with many honest jobs or environments stays within bounds."""
        self.left += 2000

    def spend(self, characters: int = 200) -> None:
        self.left -= characters
        if self.left < 0:
            raise LimitError(f"it expands past the limit of {limits.SHELL_WORK:,} commands")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.spend(50)
        if self.depth >= limits.SHELL_NESTING:
            raise LimitError(f"it is nested deeper than the limit of {limits.SHELL_NESTING}")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1


class Run:
    def __init__(self, tree: Tree, formats: dict[str, str], bindings: dict[str, str], budget: Budget) -> None:
        self.tree, self.formats, self.bindings, self.budget = tree, formats, bindings, budget
        self.steps: list[Step] = []
        self.skipped: list[Skipped] = []
        self.partial = False
        self.files: dict[str, None] = {}
        # The names of the scripts, targets and jobs that it calls, and of those that are being read now.
        self.called: set[str] = set()
        self.active: list[object] = []
        # The folders that START may be, the likeliest first.
        self.starts = ["."]
        # The first unknown that several things fit. Each choice is then read as a deploy of its own.
        self.choices: list[Choice] = []
        # For a variable that the arms of a statement set differently, the choice of each arm.
        self.alternatives: dict[str, list[Choice]] = {}
        # Files that the script makes, folders that it copies, and changes that it makes in place.
        self.written: dict[str, Stream] = {}
        self.writers: dict[str, object] = {}
        self.copies: dict[str, str] = {}
        self.edits: dict[Rewrite, None] = {}
        self.kustomize_edits = Stream()
        # Paths whose presence the script tests, and so does not count on.
        self.optional: set[str] = set()
        # What made a test cluster, in which arms, and the steps that evidently go to another cluster.
        self.throwaway: list[tuple[str, Location, tuple[tuple[int, int], ...]]] = []
        self.credentialed: set[Location] = set()
        # The names of the files that may lead to kubectl, which spare a listing the targets that cannot.
        self.leads: set[str] = set()
        self.statements = self.probes = 0

    def unknown(self, name: str) -> str:
        return self.bindings.get(name, f"${{{name}}}")

    def offer(self, choices: list[Choice]) -> None:
        if not self.choices and not any(name in self.bindings for choice in choices for name in choice.bindings):
            self.choices = choices

    def skip(self, location: Location, reason: str) -> None:
        self.skipped.append(Skipped(location.path, mask(reason), "command", location.line))
        self.partial = True

    def read(self, path: str, any_length: bool = False) -> Source | None:
        try:
            source = self.tree.source(path)
        except UnreadableError as error:
            self.skipped.append(Skipped(path, str(error), "unreadable"))
            self.partial = True
            return None
        if len(source.text) > limits.SCRIPT_CHARACTERS and not any_length:
            raise LimitError(f"{path} is longer than the limit of {limits.SCRIPT_CHARACTERS:,} characters")
        self.files[path] = None
        return source

    def statement(self) -> int:
        self.statements += 1
        return self.statements


class State:
    """What one arm of a branch may change. A variable that is absent comes from the caller, and is unknown."""

    def __init__(self) -> None:
        self.variables: dict[str, str] = {"PWD": START}
        self.arrays: dict[str, tuple[str, ...]] = {}
        self.exported: set[str] = {"PWD", CONTEXT, NAMESPACE, CREDENTIALS}
        self.functions: dict[str, tuple[Script, Node]] = {}
        # None where the caller is unknown; `shifted` then counts the arguments that are gone.
        self.arguments: tuple[str, ...] | None = None
        self.shifted = 0
        self.folders: tuple[str, ...] = ()
        # (statement, arm, what ends it): an early `return` makes the rest of its function the other arm.
        self.arms: tuple[tuple[int, int, str], ...] = ()
        # `exit`, `return`, `break` or `continue`, while it unwinds.
        self.ended = ""
        self.last = Status.LIKELY

    def copy(self) -> "State":
        other = State()
        other.__dict__ = {
            name: each.copy() if isinstance(each, dict | set) else each for name, each in vars(self).items()
        }
        return other

    def export(self, variables: dict[str, str]) -> None:
        self.variables.update(variables)
        self.exported.update(variables)

    @property
    def branches(self) -> tuple[tuple[int, int], ...]:
        return tuple((statement, arm) for statement, arm, _ in self.arms)
