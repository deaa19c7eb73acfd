"""Argo CD and Flux objects as the cluster gets them: after kustomize's patches, and out of ApplicationSets."""

import json
import re
from collections.abc import Hashable, Iterator
from itertools import islice, product

from applylint import limits
from applylint.discover.commands.values import UNKNOWN
from applylint.files.tree import Tree, parent
from applylint.manifests.manifest import Manifest
from applylint.manifests.origins import Written
from applylint.paths import Json, Object, entries, mapping, put, text

GROUPS = ("argoproj.io", "kustomize.toolkit.fluxcd.io", "source.toolkit.fluxcd.io")
_KINDS = ("Application", "ApplicationSet", "Kustomization", "GitRepository")
_PARAMETER = r"\{\{-?\s*\.?([^{}]*?)\s*-?\}\}"


def _origin(manifest: Manifest) -> Hashable:
    return manifest.document and (manifest.document.place(0, 0), manifest.prefix)


def as_built(written: list[Manifest], built: list[Manifest]) -> list[Manifest]:
    """Each object in the distinct versions that builds make of it, or as it is written where none does."""
    versions: dict[Hashable, dict[str, Manifest]] = {}
    for each in built:
        if each.group in GROUPS and each.kind in _KINDS:
            versions.setdefault(_origin(each), {}).setdefault(json.dumps(each.data.get("spec"), sort_keys=True), each)
    wanted = (each for each in written if each.group in GROUPS and each.kind in _KINDS)
    return list(
        dict.fromkeys(version for each in wanted for version in versions.get(_origin(each), {"": each}).values())
    )


def applications_of(tree: Tree, generator: Manifest) -> Iterator[Manifest]:
    """What an ApplicationSet makes. A parameter that only the cluster knows stays unknown."""
    assert generator.document is not None
    template = mapping(generator.data, "spec", "template")
    rows = (row for each in entries(generator.data, "spec", "generators") for row in _rows(tree, each))
    for row in islice(rows, limits.GENERATED_APPLICATIONS):
        spec = _filled(template.get("spec"), row)
        path = text(spec, "source", "path")
        # An unknown part of a path stands for each folder that fits.
        vague = UNKNOWN in path and path.replace(UNKNOWN, "").strip("./")
        for folder in filter(tree.is_folder, tree.glob(path.replace(UNKNOWN, "*"))) if vague else [path]:
            data = {
                "apiVersion": generator.api_version,
                "kind": "Application",
                "spec": put(spec, ("source", "path"), folder) if vague else spec,
            }
            name = f"{generator.name}[{folder or text(spec, 'sources', 0, 'path')}]"
            yield Manifest(
                data | {"metadata": {"name": name}},
                Written(generator.document, (*generator.prefix, "spec", "template")),
            )


def _rows(tree: Tree, generator: Object) -> Iterator[Object]:
    if "list" in generator:
        yield from entries(generator, "list", "elements")
    elif "matrix" in generator:
        parts = [
            islice(_rows(tree, each), limits.GENERATED_APPLICATIONS)
            for each in entries(generator, "matrix", "generators")[:2]
        ]
        yield from ({name: value for row in rows for name, value in row.items()} for rows in product(*parts))
    elif "git" in generator:
        folders: dict[str, None] = {}
        for each in sorted(entries(generator, "git", "directories"), key=lambda each: each.get("exclude") is True):
            matched = dict.fromkeys(filter(tree.is_folder, tree.glob(_glob(each))))
            folders = (
                {path: None for path in folders if path not in matched}
                if each.get("exclude") is True
                else folders | matched
            )
        folders |= dict.fromkeys(
            parent(path) for each in entries(generator, "git", "files") for path in tree.glob(_glob(each))
        )
        yield from ({"path": path, "path.path": path, "path.basename": path.rpartition("/")[2]} for path in folders)
    else:
        yield {}


def _glob(entry: Object) -> str:
    return re.sub(_PARAMETER, "*", text(entry, "path"))


def _filled(value: Json, row: Object) -> Json:
    if isinstance(value, dict):
        return {name: _filled(each, row) for name, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, row) for each in value]
    if not isinstance(value, str):
        return value
    return re.sub(_PARAMETER, lambda match: text(row, match[1])[:300] or UNKNOWN, value)
