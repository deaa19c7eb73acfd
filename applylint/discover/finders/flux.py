"""Flux Kustomizations that point at a folder of this repository."""

import re
from collections.abc import Iterator

from applylint.discover.finders.interface import Search
from applylint.discover.finders.syncs import NOT_HERE, Sync, local_folder, overlaid, results_of
from applylint.discover.index import Index
from applylint.files.tree import Tree
from applylint.manifests.manifest import Manifest
from applylint.manifests.unknowns import with_unknowns
from applylint.paths import Json, Object, Path, get, mapping, text
from applylint.render.kustomize import kustomization_in
from applylint.specs.deploys import DeploySpec, Skipped, Step
from applylint.specs.inputs import Files, Input, Kustomize, substituted, unnested
from applylint.tools.flux import Flux
from applylint.unknown import Rewrite

_GROUPS = ("kustomize.toolkit.fluxcd.io", "source.toolkit.fluxcd.io")
# The fields that a kustomization has in the same form.
_PLAIN_OPTIONS = ("namePrefix", "nameSuffix", "patches", "images", "components")
# The source that `flux bootstrap` makes, which is the repository itself.
_BOOTSTRAP_SOURCE = "flux-system"
# What `postBuild` may change.
_VARIABLES = Rewrite(re.compile(r"\$\{"))


def find(search: Search) -> Iterator[DeploySpec | Skipped]:
    # Whatever sends these objects may fill in their blanks.
    objects = [with_unknowns(manifest, followed=False) for manifest in search.objects if manifest.group in _GROUPS]
    urls: dict[str, str] = {}
    for manifest in objects:
        if manifest.kind == "GitRepository":
            urls.setdefault(manifest.name, text(manifest.data, "spec", "url"))
    syncs = [_sync(search, manifest, urls) for manifest in objects if manifest.kind == "Kustomization"]
    for position in _with_unseen_variables(search.index, syncs):
        steps = [step._replace(may_be_edited=True) for step in syncs[position].steps]
        syncs[position] = syncs[position]._replace(steps=steps)
    return results_of("flux", syncs)


def _sync(search: Search, kustomization: Manifest, urls: dict[str, str]) -> Sync:
    spec = mapping(kustomization.data, "spec")
    if not mapping(spec, "sourceRef"):
        return Sync(kustomization, [], [])
    if (folder := _folder(search, spec, urls)) is None:
        return Sync(kustomization, [], [NOT_HERE])
    policy = Flux.policy._replace(
        prune=spec.get("prune") is True,
        force=spec.get("force") is True,
        context=text(spec, "kubeConfig", "secretRef", "name"),
    )
    inputs = overlaid(tuple(_inputs(search.index.tree, folder)), folder, kustomization, _kustomize_options(spec))
    if "postBuild" in spec:
        inputs = substituted(inputs, (_VARIABLES,))
    step = Step(policy, inputs, kustomization.at("spec", "path"), f"Flux reconciles Kustomization/{kustomization.name}")
    return Sync(kustomization, [step], [])


def _folder(search: Search, spec: Object, urls: dict[str, str]) -> str | None:
    """`urls` are those of the GitRepositories, by name."""
    source, path = text(spec, "sourceRef", "name"), text(spec, "path")
    if source == _BOOTSTRAP_SOURCE:
        return local_folder(search, path, "")
    if text(spec, "sourceRef", "kind") != "GitRepository":
        return None
    folder = local_folder(search, path, urls.get(source, ""))
    return None if folder == "." and not urls.get(source) else folder


def _kustomize_options(spec: Object) -> dict[str, tuple[Json, Path]]:
    options: dict[str, tuple[Json, Path]] = {
        name: (spec[name], ("spec", name)) for name in _PLAIN_OPTIONS if spec.get(name)
    }
    if namespace := text(spec, "targetNamespace"):
        options["namespace"] = namespace, ("spec", "targetNamespace")
    if labels := mapping(spec, "commonMetadata", "labels"):
        options["labels"] = [{"pairs": labels}], ("spec", "commonMetadata", "labels")
    return options


def _inputs(tree: Tree, folder: str) -> Iterator[Input]:
    """Without a kustomization, Flux takes every YAML file below, and each kustomization that it meets."""
    pending = [folder]
    while pending:
        path = pending.pop()
        if not tree.is_folder(path):
            if path.endswith((".yaml", ".yml")):
                yield Files(path)
        elif kustomization_in(tree, path):
            yield Kustomize(path, unrestricted=True)
        elif path == folder or path not in tree.files:  # A link to a folder is not entered.
            pending += reversed(tree.children(path))


def _with_unseen_variables(index: Index, syncs: list[Sync]) -> set[int]:
    """The positions of the syncs that may get a `postBuild` that is not seen here.

    That is so where no sync of this repository sends it, or where a sync above it may patch one in.
    """
    positions_in: dict[str, list[int]] = {}
    for position, sync in enumerate(syncs):
        positions_in.setdefault(sync.manifest.at().source.path, []).append(position)
    children = [
        {
            child
            for step in sync.steps
            for path in index.renderers.reads(step.inputs)
            for child in positions_in.get(path, ())
        }
        for sync in syncs
    ]
    pending = list(set(range(len(syncs))).difference(*children))
    for sync, sent in zip(syncs, children, strict=True):
        if sent and _may_patch_in_variables(index, sync):
            pending += sent
    doubted: set[int] = set()
    while pending:
        if (position := pending.pop()) not in doubted:
            doubted.add(position)
            pending += children[position]
    return doubted


def _may_patch_in_variables(index: Index, parent: Sync) -> bool:
    spec = mapping(parent.manifest.data, "spec")
    if "postBuild" in str(get(spec, "patches")) or spec.get("components"):
        return True
    # A part of its build that cannot be read, such as a remote component, may hold the patch.
    builds = [part for step in parent.steps for part in unnested(step.inputs) if isinstance(part, Kustomize)]
    return index.renderers.render(builds).incomplete
