"""An object as it is sent, and the way back from any of its fields to the line that someone must edit."""

from collections.abc import Iterator
from typing import Any

from applylint.manifests.documents import Document
from applylint.manifests.origins import Edit, Origin, Written
from applylint.paths import Json, Object, Path, by_name, get, has, same
from applylint.source import Location
from applylint.unknown import Rewrite


class Manifest:
    """One version of an object. Deploys share manifests, so nobody may change one or its `data`."""

    __slots__ = (
        "api_version",
        "data",
        "document",
        "followed",
        "group",
        "kind",
        "name",
        "namespace",
        "origin",
        "parent",
        "prefix",
        "rewrites",
    )

    def __init__(
        self,
        data: Object,
        origin: Origin,
        parent: "Manifest | None" = None,
        rewrites: tuple[Rewrite, ...] = (),
        followed: bool = True,
    ) -> None:
        self.data, self.origin = data, origin
        # The version before a patch or a transformer changed it.
        self.parent = parent
        # The steps on its way that may change it.
        self.rewrites = rewrites
        # False where its way is guessed or only partly followed, so that other steps may change it too.
        self.followed = followed
        # The document that first declared the object, and where in that document it stands.
        self.document: Document | None = None
        self.prefix: Path = ()
        if parent is not None:
            self.document, self.prefix = parent.document, parent.prefix
        elif isinstance(origin, Written):
            self.document, self.prefix = origin
        metadata = data.get("metadata")
        metadata = metadata if isinstance(metadata, dict) else {}
        self.api_version, self.kind = _word(data.get("apiVersion")), _word(data.get("kind"))
        self.group = self.api_version.rpartition("/")[0]
        self.name, self.namespace = _word(metadata.get("name")), _word(metadata.get("namespace"))

    @property
    def edit(self) -> Edit | None:
        return self.origin if isinstance(self.origin, Edit) else None

    def derive(self, data: Object, edit: Edit) -> "Manifest":
        """This object after an edit. `data` may share whatever it does not change."""
        return self if data is self.data else Manifest(data, edit, self, self.rewrites, self.followed)

    def rewritten_by(self, rewrites: tuple[Rewrite, ...]) -> "Manifest":
        """This version, with more steps that may change it."""
        if not rewrites:
            return self
        combined = tuple(dict.fromkeys(self.rewrites + rewrites))
        return Manifest(self.data, self.origin, self.parent, combined, self.followed)

    def history(self) -> Iterator["Manifest"]:
        """This version and each earlier one, newest first."""
        version: Manifest | None = self
        while version is not None:
            yield version
            version = version.parent

    def writer(self, path: Path) -> tuple["Manifest", Path]:
        """The version that last wrote a field, and the field's path there. A map belongs to whoever made it."""
        version = self
        while (parent := version.parent) is not None:
            path = by_name(version.data, path)
            new, old = get(version.data, *path), get(parent.data, *path)
            if has(version.data, *path) != has(parent.data, *path):
                break
            if not (isinstance(new, dict) and isinstance(old, dict)) and not same(new, old):
                break
            version = parent
        return version, path

    def at(self, *path: Any) -> Location:
        """Where a field was written or, where it is missing, the nearest one that holds it. With no path, `kind`."""
        version, path = self.writer(path)
        return version.origin.locate(path)

    def places(self, *path: Any) -> Iterator[Location]:
        """Each place that has a say in a field: first the one to edit, and then one for each version."""
        yield self.at(*path)
        yield from (version.origin.locate(path) for version in self.history())


def _word(value: Json) -> str:
    return value if isinstance(value, str) else "" if value is None or isinstance(value, dict | list) else str(value)
