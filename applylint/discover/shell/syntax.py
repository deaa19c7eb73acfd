"""Parses shell text with tree-sitter, and works around what its grammar gets wrong."""

import re
import time
from bisect import bisect_left
from functools import cache, cached_property
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from applylint import limits
from applylint.discover.shell.budget import TOO_SLOW, ScriptLimitError
from applylint.discover.shell.unknowns import shown

_HEREDOC = re.compile(
    r"""<<(?<!<<<)(?P<dash>-?)[ \t]*"""
    r"""(?:'(?P<single>[^'\n]+)'|"(?P<double>[^"\n]+)"|(?P<backslash>\\?)(?P<bare>[\w.!@%+-]+))"""
)
_COMMENT = re.compile(r"(?:^|\s)#[^'\"]*$|^\s*#")
# What the grammar gets wrong, and what it is given instead. A pattern that starts with a plain sign is found quickly.
_SIMPLIFIED = (
    # It drops a lone `-` before a redirect.
    (re.compile(r"-(?<=[ \t=]-)(?=[ \t]*[\d<>])(?!\d)"), "_"),
    # It counts bytes where we count characters.
    (re.compile(r"[^\t\n -~]"), "_"),
    # It splits `a/$B/c-$D/e` after the second `$`, and a word that goes on in the next line.
    (re.compile(r"\$(?<=[\w=/,.:@-]\$)(?=\w++[/,.:@-])"), "_"),
    (re.compile(r"\\(?<=[\w/=.,:\"'}-]\\)\n(?=[\w/$\"'])"), "__"),
)
_LINE_END = re.compile(r"[ \t]*\n|[ \t]+#")


class HeredocBody(NamedTuple):
    start: int
    end: int
    quoted: bool
    strips_tabs: bool


class Syntax:
    """A script's tree. The parser sees a simplified copy of equal length, and words are read from the real text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._shown = shown(text)
        # By the offset of their `<<`.
        self.heredocs: dict[int, HeredocBody] = {}
        simplified = self._without_heredocs() + "\n"
        for pattern, replacement in _SIMPLIFIED:
            simplified = pattern.sub(replacement, simplified)
        self.root = _parse(simplified.encode())
        if ends := _missed_ends(self.root, simplified):
            content = bytearray(simplified.encode())
            for end in ends:
                content[end] = ord(";")
            self.root = _parse(bytes(content))

    def of(self, node: Node) -> str:
        """A node's text, with each unknown as people read it."""
        return self._shown[node.start_byte : node.end_byte]

    @cached_property
    def _lines(self) -> dict[tuple[str, str], list[tuple[int, int]]]:
        """The lines that may end heredocs, by the indentation that is passed over and by the text after it."""
        lines: dict[tuple[str, str], list[tuple[int, int]]] = {}
        words = {_word_of(opening).strip() for opening in _HEREDOC.finditer(self._shown)}
        for found in re.finditer(r".+", self._shown):
            if found[0].strip() in words:
                for indentation in ("", "\t", " \t"):
                    lines.setdefault((indentation, found[0].lstrip(indentation).rstrip()), []).append(found.span())
        return lines

    def _terminators(self, opening: re.Match[str]) -> list[tuple[int, int]]:
        """The lines that may end a heredoc. Only `<<-` lets them be indented, and only by tabs."""
        word = _word_of(opening)
        exact = self._lines.get(("\t" if opening["dash"] else "", word), [])
        if exact and exact[-1][0] > opening.end():
            return exact
        # A script that stands indented in a Jenkinsfile has no other, and loses its indentation before it runs.
        return self._lines.get((" \t", word), [])

    def _without_heredocs(self) -> str:
        """Turn each heredoc into a plain redirect: the grammar misreads much of what may follow a `<<`."""
        text, position = self._shown, 0
        pieces: list[str] = []
        # While a line with heredocs is being read: where it ends, and where the next of its bodies starts.
        line_end: int | None = None
        body_start = 0
        while True:
            found = _HEREDOC.search(text, position, len(text) if line_end is None else line_end)
            if not found:
                if line_end is None:
                    return "".join(pieces) + text[position:]
                pieces += [text[position:line_end], " " * (body_start - 1 - line_end)]
                position, line_end = body_start - 1, None
                continue
            terminators = self._terminators(found)
            before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
            is_terminated = bisect_left(terminators, (found.end() + 1, 0)) < len(terminators)
            if line_end is None and is_terminated and not _COMMENT.search(before):
                line_end = _end_of_continued_line(text, found.end())
                body_start = line_end + 1
            index = bisect_left(terminators, (body_start, 0))
            if line_end is None or index == len(terminators):
                pieces.append(text[position : found.end()])
            else:
                body_end, terminator_end = terminators[index]
                quoted = bool(found["single"] or found["double"] or found["backslash"])
                self.heredocs[found.start()] = HeredocBody(body_start, body_end, quoted, bool(found["dash"]))
                pieces += [text[position : found.start()], "<".ljust(len(found[0]), "_")]
                body_start = terminator_end + 1
            position = found.end()


def _word_of(opening: re.Match[str]) -> str:
    return opening["single"] or opening["double"] or opening["bare"]


def _missed_ends(root: Node, text: str) -> list[int]:
    """The ends of lines such as `A=x B=y`, which the grammar takes for the start of the next line's command."""
    ends = []
    for found in re.finditer(r"[ \t]([A-Za-z_]\w*+)\+?=", text):
        name = root.descendant_for_byte_range(*found.span(1))
        assignment = name.parent if name and name.type == "variable_name" else None
        ends_line = assignment and _LINE_END.match(text, assignment.end_byte)
        if assignment and ends_line and assignment.parent and assignment.parent.type == "command":
            ends.append(assignment.end_byte)
    return ends


def _end_of_continued_line(text: str, position: int) -> int:
    end = text.index("\n", position)
    while text[end - 1] == "\\" and text.find("\n", end + 1) >= 0:
        end = text.index("\n", end + 1)
    return end


def _parse(content: bytes) -> Node:
    if len(content) < 4096:
        return _parser().parse(content).root_node
    # Recovering from errors can take quadratic time, so the input is cut off when time is up.
    deadline = time.process_time() + limits.SHELL_PARSE_SECONDS

    def read(offset: int, _: object) -> bytes:
        return content[offset : offset + 1024] if time.process_time() < deadline else b""

    tree = _parser().parse(read)
    if time.process_time() >= deadline:
        raise ScriptLimitError(TOO_SLOW)
    return tree.root_node


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
