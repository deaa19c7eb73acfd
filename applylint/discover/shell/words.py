"""Turns written words into arguments: splits what was expanded, and applies braces and globs."""

import re

from applylint.discover.shell import places
from applylint.discover.shell.expansion import pieces, single, with_same_lines
from applylint.discover.shell.forms import Heredoc, Piece, PieceKind, Word
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.streams import Stream
from applylint.discover.shell.unknowns import MARKER, SIGN, UNKNOWN, shown
from applylint.discover.shell.values import assumed, concatenate, general
from applylint.discover.shell.word_parser import unquoted_text
from applylint.manifests.documents import LinesPlacer
from applylint.specs.inputs import Text

_OPTIONS = rf"[^{{}}\s'\"${SIGN}]*"
_BRACES = rf"\{{(?:(?P<listed>{_OPTIONS},{_OPTIONS})|(?P<first>\d{{1,9}})\.\.(?P<last>\d{{1,9}}))\}}"
_SPACE = re.compile(r"\s+")
_WILDCARD = re.compile(r"[*?[]")


def fields(shell: Shell, words: list[Word]) -> list[str]:
    """The arguments that written words become."""
    arguments: list[str] = []
    for word in words:
        if not word.is_whole:
            for group in _split(pieces(shell, word)):
                arguments += _matches(shell, group)
        else:
            arguments.append(single(shell, word) if word.constant is None else word.constant)
    return arguments


def _matches(shell: Shell, group: list[Piece]) -> list[str]:
    """What the braces and wildcards of one argument stand for."""
    word = concatenate([piece.text for piece in group])
    unquoted = MARKER.sub("", "".join([piece.text for piece in group if piece.kind is not PieceKind.QUOTED]))
    variants = _expand_braces(shell, word) if "{" in unquoted else [word]
    if not _WILDCARD.search(unquoted):
        return variants
    return [match for variant in variants for match in places.glob(shell, variant) or [variant]]


def interpolate(shell: Shell, text: str) -> str:
    """Put variables into text that is no shell word, such as a CI variable's value."""
    return single(shell, unquoted_text(text))


def heredoc(shell: Shell, body: Heredoc) -> Stream:
    text = with_same_lines(shell, body.word)
    shell.budget.spend(len(text))
    start = shell.script.place(body.start, body.start)
    return Stream((Text(text, LinesPlacer(shown(text), start.source, start.line)),))


def _split(parts: list[Piece]) -> list[list[Piece]]:
    """The pieces of each argument."""
    groups: list[list[Piece]] = [[]]
    for piece in parts:
        if piece.kind is PieceKind.GAP:
            groups.append([])
        elif piece.kind is PieceKind.EXPANDED and (not piece.text or _SPACE.search(piece.text)):
            for index, part in enumerate(_SPACE.split(piece.text)):
                if index:
                    groups.append([])
                if part.startswith("--") and general(piece.text) != piece.text:
                    # A flag among several still rests on their default.
                    groups[-1].append(Piece(assumed(part, UNKNOWN), piece.kind))
                elif part:
                    groups[-1].append(Piece(part, piece.kind))
        else:
            groups[-1].append(piece)
    return [group for group in groups if group]


def _expand_braces(shell: Shell, written: str) -> list[str]:
    done, pending = [], [written]
    while pending:
        word = pending.pop()
        shell.budget.spend(len(word) + 200)
        if not (found := re.search(_BRACES, word)):
            done.append(word)
            continue
        if found["listed"]:
            options = found["listed"].split(",")
        else:
            first, last = int(found["first"]), int(found["last"])
            options = [UNKNOWN] if abs(last - first) > 100 else [str(number) for number in range(first, last + 1)]
        shell.budget.spend(len(word) * len(options))
        pending += [word[: found.start()] + option + word[found.end() :] for option in reversed(options)]
    return done
