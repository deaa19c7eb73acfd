"""The `replacements` transformer, which copies one object's field into others."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from applylint.paths import Json, Path, get, same
from applylint.render.kustomize import shapes
from applylint.render.kustomize.fields import NEW, Setter, gvk_in, split
from applylint.render.kustomize.matching import finds
from applylint.render.kustomize.resources import Id, Resource
from applylint.render.kustomize.settings import Setting, scalar_text
from applylint.render.kustomize.spelling import spelled, untyped
from applylint.render.kustomize.state import AbsentError, BuildState, FaultError, MisfitError, UnsupportedError
from applylint.render.kustomize.targets import Selector
from applylint.source import Location
from applylint.unknown import EVERYTHING, Rewrite

_NAME = "metadata.name"


class _Value(NamedTuple):
    data: Json
    text: str


def apply_replacements(state: BuildState, entry: Setting) -> None:
    """An entry of `replacements`: one replacement, or a file of them."""
    replacements = [entry]
    if entry["path"].text:
        if entry["source"] or entry["targets"]:
            raise FaultError("a replacement has either `path`, or `source` and `targets`")
        found = list(state.sound(state.read(state.file(entry["path"]), "settings")))
        if not found:
            raise FaultError(f"`{entry['path'].text}` holds no replacement")
        root = Setting(found[0].data, found[0])
        replacements = list(root) if isinstance(root.value, list) else [root]
        for replacement in replacements:
            for reason, location in shapes.misfits(replacement, shapes.REPLACEMENT, strict=False):
                raise FaultError(reason, location)
    for replacement in replacements:
        with state.attempt(replacement.at, *_touched(replacement)):
            _replace(state, replacement)


def _touched(replacement: Setting) -> Iterator[Rewrite]:
    """The fields that become unknown if the replacement fails."""
    for target in replacement["targets"]:
        for path in [field.text for field in target["fieldPaths"]] or [_NAME]:
            keys = tuple(step for step in _steps(path) if not _picks_entry(step))
            # A path may go on into the text of a ConfigMap's file, whose name is then the last real key.
            if keys[:1] == ("data",):
                keys = keys[:2]
            yield EVERYTHING if path == _NAME else Rewrite(keys=keys)


def _replace(state: BuildState, replacement: Setting) -> None:
    source, given = replacement["source"], replacement["sourceValue"]
    if (source.value is None) == (given.value is None) or replacement["targets"].value is None:
        raise FaultError("a replacement needs `targets`, and either `source` or `sourceValue`")
    value = _Value(untyped(given.text), given.text) if source.value is None else _read(state, source)
    for target in replacement["targets"]:
        if target["select"].value is None:
            raise FaultError("a replacement's target needs `select`", target.at())
        select, rejects = Selector(state, target["select"]), [Selector(state, reject) for reject in target["reject"]]
        for resource in select.candidates():
            ids = _ids(resource)
            if not any(map(select.fits, ids)) or not select.fits_metadata(resource):
                continue
            if any(reject.requirements and reject.fits_metadata(resource) for reject in rejects):
                continue
            if not any(any(reject.patterns) and any(map(reject.fits, ids)) for reject in rejects):
                for field in list(target["fieldPaths"]) or [target["fieldPaths"]]:
                    _write(state, resource, field, target["options"], value)


def _ids(resource: Resource) -> list[Id]:
    """The ids that a replacement selects by. The present one has its namespace as written, even if that is empty."""
    return [resource.id._replace(namespace=resource.manifest.namespace), *resource.previous]


def _read(state: BuildState, source: Setting) -> _Value:
    gvk, name, namespace = gvk_in(source), source["name"].text, source["namespace"].text
    candidates = state.pool.named(name) if name else list(state.pool)
    state.budget.spend(len(candidates) // 20)
    found = [
        resource
        for resource in candidates
        if any(
            gvk.selects(known) and name in ("", known.name) and namespace in ("", known.namespace or "default")
            for known in _ids(resource)
        )
    ]
    if not found:
        raise AbsentError("the replacement's `source` fits no object", source.at())
    if len(found) > 1:
        raise MisfitError("the replacement's `source` fits several objects", source.at())
    manifest, field = found[0].manifest, source["fieldPath"].text or _NAME
    path = _look_up(manifest.data, [step.strip() for step in _steps(field) if step.strip()])
    if path is None or (data := get(manifest.data, *path)) in (None, {}, []):
        raise MisfitError(f"the replacement's source, {found[0].id}, has no `{field}`", source.at("fieldPath"))
    text, options = spelled(manifest, path), source["options"]
    if not (delimiter := options["delimiter"].text):
        return _Value(data, text)
    parts, index = text.split(delimiter), options["index"].number
    if isinstance(data, dict | list) or not 0 <= index < len(parts):
        raise MisfitError(f"`{field}` in {found[0].id} has no part {index}", options.at())
    return _Value(parts[index] if isinstance(data, str) else untyped(parts[index]), parts[index])


def _steps(path: str) -> list[str]:
    """Dots separate the steps, but not within brackets: `[a.b]` is a key, and `[name=a.b]` picks a list's entry."""
    steps, words = [], iter(split(path, "."))
    for step in words:
        if step.startswith("[") and not step.endswith("]"):
            while not step.endswith("]") and (more := next(words, None)) is not None:
                step += f".{more}"
            step = step if "=" in step else step.strip("[]")
        steps.append(step)
    return steps


def _is_index(step: str) -> bool:
    return step.isascii() and step.isdecimal() and len(step) < 19


def _is_test(step: str) -> bool:
    return step.startswith("[") and step.endswith("]")


def _picks_entry(step: str) -> bool:
    return step == "*" or _is_index(step) or _is_test(step)


def _test(step: str) -> tuple[str, str]:
    key, equals, wanted = step[1:-1].partition("=")
    if not equals:
        raise FaultError(f"`{step}` in a field path must be `[key=value]`")
    return key, wanted


def _look_up(data: Json, steps: list[str]) -> Path | None:
    path: list[str | int] = []
    for word in steps:
        step: str | int | None = word
        if _is_index(word):
            step = int(word)
        elif isinstance(data, list) and word == "-":
            step = len(data) - 1
        elif isinstance(data, list) and _is_test(word):
            key, wanted = _test(word)
            texts = (scalar_text(get(entry, key) if key else entry) for entry in data)
            step = next((index for index, text in enumerate(texts) if text == wanted), None)
        if step is None:
            return None
        path.append(step)
        data = get(data, step)
    return tuple(path)


def _write(state: BuildState, resource: Resource, field: Setting, options: Setting, value: _Value) -> None:
    manifest, written, delimiter = resource.manifest, [], options["delimiter"].text
    name = field.text or _NAME

    def setter(old: Json, path: Path) -> Json:
        written.append(path)
        text = value.text
        if delimiter:
            if isinstance(old, dict | list):
                raise MisfitError(f"`delimiter` needs a single value at `{name}` in {resource.id}", field.at())
            current = "" if old is NEW else spelled(manifest, path)
            parts, index = current.split(delimiter), options["index"].number
            if index < 0:
                parts.insert(0, text)
            elif index < len(parts):
                parts[index] = text
            else:
                parts.append(text)
            text = delimiter.join(parts)
        if isinstance(old, dict | list) or (old is NEW and isinstance(value.data, dict | list)):
            new = value.data
        elif isinstance(old, str) or path[:2] == ("metadata", "annotations"):
            new = text
        else:
            # A scalar keeps its type and takes the new text.
            new = untyped(text)
            if old is not NEW and type(new) is not type(old) and (type(old), type(new)) != (float, int):
                raise MisfitError(f"the replacement does not have the type of `{name}` in {resource.id}", field.at())
        state.budget.write(new, len(path))
        return new

    data = _reach(state, manifest.data, _steps(name), (), setter, bool(options["create"]))
    if not written:
        raise MisfitError(f"the replacement's target, {resource.id}, has no `{name}`", field.at())
    if not same(data, manifest.data):
        state.transform(resource, data, partial(_place, field))


def _place(field: Setting, _: Path) -> Location:
    return field.at()


def _reach(state: BuildState, value: Json, steps: list[str], path: Path, setter: Setter, create: bool) -> Json:
    if not steps:
        return setter(value, path)
    step, rest = steps[0], steps[1:]
    if value is NEW:
        value = [] if _is_index(step) or _is_test(step) else {}
    if isinstance(value, str) or (value is None and create):
        raise UnsupportedError("a replacement reaches into the text of a field, or below an empty one")
    state.budget.spend(len(value) // 50 if isinstance(value, dict | list) else 0)
    if not _picks_entry(step):
        if not isinstance(value, dict) or not (create or step in value):
            return value
        return {**value, step: _reach(state, value.get(step, NEW), rest, (*path, step), setter, create)}
    if not isinstance(value, list):
        return value
    entries, chosen = list(value), list(range(len(value)))
    if _is_index(step):
        if create and int(step) == len(value):
            entries.append(NEW)
        chosen = [int(step)] if int(step) < len(entries) else []
    elif _is_test(step):
        # In a target the value is a regular expression, and is not anchored.
        key, wanted = _test(step)
        fields = [get(entry, key) if key else entry for entry in value]
        chosen = [
            index
            for index, field in enumerate(fields)
            if field is not None and finds(state.budget, wanted, scalar_text(field))
        ]
        if create and not chosen:
            chosen = [len(entries)]
            entries.append({key: untyped(wanted)} if key else NEW)
    for index in chosen:
        entries[index] = _reach(state, entries[index], rest, (*path, index), setter, create)
    return entries
