"""The fields that a tool is told to leave as the cluster has them."""

from collections.abc import Iterator

from applylint.manifests.manifest import Manifest
from applylint.model import ownership
from applylint.paths import Object, Path, get, has, put
from applylint.specs.policy import Policy


def ignored_paths(policy: Policy, manifest: Manifest, namespace: str, live: Object | None) -> Iterator[Path]:
    actual = (manifest.group, manifest.kind, manifest.name, namespace)
    for ignored in policy.ignored:
        wanted = (ignored.group, ignored.kind, ignored.name, ignored.namespace)
        if all(selector in ("", value) for selector, value in zip(wanted, actual, strict=True)):
            if ignored.manager:
                yield from _owned_by(ignored.manager, live)
            else:
                yield from _pointed_at(ignored.pointer, manifest.data)


def _owned_by(name: str, live: Object | None) -> Iterator[Path]:
    owned = {path for manager, fields in ownership.read(live).items() if manager.name == name for path in fields}
    yield from (path for path in owned if not isinstance(get(live, *path), dict))
    if live is None and name == "kube-controller-manager":
        yield ("spec", "replicas")


def _pointed_at(pointer: str, data: Object) -> list[Path]:
    paths: list[Path] = [()]
    for token in pointer.split("/")[1:]:
        name = token.replace("~1", "/").replace("~0", "~")
        longer: list[Path] = []
        for path in paths:
            if isinstance(holder := get(data, *path), list):
                longer += [(*path, index) for index in range(len(holder)) if name in ("*", str(index))]
            else:
                longer.append((*path, name))
        paths = longer
    return paths


def with_live_values(body: Object, live: Object | None, paths: list[Path]) -> Object:
    for path in paths:
        if path and has(live, *path):
            body = put(body, path, get(live, *path))
    return body
