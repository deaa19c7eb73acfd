"""Where the way that a scalar was written changes what kustomize prints.

Kustomize edits YAML nodes, which keep their text and quotes. Plain data does not, so these functions read the source.
"""

import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from applylint.manifests import scalars
from applylint.manifests.documents import Document
from applylint.manifests.manifest import Manifest
from applylint.manifests.nodes import Node
from applylint.manifests.origins import Written
from applylint.paths import Json, Path, by_name, get, has, same
from applylint.render.kustomize.settings import scalar_text
from applylint.render.kustomize.state import FaultError

# A date that is no full timestamp in UTC, an empty value in a flow map, or a folded block.
_REWRITTEN = re.compile(r"[-:,\[] *\d{4}-\d\d?-\d\d?(?!\d|T[\d:]{8}Z)|: +[,}]|[-:] +>[-+\d]*\s")
_DATE = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt](?=.*[-+Z])| +(?!.*[-+Z]))(\d\d?):(\d\d?):(\d\d?)(\.\d+)?(Z|[-+]\d\d:\d\d)?)?"
)


def _may_be_rewritten(text: str) -> bool:
    """Whether `_REWRITTEN` occurs. It is slow, so it is tried only on the lines that a quick search finds."""
    for hint in (r"-\d\d?-\d", r": +[,}]", r">[-+\d]*\s"):
        end = 0
        while found := re.compile(hint).search(text, end):
            start = text.rfind("\n", 0, found.start()) + 1
            end = text.find("\n", found.start()) + 1 or len(text)
            if _REWRITTEN.search(text, start, end):
                return True
    return False


def manifests_in(documents: Iterator[Document], *, patches: bool = False) -> Iterator[Manifest]:
    """The objects that kustomize takes from documents. A List's items come after the other objects."""
    lists: deque[tuple[Json, Document, Path]] = deque()

    def take(data: Json, document: Document, prefix: Path) -> Iterator[Manifest]:
        if data is None or data in ({}, []):
            return
        if not isinstance(data, dict) or not (manifest := Manifest(data, Written(document, prefix))).kind:
            raise FaultError("this document has no `kind`", document.at(*prefix))
        if manifest.kind.endswith("List") and "items" in data:
            if not isinstance(items := data["items"], list | None):
                raise FaultError("`items` must be a list", document.at(*prefix, "items"))
            lists.extend((item, document, (*prefix, "items", index)) for index, item in enumerate(items or ()))
        elif not manifest.name and not manifest.kind.endswith("List"):
            raise FaultError(f"this {manifest.kind} has no `metadata.name`", manifest.at())
        else:
            yield manifest

    def printed(document: Document) -> Json:
        rewritten = document.syntax is not None and _may_be_rewritten(document.text)
        return _printed(document.data, document.root, (), False, patches) if rewritten else document.data

    for document in documents:
        deferred = document.deferred
        if deferred and get(document.abridged, "metadata", "name") and not _may_be_rewritten(deferred.abridged_text):
            yield Manifest(document.abridged, Written(document), load=partial(printed, document))
        else:
            yield from take(printed(document), document, ())
    while lists:
        yield from take(*lists.popleft())


def _printed(value: Json, node: Node, path: Path, in_flow: bool, patches: bool) -> Json:
    in_flow = in_flow or node.style == "{"
    if isinstance(value, dict | list) and path != ("metadata", "annotations"):
        names = value if isinstance(value, dict) else range(len(value))
        inner = {
            name: _printed(value[name], node.children[name], (*path, name), in_flow, patches)
            for name in names
            if name in node.children
        }
        return value | inner if isinstance(value, dict) else list(inner.values())
    if value is None and in_flow and node.start == node.end and not patches:
        return ""
    if isinstance(value, str) and node.style == ">":
        return _refolded(value)
    if isinstance(value, str) and not node.style and not (in_flow and ":" in value):
        return _timestamp(value)
    return value


def _refolded(text: str) -> str:
    """Go writes a folded block so that it reads back with an empty line more before each indented part."""
    if " \n" in text or text.endswith(" ") or not text.replace("\n", "").replace("\t", "").isprintable():
        return text
    if text.lstrip("\n")[:1] in (" ", "\t"):
        # With an indented start it loses a line break between the other lines instead.
        return re.sub(r"(?m)^(\S.*)\n(\n*)(?=\S)", lambda match: match[1] + (match[2] or " "), text)
    return re.sub(r"(?m)^(\S.*\n)(?=\n*+[ \t]|\n++\Z)", r"\1\n", text)


def _timestamp(text: str) -> str:
    """An unquoted date comes out as a full timestamp."""
    if not (match := _DATE.fullmatch(text)):
        return text
    *numbers, fraction, zone = match.groups("")
    year, month, day, hour, minute, second = (int(number or 0) for number in numbers)
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return text
    if zone in ("", "+00:00", "-00:00"):
        zone = "Z"
    return moment.isoformat() + fraction[:10].rstrip("0").rstrip(".") + zone


def spelled(manifest: Manifest, path: Path) -> str:
    """A scalar's own text: `1.10` and not `1.1`."""
    value = get(manifest.data_for(path), *path)
    if isinstance(value, str | dict | list):
        return scalar_text(value)
    writer, _ = manifest.writer(path)
    if not _through_json(manifest, writer):
        word = re.split(r"[\s:]", manifest.at(*path).text)[-1]
        try:
            if same(scalars.plain(word, "kustomize"), value):
                return word
        except ValueError:
            pass
    return "null" if value is None else scalar_text(value)


def as_strings(manifest: Manifest, *path: str) -> dict[str, str]:
    """A map after kustomize has read it as text and written it back."""
    found = get(manifest.data_for(path), *path)
    return {key: spelled(manifest, (*path, key)) for key in found} if isinstance(found, dict) else {}


def is_quoted(manifest: Manifest, path: Path) -> bool:
    """Whether a field has quotes. It keeps its first ones, whatever a strategic patch puts between them."""
    version = manifest
    while version.parent is not None and not _through_json(version, version):
        path = by_name(version.data, path)
        if not has(version.parent.data, *path):
            break
        version = version.parent
    if not isinstance(value := get(version.data, *path), str):
        return False
    if version.edit is not None and version.edit.kind != "strategic":
        return "\n" in value or value in scalars.WORDS["kubectl"] or not isinstance(untyped(value), str)
    written = version.at(*path).text
    return "\n" in value or written.endswith(("'", '"')) or re.match(r"[^\n]*: +[|>]", written) is not None


def untyped(text: str) -> Json:
    """What text means in a field that has neither quotes nor a type."""
    try:
        return scalars.plain(text, "kustomize")
    except ValueError:
        return text


def _through_json(newest: Manifest, oldest: Manifest) -> bool:
    """Whether a JSON patch, which forgets all spelling, made one of these versions."""
    for version in newest.history():
        if version.edit is not None and version.edit.kind == "json":
            return True
        if version is oldest:
            break
    return False
