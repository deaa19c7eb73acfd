"""Hands each input to its renderer."""

from collections.abc import Iterable
from typing import Any

from applylint.files.tree import Tree
from applylint.manifests.unknowns import with_unknowns
from applylint.render.files import FilesRenderer
from applylint.render.interface import Item, Rendered, Renderer, joined
from applylint.render.kustomizations import KustomizeRenderer, OverlaidRenderer
from applylint.render.kustomize import Builder
from applylint.render.substituted import SubstitutedRenderer
from applylint.render.text import NamedRenderer, PipedRenderer, TextRenderer
from applylint.specs.deploys import Step
from applylint.specs.inputs import Files, Input, Kustomize, Named, Overlaid, Piped, Substituted, Text

RENDERERS: dict[type, Renderer[Any]] = {
    Files: FilesRenderer(),
    Kustomize: KustomizeRenderer(),
    Named: NamedRenderer(),
    Overlaid: OverlaidRenderer(),
    Piped: PipedRenderer(),
    Substituted: SubstitutedRenderer(),
    Text: TextRenderer(),
}


class Renderers:
    """All the renderers, at work on one version of the repository."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.kustomize = Builder(tree)

    def reads(self, inputs: Iterable[Input]) -> list[str]:
        return [path for input in inputs for path in RENDERERS[type(input)].reads(input, self)]

    def render(self, inputs: Iterable[Input]) -> Rendered:
        return joined([RENDERERS[type(input)].render(input, self) for input in inputs])

    def render_step(self, step: Step) -> Rendered:
        """What a step sends, with its unknown values marked. That comes last, once all steps on the way are known."""
        rendered, followed = self.render(step.inputs), step.followed
        items = [
            Item(with_unknowns(manifest, followed=followed), root, cut_off)
            for manifest, root, cut_off in rendered.items
        ]
        return rendered._replace(items=items, incomplete=rendered.incomplete or step.partial)
