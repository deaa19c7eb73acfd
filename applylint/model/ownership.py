"""`metadata.managedFields`: who owns which fields, and how a write changes that."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from applylint.model import fieldsets
from applylint.model.fieldsets import Comparison, Fields
from applylint.model.quantities import canonical_quantity
from applylint.model.schema import ANY, Kind, Type
from applylint.paths import Json, Key, Object, Path, entries, get, put, same, text, without

MANAGED_FIELDS = ("metadata", "managedFields")
REPLICAS = ("spec", "replicas")
_NEVER_OWNED: Fields = {(), ("apiVersion",), ("kind",), ("metadata",)} | {
    ("metadata", name)
    for name in ("name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "resourceVersion")
}


class Manager(NamedTuple):
    name: str
    operation: str
    api_version: str
    subresource: str = ""


Owners: TypeAlias = dict[Manager, Fields]


def read(data: Object | None) -> Owners:
    owners: Owners = {}
    for entry in entries(data, *MANAGED_FIELDS):
        manager = Manager(*(text(entry, name) for name in ("manager", "operation", "apiVersion", "subresource")))
        # Of two entries for one manager, the server reads only the later.
        owners[manager] = set()
        _decode(entry.get("fieldsV1"), (), owners[manager])
    return owners


def write(data: Object, owners: Owners) -> Object:
    """The object with these owners. Times are left out, since a prediction has none."""
    listed = [
        {"manager": manager.name, "operation": manager.operation, "apiVersion": manager.api_version}
        | {"fieldsType": "FieldsV1", "fieldsV1": _encode(owners[manager])}
        | ({"subresource": manager.subresource} if manager.subresource else {})
        for manager in sorted(owners, key=lambda manager: (manager.operation, manager))
        if owners[manager]
    ]
    result: Object = put(data, MANAGED_FIELDS, listed) if listed else without(data, MANAGED_FIELDS)
    return result


def ownable(fields: Fields, kind: Kind) -> Fields:
    """The fields that a manager can own: not the object's identity, nor a status that is a subresource."""
    return {path for path in fields - _NEVER_OWNED if not (kind.has_status and path[0] == "status")}


def changes(old: Object, new: Object, kind: Kind) -> Comparison:
    found = fieldsets.compare(without(old, MANAGED_FIELDS), without(new, MANAGED_FIELDS), kind.type)
    return Comparison(*(ownable(part, kind) for part in found))


def respelled(sent: Json, live: Json, type: Type, path: Path = ()) -> Iterator[Path]:
    """Atomic lists that count as changed though they are stored as they were.

    The server compares these as Go values, in which `[]` is not nil and `1024Mi` is not `1Gi`.
    """
    if sent is live or path == MANAGED_FIELDS or not isinstance(sent, dict | list):
        return
    if not fieldsets.is_granular(sent, type):
        if sent and type.shape == "list" and _is_respelled(sent, type) and not same(sent, live):
            yield path
    elif isinstance(sent, dict):
        for name, child in sent.items():
            if child == [] and name in type.fill and type.child(name).atomic:
                yield (*path, name)
            yield from respelled(child, get(live, name), type.child(name), (*path, name))
    else:
        held = {fieldsets.entry_key(child, type): child for child in live} if isinstance(live, list) else {}
        for child in sent:
            key = fieldsets.entry_key(child, type)
            if key in held:
                yield from respelled(child, held[key], type.element or ANY, (*path, key))


def _is_respelled(value: Json, type: Type) -> bool:
    if type.shape == "quantity":
        return bool(str(value) != canonical_quantity(value))
    if type.shape in ("list", "map") and value in ([], {}):
        return True
    if isinstance(value, dict):
        return any(_is_respelled(child, type.child(name)) for name, child in value.items())
    return isinstance(value, list) and any(_is_respelled(child, type.element or ANY) for child in value)


def after_update(owners: Owners, change: Comparison, writer: Manager) -> Owners:
    """A write that is no server-side apply takes every field that it changes."""
    taken = change.added | change.modified
    result = {manager: fields - taken - change.removed for manager, fields in owners.items()}
    return result | {writer: result.get(writer, set()) | taken}


def after_scale(owners: Owners, change: Comparison, writer: Manager) -> Owners:
    """The scale subresource sees only the owners of `replicas`. Where there are none, it tracks nothing."""
    if not any(REPLICAS in fields for fields in owners.values()):
        return owners
    if any(change):
        return after_update(owners, change, writer)
    # An unchanged count is written back as a second entry of its owner, which the next write overlooks.
    return {
        manager: (fields - {REPLICAS} or fields) if manager.operation == "Update" else fields
        for manager, fields in owners.items()
    }


def _decode(tree: Json, path: Path, into: Fields) -> None:
    if not isinstance(tree, dict):
        return
    if path and (not tree or "." in tree):
        into.add(path)
    for name, inner in tree.items():
        if (step := _step(name)) is not None:
            _decode(inner, (*path, step), into)


@lru_cache(maxsize=4096)
def _step(name: str) -> str | int | Key | None:
    sign, body = name[:2], name[2:]
    if sign == "f:":
        return body
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if sign == "k:" and isinstance(value, dict):
        return tuple((part, fieldsets.hashable(field)) for part, field in sorted(value.items()))
    if sign == "v:":
        return (("", fieldsets.hashable(value)),)
    return value if isinstance(value, int) else None


def _encode(fields: Fields) -> Object:
    nodes: dict[Path, Object] = {(): {}}

    def node(path: Path) -> Object:
        if (found := nodes.get(path)) is None:
            holder = node(path[:-1])
            if not holder and path[:-1] in fields:
                holder["."] = {}
            found = nodes[path] = holder[_name(path[-1])] = {}
        return found

    for path in fields:
        node(path)
    # Sort each map, since a set's order changes from run to run.
    for children in nodes.values():
        if len(children) > 1:
            for name in sorted(children):
                children[name] = children.pop(name)
    return nodes[()]


@lru_cache(maxsize=4096)
def _name(step: str | int | Key) -> str:
    if not isinstance(step, tuple):
        return f"{'f' if isinstance(step, str) else 'i'}:{step}"
    match step:
        case (("", value), *_):
            sign = "v"
        case _:
            sign, value = "k", dict(step)
    return f"{sign}:{json.dumps(value, separators=(',', ':'), ensure_ascii=False)}"
