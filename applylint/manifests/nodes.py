"""Where each field of a document stands. Built only when a finding or a fix asks, from text that has parsed once."""

import json
import re
from collections.abc import Iterator
from typing import Any

from yaml import events

from applylint.manifests import scalars
from applylint.manifests.events import NextEvent

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[^\s,:{}\[\]]+')


class Node:
    """A value's span. `style` is a scalar's quote or block sign, `{` for a flow collection, `*` for an alias."""

    __slots__ = ("anchored", "children", "end", "keys", "start", "style")

    def __init__(self, start: int, end: int, style: str = "") -> None:
        self.start, self.end, self.style = start, end, style
        self.children: dict[str | int, Node] = {}
        self.keys: dict[str | int, tuple[int, int]] = {}
        self.anchored = False


def from_events(next_event: NextEvent, dialect: scalars.Dialect) -> Node:
    anchors: dict[str, tuple[Node, Any]] = {}

    def read(event: Any) -> Node:
        node = Node(event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.AliasEvent):
            target = anchors[str(event.anchor)][0]
            node.style, node.children, node.keys = "*", target.children, target.keys
            return node
        if event.anchor is not None:
            anchors[event.anchor], node.anchored = (node, event), True
        if isinstance(event, events.ScalarEvent):
            node.style = event.style or ""
            return node
        node.style = "{" if event.flow_style else ""
        while not isinstance(inner := next_event(), events.CollectionEndEvent):
            child = read(inner)
            if isinstance(event, events.SequenceStartEvent):
                node.children[len(node.children)] = child
            else:
                key, child = child, read(next_event())
                add(node, anchors[inner.anchor][1] if key.style == "*" else inner, key, child)
            node.end = child.end
        if event.flow_style:
            node.end = inner.end_mark.index  # type: ignore[union-attr]
        return node

    def add(node: Node, event: Any, key: Node, child: Node) -> None:
        if event.style or event.tag is not None:
            name = event.value
        elif event.value != "<<":
            name = scalars.key_text(scalars.plain(event.value, dialect))
        else:
            for merged in reversed(child.children.values()) if 0 in child.children else [child]:
                names = [name for name in merged.children if dialect != "kustomize" or name not in node.children]
                for name in names:
                    # The text belongs to the anchor too, which an edit must know.
                    merged.children[name].anchored = True
                    node.children[name], node.keys[name] = merged.children[name], merged.keys[name]
            return
        node.children[name], node.keys[name] = child, (key.start, key.end)

    next_event()
    return Node(0, 0) if isinstance(next_event(), events.StreamEndEvent) else read(next_event())


def from_json(text: str) -> Node:
    tokens: Iterator[re.Match[str]] = _JSON_TOKEN.finditer(text)

    def read(token: re.Match[str]) -> Node:
        if token[0] not in ("{", "["):
            return Node(token.start(), token.end(), '"' if token[0][0] == '"' else "")
        node = Node(token.start(), token.end(), "{")
        while (inner := next(tokens))[0] not in ("}", "]"):
            if token[0] == "[":
                node.children[len(node.children)] = read(inner)
            else:
                name = json.loads(inner[0])
                node.children[name], node.keys[name] = read(next(tokens)), inner.span()
        node.end = inner.end()
        return node

    return read(next(tokens))
