"""Hands each input to its renderer."""

from collections.abc import Iterable
from typing import Any

from applylint.files.tree import Tree
from applylint.manifests.manifest import Manifest
from applylint.manifests.unknowns import with_unknowns
from applylint.render.charts import ChartRenderer
from applylint.render.files import FilesRenderer, without_blanks
from applylint.render.interface import HelmSettings, Rendered, Renderer, doubted, joined
from applylint.render.kustomizations import KustomizeRenderer, OverlaidRenderer
from applylint.render.kustomize import Builder
from applylint.render.substituted import SubstitutedRenderer
from applylint.render.syncs import ConsultedRenderer, LateRenderer, SourcesRenderer, UnbuiltRenderer
from applylint.render.text import NamedRenderer, PipedRenderer, TextRenderer
from applylint.specs.charts import Chart
from applylint.specs.deploys import Step
from applylint.specs.inputs import (
    Consulted,
    Directory,
    Edited,
    Exported,
    Files,
    Filled,
    Input,
    Kustomize,
    Named,
    Overlaid,
    Piped,
    Processed,
    Sources,
    Substituted,
    Text,
    Unbuilt,
)

RENDERERS: dict[type, Renderer[Any]] = {
    Chart: ChartRenderer(),
    Consulted: ConsultedRenderer(),
    Directory: LateRenderer("directories"),
    Edited: LateRenderer("edited"),
    Exported: LateRenderer("exported"),
    Files: FilesRenderer(),
    Filled: LateRenderer("filled"),
    Kustomize: KustomizeRenderer(),
    Named: NamedRenderer(),
    Overlaid: OverlaidRenderer(),
    Piped: PipedRenderer(),
    Processed: LateRenderer("openshift"),
    Sources: SourcesRenderer(),
    Substituted: SubstitutedRenderer(),
    Text: TextRenderer(),
    Unbuilt: UnbuiltRenderer(),
}


class Renderers:
    """All the renderers, at work on one version of the repository."""

    def __init__(self, tree: Tree, helm: HelmSettings) -> None:
        self.tree, self.helm = tree, helm
        self.kustomize = Builder(tree, self._inflate, lambda chart: self.reads([chart]))
        self._chart_paths: dict[str, list[str]] = {}
        self.steps_rendered = 0
        # A chart's inline values cannot be hashed.
        self._charts: list[tuple[Chart, Rendered]] = []

    def chart(self, chart: Chart) -> Rendered:
        """A chart's render, made once however many builds include it."""
        for known, rendered in self._charts:
            if known is chart:
                return rendered
        self._charts.append((chart, rendered := self.render([chart])))
        return rendered

    def _inflate(self, chart: Chart) -> tuple[list[Manifest], bool]:
        rendered = self.chart(chart)
        return [item.manifest for item in rendered.items], rendered.incomplete

    def reads(self, inputs: Iterable[Input]) -> list[str]:
        return [path for input in inputs for path in RENDERERS[type(input)].reads(input, self)]

    def chart_paths(self, folder: str) -> list[str]:
        """The files that a chart is made of. Many releases may share one."""
        if folder not in self._chart_paths:
            from applylint.render.helm.staging import chart_paths

            self._chart_paths[folder] = [self.tree.resolve(path) or path for path in chart_paths(self.tree, folder)]
        return self._chart_paths[folder]

    def render(self, inputs: Iterable[Input]) -> Rendered:
        return joined([RENDERERS[type(input)].render(input, self) for input in inputs])

    def render_step(self, step: Step, rendered: Rendered | None = None) -> Rendered:
        """What a step sends, with its unknown values marked. `rendered` is its inputs' render, if that is at hand."""
        rendered, followed = rendered or self.render(step.inputs), step.followed
        self.steps_rendered += 1
        if followed and not step.rewrites:
            rendered = without_blanks(rendered)
        elif step.mode_guessed and _has_loose_template(step, rendered):
            from applylint.render.openshift import processed

            rendered = processed(rendered, Processed((), (), may_set_others=True))
        items = [item._replace(manifest=with_unknowns(item.manifest, followed=followed)) for item in rendered.items]
        failures = [
            failure._replace(is_certain=False) if failure.may_be_patched_away and not followed else failure
            for failure in rendered.render_failures
        ]
        if step.partial:
            rendered = rendered._replace(incomplete=True, overrides=doubted(rendered.overrides))
        return rendered._replace(items=items, render_failures=failures)


def _has_loose_template(step: Step, rendered: Rendered) -> bool:
    """An OpenShift Template that nothing is known to send is taken to go through `oc process`."""
    has_template = any(item.manifest.kind == "Template" for item in rendered.items)
    return has_template and all(isinstance(input, Files | Piped) for input in step.inputs)
