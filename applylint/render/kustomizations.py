"""Renders a kustomization's folder, and kustomize options that another object lays over some inputs."""

from collections.abc import Iterable

from applylint.render.interface import Item, RenderContext, Rendered, joined
from applylint.render.kustomize import Build
from applylint.specs.inputs import Kustomize, Overlaid


class KustomizeRenderer:
    def reads(self, input: Kustomize, context: RenderContext) -> Iterable[str]:
        return context.kustomize.inputs(input.folder).files

    def render(self, input: Kustomize, context: RenderContext) -> Rendered:
        build = context.kustomize.build(input.folder, input.unrestricted)
        # A missing file may be made at deploy time, and a part that was skipped may be what a patch is for.
        surely_fails = (
            (build.faults or build.broken)
            and not build.skipped
            and all(map(context.tree.resolve, self.reads(input, context)))
        )
        rendered = _rendered(build, input.folder, "its kustomization cannot be built" if surely_fails else "")
        charts = [context.chart(chart)._replace(items=()) for chart in build.charts]
        return joined([rendered._replace(incomplete=build.incomplete or bool(build.broken)), *charts])


class OverlaidRenderer:
    def reads(self, input: Overlaid, context: RenderContext) -> Iterable[str]:
        return context.reads(input.inputs)

    def render(self, input: Overlaid, context: RenderContext) -> Rendered:
        below, holder = context.render(input.inputs), input.holder
        if holder.document is None:
            return below
        manifests = [item.manifest for item in below.items]
        build = context.kustomize.overlay(input.folder, manifests, holder.document, holder.prefix, input.options)
        inherited = tuple(dict.fromkeys(rewrite for manifest in manifests for rewrite in manifest.rewrites))
        above = _rendered(build._replace(unknown=inherited + build.unknown), input.folder)
        return joined([below._replace(items=()), above])


def _rendered(build: Build, folder: str, cut_off: str = "") -> Rendered:
    return Rendered(
        [Item(manifest.rewritten_by(build.unknown), folder, cut_off) for manifest in build.manifests],
        broken=build.broken,
        failures=build.faults,
        skipped=build.skipped,
        incomplete=build.incomplete,
    )
