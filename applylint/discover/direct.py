"""Runs the finders that state deploys directly. They get their objects as the cluster does: after all patches."""

import json
from collections.abc import Callable, Hashable, Iterable

from applylint.discover.finders.interface import Search
from applylint.discover.finders.registry import DEPLOY_FINDERS
from applylint.discover.index import Index
from applylint.manifests.manifest import Manifest
from applylint.specs.deploys import DeploySpec, Skipped
from applylint.specs.inputs import Overlaid, unnested

_KINDS = {kind for finder in DEPLOY_FINDERS for kind in finder.kinds}


def find_direct(index: Index, remotes: Callable[[], list[str]]) -> tuple[list[DeploySpec], list[Skipped]]:
    claimed = {finder: paths for finder in DEPLOY_FINDERS if (paths := sorted(finder.claims(index)))}
    if not claimed:
        return [], []
    urls = remotes()

    def run_finders(objects: list[Manifest]) -> tuple[list[DeploySpec], list[Skipped]]:
        found = [
            result for finder, paths in claimed.items() for result in finder.find(Search(index, paths, objects, urls))
        ]
        return _parted(found)

    written = _wanted(index.manifests_in(sorted({path for paths in claimed.values() for path in paths})))
    holders = {manifest.at().path for manifest in written}
    built = _as_built(written, _built_from(index, holders))
    deploys, skipped = run_finders(built)
    # A parent often patches every sync below it.
    patched = [manifest for manifest in _as_built(written, _sent_patched(index, deploys, holders)) if manifest.parent]
    return run_finders(_as_built(built, patched)) if patched else (deploys, skipped)


def find_among(index: Index, manifests: list[Manifest], urls: list[str]) -> tuple[list[DeploySpec], list[Skipped]]:
    """The deploys that some rendered objects state."""
    search = Search(index, [], _wanted(manifests), urls)
    return _parted([result for finder in DEPLOY_FINDERS if finder.kinds for result in finder.find(search)])


def _parted(found: list[DeploySpec | Skipped]) -> tuple[list[DeploySpec], list[Skipped]]:
    deploys = [result for result in found if isinstance(result, DeploySpec)]
    return deploys, [result for result in found if isinstance(result, Skipped)]


def _wanted(manifests: Iterable[Manifest]) -> list[Manifest]:
    return list(dict.fromkeys(manifest for manifest in manifests if f"{manifest.group}/{manifest.kind}" in _KINDS))


def _built_from(index: Index, files: set[str]) -> list[Manifest]:
    """The objects of the outermost kustomizations that read any of these files."""
    builder = index.renderers.kustomize
    roots = [root for root in index.kustomizations.roots if files & builder.inputs(root).files]
    return [manifest for root in roots for manifest in builder.build(root, True).manifests]


def _sent_patched(index: Index, deploys: list[DeploySpec], files: set[str]) -> list[Manifest]:
    """The objects of the steps that read any of these files and lay kustomize options over them."""
    manifests = []
    for deploy in deploys:
        for step in deploy.steps:
            has_options = any(isinstance(part, Overlaid) for part in unnested(step.inputs))
            if has_options and files.intersection(index.renderers.reads(step.inputs)):
                manifests += [item.manifest for item in index.renderers.render(step.inputs).items]
    return manifests


def _as_built(written: list[Manifest], built: list[Manifest]) -> list[Manifest]:
    """Each object in the distinct versions that builds make of it, or as it is written where none does."""
    versions: dict[Hashable, dict[str, Manifest]] = {}
    for manifest in _wanted(built):
        spec = json.dumps(manifest.data.get("spec"), sort_keys=True)
        versions.setdefault(_source_of(manifest), {}).setdefault(spec, manifest)
    result: list[Manifest] = []
    for manifest in written:
        result += versions.get(_source_of(manifest), {}).values() or [manifest]
    return list(dict.fromkeys(result))


def _source_of(manifest: Manifest) -> Hashable:
    """What all versions of one written object share."""
    return (manifest.document.place(0, 0), manifest.prefix) if manifest.document else None
