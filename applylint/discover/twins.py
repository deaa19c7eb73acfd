"""Tells when one version of a repository can take another's results. Most changes touch nothing that is deployed."""

from collections.abc import Iterable, Iterator

from applylint.discover.index import Index
from applylint.files.tree import Tree


class Likeness:
    """Whether a version answers each question alike that has been put to its twin."""

    def __init__(self, tree: Tree, twin: Index) -> None:
        self._tree, self._twin = tree, twin
        self._holds = keeps_links(twin.tree, tree)
        # How many steps the twin had rendered when it was last looked at, and the files that were compared.
        self._steps: int | None = None
        self._compared: set[str] = set()

    def holds(self) -> bool:
        """Ask after the twin has done the work, since each render adds to its footprint."""
        tree, twin = self._tree, self._twin.tree
        if self._holds and self._steps != self._twin.renderers.steps_rendered:
            paths = (twin.footprint.read & twin.files) - self._compared
            self._holds = not twin.footprint.notices(edited_among(paths, tree, twin), tree.files, twin.files)
            self._steps = self._twin.renderers.steps_rendered
            self._compared |= paths
        return self._holds


def keeps_links(searched: Tree, other: Tree) -> bool:
    """A footprint holds the links that were followed. One that only another version has may lead anywhere."""
    return all(path in searched.files and searched.link(path) == target for path, target in other.links.items())


def edited_among(paths: Iterable[str], one: Tree, other: Tree) -> Iterator[str]:
    """Those whose content differs, or that lead elsewhere."""
    for path in paths:
        name = one.object_name(path)
        if name and name == other.object_name(path) and not one.link(path) and not other.link(path):
            continue
        real = one.resolve(path)
        if real != other.resolve(path) or (real in one.files and not one.has_same(path, other)):
            yield path
