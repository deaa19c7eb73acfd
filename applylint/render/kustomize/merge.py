"""Kustomize's strategic merge, which is not kubectl's.

It puts a patch's list entries first, and goes over the whole object, so that it also drops repeated keys and empty
values where the patch says nothing. Its schema is that of Kubernetes 1.21: every other kind's lists are replaced.
"""

from typing import Any, TypeAlias

from applylint.indexes import Indexes
from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Path, get, spell
from applylint.render.kustomize.settings import scalar_text
from applylint.render.kustomize.spelling import is_quoted, spelled
from applylint.render.kustomize.state import BuildState, FaultError, MisfitError
from applylint.unknown import Rewrite

ABSENT: Any = object()
# The fields that lead to merged lists. In a list's schema, `_KEYS` gives the merge keys, or none for a set.
Schema: TypeAlias = dict[str, Any]
_Values: TypeAlias = tuple[str, ...]
_KEYS = "\0"


def _keyed(*keys: str, **fields: Schema) -> Schema:
    return {_KEYS: keys, **fields}


_OBJECT = {"metadata": {"finalizers": _keyed(), "ownerReferences": _keyed("uid")}}
_CONTAINERS = _keyed("name", env=_keyed("name"), volumeDevices=_keyed("devicePath"), volumeMounts=_keyed("mountPath"))
_POD = _OBJECT | {
    "spec": {
        **dict.fromkeys(("containers", "initContainers"), _CONTAINERS | {"ports": _keyed("containerPort", "protocol")}),
        "ephemeralContainers": _CONTAINERS,
        "hostAliases": _keyed("ip"),
        "imagePullSecrets": _keyed("name"),
        "topologySpreadConstraints": _keyed("topologyKey", "whenUnsatisfiable"),
        "volumes": _keyed("name", ephemeral={"volumeClaimTemplate": _OBJECT}),
    }
}
_CONDITIONS = {"status": {"conditions": _keyed("type")}}
_WORKLOAD = _OBJECT | _CONDITIONS | {"spec": {"template": _POD}}
_KNOWN: tuple[tuple[str, str, Schema], ...] = (
    ("v1", "Pod", _POD | _CONDITIONS),
    ("v1", "PodTemplate", {"template": _POD}),
    ("v1", "ReplicationController", _WORKLOAD),
    ("v1", "Service", _CONDITIONS | {"spec": {"ports": _keyed("port", "protocol")}}),
    ("v1", "ServiceAccount", {"secrets": _keyed("name")}),
    ("v1", "Node", _CONDITIONS | {"spec": {"podCIDRs": _keyed()}}),
    ("v1", "Namespace PersistentVolumeClaim", _CONDITIONS),
    ("v1", "ConfigMap Endpoints Event LimitRange PersistentVolume ResourceQuota Secret", {}),
    ("apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet", _WORKLOAD),
    ("apps/v1", "ControllerRevision", {}),
    ("batch/v1", "Job", _WORKLOAD),
    ("batch/*", "CronJob", {"spec": {"jobTemplate": _WORKLOAD}}),
    ("admissionregistration.k8s.io/*", "MutatingWebhookConfiguration", {"webhooks": _keyed("name")}),
    ("admissionregistration.k8s.io/*", "ValidatingWebhookConfiguration", {"webhooks": _keyed("name")}),
    ("apiextensions.k8s.io/*", "CustomResourceDefinition", {}),
    ("apiregistration.k8s.io/*", "APIService", _CONDITIONS),
    ("autoscaling/v1 autoscaling/v2beta1 autoscaling/v2beta2", "HorizontalPodAutoscaler", {}),
    ("certificates.k8s.io/*", "CertificateSigningRequest", {}),
    ("coordination.k8s.io/*", "Lease", {}),
    ("discovery.k8s.io/*", "EndpointSlice", {}),
    ("extensions/v1beta1", "Ingress", {}),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", {}),
    ("networking.k8s.io/*", "Ingress IngressClass NetworkPolicy", {}),
    ("node.k8s.io/*", "RuntimeClass", {}),
    ("policy/*", "PodDisruptionBudget PodSecurityPolicy", _CONDITIONS),
    ("rbac.authorization.k8s.io/*", "ClusterRole ClusterRoleBinding Role RoleBinding", {}),
    ("scheduling.k8s.io/*", "PriorityClass", {}),
    ("storage.k8s.io/*", "CSIDriver StorageClass VolumeAttachment", {}),
    ("storage.k8s.io/*", "CSINode", {"spec": {"drivers": _keyed("name")}}),
)
_SCHEMAS = {
    (api_version.replace("*", version), kind): _OBJECT | schema
    for api_versions, kinds, schema in _KNOWN
    for api_version in api_versions.split()
    for version in ("v1", "v1beta1")
    for kind in kinds.split()
}


def _schema_of(value: Json) -> Schema | None:
    return _SCHEMAS.get((scalar_text(get(value, "apiVersion")), scalar_text(get(value, "kind"))))


def by_merge_keys(data: Json, path: Path, indexes: Indexes) -> Path:
    """The path with keys for its indexes into merged lists, so that it also fits the patch and the old object."""
    steps, schema = [], _schema_of(data) or {}
    for step, position in zip(path, indexes.by_position(data, path), strict=True):
        data = get(data, position)
        if isinstance(step, str):
            schema = schema.get(step) or {}
        elif isinstance(data, dict):
            step = tuple((key, data[key]) for key in schema.get(_KEYS, ()) if key in data) or step
        steps.append(step)
    return tuple(steps)


class Merge:
    """One patch on one object."""

    def __init__(self, state: BuildState, target: Manifest, patch: Manifest) -> None:
        self._state, self._target, self._patch = state, target, patch
        self._fields_seen = 0

    def result(self, patch: Json) -> Json:
        """The merged object, or ABSENT where the patch deletes it."""
        merged = self._merge(self._target.data, patch, None, ())
        self._state.budget.spend(self._fields_seen // 10)
        return merged

    def _merge(self, old: Json, new: Json, schema: Schema | None, path: Path) -> Json:
        if new is None:
            return ABSENT
        if old is None or old is ABSENT:
            if new is ABSENT:
                return None if old is None and spelled(self._target, path) else ABSENT
            if isinstance(new, list) and _KEYS in (schema or ()):
                return self._entries(new, new, schema or {}, path)
            old = new
        if new is not ABSENT and _shape(old) != _shape(new):
            raise MisfitError(f"`{spell(path)}` is {_shape(old)} in the object, and {_shape(new)} in the patch")
        if isinstance(old, dict):
            return self._map(old, new, schema, path)
        if isinstance(old, list) and schema and _KEYS in schema:
            return self._list(old, new, schema, path)
        if isinstance(new, int | float) and isinstance(old, str) and is_quoted(self._target, path):
            written = by_merge_keys(self._target.data, path, self._target.indexes)
            return spelled(self._patch, written) if get(self._patch.data, *written) == new else scalar_text(new)
        return old if new is ABSENT else new

    def _map(self, old: Json, new: Json, schema: Schema | None, path: Path) -> Json:
        if new is ABSENT and set(map(type, old.values())) == {str}:
            # Each patch goes over all of the object, and most of its maps have nothing that could be dropped.
            self._fields_seen += len(old)
            return old
        directive = "merge"
        if new is ABSENT:
            new = {}
        elif "$patch" in new:
            directive, is_added = _directive(new), old is new
            new = {name: value for name, value in new.items() if name != "$patch"}
            if is_added or directive == "replace":
                old = new
        if directive == "delete":
            return ABSENT
        if schema is None and "kind" in old:
            # Kustomize also recognizes an object that is nested in one of an unknown kind.
            schema = _schema_of(old)
        merged = {}
        self._fields_seen += len(old)
        for name in old | new:
            before, patch = old.get(name, ABSENT), new.get(name, ABSENT)
            if patch is ABSENT and type(before) is str:
                merged[name] = before
            elif (value := self._merge(before, patch, (schema or {}).get(name), (*path, name))) is not ABSENT:
                merged[name] = value
        unchanged = len(merged) == len(old) and all(old.get(name, ABSENT) is value for name, value in merged.items())
        return old if unchanged else merged

    def _list(self, old: Json, new: Json, schema: Schema, path: Path) -> Json:
        is_added = old is new
        if new is ABSENT:
            new = []
        marked = next((entry for entry in new if isinstance(entry, dict) and "$patch" in entry), {})
        if len(marked) == 1:
            if (directive := _directive(marked)) == "delete":
                return ABSENT
            new = [entry for entry in new if get(entry, "$patch") != directive]
            if is_added or directive == "replace":
                old = new
        return self._entries(old, new, schema, path)

    def _entries(self, old: list[Json], new: list[Json], schema: Schema, path: Path) -> list[Json]:
        keys: _Values = schema[_KEYS]
        if not keys:
            return list({scalar_text(entry): entry for entry in (*new, *old) if entry is not None}.values())
        if not all(isinstance(entry, dict | None) for entry in (*old, *new)):
            self._doubt(path, "an entry that is no map")
            return new or old
        columns = {key: [scalar_text(entry.get(key) if entry else None) for entry in (*new, *old)] for key in keys}
        in_use = tuple(key for key in keys if any(columns[key])) or keys
        rows = list(zip(*(columns[key] for key in in_use), strict=True))
        if keys[0] in in_use and all(map(all, rows)):
            merged = self._fully_keyed(old, new, rows, schema, path)
        else:
            wanted = [dict(zip(in_use, row, strict=True)) for row in dict.fromkeys(rows)]
            self._state.budget.spend((len(old) + len(new)) ** 2 // 10)
            if any(not scalar_text(get(entry, keys[0])) or "$patch" in entry for entry in old):
                self._doubt(path, f"an entry that has no `{keys[0]}`, or a `$patch` with nothing to apply to")
            merged = self._partly_keyed(old, new, _completed(wanted), schema, path)
        unchanged = len(merged) == len(old) and all(after is before for after, before in zip(merged, old, strict=True))
        return old if unchanged else merged

    def _doubt(self, path: Path, cause: str) -> None:
        unknown = Rewrite(keys=tuple(step for step in path if isinstance(step, str)))
        place = self._patch.at(*by_merge_keys(self._target.data, path, self._target.indexes))
        self._state.skip(f"`{spell(path)}` has {cause}, so kustomize may merge it differently", place, unknown)

    def _fully_keyed(self, old: Json, new: Json, rows: list[_Values], schema: Schema, path: Path) -> list[Json]:
        """Merge two lists whose entries all have the same merge keys. `rows` are their values, those of `new` first."""
        has_several_keys = bool(rows) and len(rows[0]) > 1
        patches: dict[_Values, Json] = {}
        for row, entry in zip(rows, new, strict=False):
            patches.setdefault(row, entry)
        kept: dict[_Values, Json] = {}
        for index, (row, entry) in enumerate(zip(rows[len(new) :], old, strict=True)):
            patch = patches.get(row, ABSENT)
            if row not in kept:
                value = self._merge(entry, patch, schema, (*path, index))
                # `$patch: replace` on an entry that exists does nothing.
                kept[row] = entry if get(patch, "$patch") == "replace" and entry is not patch else value
            elif kept[row] is not ABSENT:
                # Of entries with one key the last stays, and it stays unpatched.
                if has_several_keys:
                    del kept[row]
                kept[row] = entry
        added = {row: self._merge(ABSENT, patch, schema, path) for row, patch in patches.items() if row not in kept}
        merged = added | kept if has_several_keys else patches | added | kept
        return [entry for entry in merged.values() if entry is not ABSENT]

    def _partly_keyed(self, old: Json, new: Json, rows: list[dict[str, str]], schema: Schema, path: Path) -> list[Json]:
        """Merge where an entry lacks a key, most often `protocol`. Like kustomize, this loses patches and entries."""
        kept = list(enumerate(old))
        merged: list[Json] = []
        for row in rows:
            given = {key: value for key, value in row.items() if value} or row
            slot = next(
                (position for position, (_, entry) in enumerate(kept) if _has(entry, given, exactly=True)), None
            )
            patch = next((entry for entry in new if _has(entry, given, exactly=True)), ABSENT)
            index, entry = (0, ABSENT) if slot is None else kept[slot]
            value = self._merge(entry, patch, schema, (*path, index))
            if value is ABSENT or not value:
                kept = [(index, entry) for index, entry in kept if entry and not _has(entry, row)]
                continue
            if slot is not None and (get(patch, "$patch") != "replace" or entry is patch):
                kept[slot] = index, value
            merged = _set(merged, value, row)
        for _, entry in kept:
            values = [scalar_text(entry[key]) for key in rows[0] if key in (entry or ())]
            row = dict(zip(rows[0], values, strict=False))
            if not row:
                merged = []
            elif len(rows[0]) > 1:
                merged = [other for other in merged if not _has(other, row)]
            if entry:
                merged = _set(merged, entry, row)
        return merged


def _completed(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Give a row that lacks a key the value of one that agrees with it otherwise."""
    if len(rows[0]) < 2:
        return rows
    for first in range(len(rows)):
        one = rows[first]
        for second, other in enumerate(rows):
            pairs = [(one[key], other[key]) for key in one]
            agree = any(ours == theirs for ours, theirs in pairs)
            if agree and not any(ours and theirs and ours != theirs for ours, theirs in pairs):
                rows[first] = rows[second] = {key: one[key] or other[key] for key in one}
    return rows


def _has(entry: Json, row: dict[str, str], *, exactly: bool = False) -> bool:
    """Whether the entry has these merge keys' values. Unless `exactly`, an empty value matches any."""
    return isinstance(entry, dict) and all(
        key in entry and (scalar_text(entry[key]) == value or not (value or exactly)) for key, value in row.items()
    )


def _set(entries: list[Json], value: Json, row: dict[str, str]) -> list[Json]:
    if any(_has(entry, row) for entry in entries):
        return [value if _has(entry, row) else entry for entry in entries]
    return [*entries, value]


def _shape(value: Json) -> str:
    if isinstance(value, dict):
        return "a map"
    return "a list" if isinstance(value, list) else "a single value"


def _directive(holder: Json) -> str:
    if (directive := scalar_text(holder["$patch"])) not in ("delete", "replace", "merge"):
        raise FaultError("`$patch` must be `delete`, `replace` or `merge`")
    return directive
