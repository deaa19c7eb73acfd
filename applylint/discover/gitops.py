"""Argo CD Applications and Flux Kustomizations that point at a path of this repository."""

import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase

from applylint.discover.applications import applications_of
from applylint.files.tree import Tree, join
from applylint.manifests.manifest import Manifest
from applylint.manifests.objects import EXTENSIONS
from applylint.manifests.unknowns import with_unknowns
from applylint.paths import Json, Object, Path, entries, get, mapping, text
from applylint.render.kustomize import kustomization_in
from applylint.specs.deploys import DeploySpec, Skipped, Step
from applylint.specs.inputs import Files, Input, Kustomize, Overlaid, substituted
from applylint.specs.policy import Ignored
from applylint.tools.argocd import ArgoCD, with_sync_options
from applylint.tools.flux import Flux
from applylint.unknown import Rewrite

_ARGO_KUSTOMIZE = ("namespace", "namePrefix", "nameSuffix", "patches", "components", "replicas", "commonAnnotations")
_FLUX_KUSTOMIZE = ("namePrefix", "nameSuffix", "patches", "images", "components")
_JQ_STEP = r'\.([\w-]+)|\.?\[?"([^"]+)"\]?|\[(\d*)\]\??'


def find_gitops(tree: Tree, manifests: list[Manifest], remotes: list[str]) -> tuple[list[DeploySpec], list[Skipped]]:
    """`remotes` are this repository's URLs, where git knows any."""
    found: list[DeploySpec] = []
    skipped: list[Skipped] = []
    for manifest in (with_unknowns(each, followed=False) for one in manifests for each in _expanded(tree, one)):
        group_kind = f"{manifest.group}/{manifest.kind}"
        if group_kind == "argoproj.io/Application":
            tool, results = "argocd", list(_argo_steps(tree, manifest, remotes))
        elif group_kind == "kustomize.toolkit.fluxcd.io/Kustomization":
            tool, results = "flux", list(_flux_steps(tree, manifest, manifests, remotes))
        elif group_kind == "argoproj.io/ApplicationSet":
            tool, results = "argocd", ["its generators name no folder of this repository"]
        else:
            continue
        place = manifest.at()
        reasons = [each for each in results if isinstance(each, str)]
        subject = f"{manifest.kind}/{manifest.name}"
        skipped += [Skipped(place.path, f"{subject}: {reason}", "command", place.line) for reason in reasons]
        if steps := tuple(each for each in results if isinstance(each, Step)):
            patches = (each.edit.locate(("spec",)).path for each in manifest.history() if each.edit)
            files = tuple(dict.fromkeys((place.path, *patches)))
            found.append(DeploySpec(f"{tool}/{manifest.name}", steps, files=files, partial=bool(reasons)))
    names = Counter(deploy.name for deploy in found)
    # Each cluster's folder often has its own `apps`.
    return [
        each._replace(name=f"{each.name}@{each.files[-1]}") if names[each.name] > 1 else each for each in found
    ], skipped


def _expanded(tree: Tree, manifest: Manifest) -> list[Manifest]:
    return (list(applications_of(tree, manifest)) if manifest.kind == "ApplicationSet" else []) or [manifest]


def _folder(tree: Tree, path: str, url: str, remotes: list[str]) -> str | None:
    """The folder that a source means, if it is here. Many repositories have a `.`, so that needs a matching URL."""
    folder = join(".", path.lstrip("/") or ".")
    if folder is None or not tree.is_folder(folder):
        return None
    if url and remotes and not re.search(r"[<$]|\{\{", url):
        # Only the last part counts, so that a fork and a mirror are this repository too.
        return folder if _repository_name(url) in map(_repository_name, remotes) else None
    return folder if folder != "." or not url else None


def _repository_name(url: str) -> str:
    return re.split("[/:]", url.rstrip("/").removesuffix(".git"))[-1].lower()


def _argo_steps(tree: Tree, application: Manifest, remotes: list[str]) -> Iterator[Step | str]:
    spec = mapping(application.data, "spec")
    options = get(spec, "syncPolicy", "syncOptions")
    options = [str(each) for each in options] if isinstance(options, list) else []
    policy = ArgoCD.policy._replace(
        namespace=text(spec, "destination", "namespace"),
        context=(text(spec, "destination", "name") or text(spec, "destination", "server"))
        .replace("https://kubernetes.default.svc", "")
        .replace("in-cluster", ""),
        prune=get(spec, "syncPolicy", "automated", "prune") is True,
    )
    policy = with_sync_options(policy, options)
    if "RespectIgnoreDifferences=true" in options:
        policy = policy._replace(ignored=(*policy.ignored, *_argo_ignored(spec)))
    places: list[Path] = [("spec", "sources", index) for index in range(len(entries(spec, "sources")))]
    for place in places or [("spec", "source")]:
        source = mapping(application.data, *place)
        if "path" not in source and ("ref" in source or not source):
            continue
        folder = _folder(tree, text(source, "path"), text(source, "repoURL"), remotes)
        if folder is None or "chart" in source:
            yield "its source is not in this repository"
        elif "plugin" in source or "helm" in source or tree.is_file(join(folder, "Chart.yaml") or ""):
            yield "its source is a chart or a plugin, which is never run"
        else:
            inputs = _argo_overlay(_argo_inputs(tree, folder, source), application, place, folder)
            # The option is the line that someone must edit.
            replacing = [
                ("spec", "syncPolicy", "syncOptions", index)
                for index, each in enumerate(options)
                if each == "Replace=true"
            ]
            where = application.at(*(replacing[0] if replacing else (*place, "path")))
            yield Step(policy, inputs, where, f"Argo CD syncs Application/{application.name}")


def _argo_inputs(tree: Tree, folder: str, source: Object) -> tuple[Input, ...]:
    if "directory" not in source and kustomization_in(tree, folder):
        return (Kustomize(folder, unrestricted=True),)
    options = mapping(source, "directory")
    paths = tree.walk(folder) if options.get("recurse") is True else tree.children(folder)

    def matches(path: str, patterns: str) -> bool:
        relative = path if folder == "." else path[len(folder) + 1 :]
        return any(fnmatchcase(relative, pattern.strip()) for pattern in patterns.strip("{}").split(","))

    wanted = (path for path in paths if path.endswith(EXTENSIONS) and matches(path, text(options, "include") or "*"))
    return tuple(Files(path) for path in wanted if not matches(path, text(options, "exclude")))


def _argo_overlay(inputs: tuple[Input, ...], application: Manifest, source: Path, folder: str) -> tuple[Input, ...]:
    place = (*source, "kustomize")
    options = mapping(application.data, *place)
    fields = {name: (options[name], (*place, name)) for name in _ARGO_KUSTOMIZE if options.get(name)}
    if labels := options.get("commonLabels"):
        entry = {"pairs": labels, "includeSelectors": options.get("labelWithoutSelector") is not True}
        entry["includeTemplates"] = options.get("labelIncludeTemplates") is True
        fields["labels"] = [entry], (*place, "commonLabels")
    if isinstance(images := options.get("images"), list):
        fields["images"] = [_image(str(each)) for each in images], (*place, "images")
    return (Overlaid(inputs, folder, application, fields),) if fields else inputs


def _image(override: str) -> Object:
    """`old=new:tag` as a kustomization has it."""
    old, _, new = override.rpartition("=")
    new, _, digest = new.partition("@")
    name, tag = new.rsplit(":", 1) if ":" in new.rpartition("/")[2] else (new, "")
    parts = {"name": old or name, "newName": name if old else "", "newTag": tag, "digest": digest}
    return {part: value for part, value in parts.items() if value}


def _argo_ignored(spec: Object) -> Iterator[Ignored]:
    def strings(value: Json) -> list[str]:
        return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []

    for entry in entries(spec, "ignoreDifferences"):
        scope = {name: text(entry, name).strip("*") for name in ("group", "kind", "name", "namespace")}
        pointers = strings(entry.get("jsonPointers")) + [
            _jq_pointer(each) for each in strings(entry.get("jqPathExpressions"))
        ]
        yield from (Ignored(pointer, **scope) for pointer in pointers if pointer)
        yield from (Ignored("", manager, **scope) for manager in strings(entry.get("managedFieldsManagers")))


def _jq_pointer(expression: str) -> str:
    """The plain path that a jq expression starts with. What a filter then narrows is ignored whole."""
    steps = re.findall(_JQ_STEP, expression.partition("|")[0])
    return "".join("/" + ("".join(step) or "*").replace("~", "~0").replace("/", "~1") for step in steps)


def _flux_steps(tree: Tree, sync: Manifest, manifests: list[Manifest], remotes: list[str]) -> Iterator[Step | str]:
    spec = mapping(sync.data, "spec")
    if not (source := mapping(spec, "sourceRef")):
        return
    named = (each for each in manifests if (each.kind, each.name) == (source.get("kind"), source.get("name")))
    # The source that `flux bootstrap` makes is the repository itself.
    url = "" if source.get("name") == "flux-system" else next((text(each.data, "spec", "url") for each in named), "")
    is_git = source.get("kind") == "GitRepository" or source.get("name") == "flux-system"
    folder = _folder(tree, text(spec, "path"), url, remotes) if is_git else None
    if folder is None or (folder == "." and not url and source.get("name") != "flux-system"):
        yield "its source is not in this repository"
        return
    policy = Flux.policy._replace(
        prune=spec.get("prune") is True,
        force=spec.get("force") is True,
        context=text(spec, "kubeConfig", "secretRef", "name"),
    )
    fields = {name: (spec[name], ("spec", name)) for name in _FLUX_KUSTOMIZE if spec.get(name)}
    places: dict[str, tuple[Json, Path]] = dict(fields)
    if namespace := text(spec, "targetNamespace"):
        places["namespace"] = namespace, ("spec", "targetNamespace")
    if labels := mapping(spec, "commonMetadata", "labels"):
        places["labels"] = [{"pairs": labels}], ("spec", "commonMetadata", "labels")
    inputs: tuple[Input, ...] = tuple(flux_inputs(tree, folder))
    inputs = (Overlaid(inputs, folder, sync, places),) if places else inputs
    yield Step(
        policy,
        substituted(inputs, (Rewrite(re.compile(r"\$\{")),) if "postBuild" in spec else ()),
        sync.at("spec", "path"),
        f"Flux reconciles Kustomization/{sync.name}",
    )


def flux_inputs(tree: Tree, folder: str) -> Iterator[Input]:
    """Without a kustomization, Flux takes every YAML file below, and each kustomization that it meets."""
    pending = [folder]
    while pending:
        if tree.is_folder(path := pending.pop()):
            if kustomization_in(tree, path):
                yield Kustomize(path, unrestricted=True)
            elif path == folder or path not in tree.files:
                pending += tree.children(path)[::-1]
        elif path.endswith((".yaml", ".yml")):
            yield Files(path)
