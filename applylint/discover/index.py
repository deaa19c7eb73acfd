"""Searches the files of one version of the repository. A search costs far less than a parse."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from applylint.errors import UnreadableError
from applylint.files.tree import Tree, parent
from applylint.manifests import objects
from applylint.manifests.manifest import Manifest
from applylint.paths import Object
from applylint.render.files import chart_of
from applylint.render.interface import NO_HELM, HelmSettings, Rendered
from applylint.render.kustomize import NAMES, kustomization_in
from applylint.render.registry import Renderers
from applylint.specs.deploys import DeploySpec, Step

_WORD = r"[\w.-]+"
_LONG_FILE = 20_000


class Kustomizations(NamedTuple):
    # The folders that no other kustomization includes.
    roots: list[str]
    # Every file that any of them reads.
    files: frozenset[str]


def _holding(texts: dict[str, str], words: tuple[str, ...]) -> list[str]:
    return sorted({path for word in words for path, text in texts.items() if word in text})


def _without_crds(text: str) -> str:
    """A CRD is long, and holds nearly every word. A release's bundle has other objects between them."""
    return "\n".join(part for part in text.split("\n---") if "\nkind: CustomResourceDefinition" not in part)


class Index:
    def __init__(
        self,
        tree: Tree,
        is_excluded: Callable[[str], bool],
        named: frozenset[str] = frozenset(),
        helm: HelmSettings = NO_HELM,
        live_secrets: Callable[[], list[Object]] = list,
        scripts_cache: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`named` are the files on the command line, which are read whatever their extension."""
        self.tree, self.is_excluded, self.named = tree, is_excluded, named
        self.live_secrets, self.scripts_cache = live_secrets, scripts_cache
        self.renderers = Renderers(tree, helm)
        self._searches: dict[tuple[str, ...], list[str]] = {}
        self._words: dict[str, dict[str, list[str]]] = {}
        self._sent: dict[str, Rendered] = {}

    def sent_by(self, deploy: DeploySpec, step: Step) -> Rendered:
        """The render of a step's inputs. A sync's is kept, since finding the syncs below it needs that too."""
        if deploy.sync is None or deploy.has_chart or deploy.gone:
            return self.renderers.render(step.inputs)
        if (key := deploy.sync.content + deploy.sync.file) not in self._sent:
            self._sent[key] = self.renderers.render(step.inputs)
        return self._sent[key]

    @cached_property
    def yaml_files(self) -> list[str]:
        """The YAML and JSON files that are not excluded."""
        named = {
            path
            for path in self.named
            if not path.endswith((".md", ".sh", ".rst", ".py")) and re.search(r"(?m)^\W*apiVersion\b", self.text(path))
        }
        wanted = {*self.tree.ending(*objects.EXTENSIONS), *(named & self.tree.files)}
        return sorted(path for path in wanted if not self.is_excluded(path))

    def text(self, path: str) -> str:
        """A file's text, or nothing where it cannot be read."""
        try:
            return self.tree.source(path).text
        except UnreadableError:
            return ""

    def files_with(self, *words: str) -> list[str]:
        """The YAML and JSON files that hold any of these words."""
        if words not in self._searches:
            self._searches[words] = _holding(self._texts, words)
        return list(self._searches[words])

    def files_with_outside_crds(self, *words: str) -> list[str]:
        """The same, for words that mean nothing in a CRD. Each finder asks, and CRDs may be most of the text."""
        return _holding(self._texts_outside_crds, words)

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {path: self.text(path) for path in self.yaml_files}

    @cached_property
    def _texts_outside_crds(self) -> dict[str, str]:
        return {path: _without_crds(text) if len(text) > _LONG_FILE else text for path, text in self._texts.items()}

    def has(self, word: str) -> bool:
        return bool(self._searches[word,] if (word,) in self._searches else self.files_with(word))

    def files_naming(self, name: str, *, among: str = "") -> list[str]:
        """The files that hold a name's first word as a whole. Asking for many names costs little more than for one."""
        return self.words(among).get(word[0], []) if (word := re.search(_WORD, name)) else []

    def words(self, among: str = "") -> dict[str, list[str]]:
        """The files of each word, among those that hold some text."""
        if among not in self._words:
            files = self._words[among] = defaultdict(list)
            for path in self.files_with(among):
                for word in self._words_in(path):
                    files[word].append(path)
        return self._words[among]

    def _words_in(self, path: str) -> set[str]:
        if not (text := self._texts_outside_crds[path]):
            return set()
        if _WORD not in (parsed := self.tree.source(path).parsed):
            # Most of a file repeats, and splitting is many times quicker than searching.
            parsed[_WORD] = set(re.findall(_WORD, " ".join(set(text.split()))))
        words: set[str] = parsed[_WORD]
        return words

    def manifests_in(self, paths: Iterable[str]) -> list[Manifest]:
        """The objects in these files, as they are written. A chart's templates hold none."""
        plain = (path for path in paths if self.text(path) and chart_of(self.tree, path) is None)
        return [manifest for path in plain for manifest in objects.read(self.tree.source(path)).manifests]

    @cached_property
    def kustomizations(self) -> Kustomizations:
        return self.kustomizations_among(path for path in self.tree.ending(*NAMES) if not self.is_excluded(path))

    def kustomizations_among(self, files: Iterable[str]) -> Kustomizations:
        candidates = {parent(file) for file in files if "ustomization" in file}
        folders = sorted(folder for folder in candidates if kustomization_in(self.tree, folder))
        inputs = {folder: self.renderers.kustomize.inputs(folder) for folder in folders}
        included = {inner for folder in folders for inner in inputs[folder].folders if inner != folder}
        outermost = [folder for folder in folders if folder not in included]
        roots = [folder for folder in outermost if not inputs[folder].component]
        reached = {inner for folder in outermost for inner in (folder, *inputs[folder].folders)}
        for folder in folders:
            # What is included and still not reached lies on a cycle, which must be reported from somewhere.
            if folder not in reached and not inputs[folder].component:
                roots.append(folder)
                reached |= inputs[folder].folders
        return Kustomizations(roots, frozenset(file for folder in folders for file in inputs[folder].files))
