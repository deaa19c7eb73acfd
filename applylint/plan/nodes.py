"""The objects and the references of the graph, and the indexes by which they are found."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

from applylint.grouping import grouped
from applylint.manifests.manifest import Manifest
from applylint.manifests.unknowns import is_known
from applylint.model.references import (
    CLUSTER_WIDE,
    Link,
    links_of,
    parts_of,
    pod_labels,
    pod_spec_path,
    secret_made_by,
)
from applylint.paths import Json, Object, Path, mapping
from applylint.plan.writes import Write
from applylint.unknown import holds_unknown, is_unknown

_MANY = 8


class Node:
    """One object of that state. With no `write`, only the cluster has it."""

    def __init__(
        self, data: Object, namespace: str | None, write: Write | None = None, manifest: Manifest | None = None
    ) -> None:
        """`namespace` is empty for a cluster-wide kind, and None where the context gives it."""
        self.data, self.namespace, self.write = data, namespace, write
        # Where the repository declares it, or did at the base.
        self.manifest = manifest
        self.kind, self.name = str(data.get("kind")), manifest.name if manifest else data["metadata"]["name"]
        self.pod_spec = pod_spec_path(data)
        self._links: list[Link] | None = None

    @property
    def pod_labels(self) -> Object:
        return pod_labels(self.data, self.pod_spec) if self.pod_spec else {}

    @property
    def links(self) -> list[Link]:
        if self._links is None:
            self._links = links_of(self.data)
        return self._links

    @cached_property
    def link_at(self) -> dict[Path, Link]:
        return {link.path: link for link in reversed(self.links)}

    @cached_property
    def demands(self) -> set[Hashable]:
        return {link.demand for link in self.links}

    @cached_property
    def parts(self) -> set[Json] | None:
        """Its keys or ports, if it is of a kind that has some."""
        return parts_of(self.data)


class Edge(NamedTuple):
    source: Node
    link: Link

    @property
    def namespace(self) -> str | None:
        """That of its target."""
        return "" if self.link.kind in CLUSTER_WIDE else self.link.namespace or self.source.namespace

    def may_mean(self, node: Node) -> bool:
        """A namespace that one of the two leaves open, or that is unknown, may well be the other's."""
        mine, theirs = self.namespace, node.namespace
        return mine == theirs or not mine or not theirs or is_unknown(mine) or is_unknown(theirs)

    def surely_means(self, node: Node) -> bool:
        return (self.namespace or "default") == (node.namespace or "default") or node.namespace == ""


_Placed = TypeVar("_Placed", Node, Edge)


class Nodes:
    """Some objects, by their names, by the names that they refer to, and by their pods' labels."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.all = list(nodes)
        self._by_namespace: dict[Hashable, dict[str, list[int]]] = {}

    def near(self, namespace: str | None, key: Hashable, group: list[_Placed]) -> list[_Placed]:
        """At least those of a group that may be in a namespace. Each of a thousand may have an object of one name."""
        if len(group) < _MANY or not (place := _stated(namespace)):
            return group
        if key not in self._by_namespace:
            self._by_namespace[key] = grouped((_stated(member.namespace), at) for at, member in enumerate(group))
        positions = self._by_namespace[key]
        return [group[position] for position in sorted(positions.get(place, []) + positions.get("", []))]

    def services_selecting(self, labels: Object) -> Iterator[Node]:
        """In any namespace."""
        services = (service for key, value in labels.items() for service in self._services.get((key, str(value)), ()))
        return (service for service in services if _selector(service).items() <= labels.items())

    @cached_property
    def _services(self) -> dict[tuple[str, str], list[Node]]:
        """Each by that label of its selector which the fewest others have."""
        services = filter(_selector, self.of_kind.get("Service", ()))
        pairs = {service: [(key, str(value)) for key, value in _selector(service).items()] for service in services}
        counts = Counter(chain.from_iterable(pairs.values()))
        return grouped((min(own, key=counts.__getitem__), service) for service, own in pairs.items())

    @cached_property
    def has_unknown_labels(self) -> bool:
        return any(map(_has_unknown_labels, self.all))

    @cached_property
    def vaguely_named(self) -> set[str]:
        """The kinds of the objects whose names are not known."""
        return {node.kind for node in self.all if is_unknown(node.name)}

    @cached_property
    def named(self) -> dict[tuple[str, str], list[Node]]:
        return grouped(((node.kind, node.name), node) for node in self.all)

    @cached_property
    def of_kind(self) -> dict[str, list[Node]]:
        return grouped((node.kind, node) for node in self.all)

    @cached_property
    def custom(self) -> list[Node]:
        """The custom resources, whose controllers may make anything."""
        return [node for node in self.all if node.write and not node.write.schema.built_in]

    @cached_property
    def secret_makers(self) -> dict[str | None, list[Node]]:
        return grouped((secret_made_by(node.data), node) for node in self.custom)

    @cached_property
    def edges_to(self) -> dict[tuple[str, str], list[Edge]]:
        return grouped(((link.kind, link.name), Edge(node, link)) for node in self.all for link in node.links)

    @cached_property
    def labelled(self) -> dict[tuple[str, str], list[Node]]:
        return grouped(((key, str(value)), node) for node in self.all for key, value in node.pod_labels.items())


def _selector(service: Node) -> Object:
    return mapping(service.data, "spec", "selector")


def _stated(namespace: str | None) -> str:
    return "" if not namespace or is_unknown(namespace) else namespace


def _has_unknown_labels(node: Node) -> bool:
    if (spec := node.pod_spec) is None or node.manifest is None:
        return False
    return holds_unknown(node.pod_labels) or not is_known(node.manifest, (*spec[:-1], "metadata", "labels"))


def node_of(write: Write) -> Node:
    return Node(write.manifest.abridged, write.identity.namespace and write.stated_namespace, write, write.manifest)
