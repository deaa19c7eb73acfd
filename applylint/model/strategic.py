"""Strategic merge patches: how client-side apply makes one, and how the server applies it."""

from collections import defaultdict
from itertools import zip_longest

from applylint.model.patches import PatchError
from applylint.model.schema import ANY, Type
from applylint.paths import Json, Object, Path, same, spell

DIRECTIVE, RETAIN, ORDER, DELETE_VALUES = "$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/"


def three_way_patch(last: Object, wanted: Object, live: Object, type: Type) -> Object:
    """The deletions since the last apply, joined with the changes from the live object."""
    deletions = _diff(last, wanted, type, (), deleting=True, retain=False)
    changes = _diff(live, wanted, type, (), deleting=False, retain=False)
    return _merge(deletions, changes, type, (), joining=True)


def apply_patch(live: Object, patch: Object, type: Type) -> Object:
    return _merge(live, patch, type, (), joining=False)


def _diff(old: Object, new: Object, type: Type, path: Path, *, deleting: bool, retain: bool) -> Object:
    """One half of the patch: only the deletions, or only the additions and changes."""
    patch: Object = {name: None for name in old if name not in new} if deleting else {}
    for name, value in new.items():
        before, field = old.get(name), type.child(name)
        if isinstance(value, dict) and isinstance(before, dict) and not field.replaces:
            if inner := _diff(before, value, field, (*path, name), deleting=deleting, retain=field.retains_keys):
                patch[name] = inner
        elif isinstance(value, list) and isinstance(before, list) and field.merges:
            patch |= _diff_list(name, before, value, field, (*path, name), deleting)
        elif not deleting and (name not in old or field.replaces or not same(before, value)):
            patch[name] = value
    if retain and (patch or any(value is not None and name not in new for name, value in old.items())):
        kept = sorted(name for name, value in new.items() if value is not None)
        if kept:
            patch[RETAIN] = kept
    return patch


def _diff_list(name: str, old: list[Json], new: list[Json], type: Type, path: Path, deleting: bool) -> Object:
    if not old:
        return {name: new} if new and not deleting else {}
    key = type.merge_key
    old_keys, new_keys = _keys(old, key, path), _keys(new, key, path)
    olds, news = _last_to_first(old, old_keys), _last_to_first(new, new_keys)
    changed, gone = [], []
    for entry_key in sorted(olds | news):
        for before, after in zip_longest(olds[entry_key], news[entry_key]):
            if after is None:
                if deleting:
                    gone.append(before)
            elif before is None:
                if not deleting:
                    changed.append(after)
            elif key:
                inner = (*path, ((key, after[key]),))
                patch = _diff(before, after, type.element or ANY, inner, deleting=deleting, retain=type.retains_keys)
                if patch:
                    changed.append(patch | {key: after[key]})
    changed = _sort_like(changed, new_keys, key, path)
    parts: Object = {name: changed}
    if key:
        parts[name] = changed + [{key: entry[key], DIRECTIVE: "delete"} for entry in gone]
    else:
        parts[DELETE_VALUES + name] = gone
    if changed or gone or (not deleting and old_keys != new_keys):
        parts[ORDER + name] = [{key: entry[key]} if key else entry for entry in new]
    return {part: entries for part, entries in parts.items() if entries}


def _last_to_first(entries: list[Json], keys: list[str]) -> dict[str, list[Json]]:
    """Group entries by key. kubectl sorts with `<=`, so those that share a key are paired from last to first."""
    groups = defaultdict(list)
    for entry_key, entry in zip(reversed(keys), reversed(entries), strict=True):
        groups[entry_key].append(entry)
    return groups


def _merge(target: Object, patch: Object, type: Type, path: Path, *, joining: bool) -> Object:
    """Apply a patch to an object or, with `joining`, to another patch, whose directives must then survive."""
    if DIRECTIVE in patch:
        if patch[DIRECTIVE] not in ("replace", "delete"):
            raise PatchError("`$patch` must be `replace` or `delete`", path)
        if patch[DIRECTIVE] == "delete":
            return {}
        return {name: value for name, value in patch.items() if name != DIRECTIVE}
    result = dict(target)
    if not joining and isinstance(kept := patch.get(RETAIN), list):
        result = {name: value for name, value in result.items() if name in kept}
        if any(value is not None and name not in kept and not name.startswith("$") for name, value in patch.items()):
            raise PatchError(f"the patch sets a field of {spell(path)} that its `{RETAIN}` drops", path)
    ordered = {name.removeprefix(ORDER) for name in patch if name.startswith(ORDER)}
    for name in ordered:
        order, field = patch[ORDER + name], type.child(name)
        if name in result or name in patch:
            result[name] = _merge_list(result.get(name), patch.get(name), order, field, (*path, name), joining)
    for name, value in patch.items():
        before, field = result.get(name), type.child(name)
        if name in ordered:
            continue
        if name == RETAIN or name.startswith((ORDER, DELETE_VALUES)):
            listed = name.removeprefix(DELETE_VALUES)
            if joining:
                result[name] = value
            elif isinstance(result.get(listed), list) and isinstance(value, list):
                result[listed] = [entry for entry in result[listed] if entry not in value]
        elif value is None and not joining:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(before, dict) and not field.replaces:
            result[name] = _merge(before, value, field, (*path, name), joining=joining)
        elif isinstance(value, list) and isinstance(before, list) and field.merges:
            result[name] = _merge_list(before, value, None, field, (*path, name), joining)
        elif joining:
            result[name] = value
        elif not _is_directive(value):
            result[name] = _as_value(value)
    return result


def _merge_list(target: Json, patch: Json, order: Json, type: Type, path: Path, joining: bool) -> list[Json]:
    key = type.merge_key
    if not all(given is None or isinstance(given, list) for given in (target, patch, order)):
        raise PatchError(f"{spell(path)} must be a list", path)
    directives = [entry for entry in patch or () if _is_directive(entry)]
    entries = [entry for entry in patch or () if not _is_directive(entry)]
    entry_keys = _keys(entries, key, path)
    if order:
        remaining = iter(_keys(order, key, path))
        if not all(entry_key in remaining for entry_key in entry_keys):
            reason = f"kubectl cannot order {spell(path)}, in which entries share a `{key}`"
            raise PatchError(reason, path, "duplicate-key")
    if any(entry[DIRECTIVE] == "replace" for entry in directives):
        return entries
    if target is None:
        merged, old_keys = entries, []
    else:
        deleted = set(_keys(directives, key, path))
        merged = [
            entry for entry, entry_key in zip(target, _keys(target, key, path), strict=True) if entry_key not in deleted
        ]
        old_keys = _keys(merged, key, path)
        positions = _first_positions(old_keys)
        for entry, entry_key in zip(entries, entry_keys, strict=True):
            if entry_key not in positions:
                positions[entry_key] = len(merged)
                merged.append(entry)
            elif key:
                inner = (*path, ((key, entry[key]),))
                at = positions[entry_key]
                merged[at] = _merge(merged[at], entry, type.element or ANY, inner, joining=joining)
        # The server deletes in place, so new entries take the freed slots and count as having been there.
        slots = _keys(merged, key, path)[: len(target)]
        if patch:
            merged = _interleave(merged, entry_keys, old_keys, key, path)
        old_keys = slots
    return merged if order is None else _interleave(merged, _keys(order, key, path), old_keys, key, path)


def _interleave(entries: list[Json], order: list[str], old_order: list[str], key: str, path: Path) -> list[Json]:
    """Put the entries that `order` names in that order, and let each other one keep its place among them."""
    named, old = set(order), _first_positions(old_order)
    keys = _keys(entries, key, path)
    ours = _sort_like(
        [entry for entry, entry_key in zip(entries, keys, strict=True) if entry_key in named], order, key, path
    )
    others = [entry for entry, entry_key in zip(entries, keys, strict=True) if entry_key not in named]
    others = _sort_like(others, old_order, key, path)[::-1]
    result = []
    for entry in ours:
        position = old.get(_key(entry, key, path), -1)
        while others and old.get(_key(others[-1], key, path), position) < position:
            result.append(others.pop())
        result.append(entry)
    return result + others[::-1]


def _sort_like(entries: list[Json], order: list[str], key: str, path: Path) -> list[Json]:
    positions = _first_positions(order)
    return sorted(entries, key=lambda entry: (_is_directive(entry), positions.get(_key(entry, key, path), -1)))


def _first_positions(keys: list[str]) -> dict[str, int]:
    return {key: position for position, key in reversed(list(enumerate(keys)))}


def _keys(entries: list[Json], key: str, path: Path) -> list[str]:
    return [_key(entry, key, path) for entry in entries]


def _key(entry: Json, key: str, path: Path) -> str:
    if not key:
        return str(entry)
    if not isinstance(entry, dict) or key not in entry:
        raise PatchError(f"an entry of {spell(path)} has no `{key}` to merge by", path)
    return str(entry[key])


def _is_directive(value: Json) -> bool:
    return isinstance(value, dict) and DIRECTIVE in value


def _as_value(value: Json) -> Json:
    """A part of a patch that has nothing to merge with, without its nulls and directives."""
    if isinstance(value, dict):
        return {
            name: _as_value(child) for name, child in value.items() if child is not None and not _is_directive(child)
        }
    return [_as_value(child) for child in value if not _is_directive(child)] if isinstance(value, list) else value
