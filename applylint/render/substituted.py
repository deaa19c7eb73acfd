"""Renders inputs that `envsubst`, `sed` or the like changes. What it may change is marked, and never worked out."""

from applylint.render.interface import RenderContext, Rendered
from applylint.specs.inputs import Substituted


class SubstitutedRenderer:
    def reads(self, input: Substituted, context: RenderContext) -> list[str]:
        return context.reads(input.inputs)

    def render(self, input: Substituted, context: RenderContext) -> Rendered:
        inner = context.render(input.inputs)
        items = [item._replace(manifest=item.manifest.rewritten_by(input.rewrites)) for item in inner.items]
        return inner._replace(items=items)
