"""Shell text, where in a file each part of it stands, and its syntax tree."""

import re
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from applylint import limits
from applylint.discover.commands.run import LimitError
from applylint.source import Location, Source

# The span of the file that one character of the text comes from.
Origin: TypeAlias = Callable[[int], tuple[int, int]]

_HEREDOC = re.compile(r"""(?<!<)<<(-?)[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|(\\?)([\w.!@%+-]+))""")
_COMMENT = re.compile(r"(?:^|\s)#[^'\"]*$|^\s*#")
# The grammar drops a lone `-` before a redirect, and counts bytes where we count characters.
_AWKWARD = re.compile(r"(?<=[ \t=])-(?=[ \t]*[\d<>])(?!\d)|[^\t\n -~]")
_CONTINUED = re.compile(r"(?<=[\w/=.,:\"'}-])\\\n(?=[\w/$\"'])")


class Script:
    """Text that stands in a file, perhaps indented, quoted or with variables put in."""

    def __init__(self, text: str, source: Source, origin: Origin = lambda offset: (offset, offset + 1)) -> None:
        self.text, self.source, self.origin = text, source, origin

    def place(self, start: int, end: int) -> Location:
        first = self.origin(start)[0]
        return Location(self.source, first, max(first, self.origin(max(start, end - 1))[1]))

    def part(self, start: int, end: int) -> "Script":
        return Script(self.text[start:end], self.source, lambda offset: self.origin(start + offset))

    def replace(self, changes: Iterable[tuple[int, int, str]]) -> "Script":
        """Put new text in place of spans, which come in order."""
        pieces: list[str] = []
        starts: list[int] = []
        spans: list[tuple[int, int | None]] = []
        length = position = 0
        for start, end, new in changes:
            pieces += [self.text[position:start], new]
            starts += [length, length + start - position]
            spans += [(position, None), (start, end)]
            length, position = starts[-1] + len(new), end
        if not pieces:
            return self
        starts.append(length)
        spans.append((position, None))

        def origin(offset: int) -> tuple[int, int]:
            index = bisect_right(starts, offset) - 1
            start, end = spans[index]
            if end is None:
                return self.origin(start + offset - starts[index])
            return self.origin(start)[0], self.origin(max(start, end - 1))[1]

        return Script("".join(pieces) + self.text[position:], self.source, origin)

    def substitute(self, pattern: str, new: Callable[[re.Match[str]], str]) -> "Script":
        return self.replace((*found.span(), new(found)) for found in re.finditer(pattern, self.text))


def whole_file(source: Source) -> Script:
    return Script(source.text, source).substitute(r"\r(?=\n)", lambda _: "")


def standing_at(text: str, location: Location) -> Script:
    """Text that a command computed, as for `eval`."""
    return Script(text, location.source, lambda _: (location.start, location.end))


def joined(lines: list[Script]) -> Script:
    """Scripts of one file, one after another."""
    starts = [0, *accumulate(len(line.text) + 1 for line in lines[:-1])]

    def origin(offset: int) -> tuple[int, int]:
        index = bisect_right(starts, offset) - 1
        return lines[index].origin(offset - starts[index])

    return Script("\n".join(line.text for line in lines), lines[0].source, origin)


def aligned(text: str, location: Location) -> Script:
    """A YAML string. However it is quoted or folded, its visible characters stand in the file in the same order."""

    @cache
    def offsets() -> list[int]:
        written = re.sub(r"\A[|>].*|\\[nrt]" if location.text[:1] in '|>"' else r"\A'", blank, location.text)
        found, position = [], 0
        for sign in re.sub(r"\\[nrt]", blank, text) if location.text[:1] in '|>"' else text:
            index = -1 if sign.isspace() else written.find(sign, position, position + 400)
            found.append(location.start + (position if index < 0 else index))
            position = position if index < 0 else index + 1
        return found or [location.start]

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0])

    def origin(offset: int) -> tuple[int, int]:
        start = offsets()[min(offset, len(offsets()) - 1)]
        return start, min(start + 1, location.end)

    return Script(text, location.source, origin)


class Heredoc(NamedTuple):
    start: int
    end: int
    quoted: bool
    strips_tabs: bool


class Syntax:
    """A script's tree. The parser sees a tamed copy of equal length, and words are read from the real text."""

    def __init__(self, text: str) -> None:
        self.text = text
        # By the offset of their `<<`.
        self.heredocs: dict[int, Heredoc] = {}
        tame = _AWKWARD.sub("_", self._without_heredocs())
        self.root = _parse(_CONTINUED.sub("__", tame).encode() + b"\n")

    def of(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    @cached_property
    def _lines(self) -> dict[str, list[tuple[int, int]]]:
        lines: dict[str, list[tuple[int, int]]] = {}
        for found in re.finditer(r"(?m)^.+$", self.text):
            lines.setdefault(found[0].strip(), []).append(found.span())
        return lines

    def _without_heredocs(self) -> str:
        """Turn each heredoc into a plain redirect: the grammar misreads much of what may follow a `<<`."""
        text, position = self.text, 0
        pieces: list[str] = []
        line_end = body_start = -1
        while True:
            found = _HEREDOC.search(text, position, line_end if line_end >= 0 else len(text))
            if not found and line_end < 0:
                return "".join(pieces) + text[position:]
            if not found:
                pieces += [text[position:line_end], " " * (body_start - 1 - line_end)]
                position, line_end = body_start - 1, -1
                continue
            ends = self._lines.get(found[2] or found[3] or found[5], [])
            before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
            if line_end < 0 and ends and ends[-1][0] > found.end() and not _COMMENT.search(before):
                line_end = text.index("\n", found.end())
                while text[line_end - 1] == "\\" and text.find("\n", line_end + 1) >= 0:
                    line_end = text.index("\n", line_end + 1)
                body_start = line_end + 1
            if line_end < 0 or (index := bisect_left(ends, (body_start, 0))) == len(ends):
                pieces.append(text[position : found.end()])
            else:
                quoted = bool(found[2] or found[3] or found[4])
                self.heredocs[found.start()] = Heredoc(body_start, ends[index][0], quoted, bool(found[1]))
                pieces += [text[position : found.start()], "<".ljust(len(found[0]), "_")]
                body_start = ends[index][1] + 1
            position = found.end()


def parse(script: Script) -> Syntax:
    key = ("shell", script.text)
    if key not in script.source.parsed:
        script.source.parsed[key] = Syntax(script.text)
    syntax: Syntax = script.source.parsed[key]
    return syntax


def _parse(content: bytes) -> Node:
    if len(content) < 4096:
        return _parser().parse(content).root_node
    # Recovering from errors can take quadratic time, so the input is cut off when time is up.
    deadline = time.process_time() + limits.SHELL_PARSE_SECONDS

    def read(offset: int, _: object) -> bytes:
        return content[offset : offset + 256] if time.process_time() < deadline else b""

    tree = _parser().parse(read)
    if time.process_time() >= deadline:
        raise LimitError(f"parsing it takes longer than the limit of {limits.SHELL_PARSE_SECONDS} seconds")
    return tree.root_node


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
