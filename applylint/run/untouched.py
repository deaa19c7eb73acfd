"""Tells a commit that touches nothing on which a deploy depends, so that the hook has nothing to check.

Finding the deploys leaves a footprint. It is kept between runs, so that the next such commit need not find them again.
No finding is kept, and a footprint that does not fit is made anew.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from applylint.files import cache
from applylint.files.footprint import Footprint, folders_above
from applylint.files.programs import find_program
from applylint.files.tree import Tree
from applylint.plan.folders import passed_over
from applylint.run.context import Context
from applylint.specs.charts import chart_file


def is_untouched(context: Context, commit: str) -> bool:
    """Whether the judged version and this commit have the same deploys, with the same inputs."""
    work, old = context.workspace.tree, context.versions.tree_at(commit)
    names = {path: work.object_name(path) or "" for path in work.files}
    if not all(names.values()):
        return False
    edited = {path for path in work.files & old.files if not old.unchanged(path)}
    changed = edited | (work.files ^ old.files)
    if _may_be_found(changed, work, old):
        return False
    # Nearly any file of a chart is an input, so that a footprint would be made or loaded in vain.
    if any(chart_file(folder) in work.files for path in changed for folder in folders_above(path)):
        return False
    environment, root = context.request.environment, context.workspace.root
    # A snapshot may lie anywhere, and its clusters give Applications.
    folder = None if context.options.snapshots else cache.cache_folder(environment, root, "footprints")
    key = _key(context)
    footprint = _kept(folder, key, work, names) if folder else None
    if footprint is None:
        footprint = _footprint(context)
        if folder and not work.unread and not context.uses_snapshots:
            # A cache that cannot be written is no fault.
            with suppress(OSError):
                cache.replace(folder, key, json.dumps([names, [list(part) for part in footprint]]).encode())
    return not footprint.notices(edited, old.files, work.files)


def _may_be_found(paths: Iterable[str], *trees: Tree) -> bool:
    """Any YAML file is searched, a link leads anywhere, and any file may become a script."""
    return any(
        path.endswith((".yaml", ".yml")) or tree.link(path) is not None or tree.is_script(path)
        for path in paths
        for tree in trees
        if path in tree.files
    )


def _footprint(context: Context) -> Footprint:
    repository, footprint = context.versions.work, context.workspace.tree.footprint
    footprint.read.update(repository.files_read, *(part.inputs for part in repository.skipped))
    # A misnamed manifest in a deployed folder is a finding too.
    for step in (step for deploy in repository.deploys.values() for step in deploy.steps):
        footprint.read.update(manifest.file for manifest in passed_over(step, repository))
    return footprint


def _kept(folder: str, key: str, work: Tree, names: dict[str, str]) -> Footprint | None:
    """An earlier version's footprint, if it is this version's too."""
    if (entry := cache.read(folder, key)) is None:
        return None
    earlier, parts = json.loads(entry)
    footprint = Footprint._make(map(set, parts))
    changed = [path for path, name in names.items() if earlier.get(path) != name]
    if _may_be_found(changed, work) or footprint.notices(changed, frozenset(earlier), work.files):
        return None
    return footprint


def _key(context: Context) -> str:
    """All but the repository's files that the deploys depend on."""
    workspace, environment = context.workspace, context.request.environment
    programs = [
        find_program("helm", environment, workspace.root),
        cache.cache_folder(environment, workspace.root, "charts"),
    ]
    return cache.key_of(
        [
            cache.program_stamp(),
            [(path, os.stat(path).st_mtime_ns) for path in programs if path and os.path.exists(path)],
            workspace.root,
            workspace.scope,
            workspace.git and workspace.git.remotes,
            context.options._replace(base=None, new_from=None, format=None, verbose=False),
            context.config.data,
        ]
    )
