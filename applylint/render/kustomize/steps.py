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
from applylint.render.kustomize.run import FaultError, Run, UnsupportedError
from applylint.render.kustomize.settings import Setting
from applylint.render.kustomize.transformers import add_affix, add_pairs, set_namespace, set_replicas
from applylint.unknown import EVERYTHING, Rewrite


def run_generators(run: Run, root: Setting) -> None:
    for kind, key in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")):
        for entry in root[key]:
            with run.attempt(entry["name"].at, brings_objects=True):
                generate(run, kind, entry, root["generatorOptions"])
    for chart in (*root["helmCharts"], *root["helmChartInflationGenerator"]):
        run.skip("a Helm chart is never rendered", chart.at())
        run.notes.lacks_objects = True


def run_transformers(run: Run, root: Setting, specs: Configuration) -> None:
    def each(key: str, step: Callable[[Setting], None], unknown: Rewrite = EVERYTHING) -> None:
        for entry in root[key]:
            with run.attempt(entry.at, unknown):
                step(entry)

    def once(key: str, step: Callable[[Setting], None]) -> None:
        if setting := root[key]:
            with run.attempt(setting.at, EVERYTHING):
                step(setting)

    each("patchesStrategicMerge", lambda entry: apply_strategic(run, entry))
    each("patches", lambda entry: apply_patch(run, entry))
    once("namespace", lambda name: set_namespace(run, name, specs["namespace"]))
    once("namePrefix", lambda prefix: add_affix(run, prefix, specs["namePrefix"], prefix=True))
    once("nameSuffix", lambda suffix: add_affix(run, suffix, specs["nameSuffix"], prefix=False))
    each("labels", lambda entry: add_pairs(run, entry["pairs"], _label_specs(entry, specs)))
    once("commonLabels", lambda pairs: add_pairs(run, pairs, specs["commonLabels"]))
    once("commonAnnotations", lambda pairs: add_pairs(run, pairs, specs["commonAnnotations"]))
    each("patchesJson6902", lambda entry: apply_json(run, entry))
    each("replicas", lambda entry: set_replicas(run, entry, specs["replicas"]), Rewrite(keys=("spec", "replicas")))
    once("images", lambda entries: set_images(run, list(entries), specs["images"]))
    once("imageTags", lambda entries: set_images(run, list(entries), specs["images"]))
    each("replacements", lambda entry: apply_replacements(run, entry))


def note_omissions(run: Run, root: Setting) -> None:
    """List the fields that are not reproduced."""
    if names := [re.escape(each["name"].text) for each in root["vars"]]:
        uses = Rewrite(re.compile(rf"\$\((?:{'|'.join(names)})\)"))
        run.skip("the deprecated `vars` are not substituted", root["vars"].at(), uses)
    if root["openapi"]["path"]:
        run.skip("`openapi` is not read, so strategic patches may merge lists differently", root["openapi"].at())
        run.notes.custom_schema = True
    if root["crds"]:
        run.skip("`crds` are not read, so names and labels in custom resources may differ", root["crds"].at())
    if root["validators"]:
        run.skip("`validators` are never run", root["validators"].at())


def _label_specs(entry: Setting, specs: Configuration) -> Specs:
    chosen = merge_specs(specs_in(entry["fields"]), specs["labels"])
    if entry["includeSelectors"]:
        return merge_specs(chosen, specs["commonLabels"])
    if entry["includeVolumeClaimTemplates"]:
        raise UnsupportedError("`includeVolumeClaimTemplates` is newer than kustomize 5.8")
    if entry["includeTemplates"]:
        chosen = merge_specs(chosen, specs["templateLabels"])
    return merge_specs(chosen, [FieldSpec(Gvk(), "metadata/labels", create=True)])


def _namespace(run: Run, plugin: Setting, specs: Specs) -> None:
    unset_only, subjects = bool(plugin["unsetOnly"]), plugin["setRoleBindingSubjects"].text
    set_namespace(run, plugin["metadata"]["namespace"], specs, unset_only=unset_only, subjects=subjects)


def _affixes(run: Run, plugin: Setting, specs: Specs) -> None:
    if plugin["fieldSpecs"].value is None:
        raise FaultError("the transformer needs `fieldSpecs`")
    for key in ("prefix", "suffix"):
        if key in plugin["kind"].text.lower():
            add_affix(run, plugin[key], specs, prefix=key == "prefix")


def _strategic(run: Run, plugin: Setting, _: Specs) -> None:
    for entry in plugin["paths"]:
        apply_strategic(run, entry)
    apply_strategic(run, plugin["patches"], inline=True)


def _replacements(run: Run, plugin: Setting, _: Specs) -> None:
    for entry in plugin["replacements"]:
        apply_replacements(run, entry)


_PLUGINS: dict[str, dict[str, Callable[[Run, Setting, Specs], None]]] = {
    "generators": {
        "ConfigMapGenerator": lambda run, plugin, _: generate(run, "ConfigMap", plugin, plugin["options"]),
        "SecretGenerator": lambda run, plugin, _: generate(run, "Secret", plugin, plugin["options"]),
    },
    "transformers": {
        "AnnotationsTransformer": lambda run, plugin, specs: add_pairs(run, plugin["annotations"], specs),
        "ImageTagTransformer": lambda run, plugin, specs: set_images(run, [plugin["imageTag"]], specs),
        "LabelTransformer": lambda run, plugin, specs: add_pairs(run, plugin["labels"], specs),
        "NamespaceTransformer": _namespace,
        "PatchJson6902Transformer": lambda run, plugin, _: apply_json(run, plugin, "jsonOp"),
        "PatchStrategicMergeTransformer": _strategic,
        "PatchTransformer": lambda run, plugin, _: apply_patch(run, plugin),
        "PrefixSuffixTransformer": _affixes,
        "PrefixTransformer": _affixes,
        "ReplacementTransformer": _replacements,
        "ReplicaCountTransformer": lambda run, plugin, specs: set_replicas(run, plugin["replica"], specs),
        "SuffixTransformer": _affixes,
    },
}


def run_plugin(run: Run, key: str, manifest: Manifest) -> None:
    """Run an object that `generators` or `transformers` lists, if it is built in."""
    step = _PLUGINS[key].get(manifest.kind) if manifest.api_version == "builtin" else None
    if step is None or manifest.document is None:
        raise UnsupportedError(f"the plugin {manifest.kind} is never run")
    plugin = Setting(manifest.data, manifest.document, manifest.prefix)
    for reason, location in shapes.misfits(plugin, shapes.PLUGIN, strict=False):
        raise FaultError(reason, location)
    step(run, plugin, specs_in(plugin["fieldSpecs"]))
