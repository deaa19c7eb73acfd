"""Runs a kustomization's generators and transformers in kustomize's order, however they are given."""

import re
from collections.abc import Callable

from applylint.manifests.manifest import Manifest
from applylint.render.kustomize import shapes
from applylint.render.kustomize.configuration import Configuration
from applylint.render.kustomize.fields import FieldSpec, Gvk, Specs, merge_specs, specs_in
from applylint.render.kustomize.generators import generate
from applylint.render.kustomize.images import set_images
from applylint.render.kustomize.patches import apply_json, apply_patch, apply_strategic
from applylint.render.kustomize.replacements import apply_replacements
from applylint.render.kustomize.settings import Setting
from applylint.render.kustomize.state import BuildState, FaultError, UnsupportedError
from applylint.render.kustomize.transformers import add_affix, add_pairs, set_namespace, set_replicas
from applylint.unknown import EVERYTHING, Rewrite


def run_generators(state: BuildState, root: Setting) -> None:
    for kind, key in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")):
        for entry in root[key]:
            with state.attempt(entry["name"].at, brings_objects=True):
                generate(state, kind, entry, root["generatorOptions"])
    for chart in root["helmChartInflationGenerator"]:
        state.skip("the deprecated `helmChartInflationGenerator` is not rendered", chart.at())
        state.notes.lacks_objects = True


def run_transformers(state: BuildState, root: Setting, specs: Configuration) -> None:
    def for_entries(key: str, step: Callable[[Setting], None], unknown: Rewrite = EVERYTHING) -> None:
        for entry in root[key]:
            with state.attempt(entry.at, unknown):
                step(entry)

    def if_set(key: str, step: Callable[[Setting], None]) -> None:
        if setting := root[key]:
            with state.attempt(setting.at, EVERYTHING):
                step(setting)

    for_entries("patchesStrategicMerge", lambda entry: apply_strategic(state, entry))
    for_entries("patches", lambda entry: apply_patch(state, entry))
    if_set("namespace", lambda name: set_namespace(state, name, specs["namespace"]))
    if_set("namePrefix", lambda prefix: add_affix(state, prefix, specs["namePrefix"], prefix=True))
    if_set("nameSuffix", lambda suffix: add_affix(state, suffix, specs["nameSuffix"], prefix=False))
    for_entries("labels", lambda entry: add_pairs(state, entry["pairs"], _label_specs(entry, specs)))
    if_set("commonLabels", lambda pairs: add_pairs(state, pairs, specs["commonLabels"]))
    if_set("commonAnnotations", lambda pairs: add_pairs(state, pairs, specs["commonAnnotations"]))
    for_entries("patchesJson6902", lambda entry: apply_json(state, entry))
    for_entries(
        "replicas", lambda entry: set_replicas(state, entry, specs["replicas"]), Rewrite(keys=("spec", "replicas"))
    )
    if_set("images", lambda entries: set_images(state, list(entries), specs["images"]))
    if_set("imageTags", lambda entries: set_images(state, list(entries), specs["images"]))
    for_entries("replacements", lambda entry: apply_replacements(state, entry))


def note_omissions(state: BuildState, root: Setting) -> None:
    """List the fields that are not reproduced."""
    if names := [re.escape(variable["name"].text) for variable in root["vars"]]:
        uses = Rewrite(re.compile(rf"\$\((?:{'|'.join(names)})\)"))
        state.skip("the deprecated `vars` are not substituted", root["vars"].at(), uses)
    if root["openapi"]["path"]:
        state.skip("`openapi` is not read, so strategic patches may merge lists differently", root["openapi"].at())
        state.notes.custom_schema = True
    if root["crds"]:
        state.skip("`crds` are not read, so names and labels in custom resources may differ", root["crds"].at())
    if root["validators"]:
        state.skip("`validators` are never run", root["validators"].at())


def _label_specs(entry: Setting, specs: Configuration) -> Specs:
    chosen = merge_specs(specs_in(entry["fields"]), specs["labels"])
    if entry["includeSelectors"]:
        return merge_specs(chosen, specs["commonLabels"])
    if entry["includeVolumeClaimTemplates"]:
        raise UnsupportedError("`includeVolumeClaimTemplates` is newer than kustomize 5.8")
    if entry["includeTemplates"]:
        chosen = merge_specs(chosen, specs["templateLabels"])
    return merge_specs(chosen, [FieldSpec(Gvk(), "metadata/labels", create=True)])


def _namespace(state: BuildState, plugin: Setting, specs: Specs) -> None:
    unset_only, subjects = bool(plugin["unsetOnly"]), plugin["setRoleBindingSubjects"].text
    set_namespace(state, plugin["metadata"]["namespace"], specs, unset_only=unset_only, subjects=subjects)


def _affixes(state: BuildState, plugin: Setting, specs: Specs) -> None:
    if plugin["fieldSpecs"].value is None:
        raise FaultError("the transformer needs `fieldSpecs`")
    for key in ("prefix", "suffix"):
        if key in plugin["kind"].text.lower():
            add_affix(state, plugin[key], specs, prefix=key == "prefix")


def _strategic(state: BuildState, plugin: Setting, _: Specs) -> None:
    for entry in plugin["paths"]:
        apply_strategic(state, entry)
    apply_strategic(state, plugin["patches"], inline=True)


def _replacements(state: BuildState, plugin: Setting, _: Specs) -> None:
    for entry in plugin["replacements"]:
        apply_replacements(state, entry)


_PLUGINS: dict[str, dict[str, Callable[[BuildState, Setting, Specs], None]]] = {
    "generators": {
        "ConfigMapGenerator": lambda state, plugin, _: generate(state, "ConfigMap", plugin, plugin["options"]),
        "SecretGenerator": lambda state, plugin, _: generate(state, "Secret", plugin, plugin["options"]),
    },
    "transformers": {
        "AnnotationsTransformer": lambda state, plugin, specs: add_pairs(state, plugin["annotations"], specs),
        "ImageTagTransformer": lambda state, plugin, specs: set_images(state, [plugin["imageTag"]], specs),
        "LabelTransformer": lambda state, plugin, specs: add_pairs(state, plugin["labels"], specs),
        "NamespaceTransformer": _namespace,
        "PatchJson6902Transformer": lambda state, plugin, _: apply_json(state, plugin, "jsonOp"),
        "PatchStrategicMergeTransformer": _strategic,
        "PatchTransformer": lambda state, plugin, _: apply_patch(state, plugin),
        "PrefixSuffixTransformer": _affixes,
        "PrefixTransformer": _affixes,
        "ReplacementTransformer": _replacements,
        "ReplicaCountTransformer": lambda state, plugin, specs: set_replicas(state, plugin["replica"], specs),
        "SuffixTransformer": _affixes,
    },
}


def run_plugin(state: BuildState, key: str, manifest: Manifest) -> None:
    """Run an object that `generators` or `transformers` lists, if it is built in."""
    step = _PLUGINS[key].get(manifest.kind) if manifest.api_version == "builtin" else None
    if step is None or manifest.document is None:
        raise UnsupportedError(f"the plugin {manifest.kind} is never run")
    plugin = Setting(manifest.data, manifest.document, manifest.prefix)
    for reason, location in shapes.misfits(plugin, shapes.PLUGIN, strict=False):
        raise FaultError(reason, location)
    step(state, plugin, specs_in(plugin["fieldSpecs"]))
