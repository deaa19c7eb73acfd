"""Server-side apply's view of an object: sets of field paths, and walks over data that a schema steers."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from applylint.model.schema import ANY, Type
from applylint.paths import Json, Key, Object, Path, same

Fields: TypeAlias = set[Path]
_ABSENT: Json = object()


class Comparison(NamedTuple):
    added: Fields
    modified: Fields
    removed: Fields


def entry_key(entry: Json, type: Type) -> Key:
    """What tells a list's entry from the others: its key fields or, in a set, its value under an empty name."""
    if not type.list_keys or not isinstance(entry, dict):
        return (("", hashable(entry)),)
    element = type.element or ANY
    parts = ((name, entry[name] if name in entry else element.child(name).default) for name in sorted(type.list_keys))
    return tuple((name, hashable(value)) for name, value in parts if value is not None)


def hashable(value: Json) -> Json:
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value


def is_granular(value: Json, type: Type) -> bool:
    """Whether the value's parts can have owners of their own. Without a schema, maps are and lists are not."""
    if isinstance(value, dict):
        return not type.atomic
    return isinstance(value, list) and type.shape == "list" and not type.atomic


def _grouped(entries: list[Json], type: Type) -> dict[Key, list[Json]]:
    groups: dict[Key, list[Json]] = defaultdict(list)
    for entry in entries:
        groups[entry_key(entry, type)].append(entry)
    return groups


def fields_of(value: Json, type: Type, path: Path = ()) -> list[Path]:
    """The fields that applying this value claims."""
    if not is_granular(value, type):
        return [path]
    found = []
    if isinstance(value, dict):
        for name, child in value.items():
            inner = (*path, name)
            if not isinstance(child, dict | list):
                found.append(inner)
                continue
            found += fields_of(child, type.child(name), inner)
            if child == {} or not _declares(type, name):
                found.append(inner)
    else:
        for key, group in _grouped(value, type).items():
            found.append((*path, key))
            if len(group) == 1:
                found += fields_of(group[0], type.element or ANY, (*path, key))
    return found


def _declares(type: Type, name: str) -> bool:
    return type.shape == "struct" and name in type.fields


def repeated_keys(value: Json, type: Type, path: Path = ()) -> Iterator[Path]:
    """The entries that share their key with another, which server-side apply refuses."""
    if isinstance(value, dict):
        for name, child in value.items():
            if isinstance(child, dict | list):
                yield from repeated_keys(child, type.child(name), (*path, name))
    elif isinstance(value, list) and is_granular(value, type):
        for key, group in _grouped(value, type).items():
            if len(group) > 1:
                yield (*path, key)
            yield from repeated_keys(group[0], type.element or ANY, (*path, key))


def with_holders(fields: Fields, type: Type) -> Fields:
    """The fields, and each of their ancestors that is a declared field of a struct."""
    result = set(fields)
    types: dict[Path, Type] = {(): type}

    def holder_type(path: Path) -> Type:
        if (found := types.get(path)) is None:
            outer, step = holder_type(path[:-1]), path[-1]
            if isinstance(step, str) and _declares(outer, step):
                result.add(path)
            found = types[path] = outer.child(step) if isinstance(step, str) else outer.element or ANY
        return found

    for holder in {path[:-1] for path in fields}:
        holder_type(holder)
    return result


def compare(old: Json, new: Json, type: Type) -> Comparison:
    result = Comparison(set(), set(), set())

    def walk(old: Json, new: Json, type: Type, path: Path) -> None:
        if old is _ABSENT or new is _ABSENT:
            changed, present = (result.added, new) if old is _ABSENT else (result.removed, old)
            changed.add(path)
            if not isinstance(present, dict | list):
                return
        elif same(old, new):
            return
        filled = [side for side in (old, new) if side is not _ABSENT and side is not None]
        if not any(filled) or not all(
            is_granular(side, type) and isinstance(side, filled[0].__class__) for side in filled
        ):
            if old is not _ABSENT and new is not _ABSENT:
                result.modified.add(path)
                # Where a free-form map gives way to another kind of value, its parts go too, and the reverse.
                if type.shape == "any" and isinstance(old, dict) != isinstance(new, dict):
                    if isinstance(old, dict):
                        for name, child in old.items():
                            walk(child, _ABSENT, ANY, (*path, name))
                    else:
                        for name, child in new.items():
                            walk(_ABSENT, child, ANY, (*path, name))
        elif isinstance(filled[0], dict):
            olds, news = (side if isinstance(side, dict) else {} for side in (old, new))
            for name in olds | news:
                walk(olds.get(name, _ABSENT), news.get(name, _ABSENT), type.child(name), (*path, name))
        else:
            before, after = (_grouped(side if isinstance(side, list) else [], type) for side in (old, new))
            for key in before | after:
                walk_entry(before.get(key, []), after.get(key, []), type.element or ANY, (*path, key))

    def walk_entry(olds: list[Json], news: list[Json], type: Type, path: Path) -> None:
        # Entries that share a key count as one value with no parts.
        if len(olds) > 1 and len(news) > 1:
            if not same(olds, news):
                result.modified.add(path)
            return
        if len(olds) > 1:
            result.removed.add(path)
        if len(news) > 1:
            result.added.add(path)
        if len(olds) == 1 or len(news) == 1:
            walk(olds[0] if len(olds) == 1 else _ABSENT, news[0] if len(news) == 1 else _ABSENT, type, path)

    walk(old, new, type, ())
    return result


def merge(live: Json, applied: Json, type: Type) -> Json:
    if not live or not is_granular(live, type):
        return applied
    if applied is None and type.shape != "any":
        return live
    if isinstance(live, dict) and isinstance(applied, dict):
        return live | {name: merge(live.get(name), value, type.child(name)) for name, value in applied.items()}
    return _merge_list(live, applied, type) if isinstance(live, list) and isinstance(applied, list) else applied


def _merge_list(live: list[Json], applied: list[Json], type: Type) -> list[Json]:
    """The applied entries keep their order. A live-only entry stays ahead of the next shared one."""
    groups = _grouped(live, type)
    wanted = {entry_key(entry, type): entry for entry in applied}
    pending = [(entry_key(entry, type), entry) for entry in reversed(live)]
    shared = [key for key in reversed(wanted) if key in groups]
    result: list[Json] = []
    for key, entry in wanted.items():
        while pending and not (shared and pending[-1][0] == shared[-1]):
            passed, kept = pending.pop()
            if passed not in wanted:
                result.append(kept)
        if key in groups:
            shared.pop()
            if pending:
                pending.pop()
        partner = groups[key][0] if len(groups.get(key, ())) == 1 else None
        result.append(merge(partner, entry, type.element or ANY))
    return result + [entry for key, entry in reversed(pending) if key not in wanted]


def remove(data: Object, fields: Fields, type: Type) -> Object:
    """The data without these fields. A map or list that this empties becomes null, as on the server."""
    holders = {path[:depth] for path in fields for depth in range(len(path))}

    def walk(value: Json, type: Type, path: Path) -> Json:
        if path not in holders or not is_granular(value, type):
            return value
        if isinstance(value, dict):
            kept = (name for name in value if (*path, name) not in fields)
            return {name: walk(value[name], type.child(name), (*path, name)) for name in kept} or None
        places = [((*path, entry_key(entry, type)), entry) for entry in value]
        return [walk(entry, type.element or ANY, place) for place, entry in places if place not in fields] or None

    return walk(data, type, ()) or {}
