"""Runs the finders."""

import re
from collections.abc import Callable
from typing import NamedTuple

from applylint.discover.commands import candidates, find_commands
from applylint.discover.index import Index
from applylint.files.tree import Tree
from applylint.specs.deploys import DeploySpec, Skipped
from applylint.specs.inputs import Overlaid, unnested

_GITOPS_SIGNS = ("argoproj.io/v1alpha1", "kustomize.toolkit.fluxcd.io/v", "source.toolkit.fluxcd.io/v")


class _Scripts(NamedTuple):
    tree: Tree
    files_read: list[str]
    deploys: list[DeploySpec]
    skipped: list[Skipped]


class Found(NamedTuple):
    deploys: list[DeploySpec]
    skipped: list[Skipped]
    scripts: _Scripts


def find_deploys(index: Index, remotes: Callable[[], list[str]], twin: Found | None) -> Found:
    """`twin` is what was found in another version of the repository. Its reading of the scripts may hold here too."""
    scripts = _read_scripts(index.tree, twin.scripts if twin else None)
    synced, skipped = _find_gitops(index, paths, remotes()) if (paths := index.files_with(*_GITOPS_SIGNS)) else ([], [])
    return Found(scripts.deploys + synced, scripts.skipped + skipped + _unread(index), scripts)


def _read_scripts(tree: Tree, twin: _Scripts | None) -> _Scripts:
    """Following the scripts is slow, and its result depends only on the list of files and on those that it read."""
    alike = twin is not None and twin.tree.files == tree.files
    if twin and alike and all(tree.has_same(path, twin.tree) for path in (*twin.files_read, *candidates(tree))):
        return twin
    deploys, skipped = find_commands(tree)
    return _Scripts(tree, tree.files_read, deploys, skipped)


def _find_gitops(index: Index, paths: list[str], remotes: list[str]) -> tuple[list[DeploySpec], list[Skipped]]:
    from applylint.discover.applications import as_built
    from applylint.discover.gitops import find_gitops

    builder = index.renderers.kustomize
    manifests = as_built(index.manifests_in(paths), [])
    holders = {each.at().path for each in manifests}
    roots = [root for root in index.kustomizations.roots if holders & builder.inputs(root).files]
    built = as_built(manifests, [each for root in roots for each in builder.build(root, True).manifests])
    found, skipped = find_gitops(index.tree, built, remotes)
    # A parent often patches every sync below it.
    parents = [
        step
        for each in found
        for step in each.steps
        if any(isinstance(input, Overlaid) for input in unnested(step.inputs))
        and holders.intersection(index.renderers.reads(step.inputs))
    ]
    if not (sent := [item.manifest for step in parents for item in index.renderers.render(step.inputs).items]):
        return found, skipped
    patched = [each for each in as_built(manifests, sent) if each.parent]
    return find_gitops(index.tree, as_built(built, patched) if patched else built, remotes)


def _unread(index: Index) -> list[Skipped]:
    """kubectl commands in the CI systems that are not read."""
    skipped = []
    if paths := [path for path in index.files_with("kubectl ") if "kind:" not in index.text(path)]:
        for path in sorted(set(paths) - set(candidates(index.tree))):
            if found := re.search(r"(?m)^[^#\n]*\bkubectl [^\n]*?\b(?:apply|create|replace) +-[fk]", index.text(path)):
                line = index.tree.source(path).line_at(found.start())
                skipped.append(Skipped(path, "commands in this kind of file are not read", "command", line))
    return skipped
