"""Keeps what the scripts deploy between runs, by the content that was read. Reading them can take seconds."""

import io
import json
import pickle
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from applylint.files import cache
from applylint.files.footprint import Footprint
from applylint.files.tree import Tree
from applylint.source import Source
from applylint.specs.deploys import DeploySpec, Skipped

Reading = tuple[list[DeploySpec], list[Skipped], Footprint]
_PLACERS = ("AllAt", "LinesPlacer", "KeysOf")


class KeptScripts:
    def __init__(self, folder: str, tree: Tree, formats: dict[str, str]) -> None:
        self._folder, self._tree = folder, tree
        self._key = cache.key_of([cache.program_stamp(), formats, _digests(tree, formats)])

    def load(self) -> Reading | None:
        """What an earlier run found, unless something that it asked of the tree has another answer now."""
        if (entry := cache.read(self._folder, self._key)) is None:
            return None
        header, _, records = entry.partition(b"\n")
        files, digests, parts = json.loads(header)
        footprint, now = Footprint._make(map(set, parts)), _digests(self._tree, digests)
        edited = (path for path in digests if now[path] != digests[path])
        # A new link may lead anywhere.
        has_new_link = any(map(self._tree.link, self._tree.files.difference(files)))
        if has_new_link or footprint.notices(edited, frozenset(files), self._tree.files):
            return None
        try:
            deploys, skipped = _Loader(records, self._tree).load()
        except pickle.UnpicklingError:
            return None
        return deploys, skipped, footprint

    def save(self, deploys: list[DeploySpec], skipped: list[Skipped], footprint: Footprint) -> None:
        header = [list(self._tree.files), _digests(self._tree, footprint.read), [list(part) for part in footprint]]
        entry = io.BytesIO()
        entry.write(json.dumps(header).encode() + b"\n")
        _Saver(entry).dump((deploys, skipped))
        # A cache that cannot be written is no fault.
        with suppress(OSError):
            cache.replace(self._folder, self._key, entry.getvalue())


def _digests(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    return {path: f"{tree.resolve(path)} {sha256(tree.content(path)).hexdigest()}" for path in paths}


class _Saver(pickle.Pickler):
    """A file is saved as its path, so that the places in it are those of the run that loads them."""

    def persistent_id(self, value: Any) -> str | None:
        return value.path if isinstance(value, Source) else None


class _Loader(pickle.Unpickler):
    """It makes only our own records and regular expressions, so an entry cannot run code."""

    def __init__(self, records: bytes, tree: Tree) -> None:
        super().__init__(io.BytesIO(records))
        self._tree = tree

    def persistent_load(self, path: Any) -> Source:
        return self._tree.source(path)

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("re", "_compile"):
            return re.compile
        found = super().find_class(module, name) if module.startswith("applylint.") else None
        if not (isinstance(found, type) and (issubclass(found, tuple | str) or name in _PLACERS)):
            raise pickle.UnpicklingError(f"{module}.{name} is no record")
        return found
