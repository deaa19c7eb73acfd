"""Evidence that a reference without a target is a slip, since things are often made elsewhere."""

import re
from itertools import chain
from typing import NamedTuple

from applylint.grouping import grouped
from applylint.manifests.manifest import Manifest
from applylint.model.references import AUTOSCALERS, secret_made_by
from applylint.paths import Object, entries, mapping, text
from applylint.plan.catalog import Catalog
from applylint.plan.graph import Graph
from applylint.plan.nodes import Edge, Node
from applylint.plan.writes import Write
from applylint.spellings import Spellings
from applylint.unknown import is_unknown

_DIGITS = str.maketrans("", "", "0123456789")
_SCALABLE = ("Deployment", "StatefulSet", "Rollout")
# Of names that differ only in digits, this many are tried.
_MOST_SIBLINGS = 5
_MISTAKEN_FOR = {"ConfigMap": "Secret", "Secret": "ConfigMap", "Role": "ClusterRole", "ClusterRole": "Role"}
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
# The cluster, OpenShift or Istio puts these into each namespace.
_IN_EACH_NAMESPACE = {
    ("ServiceAccount", "default"),
    ("ConfigMap", "istio-ca-root-cert"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "openshift-service-ca.crt"),
}
# The built-in kinds that may have a controller make an object of each kind.
_ASKERS = {"PersistentVolumeClaim": ("StatefulSet",), "Secret": ("Ingress", "Service")}
# Custom resources that often have their application's name, and that make nothing which it could refer to.
_PASSIVE_GROUPS = {
    "autoscaling.k8s.io",
    "cilium.io",
    "cloud.google.com",
    "networking.gke.io",
    "networking.istio.io",
    "route.openshift.io",
    "security.istio.io",
    "source.toolkit.fluxcd.io",
    "traefik.containo.us",
    "traefik.io",
}
_PASSIVE_KINDS = {"GRPCRoute", "HTTPRoute", "PodMonitor", "PrometheusRule", "Rollout", "ScaledObject", "ServiceMonitor"}


class _Names(NamedTuple):
    all: list[Node]
    # By the names that they have, and those that they are written with.
    exact: dict[str, list[Node]]
    by_shape: dict[str, list[Node]]
    # The first name of each shape.
    spellings: Spellings


def _shape(name: str) -> str:
    return name.translate(_DIGITS)


def are_alike(one: str, other: str) -> bool:
    """Whether one name may be a slip for the other. Names that differ only in digits are rather siblings."""
    short, long = sorted((one, other), key=len)
    if len(short) < 3 or len(long) > 2 * len(short) + 12:
        return False
    if short in (long.partition("-")[2], long.rpartition("-")[0]):
        return True
    if len(long) - len(short) > 3 or (one[:2] != other[:2] and one[-2:] != other[-2:]) or _shape(one) == _shape(other):
        return False
    # Each letter that the other lacks counts against the ratio, and this spares most pairs the full comparison.
    if len(set(one) ^ set(other)) > 0.13 * (len(one) + len(other)) + 0.01:
        return False
    from difflib import SequenceMatcher

    return SequenceMatcher(None, one, other).ratio() >= 0.87


class Lookalikes:
    def __init__(self, graph: Graph, catalog: Catalog) -> None:
        self._graph, self._catalog = graph, catalog
        self._names: dict[tuple[str, tuple[str, ...]], _Names] = {}
        self._askers: dict[tuple[str, str], list[Node]] = {}
        self._labels: dict[str, dict[str, list[tuple[str, str]]]] = {}
        self._values: dict[tuple[str, str], Spellings] = {}
        self._declared: dict[str, dict[tuple[str, str], list[Manifest]]] = {}

    def may_be_made(self, write: Write, kind: str, name: str) -> bool:
        """Whether something that is not modelled may make the object, such as an operator or an unread file."""
        if (kind, name) in _IN_EACH_NAMESPACE or self._catalog.has_unread_mention(write.deploy.name, name):
            return True
        sent = self._graph.sent(write.deploy.name)
        if kind in sent.vaguely_named:
            return True
        if any(_operator_may_make(node, kind, name) for node in sent.custom):
            return True
        if any(_asks_for(node, name) for node in self._askers_in(write.deploy.name, kind)):
            return True
        # A controller or a Job that makes it is usually given its name.
        return self.grants_creation(write, kind) and any(_is_told(node, name) for node in sent.all)

    def _askers_in(self, deploy: str, kind: str) -> list[Node]:
        if (deploy, kind) not in self._askers:
            of_kind = self._graph.sent(deploy).of_kind
            nodes = (node for asker in _ASKERS.get(kind, ()) for node in of_kind.get(asker, ()))
            self._askers[deploy, kind] = list(filter(_may_ask, nodes))
        return self._askers[deploy, kind]

    def grants_creation(self, write: Write, kind: str) -> bool:
        """Whether a role of the write's deploy lets some program create objects of this kind."""
        of_kind = self._graph.sent(write.deploy.name).of_kind
        roles = (*of_kind.get("Role", ()), *of_kind.get("ClusterRole", ()))
        return any(
            _allows(rule, "verbs", "create") and _allows(rule, "resources", f"{kind.lower()}s")
            for role in roles
            for rule in entries(role.data, "rules")
        )

    def of_target(self, write: Write, edge: Edge, hints: set[str]) -> Node | None:
        """An object of the deploy that nothing uses, and that was likely meant. `hints` are names that it may have."""
        link, is_autoscaler = edge.link, edge.source.kind in AUTOSCALERS
        names = self._names_in(write.deploy.name, _SCALABLE if is_autoscaler else (link.kind,))
        fitting = [node for name in (link.name, *sorted(hints)) for node in names.exact.get(name, ())]
        if not fitting:
            alike = (
                names.by_shape[_shape(name)] for name in names.spellings.around(link.name) if are_alike(link.name, name)
            )
            fitting = [node for nodes in alike for node in nodes[:_MOST_SIBLINGS] if edge.may_mean(node)]
        if not fitting and is_autoscaler:
            fitting = names.exact.get(edge.source.name) or (names.all if len(names.all) == 1 else [])
        if not fitting and link.kind in _MISTAKEN_FOR:
            fitting = self._names_in(write.deploy.name, (_MISTAKEN_FOR[link.kind],)).exact.get(link.name, [])
        beside = (node for node in fitting if node.write and node.write.identity.context == write.identity.context)
        others = (node for node in beside if node is not edge.source)
        if (meant := next((node for node in others if self._is_free_for(node, edge)), None)) is None:
            return None
        # kustomize follows a rename only within a namespace, which an unknown sender may give to both.
        is_renamed = link.name == written_name(meant) != meant.name and meant.kind == link.kind
        if is_renamed and write.step.mode_guessed and meant.namespace and not edge.namespace:
            return None
        is_own = link.name in (meant.name, written_name(meant)) and meant.kind != _MISTAKEN_FOR.get(link.kind)
        return meant if is_own or not self.declarations(link.kind, link.name) else None

    def of_pods(self, write: Write, selector: Object) -> Node | None:
        """A workload of the deploy that no Service selects, and whose pods nearly have these labels."""
        sent, service = self._graph.sent(write.deploy.name), self._graph.node(write)
        if any(self.may_be_made(write, "Pod", str(value)) for value in selector.values()):
            return None
        pairs = [(key, str(value)) for key, value in selector.items()]
        near_pairs = (
            label
            for key, value in pairs
            for label in self._labels_in(write.deploy.name).get(_shape(value), ())
            if label[1] == value
        )
        candidates = [node for label in near_pairs for node in sent.labelled[label][:_MOST_SIBLINGS]]
        candidates += [node for kind in _SCALABLE for node in sent.named.get((kind, service.name), ())]
        # Comparing with every label costs the most, and is seldom needed.
        alike = (
            node
            for key, value in pairs
            for other in self._values_in(write.deploy.name, key).around(value)
            if are_alike(value, other)
            for node in sent.labelled[key, other]
        )
        for node in chain(candidates, alike):
            labels = node.pod_labels
            is_near = _is_near(selector, labels, has_its_name=node.name == service.name)
            if is_near and all(other is service for other in sent.services_selecting(labels)):
                return node
        return None

    def _names_in(self, deploy: str, kinds: tuple[str, ...]) -> _Names:
        if (deploy, kinds) not in self._names:
            nodes = [node for kind in kinds for node in self._graph.sent(deploy).of_kind.get(kind, ())]
            exact = grouped((name, node) for node in nodes for name in {node.name, written_name(node)})
            by_shape = grouped((_shape(node.name), node) for node in nodes)
            spellings = Spellings(siblings[0].name for siblings in by_shape.values())
            self._names[deploy, kinds] = _Names(nodes, exact, by_shape, spellings)
        return self._names[deploy, kinds]

    def _labels_in(self, deploy: str) -> dict[str, list[tuple[str, str]]]:
        """Its pods' labels, by the shapes of their values."""
        if deploy not in self._labels:
            self._labels[deploy] = {}
            for label in self._graph.sent(deploy).labelled:
                self._labels[deploy].setdefault(_shape(label[1]), []).append(label)
        return self._labels[deploy]

    def _values_in(self, deploy: str, key: str) -> Spellings:
        """One value of each shape that its pods have for a label."""
        if (deploy, key) not in self._values:
            firsts = (labels[0] for labels in self._labels_in(deploy).values())
            self._values[deploy, key] = Spellings(value for name, value in firsts if name == key)
        return self._values[deploy, key]

    def _is_free_for(self, node: Node, edge: Edge) -> bool:
        """Whether no other use explains why the deploy has this object."""
        assert node.write
        if "dependsOn" in edge.link.path:
            return True
        # A reflector copies such an object into other namespaces.
        is_copied = re.search("reflect|replicat|kubed", str(mapping(node.data, "metadata", "annotations")))
        if is_copied or self._catalog.has_unread_mention(node.write.deploy.name, node.name):
            return False
        # Another ClusterRole may gather its rules by such a label.
        if node.kind == "ClusterRole" and "true" in mapping(node.data, "metadata", "labels").values():
            return False
        users = [other.source for other in self._graph.edges_to(node.write)]
        if edge.source.kind in _BINDINGS:
            # The pods that run as an account are what needs its binding.
            users = [user for user in users if user.kind in _BINDINGS]
        sent = self._graph.sent(node.write.deploy.name)
        return not users and not any(other is not node and _may_use(other, node) for other in sent.custom)

    def declarations(self, kind: str, name: str) -> list[Manifest]:
        """The objects of this kind and name in any file, as they are written."""
        index = self._catalog.repository.index
        for path in (paths := index.files_naming(name)):
            if path not in self._declared:
                self._declared[path] = grouped(
                    ((found.kind, found.name), found) for found in index.manifests_in([path])
                )
        return [found for path in paths for found in self._declared[path].get((kind, name), ())]

    def other_sender(self, edge: Edge) -> str | None:
        """A deploy that sends an edge's target. One that also sends its source is rather another environment."""
        source, target = (edge.source.kind, edge.source.name), (edge.link.kind, edge.link.name)
        repository = self._catalog.repository
        for name in repository.deploys_reading(repository.index.files_naming(edge.link.name)):
            named = self._graph.sent(name).named
            if source not in named and any(map(edge.may_mean, named.get(target, ()))):
                return name
        return None


def _is_passive(resource: Node) -> bool:
    return resource.kind in _PASSIVE_KINDS or text(resource.data, "apiVersion").partition("/")[0] in _PASSIVE_GROUPS


def _may_use(resource: Node, node: Node) -> bool:
    """Whether a custom resource has its name in a field that the graph does not know."""
    # Monitors select by labels, which often repeat a name.
    if resource.kind in ("PodMonitor", "ServiceMonitor") or any(link.name == node.name for link in resource.links):
        return False
    return repr(node.name) in repr(resource.data.get("spec"))


def _operator_may_make(resource: Node, kind: str, name: str) -> bool:
    if (secret := secret_made_by(resource.data)) is not None:
        return kind == "Secret" and (secret == name or is_unknown(secret))
    if resource.kind == kind or _is_passive(resource) or any(link.name == name for link in resource.links):
        return False
    return name.startswith(resource.name) or repr(name) in repr(resource.data)


def _may_ask(node: Node) -> bool:
    annotations = str(mapping(node.data, "metadata", "annotations"))
    return bool(entries(node.data, "spec", "volumeClaimTemplates") or re.search("cert|tls-acme", annotations))


def _asks_for(node: Node, name: str) -> bool:
    """Whether a built-in object has a controller make it: a certificate's Secret, or a StatefulSet's claim."""
    if node.kind == "StatefulSet":
        templates = entries(node.data, "spec", "volumeClaimTemplates")
        return any(name.startswith(f"{text(claim, 'metadata', 'name')}-{node.name}-") for claim in templates)
    annotations = mapping(node.data, "metadata", "annotations")
    if re.search(r"cert-manager\.io/|/tls-acme", str(annotations)):
        return any(link.name == name for link in node.links)
    return annotations.get("service.beta.openshift.io/serving-cert-secret-name") == name


def _allows(rule: Object, field: str, word: str) -> bool:
    return isinstance(words := rule.get(field), list) and (word in words or "*" in words)


def _is_told(node: Node, name: str) -> bool:
    """Whether a role, a script or a container's settings hold this name as a whole word."""
    told = [rule.get("resourceNames") for rule in entries(node.data, "rules")] + [node.data.get("data")]
    if spec := node.pod_spec:
        for container in (*entries(node.data, *spec, "containers"), *entries(node.data, *spec, "initContainers")):
            values = [variable.get("value") for variable in entries(container, "env")]
            told += [container.get("command"), container.get("args"), values]
    return name in re.split(r"\\n|[^\w.-]", str(told))


def written_name(node: Node) -> str:
    """Its name before kustomize gave it a prefix, a suffix or a hash."""
    assert node.manifest
    *_, first = node.manifest.history()
    return re.sub(r"-[a-z0-9]{10}$", "", first.name) if first.document is None else first.name


def _is_near(selector: Object, labels: Object, *, has_its_name: bool) -> bool:
    """A label that the pods simply lack may be one that they get at run time, as a database's primary does."""
    wrong = {key: str(value) for key, value in selector.items() if labels.get(key) != value}
    values = set(map(str, labels.values()))
    return all(
        value in values
        or (key in labels and (has_its_name or len(selector) > len(wrong) or are_alike(value, str(labels[key]))))
        for key, value in wrong.items()
    )
