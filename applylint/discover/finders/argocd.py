"""Argo CD Applications that point at a folder of this repository, or at a chart."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from applylint.discover.finders.applicationsets import applications_of
from applylint.discover.finders.argocd_charts import chart_of, remote_chart
from applylint.discover.finders.interface import Search
from applylint.discover.finders.syncs import NOT_HERE, Sync, local_folder, overlaid, results_of
from applylint.files.tree import Tree, join
from applylint.manifests.manifest import Manifest
from applylint.manifests.objects import EXTENSIONS
from applylint.manifests.unknowns import with_unknowns
from applylint.paths import Json, Object, Path, entries, get, has, mapping, text
from applylint.render.kustomize import kustomization_in
from applylint.specs.deploys import DeploySpec, Skipped, Step
from applylint.specs.inputs import Files, Input, Kustomize
from applylint.specs.policy import Ignored, Policy
from applylint.tools.argocd import ArgoCD, with_sync_options
from applylint.unknown import Unknown, is_unknown

# The kustomize options that a kustomization has in the same form.
_PLAIN_OPTIONS = ("namespace", "namePrefix", "nameSuffix", "patches", "components", "replicas", "commonAnnotations")
_SYNC_OPTIONS = ("spec", "syncPolicy", "syncOptions")
_JQ_STEP = r'\.([\w-]+)|\.?\[?"([^"]+)"\]?|\[(\d*)\]\??'


def find(search: Search) -> Iterator[DeploySpec | Skipped]:
    return results_of("argocd", _syncs(search))


def _syncs(search: Search) -> Iterator[Sync]:
    index = search.index
    # A plugin with a `discover` rule takes over Applications that do not name it.
    has_plugin = any("discover:" in index.text(path) for path in index.files_with("ConfigManagementPlugin", "plugins:"))
    for manifest in search.objects:
        if manifest.kind == "Application":
            yield _sync(search, manifest, has_plugin)
        elif manifest.kind == "ApplicationSet":
            applications = list(applications_of(index.tree, manifest))
            if not applications:
                yield Sync(manifest, [], ["its generators name no folder of this repository"])
            for application in applications:
                yield _sync(search, application, has_plugin or has(manifest.data, "spec", "templatePatch"))


def _sync(search: Search, written: Manifest, may_use_plugin: bool) -> Sync:
    tree = search.index.tree
    # Whatever sends the Application may fill in its blanks.
    application = with_unknowns(written, followed=False)
    sync, policy = Sync(application, [], []), _policy(application)
    sources: list[Path] = [("spec", "sources", index) for index in range(len(entries(written.data, "spec", "sources")))]
    for place in sources or [("spec", "source")]:
        source = mapping(application.data, *place)
        remote = remote_chart(source)
        if "path" not in source and not remote and ("ref" in source or not source):
            continue
        folder = local_folder(search, text(source, "path"), text(source, "repoURL"))
        words = f"Argo CD syncs Application/{application.name}"
        if folder is None and not remote:
            sync.reasons.append(NOT_HERE)
        elif "plugin" in source:
            sync.reasons.append("its source is a plugin, which is never run")
        elif remote or folder is None or _is_chart(tree, folder, source):
            chart = chart_of(search, written, place, remote or folder or ".")
            line = application.at(*_line_to_edit(application, place, "chart" if remote else "path"))
            sync.steps.append(Step(policy, (chart,), line, words, may_be_edited=may_use_plugin))
        else:
            step = Step(
                policy,
                overlaid(_inputs(tree, folder, source), folder, application, _kustomize_options(source, place)),
                application.at(*_line_to_edit(application, place, "path")),
                words,
                # A file beside the manifests may override the source, and so name a plugin.
                may_be_edited=may_use_plugin or any(".argocd-source" in path for path in tree.children(folder)),
            )
            sync.steps.append(step)
    return sync


def _is_chart(tree: Tree, folder: str, source: Object) -> bool:
    """A kustomization beside a Chart.yaml wins, unless the source says what it is."""
    has_chart = tree.is_file(join(folder, "Chart.yaml") or "") and not kustomization_in(tree, folder)
    return "helm" in source or (has_chart and not {"kustomize", "directory"} & source.keys())


def _sync_options(application: Manifest) -> list[str]:
    options = get(application.data, *_SYNC_OPTIONS)
    return list(map(str, options)) if isinstance(options, list) else []


def _line_to_edit(application: Manifest, source: Path, key: str) -> Path:
    options = _sync_options(application)
    return (*_SYNC_OPTIONS, options.index("Replace=true")) if "Replace=true" in options else (*source, key)


def _policy(application: Manifest) -> Policy:
    spec, options = mapping(application.data, "spec"), _sync_options(application)
    cluster = text(spec, "destination", "name") or text(spec, "destination", "server")
    context = cluster.replace("https://kubernetes.default.svc", "").replace("in-cluster", "")
    policy = ArgoCD.policy._replace(
        namespace=text(spec, "destination", "namespace"),
        context=_derived(context, cluster),
        prune=get(spec, "syncPolicy", "automated", "prune") is True,
    )
    policy = with_sync_options(policy, options)
    if "RespectIgnoreDifferences=true" in options:
        policy = policy._replace(ignored=(*policy.ignored, *_ignored(spec)))
    return policy


def _derived(value: str, original: Json) -> str:
    """A string made from an unknown one is unknown too."""
    return Unknown(value) if is_unknown(original) else value


def _inputs(tree: Tree, folder: str, source: Object) -> tuple[Input, ...]:
    if "directory" not in source and kustomization_in(tree, folder):
        return (Kustomize(folder, unrestricted=True),)
    options = mapping(source, "directory")
    include, exclude = text(options, "include") or "*", text(options, "exclude")

    def matches(path: str, patterns: str) -> bool:
        relative = path if folder == "." else path[len(folder) + 1 :]
        return any(fnmatchcase(relative, pattern.strip()) for pattern in patterns.strip("{}").split(","))

    paths = tree.walk(folder) if options.get("recurse") is True else tree.children(folder)
    return tuple(
        Files(path)
        for path in paths
        if path.endswith(EXTENSIONS) and matches(path, include) and not matches(path, exclude)
    )


def _kustomize_options(source: Object, source_path: Path) -> dict[str, tuple[Json, Path]]:
    written, path = mapping(source, "kustomize"), (*source_path, "kustomize")
    options = {name: (written[name], (*path, name)) for name in _PLAIN_OPTIONS if written.get(name)}
    if labels := written.get("commonLabels"):
        entry = {
            "pairs": labels,
            "includeSelectors": written.get("labelWithoutSelector") is not True,
            "includeTemplates": written.get("labelIncludeTemplates") is True,
        }
        options["labels"] = [entry], (*path, "commonLabels")
    if isinstance(images := written.get("images"), list):
        options["images"] = list(map(_image, images)), (*path, "images")
    return options


def _image(override: Json) -> Object:
    """`old=new:tag` as a kustomization has it."""
    old, _, new = str(override).rpartition("=")
    name, _, digest = new.partition("@")
    tag = ""
    if ":" in name.rpartition("/")[2]:
        name, _, tag = name.rpartition(":")
    parts = {"name": old or name, "newName": name if old else "", "newTag": tag, "digest": digest}
    return {part: _derived(value, override) for part, value in parts.items() if value}


def _ignored(spec: Object) -> Iterator[Ignored]:
    for entry in entries(spec, "ignoreDifferences"):
        scope = {name: text(entry, name).strip("*") for name in ("group", "kind", "name", "namespace")}
        pointers = [*_strings(entry, "jsonPointers"), *map(_jq_pointer, _strings(entry, "jqPathExpressions"))]
        yield from (Ignored(pointer, **scope) for pointer in pointers if pointer)
        yield from (Ignored("", manager, **scope) for manager in _strings(entry, "managedFieldsManagers"))


def _strings(holder: Object, name: str) -> list[str]:
    values = holder.get(name)
    return [value for value in values if isinstance(value, str)] if isinstance(values, list) else []


def _jq_pointer(expression: str) -> str:
    """The plain path that a jq expression starts with. What a filter then narrows is ignored whole."""
    steps = re.findall(_JQ_STEP, expression.partition("|")[0])
    return "".join("/" + ("".join(step) or "*").replace("~", "~0").replace("/", "~1") for step in steps)
