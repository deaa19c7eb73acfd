"""The fields that kustomize accepts in its own files, and their types."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from applylint.paths import spell
from applylint.render.kustomize.settings import Setting
from applylint.source import Location

# A scalar's type, a list of one shape, or a map of shapes in which `*` is any key. `object` is anything.
Shape: TypeAlias = Any


def _all(shape: Shape, names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), shape)


_PAIRS = {"*": str}
_GVK = _all(str, "group version kind")
_ID = _GVK | _all(str, "name namespace")
_SELECTOR = _ID | _all(str, "labelSelector annotationSelector")
_FIELD_SPECS = [_GVK | {"path": str, "create": bool}]
_PATCH = _all(str, "path patch") | {"target": _SELECTOR, "options": {"*": bool}}
_IMAGE = _all(str, "name newName newTag tagSuffix digest")
_REPLICA = {"name": str, "count": int}
_OPTIONS = _all(_PAIRS, "labels annotations") | _all(bool, "disableNameSuffixHash immutable")
_GENERATOR = _all(str, "name namespace behavior env") | _all([str], "literals files envs") | {"options": _OPTIONS}
_FIELD_OPTIONS = _all(str, "delimiter encoding") | {"index": int, "create": bool}
_LABEL_FLAGS = _all(bool, "includeSelectors includeTemplates includeVolumeClaimTemplates")
REPLACEMENT = {
    "path": str,
    "source": _ID | {"fieldPath": str, "options": _FIELD_OPTIONS},
    "sourceValue": str,
    "targets": [{"select": _SELECTOR, "reject": [_SELECTOR], "fieldPaths": [str], "options": _FIELD_OPTIONS}],
}
KUSTOMIZATION = {
    **_all(str, "apiVersion kind namePrefix nameSuffix namespace"),
    **_all([str], "resources bases components crds configurations patchesStrategicMerge"),
    **_all([str], "generators transformers validators buildMetadata"),
    **_all(_PAIRS, "commonLabels commonAnnotations openapi"),
    **_all([_PATCH], "patches patchesJson6902"),
    **_all([_IMAGE], "images imageTags"),
    **_all([{"*": object}], "vars helmCharts helmChartInflationGenerator"),
    "helmGlobals": {"*": object},
    "metadata": _all(str, "name namespace") | _all(_PAIRS, "labels annotations"),
    "labels": [_LABEL_FLAGS | {"pairs": _PAIRS, "fields": _FIELD_SPECS}],
    "replacements": [REPLACEMENT],
    "replicas": [_REPLICA],
    "sortOptions": {"order": str, "legacySortOptions": _all([str], "orderFirst orderLast")},
    "configMapGenerator": [_GENERATOR],
    "secretGenerator": [_GENERATOR | {"type": str}],
    "generatorOptions": _OPTIONS,
}
CONFIGURATION = {
    **_all(_FIELD_SPECS, "namePrefix nameSuffix namespace commonLabels labels templateLabels commonAnnotations"),
    **_all(_FIELD_SPECS, "varReference images replicas volumeClaimTemplateLabels"),
    "nameReference": [_GVK | {"fieldSpecs": _FIELD_SPECS}],
}
# The fields of all the built-in generators and transformers together.
PLUGIN = {
    **_GENERATOR,
    **_all(str, "path patch patches jsonOp prefix suffix type setRoleBindingSubjects"),
    **_all(_PAIRS, "labels annotations"),
    "options": {"*": object},
    "target": _SELECTOR,
    "paths": [str],
    "fieldSpecs": _FIELD_SPECS,
    "imageTag": _IMAGE,
    "replica": _REPLICA,
    "replacements": [REPLACEMENT],
    "unsetOnly": bool,
}
_WORDS = {str: "a string", int: "a whole number", bool: "true or false", list: "a list", dict: "a map"}


def misfits(setting: Setting, shape: Shape, *, strict: bool, within: str = "") -> Iterator[tuple[str, Location]]:
    """Each field that kustomize refuses. Unless `strict`, unknown fields pass, and so does a number for a string."""
    value = setting.value
    expected = shape if isinstance(shape, type) else type(shape)
    if value is None or shape is object or (expected is str and not strict and isinstance(value, int | float)):
        return
    if type(value) is not expected:
        hint = "; quote it" if expected is str and isinstance(value, int | float) else ""
        subject = f"`{within}`" if within else "the file"
        yield f"{subject} must be {_WORDS[expected]}{hint}", setting.at()
    elif expected is list:
        for index, entry in enumerate(setting):
            yield from misfits(entry, shape[0], strict=strict, within=f"{within}[{index}]")
    elif expected is dict:
        for key in setting.value:
            inner = shape.get(key) or shape.get("*")
            inner = inner or next((field for name, field in shape.items() if name.lower() == key.lower()), None)
            if inner is not None:
                yield from misfits(setting[key], inner, strict=strict, within=f"{within}.{spell((key,))}".lstrip("."))
            elif strict:
                # A key in a list may be a literal that was written as a map, so it is not quoted.
                where = f"`{within}` has a field" if within else f"`{key}` is a field"
                yield f"{where} that kustomize does not know", setting[key].at()
