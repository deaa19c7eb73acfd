"""kubectl's verbs. A manifest comes with its namespace filled in, and `live` is None where the object is absent.

`storage.blank(kind)` is the empty object that the field manager compares a new one with: its always-present
structs, and no defaults. `strict` is kubectl's default `--validate`: unknown fields are refused and not dropped.
"""

from applylint.model import ownership, patches, server, strategic, validation
from applylint.model.annotation import (
    ANNOTATIONS,
    ANNOTATIONS_LIMIT,
    LAST_APPLIED,
    annotated,
    annotations_size,
    last_applied,
)
from applylint.model.conversion import converted
from applylint.model.patches import PatchError
from applylint.model.refusal import Cause, Refusal
from applylint.model.schema import Kind
from applylint.model.server import RESOURCE_VERSION, Outcome, refuse
from applylint.paths import Json, Object, get, has, put, text, without

CLIENT_SIDE = "kubectl-client-side-apply"


def preflight(
    manifest: Object, kind: Kind, *, server_side: bool = False, annotate: bool = False, strict: bool = True
) -> list[Refusal]:
    """Why the object could not even be created, without the cost of working out what would be stored."""
    if refusals := server.shape_refusals(manifest, kind, strict=strict):
        return refusals
    if server_side and (refusals := server.repeated_key_refusals(manifest, kind)):
        return refusals
    refusals = validation.validate(manifest, None, kind)
    # No character takes more than six bytes in the annotation and four outside it, so few objects need measuring.
    if (
        annotate
        and len(str(manifest)) * 10 > ANNOTATIONS_LIMIT
        and annotations_size(annotated(manifest)) > ANNOTATIONS_LIMIT
    ):
        refusals.append(Refusal("too-large", ANNOTATIONS, f"its annotations pass {ANNOTATIONS_LIMIT:,} bytes"))
    return refusals


def create(
    manifest: Object, kind: Kind, *, manager: str = "kubectl-create", save_config: bool = False, strict: bool = True
) -> Outcome:
    if refusals := server.shape_refusals(manifest, kind, strict=strict):
        return refuse(refusals)
    return server.update(without(_saved(manifest, save_config), RESOURCE_VERSION), None, kind, manager)


def replace(
    manifest: Object,
    live: Object,
    kind: Kind,
    *,
    manager: str = "kubectl-replace",
    save_config: bool = False,
    strict: bool = True,
) -> Outcome:
    if refusals := server.shape_refusals(manifest, kind, strict=strict):
        return refuse(refusals)
    return server.update(_saved(manifest, save_config), converted(live, kind), kind, manager)


def _saved(manifest: Object, save_config: bool) -> Object:
    """Add the last-applied annotation under `--save-config`, or refresh one that the manifest already has."""
    return annotated(manifest) if save_config or has(manifest, *LAST_APPLIED) else manifest


def client_apply(
    manifest: Object, live: Object | None, kind: Kind, *, manager: str = CLIENT_SIDE, strict: bool = True
) -> Outcome:
    if live is None:
        # The annotation is made first, so it keeps the nulls that the object loses.
        body = without_nulls(annotated(manifest))
        if refusals := server.shape_refusals(body, kind, strict=strict):
            return refuse(refusals)
        return server.update(without(body, RESOURCE_VERSION), None, kind, manager)
    if refusals := server.shape_refusals(manifest, kind, strict=strict):
        return refuse(refusals)
    live = converted(live, kind)
    last, wanted = last_applied(live) or {}, annotated(manifest)
    try:
        if kind.strategic:
            body = strategic.three_way_patch(last, wanted, live, kind.type)
        else:
            body = patches.three_way_merge_patch(last, wanted, live)
    except PatchError as error:
        return _refused_patch(error)
    if not body:
        return Outcome(live)
    return patch(live, "strategic" if kind.strategic else "merge", body, kind, manager=manager, strict=strict)


def without_nulls(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: without_nulls(child) for name, child in value.items() if child is not None}
    return [without_nulls(child) for child in value] if isinstance(value, list) else value


def server_apply(
    manifest: Object, live: Object | None, kind: Kind, *, manager: str = "kubectl", force: bool = False
) -> Outcome:
    """Apply server-side, with kubectl's migration of the fields that client-side apply owned."""
    if refusals := server.shape_refusals(manifest, kind, strict=True):
        return refuse(refusals)
    first = server.apply(manifest, live and converted(live, kind), kind, manager, force=force)
    if (result := first.result) is None:
        return first
    owners = ownership.read(result)
    client_side = [owner for owner, fields in owners.items() if owner.operation == "Update" and LAST_APPLIED in fields]
    if not client_side:
        return first
    version = text(manifest, "apiVersion")
    if manager == "kubectl":
        owners[ownership.Manager("kubectl-last-applied", "Apply", version)] = {LAST_APPLIED}
    heir = ownership.Manager(manager, "Apply", version)
    for owner in list(owners):
        if owner.operation == "Update" and not owner.subresource and owner.name in {old.name for old in client_side}:
            fields = owners.pop(owner)
            owners[heir] = owners.get(heir, set()) | (fields if owner.api_version == version else set())
    migrated = ownership.write(result, owners)
    # Only this second pass removes what the file no longer has. If it fails, kubectl only warns.
    return Outcome(server.apply(manifest, migrated, kind, manager, force=force).result or migrated)


def patch(
    live: Object,
    type: str,
    body: Json,
    kind: Kind,
    *,
    manager: str = "kubectl-patch",
    subresource: str = "",
    strict: bool = False,
) -> Outcome:
    """`type` is `strategic`, `merge` or `json`."""
    live = converted(live, kind)
    try:
        patched = patched_object(live, type, body, kind)
    except PatchError as error:
        return _refused_patch(error)
    if not kind.strategic and has(body, *RESOURCE_VERSION) and get(body, *RESOURCE_VERSION) is None:
        return refuse([Refusal("exported", RESOURCE_VERSION, "the patch clears metadata.resourceVersion")])
    if refusals := server.shape_refusals(without(patched, ownership.MANAGED_FIELDS), kind, strict=strict):
        known = server.shape_refusals(without(live, ownership.MANAGED_FIELDS), kind, strict=strict)
        if fresh := [refusal for refusal in refusals if refusal not in known]:
            return refuse(fresh)
    return server.update(put(patched, ("apiVersion",), live.get("apiVersion")), live, kind, manager, subresource)


def patched_object(live: Object, type: str, body: Json, kind: Kind) -> Object:
    """The object after a patch, before the server has judged it. Raises PatchError."""
    if type == "json":
        result = patches.json_patch(live, body)
    elif not isinstance(body, dict):
        raise PatchError(f"a {type} patch is a map")
    elif type == "merge":
        result = patches.merge_patch(live, body)
    elif kind.built_in:
        result = strategic.apply_patch(live, body, kind.type)
    else:
        raise PatchError("a custom resource takes no strategic patch; add `--type=merge`")
    if not isinstance(result, dict):
        raise PatchError("the patch leaves no object")
    return result


def _refused_patch(error: PatchError) -> Outcome:
    cause: Cause = "duplicate-key" if error.cause == "duplicate-key" else "patch"
    return refuse([Refusal(cause, error.path, error.reason, in_patch=True)])
