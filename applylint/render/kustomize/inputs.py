"""What a build reads, learnt from the kustomization files alone."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from applylint.files.tree import Tree, join
from applylint.manifests.documents import Document
from applylint.render.kustomize.charts import charts_in
from applylint.render.kustomize.settings import Setting, is_remote, kustomizations_in, read_leniently
from applylint.specs.charts import Chart

_PLUGIN_LISTS = ("generators", "transformers", "validators")


class Inputs(NamedTuple):
    # Includes the paths that are named but missing, since nothing says whether those are files or folders.
    files: frozenset[str]
    folders: frozenset[str]
    component: bool


class InputFinder:
    def __init__(self, tree: Tree, chart_paths: Callable[[Chart], Iterable[str]]) -> None:
        self._tree, self._chart_paths = tree, chart_paths
        self._direct: dict[str, Inputs] = {}
        self._all: dict[str, Inputs] = {}

    def inputs(self, folder: str) -> Inputs:
        folder = self._tree.resolve(folder) or folder
        if folder not in self._all:
            self._all[folder] = self._reach(folder, with_plugins=True)
        return self._all[folder]

    def _reach(self, start: str, *, with_plugins: bool) -> Inputs:
        files: set[str] = set()
        seen, pending = {start}, [start]
        while pending:
            folder = pending.pop()
            direct = self._named_in(folder) if with_plugins else self._classified(folder, self._entries(folder))
            files |= direct.files
            pending += direct.folders - seen
            seen |= direct.folders
        return Inputs(frozenset(files), frozenset(seen - {start}), self._is_component(start))

    def _named_in(self, folder: str) -> Inputs:
        if folder not in self._direct:
            entries = self._entries(folder)
            for plugin in self._plugins(folder):
                entries += _plugin_entries(plugin)
            for chart in (
                chart for root in self._kustomization(folder) for chart in charts_in(self._tree, folder, root)
            ):
                entries += [posixpath.relpath(path, folder) for path in self._chart_paths(chart)]
            self._direct[folder] = self._classified(folder, entries)
        return self._direct[folder]

    def _kustomization(self, folder: str) -> list[Setting]:
        paths = kustomizations_in(self._tree, folder)
        return read_leniently(self._tree, paths[0], "settings")[:1] if paths else []

    def _is_component(self, folder: str) -> bool:
        return any(root["kind"].text == "Component" for root in self._kustomization(folder))

    def _entries(self, folder: str) -> list[str]:
        own = [path.rpartition("/")[2] for path in kustomizations_in(self._tree, folder)] or ["kustomization.yaml"]
        return own + [entry for root in self._kustomization(folder) for entry in _kustomization_entries(root)]

    def _classified(self, folder: str, entries: list[str]) -> Inputs:
        """Tell files from folders, and follow links."""
        files, folders = set(), set()
        for entry in entries:
            if not entry or "\n" in entry or (path := join(folder, entry)) is None:
                continue
            if (real := self._tree.resolve(path)) is None:
                if not is_remote(entry):
                    files.add(path)
            elif real in self._tree.files:
                files |= {path, real}
            else:
                folders.add(real)
        return Inputs(frozenset(files), frozenset(folders), False)

    def _plugins(self, folder: str) -> Iterator[Setting]:
        """The generators and transformers that are given as objects. Their paths count from `folder`."""
        for entry in (entry for root in self._kustomization(folder) for key in _PLUGIN_LISTS for entry in root[key]):
            if entry.is_inline:
                found = entry.embedded("kustomize")
                yield from (Setting(document.data, document) for document in found if isinstance(document, Document))
                continue
            named = self._classified(folder, [entry.text])
            for path in named.files.union(*(self._reach(inner, with_plugins=False).files for inner in named.folders)):
                yield from read_leniently(self._tree, path, "kustomize")


def _kustomization_entries(root: Setting) -> Iterator[str]:
    for key in ("resources", "bases", "components", "crds", "configurations", "patchesStrategicMerge", *_PLUGIN_LISTS):
        yield from (entry.text for entry in root[key] if not entry.is_inline)
    for key in ("patches", "patchesJson6902", "replacements"):
        yield from (entry["path"].text for entry in root[key])
    for generator in (*root["configMapGenerator"], *root["secretGenerator"]):
        yield from _generator_entries(generator)
    for chart in root["helmCharts"]:
        yield from (entry.text for entry in (chart["valuesFile"], *chart["additionalValuesFiles"]))
    yield root["openapi"]["path"].text


def _generator_entries(generator: Setting) -> Iterator[str]:
    yield from (entry.text for entry in (generator["env"], *generator["envs"]))
    yield from (entry.text.rpartition("=")[2] for entry in generator["files"])


def _plugin_entries(plugin: Setting) -> Iterator[str]:
    for item in plugin["items"]:
        yield from _plugin_entries(item)
    yield plugin["path"].text
    yield from (entry.text for entry in plugin["paths"] if not entry.is_inline)
    yield from (entry["path"].text for entry in plugin["replacements"])
    yield from _generator_entries(plugin)
