"""Shell text, and where in a file each part of it stands."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import TypeAlias

from applylint.source import Location, Source

# Gives the span of the file that one character of the text comes from.
SpanOf: TypeAlias = Callable[[int], tuple[int, int]]


class Script:
    """Text that stands in a file, perhaps indented, quoted or with variables put in."""

    def __init__(self, text: str, source: Source, span_of: SpanOf = lambda offset: (offset, offset + 1)) -> None:
        self.text, self.source, self.span_of = text, source, span_of
        self._places: dict[tuple[int, int], Location] = {}

    def place(self, start: int, end: int) -> Location:
        if (place := self._places.get((start, end))) is None:
            first, last = self._span(start, end)
            place = self._places[start, end] = Location(self.source, first, max(first, last))
        return place

    def _span(self, start: int, end: int) -> tuple[int, int]:
        first, _ = self.span_of(start)
        _, last = self.span_of(max(start, end - 1))
        return first, last

    def part(self, start: int, end: int) -> "Script":
        return Script(self.text[start:end], self.source, lambda offset: self.span_of(start + offset))

    def replace(self, changes: Iterable[tuple[int, int, str]]) -> "Script":
        """Put new text in place of spans, which come in order."""
        pieces: list[str] = []
        # Where each piece starts in the new text, and its span in the old. A piece that is kept needs no end.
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

        def span_of(offset: int) -> tuple[int, int]:
            index = bisect_right(starts, offset) - 1
            start, end = spans[index]
            if end is None:
                return self.span_of(start + offset - starts[index])
            return self._span(start, end)

        return Script("".join(pieces) + self.text[position:], self.source, span_of)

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

    def span_of(offset: int) -> tuple[int, int]:
        index = bisect_right(starts, offset) - 1
        return lines[index].span_of(offset - starts[index])

    return Script("\n".join(line.text for line in lines), lines[0].source, span_of)


def yaml_string(text: str, location: Location) -> Script:
    """The value of the YAML string at this location."""
    key, parsed = (_offsets_in_file, text, location.start), location.source.parsed

    def span_of(offset: int) -> tuple[int, int]:
        # Each job that uses an action reads its steps anew.
        if (offsets := parsed.get(key)) is None:
            offsets = parsed[key] = _offsets_in_file(text, location)
        start = offsets[min(offset, len(offsets) - 1)]
        return start, min(start + 1, location.end)

    return Script(text, location.source, span_of)


def _offsets_in_file(text: str, location: Location) -> list[int]:
    """However a YAML string is quoted or folded, its visible characters stand in the file in the same order."""
    if location.text[:1] in '|>"':
        written, text = _blanked(r"\A[|>].*|\\[nrt]", location.text), _blanked(r"\\[nrt]", text)
    else:
        written = _blanked(r"\A'", location.text)
    offsets, position = [], 0
    for character in text:
        index = -1 if character.isspace() else written.find(character, position, position + 400)
        if index < 0:
            offsets.append(location.start + position)
        else:
            offsets.append(location.start + index)
            position = index + 1
    return offsets or [location.start]


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: " " * len(found[0]), text)
