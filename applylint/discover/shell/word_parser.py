"""Reads a written word from left to right into its parts: text without its quotes, variables and substitutions."""

import re
from collections.abc import Callable
from enum import Enum, auto

from applylint import limits
from applylint.discover.shell.arithmetic import set_by_arithmetic
from applylint.discover.shell.budget import TOO_DEEP, ScriptLimitError
from applylint.discover.shell.forms import Block, Parameter, Part, Piece, PieceKind, Substitution, Word
from applylint.discover.shell.unknowns import SIGN

_TOKEN = re.compile(rf"[^\\'\"${SIGN}`<{{}}]+|.", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_PARAMETER = re.compile(
    r"(?P<prefix>[#!]?)(?P<name>[A-Za-z_]\w*|\d{1,4}|[@*#?$!])(?:\[(?P<index>[^\]]{0,80})\])?"
    r"(?P<operator>:?[-=?+]|##?|%%?|//?|,,|\^\^)?"
)
_WILDCARD_OR_BRACE = re.compile(r"[*?[{]")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


class Quoting(Enum):
    NONE = auto()
    DOUBLE = auto()
    HEREDOC = auto()


# The characters that a backslash escapes inside quotes. Outside them it escapes any.
_ESCAPABLE = {Quoting.DOUBLE: f'${SIGN}`\\"', Quoting.HEREDOC: f"${SIGN}`\\"}


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text)


def literal(text: str) -> Word:
    return Word((Piece(text, PieceKind.QUOTED),), text, True)


def unquoted_text(text: str, keeps_lines: bool = False) -> Word:
    """Text in which quotes mean nothing, as in a heredoc. With `keeps_lines`, each line keeps its number."""
    return WordParser(text, 0, len(text), lambda _: None, keeps_lines).word(quoting=Quoting.HEREDOC)


class WordParser:
    def __init__(
        self,
        text: str,
        start: int,
        end: int,
        substitution_at: Callable[[int], tuple[Block, int] | None],
        keeps_lines: bool = False,
    ) -> None:
        """`substitution_at` gives the commands and the end of the one that opens at an offset, if that is followed."""
        self._text, self._position, self._end = text, start, min(end, len(text))
        self._substitution_at, self._keeps_lines = substitution_at, keeps_lines
        self._depth = 0

    def word(self, closer: str = "", quoting: Quoting = Quoting.NONE) -> Word:
        """Read up to the closing character, or to the end."""
        parts = self._parts(closer, quoting)
        texts = [part.text for part in parts if type(part) is Piece]
        return Word(tuple(parts), "".join(texts) if len(texts) == len(parts) else None, _is_whole(parts))

    def _parts(self, closer: str, quoting: Quoting) -> list[Part]:
        self._depth += 1
        if self._depth > limits.SHELL_NESTING:
            raise ScriptLimitError(TOO_DEEP)
        parts: list[Part] = []
        unquoted, quoted = quoting is Quoting.NONE, PieceKind.QUOTED
        # Line breaks that an expansion took away, which are given back at the end of its line.
        owed_lines = 0
        while found := _TOKEN.match(self._text, self._position, self._end):
            token, self._position = found[0], found.end()
            following = self._text[self._position] if self._position < self._end else ""
            if token == closer:
                break
            if token == "\\":
                self._position += 1
                if following == "\n":
                    owed_lines += 1
                else:
                    is_escaped = unquoted or following in _ESCAPABLE[quoting]
                    parts.append(Piece(following if is_escaped else token + following, quoted))
            elif unquoted and token == "'":
                parts.append(Piece(self._single_quoted(), quoted))
            elif unquoted and token == "$" and following == "'":
                self._position += 1
                parts.append(Piece(unescape(self._single_quoted()), quoted))
            elif token == '"' and (unquoted or closer == "}"):
                parts += self._parts('"', Quoting.DOUBLE) or [Piece("", quoted)]
            # An unknown that Make or a CI system put into the script is looked up as the variable of its name.
            elif token in ("$", SIGN, "`") or (unquoted and token == "<" and following == "("):
                parts.append(self._expansion(token, following, PieceKind.EXPANDED if unquoted else quoted))
                owed_lines += self._text.count("\n", found.start(), self._position)
            else:
                if self._keeps_lines and owed_lines and "\n" in token:
                    token, owed_lines = token.replace("\n", "\n" * (owed_lines + 1), 1), 0
                parts.append(Piece(token, (PieceKind.EXPANDED if closer else PieceKind.BARE) if unquoted else quoted))
        self._depth -= 1
        return parts

    def _single_quoted(self) -> str:
        start, end = self._position, self._text.find("'", self._position, self._end)
        if end < 0:
            end = self._end
        self._position = end + 1
        return self._text[start:end]

    def _expansion(self, token: str, following: str, kind: PieceKind) -> Part:
        if token == "`" or following == "(":
            return self._substitution(token, kind)
        if following == "{":
            return self._parameter(kind)
        if not (name := _NAME.match(self._text, self._position, self._end)):
            return Piece("$", kind)
        self._position = name.end()
        return Parameter(kind, name[0])

    def _substitution(self, token: str, kind: PieceKind) -> Part:
        found = self._substitution_at(self._position - 1)
        if found is None or found[1] <= self._position:
            start = self._position
            self._skip_substitution(token)
            skipped = self._text[start : self._position]
            return Parameter(kind, "", sets=set_by_arithmetic(skipped) if skipped.startswith("((") else ())
        body, self._position = found
        return Substitution(kind, body, gives_path=token == "<")

    def _skip_substitution(self, token: str) -> None:
        depth = 0
        for found in re.compile("`" if token == "`" else "[()]").finditer(self._text, self._position, self._end):
            depth += 1 if found[0] == "(" else -1
            if depth <= 0:
                self._position = found.end()
                return
        self._position = self._end

    def _parameter(self, kind: PieceKind) -> Parameter:
        """`${…}`."""
        found = _PARAMETER.match(self._text, self._position + 1, self._end)
        self._position = found.end() if found else self._position + 1
        operand = None
        if self._text.startswith("}", self._position, self._end):
            self._position += 1
        else:
            operand = self.word("}", Quoting.DOUBLE if kind is PieceKind.QUOTED else Quoting.NONE)
        if not found or found["prefix"] or (operand and not found["operator"]):
            return Parameter(kind, "", operand=operand)
        return Parameter(kind, found["name"], found["index"], (found["operator"] or "").lstrip(":"), operand)


def _is_whole(parts: list[Part]) -> bool:
    for part in parts:
        if part.kind is PieceKind.QUOTED:
            if type(part) is Parameter and (part.name in ("@", "*") or part.subscript):
                return False
        elif type(part) is not Piece or part.kind is PieceKind.EXPANDED or _WILDCARD_OR_BRACE.search(part.text):
            return False
    return bool(parts)
