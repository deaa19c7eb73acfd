"""Renders inputs that are no files: a script's own text, standard input, and objects on a command line."""

from applylint.manifests import documents, objects
from applylint.manifests.manifest import Manifest
from applylint.render.files import render_contents
from applylint.render.interface import RenderContext, Rendered
from applylint.specs.inputs import Named, Piped, Text
from applylint.unknown import marked


class _ReadsNoFile:
    def reads(self, input: object, context: RenderContext) -> list[str]:
        return []


class TextRenderer(_ReadsNoFile):
    def render(self, input: Text, context: RenderContext) -> Rendered:
        def with_blanks(manifest: Manifest) -> Manifest:
            data = marked(manifest.data, lambda value, _: any(blank in value for blank in input.blanks))
            return Manifest(data, manifest.origin)

        contents = objects.gather(documents.parse(input.text, input.placer))
        if input.blanks:
            contents = contents._replace(manifests=list(map(with_blanks, contents.manifests)))
        if contents.broken and (input.blanks or "{{" in input.text):
            # What fills a blank may be what makes the text whole.
            contents = contents._replace(broken=[], skipped="template")
        elif not contents.manifests and not contents.broken:
            return Rendered()
        return render_contents(contents, input.placer(0, 0).path)


class PipedRenderer(_ReadsNoFile):
    def render(self, input: Piped, context: RenderContext) -> Rendered:
        read = objects.read_rendered if objects.is_rendered_chart(input.source) else objects.read
        return render_contents(read(input.source), input.source.path)


class NamedRenderer(_ReadsNoFile):
    def render(self, input: Named, context: RenderContext) -> Rendered:
        return Rendered(named=[input])
