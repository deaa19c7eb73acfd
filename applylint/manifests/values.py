"""Builds plain data from one YAML document's events. Places are left to `nodes`."""

from typing import Any, NamedTuple

from yaml import events

from applylint import limits
from applylint.manifests import scalars
from applylint.manifests.events import NextEvent
from applylint.manifests.faults import TOO_DEEP, TOO_MANY_ALIASES, Built, Quirk, YamlError
from applylint.paths import Json, same

_NO_KEY: Any = object()
_MERGE: Any = object()
_IN_LIST: Any = object()


class _Measure(NamedTuple):
    values: int
    size: int
    depth: int
    # Kept so that its id stays its own.
    measured: Json


class _Anchors:
    """Resolves aliases, and counts what they would expand to, since every later walk pays for that."""

    def __init__(self) -> None:
        self.values: dict[str, Json] = {}
        self.expansion = self.expanded_values = 0
        self._measures: dict[int, _Measure] = {}

    def follow(self, event: Any, open_containers: list[Json]) -> Json:
        offset = event.start_mark.index
        if event.anchor not in self.values:
            raise YamlError("an alias names no anchor in its own document; quote a value that starts with `*`", offset)
        value = self.values[event.anchor]
        if isinstance(value, dict | list) and any(value is container for container in open_containers):
            raise YamlError("an anchor contains itself", offset)
        count, size, depth, _ = self.measure(value)
        self.expanded_values += count
        self.expansion += size
        if depth + len(open_containers) > limits.NESTING:
            raise YamlError(TOO_DEEP, offset, limit=True)
        if self.expansion > limits.ALIAS_EXPANSION:
            raise YamlError(TOO_MANY_ALIASES, offset, limit=True)
        return value

    def measure(self, value: Json) -> _Measure:
        if not isinstance(value, dict | list):
            return _Measure(1, 1 + (len(value) if isinstance(value, str) else 0), 0, value)
        if id(value) not in self._measures:
            children = [*value, *value.values()] if isinstance(value, dict) else value
            parts = [self.measure(child) for child in children]
            count, size = 1 + sum(part.values for part in parts), 1 + sum(part.size for part in parts)
            self._measures[id(value)] = _Measure(count, size, 1 + max((part.depth for part in parts), default=0), value)
        return self._measures[id(value)]

    def check_share(self, data: Json) -> None:
        if self.expanded_values > 1000 and self.expanded_values > 0.99 * self.measure(data).values:
            raise YamlError("kubectl refuses a document that is nearly all aliases (excessive aliasing)", 0)


def build(next_event: NextEvent, dialect: scalars.Dialect) -> Built:
    """Read the first document, as kubectl does."""
    scalar, mapping_start, sequence_start = events.ScalarEvent, events.MappingStartEvent, events.SequenceStartEvent
    mapping_end, sequence_end = events.MappingEndEvent, events.SequenceEndEvent
    words, number_starts = scalars.WORDS[dialect], scalars.NUMBER_STARTS
    anchors = _Anchors()
    quirks: list[Quirk] = []
    merged: set[tuple[int, str]] = set()
    stack: list[tuple[Any, Any, Any]] = []
    holder: Any = None
    key: Any = _IN_LIST
    key_event: Any = None
    value: Any
    has_old_boolean = False

    def note(kind: Any, name: str) -> None:
        path = (*(len(outer) if step is _IN_LIST else step for outer, step, _ in stack[1:]), name)
        if all(isinstance(step, str | int) for step in path):
            quirks.append(Quirk(kind, path, key_event.start_mark.index, holder[name]))

    next_event()
    if type(event := next_event()) is events.StreamEndEvent:
        return Built(None, quirks, event.end_mark.index, 0)
    try:
        while True:
            event = next_event()
            kind = type(event)
            if kind is scalar:
                value = event.value
                if event.tag is not None:
                    value = scalars.tagged(value, event.tag, dialect)
                elif not event.style:
                    if value in words:
                        has_old_boolean |= value not in scalars.WORDS["kustomize"]
                        value = words[value]
                    elif value[0] in number_starts:
                        value = scalars.number(value)
                    elif key is _NO_KEY and value == "<<":
                        key, key_event = _MERGE, event
                        continue
                elif event.style == '"' and not value.isascii():
                    value.encode()
                if event.anchor is not None:
                    anchors.values[event.anchor] = value
            elif kind is mapping_start or kind is sequence_start:
                stack.append((holder, key, key_event))
                holder, key = ({}, _NO_KEY) if kind is mapping_start else ([], _IN_LIST)
                if event.anchor is not None:
                    anchors.values[event.anchor] = holder
                if len(stack) > limits.NESTING:
                    raise YamlError(TOO_DEEP, event.start_mark.index, limit=True)
                continue
            elif kind is mapping_end or kind is sequence_end:
                value = holder
                holder, key, key_event = stack.pop()
            else:
                value = anchors.follow(event, [holder, *(outer for outer, _, _ in stack)])

            if key is _NO_KEY:
                key, key_event = value if type(value) is str else scalars.key_text(value), event
            elif key is _IN_LIST:
                if holder is None:
                    anchors.check_share(value)
                    return Built(value, quirks, event.end_mark.index, anchors.expansion, has_old_boolean)
                holder.append(value)
            elif key is _MERGE:
                for name, field in _merged(value).items():
                    if name in holder and (id(holder), name) not in merged:
                        if dialect == "kustomize":
                            continue
                        if not same(holder[name], field):
                            note("merge-overrides", name)
                    holder[name] = field
                    merged.add((id(holder), name))
                key = _NO_KEY
            else:
                if key in holder:
                    if (id(holder), key) not in merged:
                        note("duplicate-key", key)
                    merged.discard((id(holder), key))
                holder[key] = value
                key = _NO_KEY
    except UnicodeError:
        raise YamlError("YAML has no escapes for surrogates; use \\U and 8 digits", event.start_mark.index) from None
    except ValueError as error:
        raise YamlError(str(error), event.start_mark.index) from None


def _merged(value: Json) -> dict[str, Json]:
    maps = value if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in maps):
        raise ValueError("`<<` takes a map or a list of maps")
    return {name: field for source in reversed(maps) for name, field in source.items()}
