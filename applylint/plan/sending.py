"""Sends one object through the model as a policy says."""

from collections.abc import Iterator
from typing import NamedTuple

from applylint.manifests.manifest import Manifest
from applylint.model import ownership, patches, strategic, verbs
from applylint.model.annotation import LAST_APPLIED, last_applied
from applylint.model.refusal import Refusal
from applylint.model.schema import Kind
from applylint.model.server import Outcome
from applylint.paths import Json, Object, Path, entries, get, has, put, without
from applylint.specs.policy import Ignored, Patch, Policy

_POD_SPECS: dict[str, Path] = {"Pod": ("spec",), "CronJob": ("spec", "jobTemplate", "spec", "template", "spec")}


class Sent(NamedTuple):
    # None where it was refused or deleted.
    result: Object | None
    refusals: tuple[Refusal, ...] = ()
    recreated: bool = False
    # What made `apply --force` delete the object.
    overridden: tuple[Refusal, ...] = ()


def pod_spec_path(kind: str) -> Path:
    return _POD_SPECS.get(kind, ("spec", "template", "spec"))


def manager_of(policy: Policy) -> str:
    if policy.field_manager:
        return policy.field_manager
    if policy.verb == "apply":
        return "kubectl" if policy.server_side else verbs.CLIENT_SIDE
    return f"kubectl-{policy.verb}"


def writes_annotation(policy: Policy) -> bool:
    if policy.tool == "helm" or policy.hook:
        return False
    return (policy.verb == "apply" and not policy.server_side) or policy.save_config


def send(policy: Policy, body: Object, live: Object | None, kind: Kind, previous: Object | None) -> Sent:
    """`previous` is the manifest that was sent last, which Helm keeps outside the object."""
    if live is not None and policy.verb == "create" and not policy.hook:
        return Sent(None, (Refusal("exists", (), "it already exists, and `create` never updates"),))
    if live is not None and (policy.hook or (policy.force and policy.verb == "replace")):
        return Sent(*_write(policy, body, None, kind, None), recreated=True)
    outcome = _write(policy, body, live, kind, previous)
    # kubectl does not force its way past a manifest that it cannot even decode.
    forceable = outcome.refusals and not any(
        each.in_patch or each.cause in ("unknown-field", "wrong-type") for each in outcome.refusals
    )
    if live is not None and policy.force and forceable:
        creating = policy._replace(
            verb="create", save_config=writes_annotation(policy), field_manager=manager_of(policy)
        )
        fresh = _write(policy if policy.server_side else creating, body, None, kind, None)
        if fresh.result is not None:
            return Sent(fresh.result, recreated=True, overridden=outcome.refusals)
    return Sent(*outcome)


def _write(policy: Policy, body: Object, live: Object | None, kind: Kind, previous: Object | None) -> Outcome:
    manager, strict = manager_of(policy), policy.validate
    if policy.verb == "apply" and policy.server_side:
        live = _taken_over(live, manager) if live is not None and policy.takes_over else live
        return verbs.server_apply(body, live, kind, manager=manager, force=policy.force_conflicts)
    if live is None and policy.verb == "apply" and writes_annotation(policy):
        return verbs.client_apply(body, None, kind, manager=manager, strict=strict)
    if live is None:
        return verbs.create(body, kind, manager=manager, save_config=writes_annotation(policy), strict=strict)
    if policy.verb == "replace":
        return verbs.replace(body, live, kind, manager=manager, save_config=policy.save_config, strict=strict)
    if policy.tool != "helm":
        return verbs.client_apply(body, live, kind, manager=manager, strict=strict)
    try:
        if kind.strategic:
            patch = strategic.three_way_patch(previous or {}, body, live, kind.type)
            return verbs.patch(live, "strategic", patch, kind, manager=manager)
    except patches.PatchError as error:
        return Outcome(None, (Refusal("patch", error.path, error.reason),))
    # For a custom resource Helm compares the two manifests, and never looks at the live object.
    patch = patches.three_way_merge_patch(previous or {}, body, previous or {})
    return verbs.patch(live, "merge", patch, kind, manager=manager)


def _taken_over(live: Object, heir: str) -> Object:
    owners = ownership.read(live)
    mine = ownership.Manager(heir, "Apply", live.get("apiVersion", ""))
    for each in list(owners):
        if each.name.startswith(("kubectl", "before-first-apply", heir)) and not each.subresource:
            fields = owners.pop(each)
            owners[mine] = owners.get(mine, set()) | fields
    return ownership.write(without(live, LAST_APPLIED) if last_applied(live) else live, owners)


def send_patch(policy: Policy, patch: Patch, live: Object, kind: Kind) -> Sent:
    body = patch.body
    if isinstance(body, dict) and "$podSpec" in body:
        place = pod_spec_path(kind.name)
        spec = {
            name: _for_each_container(value, entries(live, *place, name)) for name, value in body["$podSpec"].items()
        }
        body = put(without(body, ("$podSpec",)), place, spec)
    manager = manager_of(policy)
    return Sent(*verbs.patch(live, patch.type, body, kind, manager=manager, subresource=patch.subresource))


def _for_each_container(wanted: Json, live: list[Object]) -> Json:
    """`kubectl set` changes the containers that there are, and adds none."""
    if not isinstance(wanted, list):
        return wanted
    return [
        each | {"name": held.get("name")}
        for held in live
        for each in wanted
        if each.get("name") in ("*", held.get("name"))
    ]


def ignored_paths(policy: Policy, manifest: Manifest, namespace: str, live: Object | None) -> Iterator[Path]:
    """The fields of this object that the policy leaves to the cluster."""
    actual = (manifest.group, manifest.kind, manifest.name, namespace)
    for each in policy.ignored:
        if all(wanted in ("", value) for wanted, value in zip(each[2:], actual, strict=True)):
            yield from _paths_of(each, manifest.data, live)


def _paths_of(ignored: Ignored, data: Object, live: Object | None) -> Iterator[Path]:
    if ignored.manager:
        owned = {
            path for each, fields in ownership.read(live).items() if each.name == ignored.manager for path in fields
        }
        yield from (path for path in owned if not isinstance(get(live, *path), dict))
        if live is None and ignored.manager == "kube-controller-manager":
            yield ("spec", "replicas")
        return
    paths: list[Path] = [()]
    for token in ignored.pointer.split("/")[1:]:
        name = token.replace("~1", "/").replace("~0", "~")
        grown: list[Path] = []
        for path in paths:
            if isinstance(holder := get(data, *path), list):
                grown += [(*path, index) for index in range(len(holder)) if name in ("*", str(index))]
            else:
                grown.append((*path, name))
        paths = grown
    yield from paths


def keeping(body: Object, live: Object | None, paths: list[Path]) -> Object:
    """The body with the live values at these paths."""
    for path in paths:
        if path and has(live, *path):
            body = put(body, path, get(live, *path))
    return body
