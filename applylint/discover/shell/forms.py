"""A script as plain records. Each is made once, however often it is run."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from applylint.caching import cached_property

# Where something starts and ends in its script.
Span: TypeAlias = tuple[int, int]


class Effects(NamedTuple):
    """What a statement may do besides printing, waiting and looking."""

    # It sets a variable, writes a file or the like.
    is_active: bool
    # The names of its commands, any of which may be a function's: those that only print or look, and the others.
    idle_commands: frozenset[str] = frozenset()
    other_commands: frozenset[str] = frozenset()


class Statement:
    """Most only print, and are never parsed into their `form`."""

    def __init__(self, span: Span, text: str, effects: Effects, parse: Callable[[], "Form"]) -> None:
        self.span, self.text, self.effects, self._parse = span, text, effects, parse
        # Nothing asks whether it succeeded, or else it always does.
        self.may_be_passed_over = False

    @cached_property
    def form(self) -> "Form":
        return self._parse()


class Block:
    """Statements in order."""

    def __init__(self, parse: Callable[[], list[Statement]]) -> None:
        self._parse = parse

    @cached_property
    def statements(self) -> list[Statement]:
        return self._parse()


class PieceKind(Enum):
    QUOTED = auto()
    # Written outside quotes.
    BARE = auto()
    # Expanded outside quotes, and so split at its spaces.
    EXPANDED = auto()
    # The gap between two arguments of `"$@"`.
    GAP = auto()


class Piece(NamedTuple):
    text: str
    kind: PieceKind


class Parameter(NamedTuple):
    """`$NAME`, or `${NAME[SUBSCRIPT] OPERATOR OPERAND}`. With no name, nothing is known of its value."""

    kind: PieceKind
    name: str
    subscript: str | None = None
    # Without its colon.
    operator: str = ""
    operand: "Word | None" = None
    # The variables that it sets, as `$((count++))` does.
    sets: tuple[str, ...] = ()


class Substitution(NamedTuple):
    """`$(…)`, backticks, or `<(…)`, which `gives_path`."""

    kind: PieceKind
    body: Block
    gives_path: bool


Part: TypeAlias = Piece | Parameter | Substitution


class Word(NamedTuple):
    parts: tuple[Part, ...]
    # Its text, where it has nothing to expand.
    constant: str | None
    # Nothing in it is split at spaces, or taken for braces or a wildcard.
    is_whole: bool


class Heredoc(NamedTuple):
    word: Word
    start: int


class Redirect(NamedTuple):
    # `<`, `<<<`, `>` or `>>`.
    operator: str
    word: Word
    span: Span


class Unparsed(NamedTuple):
    """Text that the grammar did not understand."""

    text: str
    start: int


class Opaque(NamedTuple):
    """A statement that is not worked out, such as arithmetic."""

    # The variables that it sets.
    names: tuple[str, ...] = ()


class Assignment(NamedTuple):
    name: str
    # A list of them is an array.
    value: Word | list[Word]
    appends: bool
    # As in `LIST[2]=x`.
    is_entry: bool


class Declaration(NamedTuple):
    """`export`, `local`, `declare`, `unset` and the like."""

    keyword: str
    operands: list[Assignment | Word]


class Command(NamedTuple):
    # The assignments before its name.
    settings: list[Assignment]
    words: list[Word]
    redirects: list[Redirect | Heredoc]
    span: Span
    # All of it, where the grammar did not understand some.
    flawed: Unparsed | None = None


class Redirected(NamedTuple):
    """Any other statement than a command, with redirects."""

    body: "Form"
    redirects: list[Redirect | Heredoc]


class Definition(NamedTuple):
    name: str
    body: Statement


class Pipeline(NamedTuple):
    members: list[Statement]
    is_negated: bool


class Group(NamedTuple):
    """`{ …; }`, `( … )` or `! …`."""

    body: Block
    is_subshell: bool = False
    is_negated: bool = False


class Clause(NamedTuple):
    """`if`, `elif`, or `else`, which has no condition."""

    condition: Block | None
    is_negated: bool
    body: Block
    # Those of its body.
    effects: Effects
    span: Span


class If(NamedTuple):
    clauses: list[Clause]


class AndOr(NamedTuple):
    first: Statement
    # Each later statement, and whether `&&` and not `||` leads to it.
    links: list[tuple[bool, Statement]]


class Case(NamedTuple):
    subject: Word
    items: list[tuple[list[Word], Block]]
    span: Span


class For(NamedTuple):
    # Empty for `for ((…))`.
    name: str
    # None stands for the arguments.
    values: list[Word] | None
    body: Block
    text: str


class While(NamedTuple):
    is_until: bool
    condition: Block
    body: Block
    span: Span
    text: str


class Test(NamedTuple):
    """`[ … ]`, `[[ … ]]` or `(( … ))`."""

    terms: list[Word]
    is_arithmetic: bool
    asks_last_status: bool


_Simple: TypeAlias = Command | Assignment | Declaration | Definition | Test | Opaque | Unparsed
Form: TypeAlias = _Simple | Redirected | Pipeline | Group | If | AndOr | Case | For | While
