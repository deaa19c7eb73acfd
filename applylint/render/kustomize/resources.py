"""The objects of a build, with the names that they have had."""

from collections.abc import Iterator
from typing import NamedTuple

from applylint.manifests.manifest import Manifest

NO_NAMESPACE = "_non_namespaceable_"
# The kinds that kustomize knows to be cluster-scoped. It gives a namespace to any other kind.
_CLUSTER_SCOPED = {
    (f"{group}/{version}".lstrip("/"), kind)
    for group, versions, kinds in (
        ("", "v1", "ComponentStatus Namespace Node PersistentVolume"),
        ("admissionregistration.k8s.io", "v1 v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
        ("apiextensions.k8s.io", "v1 v1beta1", "CustomResourceDefinition"),
        ("apiregistration.k8s.io", "v1 v1beta1", "APIService"),
        ("certificates.k8s.io", "v1 v1beta1", "CertificateSigningRequest"),
        ("flowcontrol.apiserver.k8s.io", "v1beta1", "FlowSchema PriorityLevelConfiguration"),
        ("networking.k8s.io", "v1 v1beta1", "IngressClass"),
        ("node.k8s.io", "v1 v1beta1", "RuntimeClass"),
        ("policy", "v1beta1", "PodSecurityPolicy"),
        ("rbac.authorization.k8s.io", "v1 v1beta1", "ClusterRole ClusterRoleBinding"),
        ("scheduling.k8s.io", "v1 v1beta1", "PriorityClass"),
        ("storage.k8s.io", "v1 v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment"),
    )
    for version in versions.split()
    for kind in kinds.split()
}


class Id(NamedTuple):
    group: str
    version: str
    kind: str
    name: str
    # Never empty: `default`, or NO_NAMESPACE for a cluster-scoped kind.
    namespace: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


def id_of(manifest: Manifest) -> Id:
    group, slash, version = manifest.api_version.partition("/")
    if not slash:
        group, version = "", group
    scoped = (manifest.api_version, manifest.kind) in _CLUSTER_SCOPED
    namespace = NO_NAMESPACE if scoped else manifest.namespace or "default"
    return Id(group, version, manifest.kind, manifest.name, namespace)


class Resource:
    """A manifest, and what kustomize keeps in annotations of its own while it builds."""

    __slots__ = ("generated", "hashed", "id", "manifest", "prefixes", "previous", "suffixes")

    def __init__(self, manifest: Manifest) -> None:
        self.manifest, self.id = manifest, id_of(manifest)
        self.forget()

    def forget(self) -> None:
        self.previous: tuple[Id, ...] = ()
        self.prefixes: tuple[str, ...] = ()
        self.suffixes: tuple[str, ...] = ()
        self.generated = self.hashed = False

    def copy(self) -> "Resource":
        twin = Resource.__new__(Resource)
        twin.manifest, twin.id, twin.previous = self.manifest, self.id, self.previous
        twin.prefixes, twin.suffixes = self.prefixes, self.suffixes
        twin.generated, twin.hashed = self.generated, self.hashed
        return twin

    @property
    def original(self) -> Id:
        return self.previous[0] if self.previous else self.id

    @property
    def ids(self) -> tuple[Id, ...]:
        return (*self.previous, self.id)

    def remember(self) -> None:
        """Keep the present id, before a step that may change it. References follow only remembered ids."""
        if self.id not in self.previous:
            self.previous += (self.id,)


class Pool:
    """Resources in order, found by any name or id that they have had."""

    def __init__(self) -> None:
        self._resources: dict[Resource, None] = {}
        # Entries go stale, so each lookup checks them.
        self._index: dict[str | Id, dict[Resource, None]] = {}
        # How often a resource has come, gone or changed its id.
        self.changes = 0

    def __iter__(self) -> Iterator[Resource]:
        return iter(list(self._resources))

    def __len__(self) -> int:
        return len(self._resources)

    def add(self, resource: Resource) -> None:
        self._resources[resource] = None
        self._register(resource)

    def remove(self, resource: Resource) -> None:
        del self._resources[resource]
        self.changes += 1

    def update(self, resource: Resource, manifest: Manifest) -> None:
        old, new = resource.id, id_of(manifest)
        resource.manifest, resource.id = manifest, new
        if (old.group, old.version) != (new.group, new.version):
            resource.previous = tuple(
                earlier._replace(group=new.group, version=new.version) for earlier in resource.previous
            )
        if old != new:
            self._register(resource)

    def _register(self, resource: Resource) -> None:
        self.changes += 1
        for known in resource.ids:
            self._index.setdefault(known, {})[resource] = None
            self._index.setdefault(known.name, {})[resource] = None

    def named(self, name: str) -> list[Resource]:
        found = self._index.get(name, ())
        return [
            resource
            for resource in found
            if resource in self._resources and any(known.name == name for known in resource.ids)
        ]

    def known_as(self, wanted: Id) -> list[Resource]:
        return [
            resource
            for resource in self._index.get(wanted, ())
            if resource in self._resources and wanted in resource.ids
        ]
