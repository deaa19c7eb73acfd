"""Generates ConfigMaps and Secrets, and hashes their content into their names."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from applylint.manifests.manifest import Manifest
from applylint.manifests.origins import Edit
from applylint.model import MASK
from applylint.model.annotation import go_json
from applylint.paths import Object, Path, put, same
from applylint.render.kustomize.resources import Resource
from applylint.render.kustomize.settings import Setting, scalar_text
from applylint.render.kustomize.spelling import as_strings
from applylint.render.kustomize.state import AbsentError, BuildState, FaultError, MisfitError, UnsupportedError
from applylint.source import Location
from applylint.unknown import Rewrite

# Kustomize swaps these out of the hex digits, so that a hash spells no word.
_HASH_LETTERS = str.maketrans("013ae", "ghkmt")
# A name with an extension, or a plain one in a folder.
_FILE_NAME = r"[\w./${}-]*\.[a-z][a-z0-9]{1,9}|(?:[a-z0-9_.-]+/)+[a-z0-9_-]+"


class _Pair(NamedTuple):
    key: str
    value: bytes
    at: Callable[[], Location]
    # A slip may have made its key of a part of the value before it.
    is_spill: bool = False


def generate(state: BuildState, kind: str, entry: Setting, shared: Setting) -> None:
    """Run one generator. `shared` is the kustomization's `generatorOptions`."""
    name = entry["name"] if entry["name"].text else entry["metadata"]["name"]
    if not name.text:
        raise FaultError("a generator needs a `name`")
    options, pairs = entry["options"], _pairs(state, entry, name.at, secret=kind == "Secret")
    data: Object = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name.text}}
    if namespace := entry["namespace"].text or entry["metadata"]["namespace"].text:
        data["metadata"]["namespace"] = namespace
    for field in ("labels", "annotations"):
        if found := shared[field].pairs | options[field].pairs:
            data["metadata"][field] = found
    if kind == "Secret":
        data |= {"type": entry["type"].text or "Opaque", "data": {}}
    for key in sorted(pairs):
        field, value = _encoded(pairs[key].value, kind)
        data.setdefault(field, {})[key] = value
    if options["immutable"] or shared["immutable"]:
        data["immutable"] = True

    def locate(path: Path) -> Location:
        if path[:1] in (("data",), ("binaryData",)) and len(path) > 1 and path[1] in pairs:
            return pairs[path[1]].at()
        option = path[1:] if path[:1] == ("metadata",) else path
        if option[:1] in (("labels",), ("annotations",), ("immutable",)):
            for holder in (options, shared):
                setting = holder[str(option[0])]
                if setting and (len(option) == 1 or option[1] in setting.pairs):
                    return setting.at(*option[1:])
        if option in (("type",), ("namespace",)) and (setting := entry[str(option[0])]):
            return setting.at()
        return name.at()

    resource = Resource(Manifest(data, Edit("transform", locate)))
    resource.generated = True
    resource.hashed = not (options["disableNameSuffixHash"] or shared["disableNameSuffixHash"])
    _absorb(state, resource, entry["behavior"].text, locate)


def _pairs(state: BuildState, entry: Setting, name_at: Callable[[], Location], *, secret: bool) -> dict[str, _Pair]:
    pairs: dict[str, _Pair] = {}
    content = Rewrite(keys=("data",), files=(entry.at().path,))
    environments = list(entry["envs"])
    if entry["env"]:
        environments.append(entry["env"])
    strays = _stray_values(environments, entry["files"]) if secret else {}
    for reader, settings in ((_env_file, environments), (_literal, entry["literals"]), (_file, entry["files"])):
        for setting in settings:
            # Findings show the line that they point at, so they never point at a Secret's value.
            with state.attempt(name_at if secret and reader is _literal else setting.at, content):
                with _hiding(strays.get(setting.text, "")):
                    found = list(reader(state, setting))
                for pair in found:
                    if pair.key in pairs:
                        raise FaultError(f"the generator repeats {'a key' if secret else f'the key `{pair.key}`'}")
                    state.budget.spend(len(pair.value) // 1000)
                    pairs[pair.key] = pair._replace(at=name_at) if secret else pair
    return _without_spills(pairs, entry["literals"]) if secret else pairs


@contextmanager
def _hiding(text: str) -> Iterator[None]:
    """A failure quotes the path that it is about, and this end of it may be a Secret's value."""
    try:
        yield
    except (FaultError, UnsupportedError) as error:
        if not text:
            raise
        raise type(error)(str(error).replace(f"{text}`", f"{MASK}`")) from None


def _stray_values(environments: list[Setting], files: Setting) -> dict[str, str]:
    """For each literal that seems to stand under `envs` or `files` by mistake, what may be its value."""
    values = {}
    # In `[a=b,c]`, the comma may be part of the value.
    if any("=" in setting.text for setting in environments):
        values = {setting.text: setting.text.partition("=")[2] or setting.text for setting in environments}
    for setting in files:
        key, _, path = setting.text.partition("=")
        if path != key and not re.fullmatch(_FILE_NAME, path):
            values[setting.text] = path
    return values


def _without_spills(pairs: dict[str, _Pair], literals: Setting) -> dict[str, _Pair]:
    spills = {key for key, pair in pairs.items() if pair.is_spill}
    if len(list(literals)) > 1:
        # In `[a=b,c=d]`, the comma may be part of the first value.
        spills.update(re.findall(r",([^,=\n]+)=", literals.at().text.replace(", ", "\n")))
    if not spills:
        return pairs
    from applylint.manifests.spills import hidden_key

    numbered = enumerate(pairs.items(), 1)
    return {hidden_key(key, number) if key in spills else key: pair for number, (key, pair) in numbered}


def _literal(_: BuildState, setting: Setting) -> Iterator[_Pair]:
    key, equals, value = setting.text.partition("=")
    if not key or not equals:
        raise FaultError("a literal must be `key=value`")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    yield _Pair(key, value.encode(errors="replace"), setting.at)


def _file(state: BuildState, setting: Setting) -> Iterator[_Pair]:
    key, equals, path = setting.text.rpartition("=")
    if equals and (not key or not path or "=" in key):
        raise FaultError("a file must be `path` or `key=path`")
    yield _Pair(key or path.rpartition("/")[2], state.content(state.file(setting, path)), setting.at)


def _env_file(state: BuildState, setting: Setting) -> Iterator[_Pair]:
    from applylint.manifests.spills import env_spills

    path = state.file(setting)
    try:
        text = state.content(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FaultError(f"`{setting.text}` is not UTF-8") from None
    spills = env_spills(lines := text.split("\n"))
    for number, line in enumerate(lines, 1):
        key, _, value = line.removesuffix("\r").lstrip().partition("=")
        if key and key[0] != "#":
            yield _Pair(key, value.encode(), partial(state.tree.source(path).whole_line, number), key in spills)


def _encoded(value: bytes, kind: str) -> tuple[str, str]:
    if kind == "ConfigMap":
        try:
            return "data", value.decode()
        except UnicodeDecodeError:
            pass
    text = b64encode(value).decode()
    if len(text) >= 70:
        text = "".join(text[start : start + 70] + "\n" for start in range(0, len(text), 70))
    return "data" if kind == "Secret" else "binaryData", text


def _absorb(state: BuildState, new: Resource, behavior: str, locate: Callable[[Path], Location]) -> None:
    found = state.pool.known_as(new.id)
    if behavior not in ("merge", "replace"):
        if found:
            raise MisfitError(f"{new.id} exists already, so its generator needs `behavior: merge` or `replace`")
        state.add(new, new.manifest.at)
        return
    if not found:
        raise AbsentError(f"the generator cannot {behavior}: the build has no {new.id}")
    if len(found) > 1:
        raise MisfitError(f"the generator cannot {behavior}: the build has several objects that are or were {new.id}")
    [existing] = found
    old, data = existing.manifest, dict(new.manifest.data)
    metadata = {"name": old.name} | ({"namespace": old.namespace} if old.namespace else {})
    data["metadata"] = metadata | {
        field: pairs
        for field in ("labels", "annotations")
        if (pairs := as_strings(old, "metadata", field) | as_strings(new.manifest, "metadata", field))
    }
    if behavior == "merge":
        for field in ("data", "binaryData"):
            texts = as_strings(old, field)
            inherited = {key: "" if old.data[field][key] is None else text for key, text in texts.items()}
            if pairs := inherited | data.pop(field, {}):
                data[field] = pairs
    existing.hashed &= new.hashed
    if not same(data, old.data):
        state.change(existing, data, Edit("transform", locate))


def add_hash(state: BuildState, resource: Resource) -> None:
    data, kind = resource.manifest.data, resource.id.kind
    content = {"kind": kind, "name": "", "data": data["data"] if isinstance(data.get("data"), dict) else ""}
    if kind == "Secret":
        content["type"] = scalar_text(data.get("type"))
    extra = "stringData" if kind == "Secret" else "binaryData"
    if isinstance(data.get(extra), dict):
        content[extra] = data[extra]
    digest = sha256(go_json(content).encode(errors="replace")).hexdigest()[:10].translate(_HASH_LETTERS)
    resource.remember()
    state.transform(resource, put(data, ("metadata", "name"), f"{resource.id.name}-{digest}"))
