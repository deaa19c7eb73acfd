"""Which of a manifest's values cannot be known until the deploy runs."""

import re

from applylint.files.tree import lies_under
from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Object, Path, has
from applylint.unknown import Rewrite, holds_unknown, marked

# argocd-vault-plugin also fills in each `<name>` of an object that has this annotation.
_VAULT_PATH = ("metadata", "annotations", "avp.kubernetes.io/path")
# Many programs' blanks look like ordinary values. They only excuse a value that the server would refuse.
_POSSIBLE_BLANK = (
    r"\$[(A-Za-z_]|__\w+__|<[^<>]+>|%\w+%|%[(s]|#\{|@[\w.]+@|\{\w+\}|\(\(|\[[A-Z_]+\]|[A-Z]{2}[_-][A-Z]{2}|\.{3}"
)
# Where the way is not followed, these are taken for blanks. `__name__` and `__init__` have no capital, and are none.
_BLANK = re.compile(r"\$\{|\{[{%]|<%|#\{[\w.-]+\}#|__(?=[a-z0-9_]{0,80}[A-Z])[A-Za-z][\w.-]{0,80}__")
_BRACKETED_BLANK = re.compile(r"\$\([A-Za-z_][\w.-]*\)")
# Here `$(NAME)` is the kubelet's or a shell's own.
_EXPANDED_LATER = frozenset(("command", "args", "value", "subPathExpr", "data", "stringData", "script"))
_UNKNOWN_SIGNS = ("ENC[", "<path:", "<%", "${", "$(", "{{", "{%", "#{", "__")
_UNKNOWN_SIGN = re.compile("|".join(map(re.escape, _UNKNOWN_SIGNS)))
_CAPITALS = r"^[A-Z][A-Z_]{2,}$"


def with_unknowns(manifest: Manifest, *, followed: bool) -> Manifest:
    """The manifest with each string marked that a step on its way may fill in.

    Where the way is not `followed` in full, that is also each string that looks like a blank.
    """
    if has(manifest.abridged, *_VAULT_PATH):
        manifest = manifest.rewritten_by((Rewrite(re.compile(r"<[^<>]+>")),))

    of_lines = [rewrite for rewrite in manifest.rewrites if rewrite.pattern]

    def is_filled_in(value: str, path: Path) -> bool:
        if not (of_lines or _UNKNOWN_SIGN.search(value)):
            return False
        if _is_sealed(value) or (not followed and _looks_blank(value, path)):
            return True
        if _has_blank(value) and is_rewritten(manifest, path):
            return True
        return any(
            rewrite.pattern and rewrite.pattern.search(value) and _reaches(rewrite, manifest, path)
            for rewrite in of_lines
        )

    def with_marks(data: Object, printed: str | None) -> Object:
        """Searching the data in `printed` form spares most manifests a walk."""
        if printed is not None and not manifest.rewrites and not _may_hold_unknown(printed, followed=followed):
            return data
        result: Object = marked(data, is_filled_in)
        return result

    document = manifest.document
    if document and manifest.deferred:
        data = with_marks(manifest.abridged, manifest.deferred.abridged_text)
        return Manifest(
            data, manifest.origin, None, manifest.rewrites, followed, lambda: with_marks(manifest.data, document.text)
        )
    if manifest.prefix:
        # The items of a List share one text, which may be very long.
        data = with_marks(manifest.data, None)
    else:
        data = with_marks(manifest.data, document.text if document and not manifest.parent else repr(manifest.data))
    if followed and data is manifest.data:
        return manifest
    return Manifest(data, manifest.origin, manifest.parent, manifest.rewrites, followed)


def _may_hold_unknown(printed: str, *, followed: bool) -> bool:
    if followed:
        return "ENC[" in printed or "<path:" in printed
    # Looking for one character is many times quicker than for two, or for a pattern.
    return any(sign[0] in printed and sign in printed for sign in _UNKNOWN_SIGNS)


def _looks_blank(value: str, path: Path) -> bool:
    return bool(_BLANK.search(value) or (_BRACKETED_BLANK.search(value) and _EXPANDED_LATER.isdisjoint(path)))


def _is_sealed(value: str) -> bool:
    """Whether SOPS or argocd-vault-plugin fills it in. No other program gives these signs a meaning."""
    return value.startswith("ENC[") or "<path:" in value


def _has_blank(text: str) -> bool:
    """Whether it has what `unknown.BLANK` finds. On long text this is many times quicker."""
    return "{" in text and ("${" in text or "{{" in text)


def is_known(manifest: Manifest, path: Path) -> bool:
    """Whether a field, and all inside it, is sent just as it is written."""
    return not (holds_unknown(manifest.indexes.get(manifest.data_for(path), path)) or is_rewritten(manifest, path))


def may_be_blank(manifest: Manifest, path: Path, *, takes_capitals: bool) -> bool:
    """Whether a step that was not followed may fill in this value, as it might `__PORT__` or `IMAGE`."""
    value = manifest.indexes.get(manifest.data, path)
    if manifest.followed or not isinstance(value, str):
        return False
    return bool(re.search(_POSSIBLE_BLANK, value) or (not takes_capitals and re.search(_CAPITALS, value)))


def is_rewritten(manifest: Manifest, path: Path) -> bool:
    """Whether `sed` or the like touches this field, or something inside it, before it is sent."""
    return any(_reaches(rewrite, manifest, path) and _touches(rewrite, manifest, path) for rewrite in manifest.rewrites)


def _reaches(rewrite: Rewrite, manifest: Manifest, path: Path) -> bool:
    if not rewrite.files:
        return True
    return any(lies_under(place.path, file) for place in manifest.places(*path) for file in rewrite.files)


def _touches(rewrite: Rewrite, manifest: Manifest, path: Path) -> bool:
    if rewrite.pattern is not None:
        return _finds_line(rewrite.pattern, manifest, path)
    keys_left = rewrite.keys
    for step in path:
        if keys_left and step == keys_left[0]:
            keys_left = keys_left[1:]
    return _holds_keys(manifest.indexes.get(manifest.data, path), keys_left)


def _finds_line(pattern: re.Pattern[str], manifest: Manifest, path: Path) -> bool:
    while path and not manifest.indexes.has(manifest.data, path):
        path = path[:-1]
    if not path:
        return manifest.document is not None and pattern.search(manifest.document.text) is not None
    place = manifest.at(*path)
    lines = range(place.line, place.source.line_at(max(place.end - 1, place.start)) + 1)
    return any(pattern.search(place.source.line_text(line)) for line in lines)


def _holds_keys(value: Json, keys: tuple[str, ...]) -> bool:
    if not keys:
        return True
    if isinstance(value, dict):
        return any(_holds_keys(inner, keys[1:] if name == keys[0] else keys) for name, inner in value.items())
    return isinstance(value, list) and any(_holds_keys(entry, keys) for entry in value)
