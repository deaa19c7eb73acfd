"""Tells what two versions of a repository have alike, so that it is worked out once. A change leaves most alone."""

from collections.abc import Iterable, Iterator

from applylint.discover.finders.claims import shell_scripts
from applylint.discover.index import Index
from applylint.files.tree import Tree
from applylint.specs.deploys import DeploySpec, Step


def would_find_the_same(index: Index, searched: Index) -> bool:
    """Whether a version differs in nothing that was asked of another, whose deploys have been found."""
    footprint, files = searched.tree.footprint, searched.tree.files
    edited = edited_among(footprint.read & files, index.tree, searched.tree)
    if index.named != searched.named or footprint.notices(edited, index.tree.files, files):
        return False
    # Asking whether a file has a shebang leaves no footprint.
    return set(shell_scripts(index)) == set(shell_scripts(searched))


def edited_among(paths: Iterable[str], one: Tree, other: Tree) -> Iterator[str]:
    """Those that differ. One that both lack does not."""
    for path in paths:
        real = one.resolve(path)
        if real != other.resolve(path) or (real in one.files and not one.has_same(path, other)):
            yield path


def are_stated_alike(one: DeploySpec, other: DeploySpec) -> bool:
    """Whether they render the same from the same files. A chart's render also tells which version it is of."""
    if one.has_chart or other.gone:
        return False
    if one.sync is None or other.sync is None:
        return one.steps == other.steps
    # The inputs of a sync hold its manifest, which is another object in each version.
    return one.sync.content == other.sync.content and list(map(_way, one.steps)) == list(map(_way, other.steps))


def _way(step: Step) -> Step:
    return step._replace(inputs=())
