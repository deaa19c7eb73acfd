"""Splits a file into documents as kubectl does, and finds the place of any field in one."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from applylint import limits
from applylint.manifests import scalars
from applylint.manifests.faults import TOO_DEEP, TOO_MANY_ALIASES, Built, Quirk, YamlError
from applylint.manifests.scalars import Dialect
from applylint.paths import Json, Path, get, has, index_of
from applylint.source import Location, Source

if TYPE_CHECKING:
    from applylint.manifests.nodes import Node

# Turns a span of the parsed text into a place in the file, which differs for a heredoc or an inline patch.
Placer: TypeAlias = Callable[[int, int], Location]

_SEPARATOR = re.compile(r"\n---([^\n]*)")
_IGNORABLE = re.compile(r"(?:\s+|#[^\r\n]*|\.\.\.(?=\s|\Z))*+")
_JSON_START = re.compile(r'\s*\{\s*["}]')
_LONG = 20_000
_SPACE = re.compile(r"\s*")


class Broken(NamedTuple):
    """A document that cannot be read. `limit` says that the bound is ours and not kubectl's."""

    reason: str
    location: Location
    text: str
    limit: bool = False
    # kubectl reads nothing after it in the file.
    ends_file: bool = False


class Document:
    """One document's data. Treat it as read-only: deploys and trees share it."""

    def __init__(
        self, data: Json, text: str, offset: int, placer: Placer, syntax: Dialect | None, quirks: list[Quirk]
    ) -> None:
        self.data, self.text, self.quirks = data, text, quirks
        self._offset, self._placer = offset, placer
        # None stands for JSON.
        self.syntax = syntax

    @cached_property
    def root(self) -> "Node":
        from applylint.manifests import events, nodes

        if (dialect := self.syntax) is None:
            return nodes.from_json(self.text)
        return events.consume(self.text, lambda next_event: nodes.from_events(next_event, dialect))

    @cached_property
    def _head(self) -> "Document | None":
        """For a long document such as a CRD: the part above `spec`, which is all that most findings point at."""
        if len(self.text) < _LONG or self.syntax is None or self.quirks or (end := self.text.find("\nspec:")) < 0:
            return None
        head = parse(self.text[: end + 1], self.place, self.syntax)
        return head[0] if len(head) == 1 and isinstance(head[0], Document) and "<<" not in self.text[end:] else None

    def place(self, start: int, end: int) -> Location:
        return self._placer(self._offset + start, self._offset + end)

    def trail(self, path: Path) -> "list[tuple[Node, tuple[int, int] | None]]":
        """The root, then each node on the way to a field with its key's span, as far as the path exists."""
        node, data = self.root, self.data
        trail: list[tuple[Node, tuple[int, int] | None]] = [(node, None)]
        for step in path:
            name = step if not isinstance(step, tuple) else index_of(data, step) if isinstance(data, list) else None
            if name is None or name not in node.children:
                break
            trail.append((node.children[name], node.keys.get(name)))
            node, data = node.children[name], get(data, name)
        return trail

    def at(self, *path: Any) -> Location:
        """A field from its key to the end of its value or, where it is missing, the nearest one that holds it."""
        if path and self._head is not None and has(self._head.data, path[0]):
            return self._head.at(*path)
        node, key = self.trail(path)[-1]
        start = key[0] if key else node.start
        return self.place(start, max(start + len(self.text[start : node.end].rstrip()), key[1] if key else start))

    def embedded(self, *path: Any, dialect: Dialect = "kustomize", trim: bool = False) -> "list[Document | Broken]":
        """The documents inside a string, such as an inline patch, with their places in this file."""
        node, inner = self.trail(path)[-1][0], get(self.data, *path)
        inner = inner.rstrip() if trim else inner
        if node.style != "|":
            return parse(inner, lambda *_: self.at(*path), dialect)
        header = self.place(node.start, node.start)
        return parse(inner, lines_placer(inner, header.source, header.line + 1), dialect)


def lines_placer(text: str, host: Source, first_line: int) -> Placer:
    """Places text that stands in a file line for line from `first_line` on, less some indentation."""
    inner = Source(host.path, text)

    def offset_in_host(offset: int) -> tuple[int, bool]:
        line = inner.line_at(offset)
        host_line = min(first_line + line - 1, len(host.line_starts))
        mine, theirs = inner.line_text(line), host.line_text(host_line)
        column = max(offset - inner.line_starts[line - 1] + len(theirs) - len(mine), 0)
        return host.line_starts[host_line - 1] + min(column, len(theirs)), theirs.endswith(mine)

    def place(start: int, end: int) -> Location:
        (first, exact), (last, _) = offset_in_host(start), offset_in_host(end)
        # Where a variable was expanded, columns mean nothing.
        return Location(host, first, last) if exact else host.whole_line(host.line_at(first))

    return place


def read(source: Source, dialect: Dialect = "kubectl") -> list[Document | Broken]:
    """A file's documents, without the empty ones."""
    if dialect not in source.parsed and source.text.count("\n") + source.text.count(",") > limits.FILE_PARTS:
        reason = f"it has more lines and commas than the limit of {limits.FILE_PARTS:,}"
        source.parsed[dialect] = [Broken(reason, Location(Source(source.path, ""), 0, 0), "", limit=True)]
    elif dialect not in source.parsed:
        source.parsed[dialect] = parse(source.text, lambda start, end: Location(source, start, end), dialect)
    documents: list[Document | Broken] = source.parsed[dialect]
    return documents


def parse(text: str, placer: Placer, dialect: Dialect = "kubectl") -> list[Document | Broken]:
    if _JSON_START.match(text) and (documents := _json_stream(text, placer)):
        return documents
    documents = []
    expansion = 0
    for start, end, fault in _pieces(text):
        piece = text[start:end]
        try:
            if fault and dialect == "kubectl":
                raise YamlError("kubectl allows only a comment after `---`", 0)
            built = _build(piece, dialect)
            if (expansion := expansion + built.expansion) > limits.ALIAS_EXPANSION:
                raise YamlError(TOO_MANY_ALIASES, 0, limit=True)
        except YamlError as error:
            offset = start + error.offset
            documents.append(Broken(error.reason, placer(offset, offset + 1), piece, error.limit, ends_file=True))
            if error.limit:
                break
        else:
            if built.data is not None:
                documents.append(Document(built.data, piece, start, placer, dialect, built.quirks))
    return documents


def _pieces(text: str) -> Iterator[tuple[int, int, bool]]:
    """The spans between `---` lines, and whether one starts with a separator that kubectl refuses."""
    start, fault = int(text.startswith("\ufeff")), False
    for match in _SEPARATOR.finditer("\n" + text):
        yield start, match.start(), fault
        fault = match[1].strip()[:1] not in ("", "#")
        start = match.start() if fault else match.end()
        start += text.startswith("\ufeff", start)
    yield start, len(text), fault


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _build(piece: str, dialect: Dialect) -> Built:
    first = _skip(_IGNORABLE, piece, 0)
    if first == len(piece):
        return Built(None, [], first, 0)
    if piece[first] == "%":
        raise YamlError("kubectl cannot read a `%` directive; delete the line", first)
    # Like kubectl's reader, which works line by line, end the last line.
    ended = piece + "\n" if piece[-1] != "\n" and dialect == "kubectl" else piece
    return _by_events(ended, dialect)


def _by_events(text: str, dialect: Dialect) -> Built:
    from applylint.manifests import events, values

    slash_escape = dialect == "kustomize" or _JSON_START.match(text) is not None
    built = events.consume(text, lambda next_event: values.build(next_event, dialect), slash_escape=slash_escape)
    if built.end < len(text) and (rest := _skip(_IGNORABLE, text, built.end)) < len(text):
        built.quirks.append(Quirk("dropped-text", (), rest))
    return built


def _json_stream(text: str, placer: Placer) -> list[Document | Broken]:
    """JSON objects one after another, or nothing where the text must be tried as YAML."""
    repeated = False

    def make_object(pairs: list[tuple[str, Json]]) -> Json:
        nonlocal repeated
        made = dict(pairs)
        repeated |= len(made) < len(pairs)
        return made

    def refuse(_: str) -> Json:
        raise ValueError

    decoder = json.JSONDecoder(object_pairs_hook=make_object, parse_float=scalars.number, parse_constant=refuse)
    documents: list[Document | Broken] = []
    start = _skip(_SPACE, text, 0)
    while start < len(text):
        try:
            data, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            return []
        piece = text[start:end]
        if _too_deep(data):
            return [*documents, Broken(TOO_DEEP, placer(start, start + 1), piece, limit=True)]
        documents.append(Document(data, piece, start, placer, None, _repeated_keys(piece) if repeated else []))
        start, repeated = _skip(_SPACE, text, end), False
    return documents


def _repeated_keys(piece: str) -> list[Quirk]:
    try:
        return _build(piece.replace("\t", " "), "kubectl").quirks
    except YamlError:
        return []


def _too_deep(data: Json) -> bool:
    level = [data]
    for _ in range(limits.NESTING):
        inner = (each for outer in level for each in (outer.values() if type(outer) is dict else outer))
        if not (level := [each for each in inner if type(each) is dict or type(each) is list]):
            return False
    return True
