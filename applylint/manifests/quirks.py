"""Text of a manifest that was written and is never sent."""

from typing import Literal, NamedTuple

from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Path
from applylint.source import Location

REPEATED_KEY = "a key is repeated, which kustomize refuses"


class UnsentText(NamedTuple):
    """Text that kubectl's reader drops without a word."""

    kind: Literal["missing-separator", "duplicate-key", "merge-overrides", "dropped-text"]
    """`missing-separator`, `duplicate-key`, `merge-overrides` (by `<<`) or `dropped-text` (after the document)."""
    path: Path
    """The field that it is about."""
    location: Location
    """The key that wins, or the start of what is dropped."""
    lost: Json = None
    """The value that loses."""


def unsent_text(manifest: Manifest) -> list[UnsentText]:
    document, prefix = manifest.document, manifest.prefix
    if document is None or not document.quirks:
        return []
    found = []
    for quirk in document.quirks:
        if quirk.path[: len(prefix)] == prefix or not quirk.path:
            width = len(str(quirk.path[-1])) if quirk.kind == "duplicate-key" else 2
            place = document.place(quirk.offset, quirk.offset + width)
            found.append(UnsentText(quirk.kind, quirk.path[len(prefix) :], place, quirk.lost))
    # Two objects with no `---` between them repeat every key, for that one reason.
    headers = [unsent for unsent in found if unsent.path in (("apiVersion",), ("kind",))]
    if headers and not prefix and any(unsent.path == ("metadata",) for unsent in found):
        return [UnsentText("missing-separator", (), headers[0].location)]
    return found
