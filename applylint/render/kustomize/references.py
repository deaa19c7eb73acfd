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
        # Renamed objects by an earlier kind (or "" for any) and name, and then by their present namespace.
        self._renamed: dict[tuple[str, str], dict[str, dict[Resource, None]]] = {}
        # For each namespace that objects started in, those that they are in now.
        self._moves: dict[str, set[str]] = {}
        for resource in state.pool:
            self._moves.setdefault(resource.original.namespace, set()).add(resource.id.namespace)
            for key in {(kind, earlier.name) for earlier in resource.previous for kind in (earlier.kind, "")}:
                self._renamed.setdefault(key, {}).setdefault(resource.id.namespace, {})[resource] = None
        kinds = {kind for kind, _ in self._renamed}
        targets = sorted((key for key in configuration if isinstance(key, Gvk)), key=lambda gvk: rank(*gvk))
        self._specs = [(target, spec) for target in targets if target.kind in kinds for spec in configuration[target]]

    def update(self) -> None:
        if not self._specs:
            return
        by_kind: dict[tuple[str, ...], list[tuple[Gvk, FieldSpec]]] = {}
        for referrer in self._state.pool:
            original = referrer.original
            if (kind := (original.group, original.version, original.kind)) not in by_kind:
                by_kind[kind] = [(target, spec) for target, spec in self._specs if spec.gvk.selects(original)]
            with self._state.attempt(referrer.manifest.at):
                if not by_kind[kind]:
                    continue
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
                candidates = [candidate for candidate in candidates if candidate.original.namespace == namespace]
            else:
                candidates = [candidate for candidate in candidates if candidate.id.namespace == namespace]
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
        found = [candidate for namespace in reach or by_namespace for candidate in by_namespace.get(namespace, ())]
        self._state.budget.spend(len(found) // 20)
        near = (NO_NAMESPACE, referrer.id.namespace)
        return [
            candidate
            for candidate in found
            if all(any(map(kind.selects, candidate.previous)) for kind in kinds)
            and (
                reach is None
                or candidate.id.namespace in near
                or (candidate.id.kind == "ServiceAccount" and candidate.manifest.namespace)
            )
        ]

    def _choose(self, referrer: Resource, found: list[Resource], path: Path, *, by_name: bool) -> Resource | None:
        """The object that the referrer means. Of several, it is the one with the referrer's prefixes and suffixes."""
        for lenient in (True, False):
            if len(found) > 1:
                found = [
                    candidate
                    for candidate in found
                    if _end_alike(candidate.prefixes, referrer.prefixes, lenient)
                    and _end_alike(candidate.suffixes, referrer.suffixes, lenient)
                ]
        if len({(candidate.id.name, by_name or candidate.manifest.namespace) for candidate in found}) > 1:
            names = " and ".join(str(candidate.id) for candidate in found[:2])
            raise MisfitError(f"`{spell(path)}` in {referrer.id} could mean both {names}", referrer.manifest.at(*path))
        return found[0] if found else None


def _reach(referrer: Resource) -> Iterable[str] | None:
    """The namespaces whose objects the referrer can name, or None for all."""
    if referrer.id.namespace == NO_NAMESPACE:
        return None
    subjects = entries(referrer.manifest.data, "subjects") if referrer.id.kind == "RoleBinding" else []
    accounts = (text(subject, "namespace") for subject in subjects if subject.get("kind") == "ServiceAccount")
    return dict.fromkeys((referrer.id.namespace, NO_NAMESPACE, *accounts))


def _end_alike(one: tuple[str, ...], other: tuple[str, ...], lenient: bool) -> bool:
    if not one or not other:
        return lenient or one == other
    shared = min(len(one), len(other))
    return one[-shared:] == other[-shared:]
