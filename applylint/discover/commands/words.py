"""Expands the words of a command: quotes, variables, substitutions, braces and globs."""

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tree_sitter import Node

from applylint.discover.commands import places
from applylint.discover.commands.syntax import Heredoc
from applylint.discover.commands.values import (
    MARKER,
    UNKNOWN,
    Stream,
    Value,
    assumed,
    certain,
    concatenate,
    general,
    known,
)
from applylint.specs.inputs import Text

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

_PLAIN = re.compile(r"[^\\'\"$`<{}]+|.", re.DOTALL)
_SIMPLE = re.compile(r"[\w./:=@%+,-]+")
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_PARAMETER = re.compile(r"([#!]?)([A-Za-z_]\w*|\d{1,4}|[@*#?$!])(?:\[([^\]]{0,80})\])?(:?[-=?+]|##?|%%?|//?|,,|\^\^)?")
_BRACES = re.compile(r"\{(?:([^{}\s'\"$]*,[^{}\s'\"$]*)|(\d{1,9})\.\.(\d{1,9}))\}")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
# Pieces of a word are text that is quoted, written bare or expanded bare, or the gap between two of `"$@"`.
_QUOTED, _BARE, _EXPANDED, _GAP = range(4)


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text)


def fields(shell: "Shell", node: Node) -> list[str]:
    """The arguments that one written word becomes."""
    written = shell.syntax.of(node)
    shell.run.budget.spend(len(written))
    if _SIMPLE.fullmatch(written):
        return [written]
    groups: list[list[tuple[str, int]]] = [[]]
    for text, kind in _Reader(shell, shell.syntax.text, node.start_byte, node.end_byte, node).pieces():
        if kind == _GAP:
            groups.append([])
        elif kind == _EXPANDED and (not text or re.search(r"\s", text)):
            for index, part in enumerate(re.split(r"\s+", text)):
                groups += [[]] if index else []
                groups[-1] += [(part, kind)] if part else []
        else:
            groups[-1].append((text, kind))
    found: list[str] = []
    for group in filter(None, groups):
        word = concatenate([text for text, _ in group])
        bare = MARKER.sub("", "".join(text for text, kind in group if kind != _QUOTED))
        for each in _braces(shell, word) if "{" in bare else [word]:
            found += (re.search(r"[*?[]", bare) and places.glob(shell, each)) or [each]
    return found


def single(shell: "Shell", node: Node) -> str:
    """A word that is neither split nor globbed, such as the value of an assignment."""
    return _joined(_Reader(shell, shell.syntax.text, node.start_byte, node.end_byte, node).pieces())


def interpolate(shell: "Shell", text: str) -> str:
    """Put variables into text that is no shell word, such as a CI variable's value."""
    return _joined(_Reader(shell, text, 0, len(text), None).pieces(quoting="heredoc"))


def heredoc(shell: "Shell", body: Heredoc) -> Stream:
    from applylint.manifests.documents import lines_placer

    text = shell.syntax.text[body.start : body.end]
    shell.run.budget.spend(len(text))
    if body.strips_tabs:
        text = re.sub(r"(?m)^\t+", "", text)
    if not body.quoted:
        text = _joined(_Reader(shell, text, 0, len(text), None, keeps_lines=True).pieces(quoting="heredoc"))
    start = shell.script.place(body.start, body.start)
    return Stream((Text(str(text), lines_placer(text, start.source, start.line)),))


def _joined(pieces: list[tuple[str, int]]) -> str:
    return concatenate([" " if kind == _GAP else text for text, kind in pieces])


def _braces(shell: "Shell", word: str) -> list[str]:
    done, pending = [], [word]
    while pending:
        shell.run.budget.spend(len(word := pending.pop()) + 200)
        if not (found := _BRACES.search(word)):
            done.append(word)
            continue
        if not found[1] and abs(int(found[3]) - int(found[2])) > 100:
            options = [UNKNOWN]
        else:
            options = found[1].split(",") if found[1] else [str(n) for n in range(int(found[2]), int(found[3]) + 1)]
        shell.run.budget.spend(len(word) * len(options))
        pending += [word[: found.start()] + option + word[found.end() :] for option in reversed(options)]
    return done


class _Reader:
    """Reads a span once from left to right. `node` holds the parsed commands of its substitutions."""

    def __init__(self, shell: "Shell", text: str, start: int, end: int, node: Node | None, keeps_lines: bool = False):
        self.shell, self.text, self.at, self.end, self.node = shell, text, start, min(end, len(text)), node
        self.keeps_lines = keeps_lines

    def pieces(self, closer: str = "", quoting: str = "") -> list[tuple[str, int]]:
        pieces: list[tuple[str, int]] = []
        # Lines that an expansion took away, which are given back at the end of its line.
        owed = 0
        while found := _PLAIN.match(self.text, self.at, self.end):
            sign, start, self.at = found[0], self.at, found.end()
            following = self.text[self.at : min(self.at + 1, self.end)]
            if sign == closer:
                break
            if sign == "\\":
                self.at += 1
                escapes = not quoting or following in ("$`\\" if quoting == "heredoc" else '$`\\"')
                owed += following == "\n"
                pieces += [] if following == "\n" else [(following if escapes else sign + following, _QUOTED)]
            elif not quoting and (sign == "'" or sign + following == "$'"):
                self.at += sign == "$"
                end = self.end if (end := self.text.find("'", self.at, self.end)) < 0 else end
                pieces.append(((unescape if sign == "$" else str)(self.text[self.at : end]), _QUOTED))
                self.at = end + 1
            elif sign == '"' and (not quoting or closer == "}"):
                with self.shell.run.budget.nested():
                    pieces += self.pieces('"', "double") or [("", _QUOTED)]
            elif sign in ("$", "`") or (sign + following == "<(" and not quoting):
                with self.shell.run.budget.nested():
                    values = self._expansion(sign, following, quoting)
                owed += self.text.count("\n", start, self.at)
                for index, value in enumerate(values):
                    self.shell.run.budget.spend(len(value) + len(general(value)))
                    value = UNKNOWN if self.keeps_lines and "\n" in value else value
                    pieces += [*([("", _GAP)] if index else []), (value, _QUOTED if quoting else _EXPANDED)]
                pieces += [] if values else [("", _EXPANDED)]
            else:
                if self.keeps_lines and owed and "\n" in sign:
                    sign, owed = sign.replace("\n", "\n" * (owed + 1), 1), 0
                pieces.append((sign, _QUOTED if quoting else _EXPANDED if closer else _BARE))
        return pieces

    def _expansion(self, sign: str, following: str, quoting: str) -> list[str]:
        if sign == "`" or following == "(":
            return [self._substitution(sign)]
        if following == "{":
            return self._parameter(quoting)
        if not (name := _NAME.match(self.text, self.at, self.end)):
            return ["$"]
        self.at = name.end()
        return self._lookup(name[0], None)

    def _substitution(self, sign: str) -> str:
        start = self.at - 1
        inner = self.node and self.node.descendant_for_byte_range(start, start + 1)
        inner = inner and inner.parent
        if inner and inner.type in ("command_substitution", "process_substitution") and inner.end_byte > self.at:
            self.at = inner.end_byte
            value = self.shell.capture(inner)
            if sign != "<":
                return value
            self.shell.run.written[path := f"/dev/fd/{self.shell.run.statement()}"] = value.stream or Stream()
            return path
        depth = 0
        for found in re.compile("`" if sign == "`" else "[()]").finditer(self.text, self.at, self.end):
            if (depth := depth + (1 if found[0] == "(" else -1)) <= 0:
                self.at = found.end()
                return UNKNOWN
        self.at = self.end
        return UNKNOWN

    def _lookup(self, name: str, index: str | None) -> list[str]:
        state, run = self.shell.state, self.shell.run
        if name in ("@", "*"):
            return [run.unknown("@")] if state.arguments is None else list(state.arguments)
        if name == "#":
            return [
                str(len(state.arguments)) if state.arguments is not None and "${@}" not in state.arguments else UNKNOWN
            ]
        if name == "BASH_SOURCE":
            return [places.absolute(self.shell.script.source.path)]
        if name.isdecimal() and int(name):
            if state.arguments is None or "${@}" in state.arguments[: int(name)]:
                return [run.unknown(str(int(name) + state.shifted))]
            return list(state.arguments[int(name) - 1 : int(name)]) or [""]
        if name in state.arrays:
            if index in ("@", "*"):
                return list(state.arrays[name])
            position = int(index or 0) if re.fullmatch(r"[0-9]{0,6}", index or "") else None
            return [UNKNOWN] if position is None else list(state.arrays[name][position : position + 1]) or [""]
        if index not in (None, "@", "*", "0") or name in "?$!-":
            return [UNKNOWN]
        return [self.shell.variable(name)]

    def _parameter(self, quoting: str) -> list[str]:
        found = _PARAMETER.match(self.text, self.at + 1, self.end)
        self.at = found.end() if found else self.at + 1
        operand = _joined(self.pieces("}", quoting and "double"))
        if not found or found[1] or (operand and not found[4]):
            return [UNKNOWN]
        values, operator = self._lookup(found[2], found[3]), (found[4] or "").lstrip(":")
        if operator in ("", "?") or (len(values) > 1 and operator in "-="):
            return values
        value = values[0] if len(values) == 1 else " ".join(values)
        if operator in "-=":
            if not value:
                value = operand
            elif MARKER.fullmatch(value) and not (isinstance(value, Value) and value.stream):
                # An empty default only guards against `set -u`.
                value = assumed(operand, value) if operand else value
            if operator == "=":
                self.shell.state.variables[found[2]] = value
            return [value]
        if operator == "+":
            return [assumed("", UNKNOWN) if MARKER.fullmatch(value) else operand if value else ""]
        self.shell.run.budget.spend(len(value) * (len(operand) + 50))
        changed = _edited(value, operator, operand) if known(value) and known(operand) else UNKNOWN
        return [changed if certain(value) or not known(changed) else assumed(changed, UNKNOWN)]


def _edited(value: str, operator: str, operand: str) -> str:
    if operator in (",,", "^^"):
        return value.lower() if operator == ",," else value.upper()
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        plain = old and not re.search(r"[*?[]|^[#%]", old)
        return value.replace(old, new, -1 if operator == "//" else 1) if plain and len(new) < 1000 else UNKNOWN
    if len(value) > 1000:
        return UNKNOWN
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(removed, operand):
            return kept
    return value
