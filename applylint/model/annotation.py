"""The last-applied annotation: client-side apply's only memory of what it sent."""

import json

from applylint.paths import Json, Object, get, mapping, put, without

ANNOTATIONS = ("metadata", "annotations")
_LAST_APPLIED_KEY = "kubectl.kubernetes.io/last-applied-configuration"
LAST_APPLIED = (*ANNOTATIONS, _LAST_APPLIED_KEY)
ANNOTATIONS_LIMIT = 262_144
_GO_ESCAPES = {sign: f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}


def go_json(value: Json) -> str:
    """The text that Go's `json.Marshal` gives."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    for sign, escape in _GO_ESCAPES.items():
        text = text.replace(sign, escape)
    return text


def last_applied(live: Object | None) -> Object | None:
    """The manifest in the annotation, or None where there is none that can be read."""
    try:
        manifest = json.loads(get(live, *LAST_APPLIED))
    except (TypeError, ValueError, RecursionError):
        return None
    return manifest if isinstance(manifest, dict) else None


def with_text_annotations(manifest: Object) -> Object:
    """The manifest after Go has read its annotations as a map of strings, which has no nulls, and put them back."""
    if get(manifest, *ANNOTATIONS) is None:
        return dict(without(manifest, ANNOTATIONS))
    texts = {name: "" if value is None else value for name, value in mapping(manifest, *ANNOTATIONS).items()}
    return dict(put(manifest, ANNOTATIONS, texts))


def annotated(manifest: Object) -> Object:
    """The manifest with a copy of itself in the annotation."""
    manifest = with_text_annotations(manifest)
    others = {name: value for name, value in mapping(manifest, *ANNOTATIONS).items() if name != _LAST_APPLIED_KEY}
    bare = put(manifest, ANNOTATIONS, others)
    result: Object = put(bare, LAST_APPLIED, go_json(bare) + "\n")
    return result


def annotations_size(data: Object) -> int:
    annotations = mapping(data, *ANNOTATIONS).items()
    return sum(len(f"{name}{value}".encode(errors="replace")) for name, value in annotations)
