"""Reads a word from left to right, removing its quotes and expanding its variables and substitutions."""

import re
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from applylint.discover.shell import parameters
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.unknowns import SIGN, UNKNOWN
from applylint.discover.shell.values import captured, concatenate, general

_TOKEN = re.compile(rf"[^\\'\"${SIGN}`<{{}}]+|.", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_PARAMETER = re.compile(
    r"(?P<prefix>[#!]?)(?P<name>[A-Za-z_]\w*|\d{1,4}|[@*#?$!])(?:\[(?P<index>[^\]]{0,80})\])?"
    r"(?P<operator>:?[-=?+]|##?|%%?|//?|,,|\^\^)?"
)
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


class Quoting(Enum):
    NONE = auto()
    DOUBLE = auto()
    HEREDOC = auto()


# The characters that a backslash escapes inside quotes. Outside them it escapes any.
_ESCAPABLE = {Quoting.DOUBLE: f'${SIGN}`\\"', Quoting.HEREDOC: f"${SIGN}`\\"}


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


def join_pieces(pieces: list[Piece]) -> str:
    return concatenate([" " if piece.kind is PieceKind.GAP else piece.text for piece in pieces])


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text)


class Expander:
    def __init__(self, shell: Shell, text: str, node: Node | None = None, keeps_lines: bool = False) -> None:
        """Reads the node's span of the text, or all of it. Only with a node are command substitutions followed.

        With `keeps_lines`, each line of the result has the number that it has in the text.
        """
        self._shell, self._text, self._node, self._keeps_lines = shell, text, node, keeps_lines
        self._position = node.start_byte if node else 0
        self._end = min(node.end_byte, len(text)) if node else len(text)

    def pieces(self, closer: str = "", quoting: Quoting = Quoting.NONE) -> list[Piece]:
        """Read up to the closing character, or to the end."""
        pieces: list[Piece] = []
        unquoted = quoting is Quoting.NONE
        # Line breaks that an expansion took away, which are given back at the end of its line.
        owed_lines = 0
        while found := _TOKEN.match(self._text, self._position, self._end):
            token, self._position = found[0], found.end()
            following = self._text[self._position : min(self._position + 1, self._end)]
            if token == closer:
                break
            if token == "\\":
                self._position += 1
                if following == "\n":
                    owed_lines += 1
                elif unquoted or following in _ESCAPABLE[quoting]:
                    pieces.append(Piece(following, PieceKind.QUOTED))
                else:
                    pieces.append(Piece(token + following, PieceKind.QUOTED))
            elif unquoted and token == "'":
                pieces.append(Piece(self._single_quoted(), PieceKind.QUOTED))
            elif unquoted and token + following == "$'":
                self._position += 1
                pieces.append(Piece(unescape(self._single_quoted()), PieceKind.QUOTED))
            elif token == '"' and (unquoted or closer == "}"):
                with self._shell.budget.nested():
                    pieces += self.pieces('"', Quoting.DOUBLE) or [Piece("", PieceKind.QUOTED)]
            # An unknown that Make or a CI system put into the script is looked up as the variable of its name.
            elif token in ("$", SIGN, "`") or (unquoted and token + following == "<("):
                with self._shell.budget.nested():
                    values = self._expansion(token, following, quoting)
                owed_lines += self._text.count("\n", found.start(), self._position)
                pieces += self._expanded(values, PieceKind.EXPANDED if unquoted else PieceKind.QUOTED)
            else:
                if self._keeps_lines and owed_lines and "\n" in token:
                    token, owed_lines = token.replace("\n", "\n" * (owed_lines + 1), 1), 0
                kind = PieceKind.EXPANDED if closer else PieceKind.BARE
                pieces.append(Piece(token, kind if unquoted else PieceKind.QUOTED))
        return pieces

    def _single_quoted(self) -> str:
        start, end = self._position, self._text.find("'", self._position, self._end)
        if end < 0:
            end = self._end
        self._position = end + 1
        return self._text[start:end]

    def _expanded(self, values: list[str], kind: PieceKind) -> list[Piece]:
        pieces: list[Piece] = []
        for value in values:
            self._shell.budget.spend(len(value) + len(general(value)))
            if pieces:
                pieces.append(Piece("", PieceKind.GAP))
            pieces.append(Piece(UNKNOWN if self._keeps_lines and "\n" in value else value, kind))
        return pieces or [Piece("", PieceKind.EXPANDED)]

    def _expansion(self, token: str, following: str, quoting: Quoting) -> list[str]:
        if token == "`" or following == "(":
            return [self._substitution(token)]
        if following == "{":
            return self._parameter(quoting)
        if not (name := _NAME.match(self._text, self._position, self._end)):
            return ["$"]
        self._position = name.end()
        return parameters.look_up(self._shell, name[0], None)

    def _substitution(self, token: str) -> str:
        """`$(…)`, `<(…)` or backticks."""
        shell = self._shell
        opening = self._node and self._node.descendant_for_byte_range(self._position - 1, self._position)
        node = opening and opening.parent
        is_parsed = node and node.type in ("command_substitution", "process_substitution")
        if not node or not is_parsed or node.end_byte <= self._position:
            self._skip_substitution(token)
            return UNKNOWN
        self._position, probes = node.end_byte, shell.reading.probes
        with shell.subshell():
            stream, _ = shell.output(partial(shell.block, node.named_children))
        if token != "<":
            return captured(stream, probed=shell.reading.probes > probes)
        path = f"/dev/fd/{shell.reading.new_number()}"
        shell.disk.store(path, stream)
        return path

    def _skip_substitution(self, token: str) -> None:
        depth = 0
        for found in re.compile("`" if token == "`" else "[()]").finditer(self._text, self._position, self._end):
            depth += 1 if found[0] == "(" else -1
            if depth <= 0:
                self._position = found.end()
                return
        self._position = self._end

    def _parameter(self, quoting: Quoting) -> list[str]:
        """`${…}`."""
        found = _PARAMETER.match(self._text, self._position + 1, self._end)
        self._position = found.end() if found else self._position + 1
        operand = join_pieces(self.pieces("}", Quoting.NONE if quoting is Quoting.NONE else Quoting.DOUBLE))
        if not found or found["prefix"] or (operand and not found["operator"]):
            return [UNKNOWN]
        operator = (found["operator"] or "").lstrip(":")
        return parameters.expand(self._shell, found["name"], found["index"], operator, operand)
