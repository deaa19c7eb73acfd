"""The ways in which an object bears on objects in other files. Selecting and narrowing a run follow this table."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from applylint.discover.index import Index
from applylint.paths import Json, Path, get, text


class Reference(NamedTuple):
    # A word that every file with such a reference holds, so that a search finds them.
    sign: str
    # The field with the name, or the kind, of what it reaches.
    path: Path


SCALE_TARGET = Reference("scaleTargetRef", ("spec", "scaleTargetRef", "name"))
DEFINITION = Reference("openAPIV3Schema", ("spec", "names", "kind"))
REFERENCES = (SCALE_TARGET, DEFINITION)
# Any object of a deploy may need one of these, without being named in it.
SHARED_KINDS = ("Namespace", "CustomResourceDefinition", "StorageClass")


def names_reached(index: Index, paths: Iterable[str]) -> set[str]:
    """The names and kinds that the objects in these files refer to."""
    holders = [path for path in paths if any(reference.sign in index.text(path) for reference in REFERENCES)]
    manifests = index.manifests_in(holders)
    return {text(manifest.abridged, *reference.path) for manifest in manifests for reference in REFERENCES} - {""}


# How a pod names what it needs: for each kind, the keys that lead to a name.
_NEEDS: dict[str, tuple[Path, ...]] = {
    "PersistentVolumeClaim": (("persistentVolumeClaim", "claimName"),),
    "ConfigMap": (("configMap", "name"), ("configMapRef", "name"), ("configMapKeyRef", "name")),
    "Secret": (("secret", "secretName"), ("secretRef", "name"), ("secretKeyRef", "name")),
}


def paths_needing(kind: str, name: str, data: Json, path: Path = ()) -> Iterator[Path]:
    """The fields by which an object's pods need a claim, a ConfigMap or a Secret."""
    for keys in _NEEDS.get(kind, ()):
        if get(data, *keys) == name and get(data, keys[0], "optional") is not True:
            yield (*path, *keys)
    if kind in _NEEDS and isinstance(data, dict | list):
        for step, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from paths_needing(kind, name, inner, (*path, step))
