"""The shell as finders, programs and the interpreter's own parts see it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from applylint.discover.shell.forms import Block, Statement
from applylint.discover.shell.idle import is_idle
from applylint.discover.shell.reading import Reading
from applylint.discover.shell.script import Script
from applylint.discover.shell.state import KUBECONFIG, State
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import Stream, chain, printed
from applylint.discover.shell.unknowns import UNKNOWN
from applylint.discover.shell.values import respelled
from applylint.source import Location, Source

_NO_SCRIPT = Script("", Source("", ""))


class Call(NamedTuple):
    """A program's name, without its folder, and its expanded arguments."""

    name: str
    arguments: list[str]


class Shell(ABC):
    """Holds the variables and streams. `Interpreter` adds the methods that run commands."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.tree, self.budget, self.disk = reading.tree, reading.budget, reading.disk
        self.state = State()
        # The script that is being executed.
        self.script = _NO_SCRIPT
        self.stdin: Stream | None = None
        self.stdout: list[Stream] = []
        # Whether anything may depend on what is printed now.
        self.is_heard = False
        # The commands that are under way, the outermost first.
        self.sites: list[Location] = []
        # For each function that is under way, the values that its `local` variables hide.
        self.hidden: list[dict[str, str | None]] = []
        # The keywords, such as `break`, that some way through the innermost function or loop has met.
        self.jumps: set[str] = set()

    @abstractmethod
    def execute(self, script: Script) -> Status: ...

    @abstractmethod
    def execute_file(self, path: str) -> Status: ...

    @abstractmethod
    def call(self, words: list[str], functions: bool = True) -> Status:
        """Run an expanded command. Without `functions` its name can only mean a program, as after `sudo`."""

    @abstractmethod
    def call_function(self, name: str, arguments: Sequence[str] | None) -> Status:
        """Run a function that the script has defined. None stands for unknown arguments."""

    @abstractmethod
    def statement(self, statement: Statement) -> Status: ...

    def block(self, block: Block) -> Status:
        """Run statements in order, until one ends the script, function or loop."""
        status = likely = Status.LIKELY
        for statement in block.statements:
            state = self.state
            if state.ended:
                break
            if statement.may_be_passed_over and not self.is_heard and is_idle(statement.effects, state.functions):
                status, state.last_probed = likely, False
            else:
                status = self.statement(statement)
                self.state.last_probed = status.depends_on_cluster
        return status

    @property
    def site(self) -> Location:
        """Where the innermost command that is under way stands."""
        return self.sites[-1]

    def variable(self, name: str) -> str:
        value = self.state.variables.get(name)
        return self.reading.unknown(name) if value is None else value

    def assign(self, name: str, value: str) -> None:
        if value == UNKNOWN:
            # An unknown needs a name before it can stand for each folder that fits.
            value = respelled(value, self.reading.unknown(name))
        self.state.variables[name] = value
        if name in self.state.arrays:
            self.state.arrays = {other: entries for other, entries in self.state.arrays.items() if other != name}

    def forget(self, names: Iterable[str]) -> Status:
        """Something that is not worked out sets these variables."""
        for name in names:
            self.assign(name, UNKNOWN)
        return Status.MAYBE

    def subshell(self, process: bool = False) -> "_Subshell":
        """Only the kubeconfig, which is a file, outlasts it. A new `process` sees only the exported variables."""
        return _Subshell(self, process)

    @contextmanager
    def left_by(self, keyword: str) -> Iterator[None]:
        """Read a function, a loop or one round, which this keyword leaves."""
        outer = self.jumps & {keyword}
        self.jumps.discard(keyword)
        yield
        # After `ready && return; exit 1`, the way that returned goes on.
        if keyword in self.jumps:
            self.state.ended = keyword
        self.jumps = self.jumps - {keyword} | outer
        self.state.arrive(keyword)

    def output(self, action: Callable[[], Status], is_heard: bool = True) -> tuple[Stream, Status]:
        """Run the action, and take what it prints."""
        outer = self.stdout, self.is_heard
        self.stdout, self.is_heard = [], is_heard
        status = action()
        stream = chain(self.stdout)
        self.stdout, self.is_heard = outer
        self.budget.spend(10 * (len(stream.inputs) + len(stream.rewrites)))
        return stream, status

    def emit(self, stream: Stream) -> Status:
        """Print a stream, and succeed."""
        if self.is_heard:
            self.stdout.append(stream)
        return Status.LIKELY

    def say(self, text: str) -> Status:
        """Print text, and succeed."""
        self.budget.spend(len(text))
        return self.emit(printed(text, self.site)) if self.is_heard else Status.LIKELY


class _Subshell:
    """Each pipe and substitution has one, so a generator would cost too much."""

    def __init__(self, shell: Shell, process: bool) -> None:
        self._shell, self._process = shell, process
        self._outer, self._hidden = shell.state, shell.hidden

    def __enter__(self) -> None:
        shell, outer = self._shell, self._outer
        shell.budget.spend(len(outer.variables))
        shell.state, shell.hidden = outer.copy(), []
        if self._process:
            shell.state.variables = {name: value for name, value in outer.variables.items() if name in outer.exported}
            shell.state.arrays, shell.state.shifted = {}, 0

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        shell, inner = self._shell, self._shell.state.variables
        for name in KUBECONFIG:
            if name in inner:
                self._outer.variables[name] = inner[name]
        shell.state, shell.hidden = self._outer, self._hidden
