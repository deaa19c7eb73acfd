"""Makes the fields that name an object follow it to its new name and namespace."""

from collections.abc import Iterable
from functools import partial

from applylint.paths import Json, Path, entries, mapping, spell, text
from applylint.render.kustomize.configuration import Configuration
from applylint.render.kustomize.fields import FieldSpec, Gvk, visit
from applylint.render.kustomize.order import rank
from applylint.render.kustomize.resources import NO_NAMESPACE, Resource
from applylint.render.kustomize.settings import scalar_text
from applylint.render.kustomize.state import BuildState, MisfitError


class References:
    def __init__(self, state: BuildState, configuration: Configuration) -> None:
        self._state = state
        # By earlier kind (or any) and name, then by present namespace.
        self._renamed: dict[tuple[str, str], dict[str, dict[Resource, None]]] = {}
        # For each namespace that objects started in, those that they are in now.
        self._moves: dict[str, set[str]] = {}
        for resource in state.pool:
            self._moves.setdefault(resource.original.namespace, set()).add(resource.id.namespace)
            for key in {(kind, each.name) for each in resource.previous for kind in (each.kind, "")}:
                self._renamed.setdefault(key, {}).setdefault(resource.id.namespace, {})[resource] = None
        kinds = {kind for kind, _ in self._renamed}
        targets = sorted((key for key in configuration if isinstance(key, Gvk)), key=lambda gvk: rank(*gvk))
        self._specs = [(target, spec) for target in targets if target.kind in kinds for spec in configuration[target]]

    def update(self) -> None:
        by_kind: dict[tuple[str, ...], list[tuple[Gvk, FieldSpec]]] = {}
        for referrer in self._state.pool if self._specs else ():
            if (kind := referrer.original[:3]) not in by_kind:
                by_kind[kind] = [pair for pair in self._specs if pair[1].gvk.selects(referrer.original)]
            with self._state.attempt(referrer.manifest.at):
                data = referrer.manifest.data
                for target, spec in by_kind[kind]:
                    data = visit(data, spec, partial(self._follow, referrer, target), may_create=False)
                self._state.transform(referrer, data)

    def _follow(self, referrer: Resource, target: Gvk, value: Json, path: Path) -> Json:
        if isinstance(value, list):
            new = [self._follow(referrer, target, entry, (*path, index)) for index, entry in enumerate(value)]
            return value if new == value else new
        if not isinstance(value, dict):
            name = scalar_text(value)
            found = self._choose(referrer, self._candidates(referrer, target, name, path), path, by_name=True)
            return value if found is None or found.id.name == name else found.id.name
        if "name" not in value:
            raise MisfitError(f"`{spell(path)}` in {referrer.id} has no `name`")
        candidates = self._candidates(referrer, target, scalar_text(value["name"]), path)
        if "namespace" in value:
            namespace, reach = scalar_text(value["namespace"]), _reach(referrer)
            moved_to = self._moves.get(namespace, set())
            if moved_to and (reach is None or not moved_to.isdisjoint(reach)):
                candidates = [each for each in candidates if each.original.namespace == namespace]
            else:
                candidates = [each for each in candidates if each.id.namespace == namespace]
        if (found := self._choose(referrer, candidates, path, by_name=False)) is None:
            return value
        fields = {"name": found.id.name} | ({"namespace": found.manifest.namespace} if found.manifest.namespace else {})
        return value if fields.items() <= value.items() else value | fields

    def _candidates(self, referrer: Resource, target: Gvk, name: str, path: Path) -> list[Resource]:
        if not (by_namespace := self._renamed.get((target.kind, name))):
            return []
        kinds = [target]
        role = mapping(referrer.manifest.data, "roleRef")
        if path[-2:] == ("roleRef", "name") and "apiGroup" in role and "kind" in role:
            kinds.append(Gvk(text(role, "apiGroup"), "", text(role, "kind")))
        reach = _reach(referrer)
        found = [each for namespace in reach or by_namespace for each in by_namespace.get(namespace, ())]
        self._state.budget.spend(len(found) // 20)
        near = (NO_NAMESPACE, referrer.id.namespace)
        return [
            each
            for each in found
            if all(any(map(kind.selects, each.previous)) for kind in kinds)
            and (
                reach is None
                or each.id.namespace in near
                or (each.id.kind == "ServiceAccount" and each.manifest.namespace)
            )
        ]

    def _choose(self, referrer: Resource, found: list[Resource], path: Path, *, by_name: bool) -> Resource | None:
        """Of several, the one that got the same prefixes and suffixes as the referrer."""
        for lenient in (True, False):
            if len(found) > 1:
                found = [
                    each
                    for each in found
                    if _end_alike(each.prefixes, referrer.prefixes, lenient)
                    and _end_alike(each.suffixes, referrer.suffixes, lenient)
                ]
        if len({(each.id.name, by_name or each.manifest.namespace) for each in found}) > 1:
            names = " and ".join(str(each.id) for each in found[:2])
            raise MisfitError(f"`{spell(path)}` in {referrer.id} could mean both {names}", referrer.manifest.at(*path))
        return found[0] if found else None


def _reach(referrer: Resource) -> Iterable[str] | None:
    """The namespaces whose objects it can name, or None for all."""
    if referrer.id.namespace == NO_NAMESPACE:
        return None
    subjects = entries(referrer.manifest.data, "subjects") if referrer.id.kind == "RoleBinding" else []
    accounts = (text(each, "namespace") for each in subjects if each.get("kind") == "ServiceAccount")
    return dict.fromkeys((referrer.id.namespace, NO_NAMESPACE, *accounts))


def _end_alike(one: tuple[str, ...], other: tuple[str, ...], lenient: bool) -> bool:
    if not one or not other:
        return lenient or one == other
    shared = min(len(one), len(other))
    return one[-shared:] == other[-shared:]
