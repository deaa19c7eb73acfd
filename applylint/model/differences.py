"""Finds where an update changes a field that may not change."""

import re

from applylint.model.quantities import parse_quantity
from applylint.model.refusal import Condition, Fault
from applylint.model.schema import Type
from applylint.paths import Json, Path, get, same
from applylint.unknown import is_unknown

_PLACEHOLDER = r"\$\{[^{}]*\}|\$?\{\{[^{}]*\}\}"


def frozen(new: Json, live: Json, root: Type, path: Path, condition: str = "", until: Condition = "") -> list[Fault]:
    """A fault at the deepest field under `path` that differs, if one does."""
    for step in path:
        root = root.child(step) if isinstance(step, str) else root.element or root
    inner = _difference(get(new, *path), get(live, *path), root)
    if inner is None:
        return []
    return [Fault("immutable", (*path, *inner), f"cannot change {condition}".strip(), until=until)]


def _difference(new: Json, old: Json, expected: Type) -> Path | None:
    if same(new, old) or _may_become(new, old) or _may_become(old, new):
        return None
    if isinstance(new, dict) and isinstance(old, dict):
        # An unknown key may turn out to be any key that only the other side has.
        keys_known = not any(is_unknown(name) for name in new.keys() ^ old.keys())
        names = new | old if keys_known else [name for name in new if name in old]
        for name in names:
            if (inner := _difference(new.get(name), old.get(name), expected.child(name))) is not None:
                return (name, *inner)
        return None
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        for index, (entry, old_entry) in enumerate(zip(new, old, strict=True)):
            if (inner := _difference(entry, old_entry, expected.element or expected)) is not None:
                return (index, *inner)
        return None
    if expected.shape == "quantity" and parse_quantity(new) == parse_quantity(old) is not None:
        return None
    # Go's comparison takes an empty list or map for an absent one.
    both_empty = new in (None, [], {}) and old in (None, [], {})
    return None if both_empty and expected.shape in ("list", "map") and expected.source is None else ()


def _may_become(template: Json, other: Json) -> bool:
    """Whether filling in an unknown value's blanks could give the other value. The text around them must fit."""
    if not is_unknown(template):
        return False
    parts = re.split(_PLACEHOLDER, template)
    if len(parts) == 1 or not any(parts):
        return True
    if not isinstance(other, str) or not other.startswith(parts[0]) or not other.endswith(parts[-1]):
        return False
    if is_unknown(other):
        return parts == re.split(_PLACEHOLDER, other)
    position = 0
    for part in parts:
        if (position := other.find(part, position)) < 0:
            return False
        position += len(part)
    return True
