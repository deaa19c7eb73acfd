"""Tells what two versions of a repository have alike, so that it is worked out once. A change leaves most alone."""

from collections.abc import Iterable, Iterator
from types import FunctionType

from applylint.discover.finders.claims import shell_scripts
from applylint.discover.index import Index
from applylint.files.tree import Tree
from applylint.manifests.manifest import Manifest
from applylint.source import Source
from applylint.specs.charts import Chart
from applylint.specs.deploys import Step
from applylint.specs.inputs import unnested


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


def renders_alike(step: Step, index: Index, twin_step: Step, twin_index: Index) -> bool:
    """Whether two steps send the same inputs from the same files. A chart's render tells which version it is of."""
    if any(isinstance(part, Chart) for part in unnested(step.inputs)) or not _are_equal(step, twin_step):
        return False
    paths = sorted(index.renderers.reads(step.inputs))
    if paths != sorted(twin_index.renderers.reads(twin_step.inputs)):
        return False
    return not any(edited_among(paths, index.tree, twin_index.tree))


def _are_equal(one: object, other: object) -> bool:
    """Each version has manifests and functions of its own, even where they say the same."""
    if isinstance(one, tuple) and isinstance(other, tuple):
        return type(one) is type(other) and len(one) == len(other) and all(map(_are_equal, one, other))
    if isinstance(one, Manifest) and isinstance(other, Manifest):
        return one is other or (one.has_same_data(other) and _sources(one) == _sources(other))
    return one == other or (isinstance(one, FunctionType) and isinstance(other, FunctionType))


def _sources(manifest: Manifest) -> list[Source]:
    """The files that have a say in a sync. One that is edited is another `Source` in each version."""
    return [version.origin.locate(("spec",)).source for version in manifest.history()]
