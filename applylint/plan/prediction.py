"""Runs one write through the model, and keeps out of the result whatever rests on a value that is unknown."""

from typing import TYPE_CHECKING

from applylint.manifests.unknowns import may_be_blank
from applylint.model import verbs
from applylint.model.refusal import Refusal
from applylint.paths import Object, Path, get, has, overlap, put, without
from applylint.plan import sending, unknowns
from applylint.plan.obstacles import obstacle, unexpandable
from applylint.plan.sending import Sent

if TYPE_CHECKING:
    from applylint.plan.change import Change

# A shorter document cannot fill the annotation, even if every character is escaped.
_SURELY_SMALL = 40_000
# Setting one unknown value aside can uncover another.
_MOST_ATTEMPTS = 4


def outcome(change: "Change") -> Sent:
    live, policy, patch = change.before, change.policy, change.step.patch
    if policy.verb == "delete":
        return Sent(None)
    if _is_passed_by(change):
        return Sent(live)
    needs_object = policy.verb in ("patch", "replace") and policy.tool == "kubectl" and not policy.force
    if needs_object and change.past.absent and not change.earlier:
        return Sent(None, (Refusal("missing", (), f"it does not exist, and `{policy.verb}` never creates"),))
    if patch is None:
        return send_onto(change, live)
    if live is None or patch.body is None:
        return Sent(live)
    sent = sending.send_patch(policy, patch, live, change.schema)
    return Sent(live) if sent.refusals and unknowns.has_variable(patch.body) else sent


def _is_passed_by(change: "Change") -> bool:
    """A create that is guarded, or a fallback that is not needed."""
    if change.policy.only_if_absent and change.before is not None:
        return True
    earlier = change.earlier
    if earlier is None or not change.step.fallback:
        return False
    return earlier.command.index == change.command.index - 1 and earlier.after is not None


def refusals_when_new(change: "Change") -> tuple[Refusal, ...]:
    """Why the manifest could not even be created. Most objects of a run need no more of the model than this."""
    manifest, policy = change.manifest, change.policy
    if stopped := obstacle(change):
        found = [stopped]
    else:
        text = manifest.document.text if manifest.document and not manifest.parent else None
        may_be_large = text is None or len(text) > _SURELY_SMALL or "*" in text
        found = verbs.preflight(
            change.body,
            change.schema,
            server_side=policy.verb == "apply" and policy.server_side,
            annotate=may_be_large and sending.writes_annotation(policy),
            strict=policy.validate,
        )
    if any(rests_on_unknown(change, each) for each in found):
        return send_onto(change, None).refusals
    return tuple(found)


def send_onto(change: "Change", live: Object | None) -> Sent:
    if (stopped := obstacle(change)) and not rests_on_unknown(change, stopped):
        return Sent(None, (stopped,))
    body = sending.keeping(change.body, live, change.ignored)
    if live is not None and change.identity.namespace:
        body = put(body, ("metadata", "namespace"), get(live, "metadata", "namespace") or change.identity.namespace)
    previous = change.past.previous if live is not None and change.policy.tool == "helm" else None
    set_aside: list[Path] = []
    for _ in range(_MOST_ATTEMPTS):
        sent = sending.send(change.policy, body, live, change.schema, previous)
        is_claim = change.kind == "PersistentVolumeClaim" and not sent.recreated
        if is_claim and live and sent.result and (refusal := unexpandable(change, live, sent.result)):
            sent = Sent(None, (refusal,))
        doubtful = [
            each
            for each in sent.refusals + sent.overridden
            if _touches(each, set_aside) or rests_on_unknown(change, each)
        ]
        if not doubtful:
            return sent
        if certain := tuple(each for each in sent.refusals if each not in doubtful):
            return sent._replace(refusals=certain)
        # Take each such value to be what the cluster has, and see what else happens.
        for path in (each.path for each in doubtful if each.path):
            body = put(body, path, get(live, *path)) if has(live, *path) else without(body, path)
            set_aside.append(path)
    return Sent(live if live is not None else change.body)


def _touches(refusal: Refusal, paths: list[Path]) -> bool:
    return any(overlap(path, other) for path in (refusal.path, *refusal.others) for other in paths)


def rests_on_unknown(change: "Change", refusal: Refusal) -> bool:
    data = change.manifest.data
    if change.named or "sops" in data:
        return True
    if refusal.cause == "too-large":
        return False
    # With neither owners nor the last manifest, nobody can say which live fields server-side apply removes.
    blind = (
        change.policy.server_side and change.updates and not change.past.owners_known and change.past.previous is None
    )
    for path in (refusal.path, *refusal.others):
        if (blind and not has(data, *path)) or unknowns.has_variable(path):
            return True
        if refusal.cause in ("invalid", "wrong-type", "namespace"):
            unknown = unknowns.has_variable(get(data, *path)) or may_be_blank(
                change.manifest, path, takes_capitals=bool(change.field(*path).type.enum)
            )
        else:
            is_about_value = refusal.cause not in ("unknown-field", "exclusive", "duplicate-key")
            unknown = is_about_value and unknowns.has_variable(get(data, *path))
        if unknown or unknowns.is_rewritten(change.manifest, path, change.rewrites):
            return True
    return False
