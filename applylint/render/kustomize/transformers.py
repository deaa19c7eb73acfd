"""The transformers that write one value into the fields that their specs name."""

from applylint.paths import Json, Path, get, put, spell
from applylint.render.kustomize.fields import NEW, FieldSpec, Gvk, Specs, single, visit, visit_all
from applylint.render.kustomize.resources import NO_NAMESPACE
from applylint.render.kustomize.settings import Setting
from applylint.render.kustomize.state import AbsentError, BuildState, FaultError, MisfitError
from applylint.source import Location

_NEVER_RENAMED = (
    Gvk(kind="CustomResourceDefinition"),
    Gvk("apiregistration.k8s.io", "", "APIService"),
    Gvk(kind="Namespace"),
)
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
# For each value of `setRoleBindingSubjects`, the field and value of the subjects that move.
_SUBJECTS = {"defaultOnly": ("name", "default"), "allServiceAccounts": ("kind", "ServiceAccount"), "none": None}


def set_namespace(
    state: BuildState, name: Setting, specs: Specs, *, unset_only: bool = False, subjects: str = ""
) -> None:
    if (subjects or "defaultOnly") not in _SUBJECTS:
        raise FaultError(f"`setRoleBindingSubjects` must be one of {', '.join(_SUBJECTS)}")
    moving, namespace = _SUBJECTS[subjects or "defaultOnly"], name.text

    def setter(value: Json, path: Path) -> Json:
        return value if single(value, path) and unset_only else namespace

    def move_subjects(value: Json, path: Path) -> Json:
        if moving is None or not isinstance(value, list):
            return value
        field, wanted = moving
        for index, subject in enumerate(value):
            if get(subject, field) == wanted:
                new = setter(subject.get("namespace"), (*path, index, "namespace"))
                if new != subject.get("namespace"):
                    value = put(value, (index, "namespace"), new)
        return value

    own = (FieldSpec(Gvk(), "metadata/namespace", create=True),)
    specs = tuple(spec for spec in specs if spec.path != "metadata/namespace")
    specs = tuple(spec for spec in specs if spec.path != "subjects/namespace" or spec.gvk.kind not in _BINDINGS)
    beyond_core = tuple(spec for spec in specs if spec.path != "metadata/name")
    state.budget.spend(len(state.pool) * (1 + len(specs) // 50) // 2)
    if not namespace:
        return
    for resource in state.pool:
        resource.remember()
        data = resource.manifest.data
        if resource.id.namespace != NO_NAMESPACE:
            data = visit_all(resource, data, own, setter)
        if resource.id.kind in _BINDINGS:
            data = visit(data, FieldSpec(Gvk(), "subjects"), move_subjects)
        data = visit_all(resource, data, specs if resource.manifest.api_version == "v1" else beyond_core, setter)
        state.transform(resource, data, lambda _: name.at())
    seen = set()
    for resource in state.pool:
        if resource.id in seen:
            raise MisfitError(f"two objects become {resource.id} in one namespace")
        seen.add(resource.id)


def add_affix(state: BuildState, affix: Setting, specs: Specs, *, prefix: bool) -> None:
    text = affix.text

    def setter(value: Json, path: Path) -> Json:
        old = single(value, path)
        state.budget.spend((len(old) + len(text)) // 200)
        return text + old if prefix else old + text

    state.budget.spend(len(state.pool) * (1 + len(specs) // 50) // 2)
    if not text:
        return
    for resource in state.pool:
        if any(gvk.selects(resource.original) for gvk in _NEVER_RENAMED):
            continue
        chosen = tuple(spec for spec in specs if spec.gvk.selects(resource.original))
        if any(spec.path == "metadata/name" for spec in chosen):
            resource.remember()
            if prefix:
                resource.prefixes += (text,)
            else:
                resource.suffixes += (text,)
        state.transform(resource, visit_all(resource, resource.manifest.data, chosen, setter), lambda _: affix.at())


def add_pairs(state: BuildState, source: Setting, specs: Specs) -> None:
    """Add labels or annotations."""
    pairs = source.pairs

    def setter(value: Json, path: Path) -> Json:
        state.budget.spend(len(pairs) // 10)
        if value is NEW:
            return pairs
        if value is None or (isinstance(value, dict) and pairs.items() <= value.items()):
            return value
        if not isinstance(value, dict):
            raise MisfitError(f"`{spell(path)}` must be a map")
        return value | pairs

    def at(path: Path) -> Location:
        return source.at(*path[-1:])

    state.budget.spend(len(state.pool) * (1 + len(specs) // 50) // 2)
    if not pairs:
        return
    for resource in state.pool:
        state.transform(resource, visit_all(resource, resource.manifest.data, specs, setter), at)


def set_replicas(state: BuildState, entry: Setting, specs: Specs) -> None:
    name, count = entry["name"].text, entry["count"].number

    def setter(value: Json, path: Path) -> Json:
        return value if single(value, path) == str(count) else count

    found = [resource for resource in state.pool.named(name) if any(spec.gvk.selects(resource.id) for spec in specs)]
    if not found:
        raise AbsentError(f"`replicas` names `{name}`, and the build has no such workload")
    for resource in found:
        state.transform(
            resource, visit_all(resource, resource.manifest.data, specs, setter), lambda _: entry.at("count")
        )
