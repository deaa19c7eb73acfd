"""Renders a folder that Argo CD or Flux builds with kustomize, once it has written its options into it."""

from applylint.files.tree import Tree, TreeWithout, join, lies_under, submodules
from applylint.manifests.manifest import Manifest
from applylint.manifests.origins import Edit
from applylint.paths import entries, mapping, put, text
from applylint.render.interface import Failure, Item, RenderContext, Rendered, RenderFailure, joined
from applylint.render.kustomizations import rendered_build
from applylint.render.kustomize import Build, Builder
from applylint.specs.deploys import Skipped
from applylint.specs.inputs import Edited, Files

_UNRESTRICTED = "`--load-restrictor LoadRestrictionsNone`"


def reads(input: Edited, context: RenderContext) -> list[str]:
    """What Flux leaves out is no input, even where a kustomization names it."""
    paths = _named_files(input, context)
    if input.ignore is None:
        return paths
    hidden = _hidden(input, paths, context.tree)
    return [*(path for path in paths if path not in hidden), *input.ignore.files]


def render(input: Edited, context: RenderContext) -> Rendered:
    paths = _named_files(input, context)
    hidden = _hidden(input, paths, context.tree)
    build = (Builder(TreeWithout(context.tree, hidden)) if hidden else context.kustomize).edited(input)
    missing = [path for path in paths if context.tree.resolve(path) is None]
    if missing and (input.may_gain_files or _lie_in_submodules(missing, context.tree)):
        doubts = [Skipped(place.path, reason, "kustomize", place.line) for reason, place in build.faults]
        build = build._replace(faults=[], skipped=build.skipped + doubts)
    if input.tool == "argocd":
        rendered = rendered_build(build, input.folder, context, surely_fails=bool(build.faults or build.broken))
        return joined([rendered, _restricted(input, build)])
    build = build._replace(faults=[*_naming_hidden_files(build, hidden), *_refused_by_flux(build)], charts=())
    rendered = rendered_build(build, input.folder, context, surely_fails=bool(build.faults or build.broken))
    roots = _roots(input, context)
    items = [
        Item(_with_common_metadata(item.manifest, input.holder), roots.get(_file_of(item), item.root), item.cut_off)
        for item in rendered.items
    ]
    rendered = rendered._replace(items=items, incomplete=rendered.incomplete or bool(build.faults))
    return rendered if mapping(input.holder.data, "spec", "decryption") else _undecrypted(rendered)


def _named_files(input: Edited, context: RenderContext) -> list[str]:
    paths = context.reads(input.inputs)
    options = mapping(input.holder.data, *input.place)
    for entry in listed if isinstance(listed := options.get("components"), list) else ():
        folder = join(input.folder, str(entry))
        if folder and (context.tree.is_folder(folder) or not options.get("ignoreMissingComponents")):
            paths += context.kustomize.inputs(folder).files
    patches = (text(patch, "path") for patch in entries(options, "patches"))
    files = (join(input.folder, patch) for patch in patches if patch)
    return paths + [context.tree.resolve(file) or file for file in files if file]


def _hidden(input: Edited, paths: list[str], tree: Tree) -> set[str]:
    return {path for path in paths if path in tree.files and input.ignore.hides(path)} if input.ignore else set()


def _lie_in_submodules(paths: list[str], tree: Tree) -> bool:
    return any(lies_under(path, folder) for folder in submodules(tree) for path in paths)


def _restricted(input: Edited, build: Build) -> Rendered:
    """The installation may lift the restriction from outside this repository, so the objects are still checked."""
    if not build.outside or input.unrestricted():
        return Rendered()
    entry, place = build.outside[0]
    reason = f"Argo CD refuses `{entry}`, which lies outside the kustomization's folder, unless it is set up to read it"
    help = f"move the file into the folder, or put {_UNRESTRICTED} into `kustomize.buildOptions` of argocd-cm"
    return Rendered(render_failures=[RenderFailure(reason, place, help=help, is_certain=False)])


def _naming_hidden_files(build: Build, hidden: set[str]) -> list[Failure]:
    """The file is plain to see in the repository, so "does not exist" alone would mislead."""
    aside = f"; Flux's ignore patterns leave out {min(hidden)}" if hidden else ""
    return [(reason + aside, place) for reason, place in build.faults]


def _refused_by_flux(build: Build) -> list[Failure]:
    failures = [("Flux does not render `helmCharts`", chart.location) for chart in build.charts if chart.location]
    headless = (manifest for manifest in build.manifests if not manifest.api_version)
    return failures + [(f"this {manifest.kind} has no `apiVersion`", manifest.at()) for manifest in headless]


def _roots(input: Edited, context: RenderContext) -> dict[str, str]:
    """For each file, the entry that brings it in. Other deploys that send it know it by that."""
    return {
        path: entry.path if isinstance(entry, Files) else entry.folder
        for entry in input.inputs
        for path in context.reads([entry])
    }


def _file_of(item: Item) -> str:
    return item.manifest.document.place(0, 0).source.path if item.manifest.document else ""


def _with_common_metadata(manifest: Manifest, sync: Manifest) -> Manifest:
    for field in ("labels", "annotations"):
        if pairs := mapping(sync.data, "spec", "commonMetadata", field):
            data = put(manifest.data, ("metadata", field), mapping(manifest.data, "metadata", field) | pairs)
            edit = Edit("transform", lambda path: sync.at("spec", "commonMetadata", *path[1:]))
            manifest = manifest.derive(data, edit)
    return manifest


def _undecrypted(rendered: Rendered) -> Rendered:
    """One encrypted Secret stops the whole apply."""
    secret = next((item.manifest for item in rendered.items if _is_encrypted_secret(item.manifest)), None)
    if secret is None:
        return rendered
    reason = f"Flux applies nothing: Secret/{secret.name} is encrypted with SOPS, and nothing decrypts it"
    help = "give the Kustomization `spec.decryption`"
    return rendered._replace(
        items=[
            item._replace(cut_off=item.cut_off or "a Secret of its sync is still encrypted") for item in rendered.items
        ],
        render_failures=[RenderFailure(reason, secret.at(), help=help, may_be_patched_away=True)],
        incomplete=True,
    )


def _is_encrypted_secret(manifest: Manifest) -> bool:
    data = manifest.abridged
    opts_out = text(data, "metadata", "annotations", "kustomize.toolkit.fluxcd.io/decrypt").lower() == "disabled"
    return (manifest.api_version, manifest.kind) == ("v1", "Secret") and "sops" in data and not opts_out
