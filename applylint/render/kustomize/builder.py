"""The entry point for kustomize builds. The modules that transform objects are imported on the first build."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from applylint.files.tree import Tree
from applylint.manifests.documents import Document
from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Path
from applylint.render.kustomize.charts import Inflate
from applylint.render.kustomize.inputs import InputFinder, Inputs
from applylint.render.kustomize.result import Build
from applylint.render.kustomize.settings import Setting
from applylint.specs.charts import Chart

if TYPE_CHECKING:
    from applylint.render.kustomize.layers import Layers


class Builder:
    """Builds the kustomizations of one tree. A base is built once, however many overlays include it."""

    def __init__(
        self,
        tree: Tree,
        inflate: Inflate = lambda _: ([], True),
        chart_paths: Callable[[Chart], Iterable[str]] = lambda _: (),
    ) -> None:
        """`inflate` renders an entry of `helmCharts`, and `chart_paths` names the files that go into it."""
        self._tree, self._inflate = tree, inflate
        self._finder = InputFinder(tree, chart_paths)
        self._builds: dict[tuple[str, bool], Build] = {}

    @cached_property
    def _layers(self) -> "Layers":
        from applylint.render.kustomize.layers import Layers

        return Layers(self._tree, self._inflate)

    def inputs(self, folder: str) -> Inputs:
        """The files and the other kustomization folders that a build reads. No manifest is parsed."""
        return self._finder.inputs(folder)

    def build(self, folder: str, unrestricted: bool = False) -> Build:
        key = self._tree.resolve(folder) or folder, unrestricted
        if key not in self._builds:
            self._builds[key] = self._layers.build(*key)
        return self._builds[key]

    def overlay(
        self,
        folder: str,
        manifests: Sequence[Manifest],
        document: Document,
        prefix: Path,
        fields: Mapping[str, tuple[Json, Path]],
    ) -> Build:
        """Apply a kustomization that is given as data: each key's value, and where it stands under `prefix`.

        The result reports on this layer alone. Where `manifests` are the folder's own build, targets can use their
        earlier names, and name hashes are worked out again.
        """
        folder = self._tree.resolve(folder) or folder
        values = {key: value for key, (value, _) in fields.items()}
        root = Setting(values, document, prefix, {key: path for key, (_, path) in fields.items()})
        for unrestricted in (False, True):
            if (built := self._builds.get((folder, unrestricted))) and _same_objects(built.manifests, manifests):
                return self._layers.overlay(folder, unrestricted, None, root)
        return self._layers.overlay(folder, True, manifests, root)


def _same_objects(built: Sequence[Manifest], given: Sequence[Manifest]) -> bool:
    return len(built) == len(given) and all(one.data is other.data for one, other in zip(built, given, strict=True))
