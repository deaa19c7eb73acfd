"""Field specs: which fields of which kinds a transformer edits, and the walk that reaches them."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from applylint import limits
from applylint.paths import Json, Object, Path, spell
from applylint.render.kustomize.resources import Id, Resource
from applylint.render.kustomize.settings import Setting, scalar_text
from applylint.render.kustomize.state import BuildLimitError, FaultError, MisfitError

# The old value that a setter gets for a field that does not exist yet.
NEW: Any = object()
Setter: TypeAlias = Callable[[Json, Path], Json]


class Gvk(NamedTuple):
    """A group, version and kind. An empty part matches anything."""

    group: str = ""
    version: str = ""
    kind: str = ""

    def selects(self, other: "Gvk | Id") -> bool:
        return self.kind in ("", other.kind) and self.group in ("", other.group) and self.version in ("", other.version)


class FieldSpec(NamedTuple):
    gvk: Gvk
    path: str
    create: bool = False


Specs: TypeAlias = tuple[FieldSpec, ...]


def gvk_in(setting: Setting) -> Gvk:
    return Gvk(*(setting[field].text for field in Gvk._fields))


def specs_in(setting: Setting) -> Specs:
    return tuple(FieldSpec(gvk_in(spec), spec["path"].text, bool(spec["create"])) for spec in setting)


def merge_specs(kept: Specs, incoming: Iterable[FieldSpec]) -> Specs:
    """Kustomize drops an incoming spec whose path it has for some of the same kinds, even for fewer."""
    merged = list(kept)
    by_path: dict[str, list[FieldSpec]] = {}
    for spec in kept:
        by_path.setdefault(spec.path, []).append(spec)
    for spec in incoming:
        rivals = by_path.setdefault(spec.path, [])
        if (rival := next((known for known in rivals if spec.gvk.selects(known.gvk)), None)) is None:
            merged.append(spec)
            rivals.append(spec)
        elif rival.create != spec.create:
            raise FaultError(f"two field specs for `{spec.path}` disagree on `create`")
    return tuple(merged)


@lru_cache(maxsize=4096)
def split(path: str, separator: str) -> tuple[str, ...]:
    """A path's steps. A backslash protects a separator."""
    steps = re.split(rf"(?<!\\)[{separator}]", path.removeprefix(separator))
    if len(steps) > limits.NESTING // 2:
        raise BuildLimitError(f"a field's path has more than the limit of {limits.NESTING // 2} steps")
    return tuple(step.replace("\\" + separator, separator) for step in steps)


def visit(data: Json, spec: FieldSpec, setter: Setter, *, may_create: bool = True) -> Json:
    """The data with each field that the spec reaches replaced by what the setter makes of it. Lists are crossed."""
    return _visit(data, split(spec.path, "/"), (), setter, spec.create and may_create)


def _visit(value: Json, steps: tuple[str, ...], path: Path, setter: Setter, create: bool) -> Json:
    if not steps:
        return setter(value, path)
    if value is None:
        return None
    if isinstance(value, list):
        entries = [_visit(entry, steps, (*path, index), setter, create) for index, entry in enumerate(value)]
        return value if all(new is old for new, old in zip(entries, value, strict=True)) else entries
    if not isinstance(value, dict):
        raise MisfitError(f"`{spell(path)}` must be a map or a list")
    if not (name := steps[0].removesuffix("[]")):
        raise FaultError("a field spec has an empty path or step")
    old = field = value.get(name)
    if field is None:
        if create and name == steps[0]:
            field = {} if len(steps) > 1 else NEW
        elif name not in value:
            return value
        elif name != steps[0]:
            field = []
    new = _visit(field, steps[1:], (*path, name), setter, create)
    return value if new is old or (type(new) is type(old) is str and new == old) else {**value, name: new}


def visit_all(resource: Resource, data: Object, specs: Specs, setter: Setter, *, may_create: bool = True) -> Object:
    try:
        for spec in specs:
            if spec.gvk.selects(resource.id):
                data = visit(data, spec, setter, may_create=may_create)
    except MisfitError as error:
        raise MisfitError(f"in {resource.id}, {error.reason}") from None
    return data


def single(value: Json, path: Path) -> str:
    """The text of a field that must be a scalar."""
    if isinstance(value, dict | list):
        raise MisfitError(f"`{spell(path)}` must be a single value")
    return scalar_text(value)
