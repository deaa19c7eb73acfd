"""Make's syntax for references, and its functions that only work on text."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

_BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}


def reference_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each outermost `$(…)`, `${…}` or `$x`."""
    position = 0
    while 0 <= (start := text.find("$", position)) < len(text) - 1:
        position = _reference_end(text, start)
        yield start, position


def _reference_end(text: str, start: int) -> int:
    brackets = _BRACKETS.get(text[start + 1])
    if not brackets:
        return start + 2
    depth = 0
    for bracket in brackets.finditer(text, start + 1):
        depth += 1 if bracket[0] in "({" else -1
        if not depth:
            return bracket.end()
    return len(text)


def outside_references(text: str) -> str:
    """The text with its references blanked, so that their `:` and `,` are not taken for the line's own."""
    pieces, position = [], 0
    for start, end in reference_spans(text):
        pieces += [text[position:start], "_" * (end - start)]
        position = end
    return "".join(pieces) + text[position:]


def split_arguments(text: str) -> list[str]:
    commas = [comma.start() for comma in re.finditer(",", outside_references(text))]
    return [text[start + 1 : end] for start, end in pairwise([-1, *commas, len(text)])]


def _patsubst(old: str, new: str, text: str) -> str:
    before, _, after = old.partition("%")
    words = []
    for word in text.split():
        stem = word[len(before) : len(word) - len(after)]
        words.append(new.replace("%", stem) if word == old.replace("%", stem) else word)
    return " ".join(words)


class TextFunction(NamedTuple):
    argument_count: int
    apply: Callable[..., str]


TEXT_FUNCTIONS = {
    "strip": TextFunction(1, lambda text: " ".join(text.split())),
    "sort": TextFunction(1, lambda text: " ".join(sorted(set(text.split())))),
    "firstword": TextFunction(1, lambda text: "".join(text.split()[:1])),
    "lastword": TextFunction(1, lambda text: "".join(text.split()[-1:])),
    "dir": TextFunction(1, lambda text: " ".join(f"{posixpath.dirname(word) or '.'}/" for word in text.split())),
    "notdir": TextFunction(1, lambda text: " ".join(map(posixpath.basename, text.split()))),
    "basename": TextFunction(1, lambda text: " ".join(posixpath.splitext(word)[0] for word in text.split())),
    "addprefix": TextFunction(2, lambda prefix, text: " ".join(prefix.strip() + word for word in text.split())),
    "addsuffix": TextFunction(2, lambda suffix, text: " ".join(word + suffix.strip() for word in text.split())),
    "subst": TextFunction(3, lambda old, new, text: text.replace(old, new)),
    "patsubst": TextFunction(3, _patsubst),
}
