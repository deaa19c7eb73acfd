"""A file's text, and places in it."""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import webencodings


def _replace_each_byte(error: Any) -> tuple[str, int]:
    """One U+FFFD for each bad byte, so that an offset in the text is the same one that `reencoded` sees."""
    return "\ufffd" * (error.end - error.start), error.end


codecs.register_error("applylint-replace", _replace_each_byte)


def decode(content: bytes) -> str:
    """Read bytes as kubectl does: as UTF-8, unless a byte order mark says UTF-16."""
    text, _ = webencodings.decode(content, "utf-8", "applylint-replace")
    return text


def reencoded(content: bytes, edit: Callable[[str], str]) -> bytes | None:
    """The bytes with their text edited and every other byte kept. None for broken UTF-16, which cannot be kept."""
    try:
        text, encoding = webencodings.decode(content, "utf-8", "surrogateescape")
        old, new = (webencodings.encode(version, encoding, "surrogateescape") for version in (text, edit(text)))
    except UnicodeError:
        return None
    return content.removesuffix(old) + new if content.endswith(old) else None


class Source:
    """One version of one file. A file that a commit leaves alone is the same Source in both trees."""

    def __init__(self, path: str, text: str, *, editable: bool = False) -> None:
        self.path = path
        self.text = text
        # False for an older version, standard input and rendered output: a fix has nowhere to go.
        self.editable = editable
        # True for a commit's version of a file that has changed or gone since.
        self.outdated = False
        # The way from the root to a folder that stands in for the base.
        self.prefix = ""
        # Values of this file that end in a Secret, and that no excerpt may show.
        self.secrets: set[str] = set()
        # Readers keep their results here, so that a file is parsed once however many deploys send it.
        self.parsed: dict[object, Any] = {}

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_text(self, line: int) -> str:
        start = self.line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None].removesuffix("\r")

    def document_span(self, offset: int) -> tuple[int, int]:
        """The text between the `---` lines around an offset."""
        separators = self._separators
        before, after = bisect_right(separators, offset - len("\n---")), bisect_left(separators, offset)
        start = separators[before - 1] + 1 if before else 0
        end = separators[after] if after < len(separators) else len(self.text)
        return start, end

    @cached_property
    def _separators(self) -> list[int]:
        return [match.start() for match in re.finditer("\n---", self.text)]

    def whole_line(self, line: int) -> "Location":
        """A line without its indentation. Lines start at 1."""
        line = min(line, len(self.line_starts))
        start, content = self.line_starts[line - 1], self.line_text(line)
        return Location(self, start + len(content) - len(content.lstrip()), start + len(content))


class Location(NamedTuple):
    """A span of a file."""

    source: Source
    # In code points.
    start: int
    end: int

    @property
    def path(self) -> str:
        """The file, from the repository's root."""
        return self.source.prefix + self.source.path

    @property
    def line(self) -> int:
        """The line on which it starts, from 1."""
        return self.source.line_at(self.start)

    @property
    def column(self) -> int:
        """The column at which it starts, from 1."""
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        """What stands there."""
        return self.source.text[self.start : self.end]

    def __repr__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class AllAt:
    """Gives one place, whichever part is asked about. Unlike a lambda, it can be kept between runs."""

    def __init__(self, place: Location) -> None:
        self.place = place

    def __call__(self, *_: object) -> Location:
        return self.place
