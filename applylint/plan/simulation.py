"""Runs one write through the model, and keeps out of the result whatever rests on a value that is unknown.

Properties are computed on first use, since most objects of a run need little of the model.
"""

from applylint.caching import cached_property
from applylint.indexes import Indexes
from applylint.manifests.quirks import unsent_text
from applylint.manifests.unknowns import is_known, is_rewritten, may_be_blank
from applylint.model import storage, verbs
from applylint.model.annotation import ANNOTATIONS, ANNOTATIONS_LIMIT, LAST_APPLIED, annotated, annotations_size
from applylint.model.refusal import Refusal
from applylint.paths import Object, Path, get, mapping, overlap, put, text, without
from applylint.plan.differences import Difference, differences, type_at
from applylint.plan.obstacles import Surroundings, obstacle, unexpandable
from applylint.plan.prior import Prior
from applylint.plan.writes import Write
from applylint.specs.policy import Policy
from applylint.tools.ignored import IgnoredFields, ignored_fields, with_live_values
from applylint.tools.kubectl import Kubectl
from applylint.tools.sending import Sending, Sent, is_server_side, refuses_unknown_fields, send_patch, writes_annotation
from applylint.unknown import holds_unknown

# A shorter document cannot fill the annotation, even if every character is escaped.
_SURELY_SMALL = 40_000
# Setting one unknown value aside can uncover another.
_MOST_ATTEMPTS = 4


class Simulation:
    def __init__(
        self,
        write: Write,
        prior: Prior,
        earlier: "Simulation | None",
        siblings: list[Write],
        surroundings: Surroundings,
        *,
        skipped: bool = False,
    ) -> None:
        """`earlier` simulates `write.earlier`, and `siblings` are all the deploy's writes of the object."""
        self.write, self.prior, self.earlier, self.siblings = write, prior, earlier, siblings
        self._surroundings = surroundings
        # The tool leaves the object out this time, as an upgrade does an install's hook.
        self.skipped = skipped
        # For the fields of any version of the object.
        self.indexes = Indexes()
        self._sent: Sent | None = None

    @cached_property
    def policy(self) -> Policy:
        """The write's policy, as the live object's labels and annotations change it."""
        write, live = self.write, self.prior.marked
        if live is None or not write.sends_manifest:
            return write.policy
        return write.tool.policy_meeting(write.policy, write.manifest, live)

    @property
    def before(self) -> Object | None:
        """The live object just before this write, or None where it is absent or unknown."""
        return self.earlier.state if self.earlier else self.prior.live

    @property
    def meets_live_object(self) -> bool:
        return self.earlier.state is not None if self.earlier else self.prior.has_live

    @property
    def after(self) -> Object | None:
        """What the server stores, or None where it refuses or deletes."""
        return self.sent.result

    @cached_property
    def state(self) -> Object | None:
        """The live object once the command has ended, however it went."""
        if self.policy.verb == "delete" or self.policy.transient:
            return None
        return self.after if self.after is not None or self.sent.recreated else self.before

    @cached_property
    def updates(self) -> bool:
        """Whether it meets a known live object. Sending the same manifest in the same way again teaches nothing."""
        write, earlier = self.write, self.write.earlier
        if earlier is None:
            return self.prior.differs_from(self.siblings) and self.before is not None
        is_repeat = earlier.policy == write.policy and earlier.manifest.has_same_data(write.manifest)
        return not (is_repeat and write.step.patch is None) and self.before is not None

    @property
    def sent(self) -> Sent:
        if self._sent is None:
            # Work forwards, since a script may write one object too often to recurse through.
            pending, earlier = [], self.earlier
            while earlier is not None and earlier._sent is None:
                pending.append(earlier)
                earlier = earlier.earlier
            for earlier in reversed(pending):
                _ = earlier.sent, earlier.state
            self._sent = self._run()
        return self._sent

    @cached_property
    def refusals(self) -> tuple[Refusal, ...]:
        """Why the tool or the server says no. None rests on a value that is unknown."""
        if self.updates or not self.write.sends_manifest or self.prior.absent:
            return self.sent.refusals
        refusals = self._refusals_of_long_crd()
        return self._refusals_when_new() if refusals is None else refusals

    @cached_property
    def skips_schemas(self) -> bool:
        """Whether it is a CRD whose deferred schemas go unchecked: nothing says that they changed."""
        manifest, prior = self.write.manifest, self.prior
        if not manifest.deferred or prior.level == "snapshot" or self.updates:
            return False
        if self.write.root in self._surroundings.named_files:
            return False
        return not prior.has_base or (bool(prior.base_writes) and not prior.differs_from(self.siblings))

    @cached_property
    def fresh(self) -> Object | None:
        """What the same manifest would make on an empty cluster."""
        return self._send_onto(None).result if self.write.sends_manifest else None

    @cached_property
    def _ignored_fields(self) -> IgnoredFields:
        if not self.policy.ignored:
            return IgnoredFields([], [], [])
        write, has_owners = self.write, self.prior.level == "snapshot" and self.prior.owners_known
        return ignored_fields(self.policy, write.body, self.before, has_owners=has_owners)

    @property
    def ignored(self) -> list[Path]:
        return self._ignored_fields.kept + self._ignored_fields.expected

    @property
    def lacks_annotation(self) -> bool:
        return self.before is not None and not text(self.before, *LAST_APPLIED)

    def is_known(self, path: Path) -> bool:
        if self.write.step.patch is None:
            return is_known(self.write.manifest, path)
        return not (holds_unknown(self.indexes.get(self.after, path)) or is_rewritten(self.write.manifest, path))

    def compare(self, old: Object | None, new: Object | None) -> list[Difference]:
        if old is None or new is None:
            return []
        return list(differences(old, new, self.write.schema.type, self.policy.server_side))

    @cached_property
    def differences(self) -> list[Difference]:
        """The fields that this write changes in the live object, less those whose new value is unknown."""
        if self.before is None:
            return []
        found = self.compare(self.before, self.after)
        found = [difference for difference in found if not self._may_be_ignored(difference.path)]
        return [difference for difference in found if difference.after is None or self.is_known(difference.path)]

    @cached_property
    def changes_something(self) -> bool:
        """Whether the server takes it, and then holds another object than before."""
        if self.sent.refusals or self.skipped:
            return False
        return self.before is None or self.sent.recreated or bool(self.compare(self.before, self.after))

    @property
    def changed_keys(self) -> list[str]:
        """Of a ConfigMap or a Secret. A key whose value is unknown does not count."""
        if self.before is None or self.after is None or not self.is_known(("stringData",)):
            return []
        old, new = (mapping(data, "data") | mapping(data, "binaryData") for data in (self.before, self.after))
        return [key for key in new | old if old.get(key) != new.get(key) and self.is_known(("data", key))]

    @property
    def would_change(self) -> bool:
        """Whether applying the manifest, however it is really sent, would change the live object."""
        applied = Kubectl().send(Sending(Kubectl.policy, self.write.body, self.write.schema, self.before)).result
        found = self.compare(self.before, applied)
        return any(difference.after is not None and self.is_known(difference.path) for difference in found)

    def after_without(self, path: Path) -> Object | None:
        """What the server would store if the manifest lacked this field."""
        return self._send(without(self.write.body, path), self.before).result

    @property
    def unchecked_fields(self) -> list[Refusal]:
        """The unknown fields that are dropped: by the tool, or by the server where validation is off."""
        if refuses_unknown_fields(self.policy) or self._is_left_alone:
            return []
        found = storage.check_shape(self._checked_body, self.write.schema)
        return [refusal for refusal in found if refusal.cause == "unknown-field" and not self._is_doubtful(refusal)]

    def _run(self) -> Sent:
        write, live = self.write, self.before
        policy, patch = self.policy, write.step.patch
        if policy.verb == "delete":
            return Sent(None)
        if self._is_passed_by():
            return Sent(live)
        if self.prior.absent and not write.earlier and write.tool.needs_live_object(policy):
            return Sent(None, (Refusal("missing", (), f"it does not exist, and `{policy.verb}` never creates"),))
        if patch is None:
            return self._send_onto(live)
        if live is None or patch.body is None:
            return Sent(live)
        sent = send_patch(policy, patch, live, write.schema)
        return Sent(live) if sent.refusals and holds_unknown(patch.body) else sent

    @property
    def _is_left_alone(self) -> bool:
        return self.skipped or (self.policy.only_if_absent and self.before is not None)

    def _is_passed_by(self) -> bool:
        """Whether it is skipped, a create that is guarded, or a fallback that is not needed."""
        if self._is_left_alone:
            return True
        if self.earlier is None or not self.write.step.fallback:
            return False
        return self.earlier.write.step_index == self.write.step_index - 1 and self.earlier.after is not None

    @property
    def _checked_body(self) -> Object:
        return self.write.as_sent(self.write.manifest.abridged) if self.skips_schemas else self.write.body

    def _refusals_of_long_crd(self) -> tuple[Refusal, ...] | None:
        """The refusals of a new CRD with deferred schemas that is sound but for its size. None for anything else."""
        write, manifest, policy = self.write, self.write.manifest, self.policy
        deferred = manifest.deferred
        if deferred is None or write.named or "sops" in manifest.abridged or obstacle(write, self._surroundings):
            return None
        if write.tool.objections(policy):
            return None
        strict = refuses_unknown_fields(policy)
        if verbs.preflight(self._checked_body, write.schema, server_side=policy.server_side, strict=strict):
            return None
        if not writes_annotation(policy):
            return ()
        if not self.skips_schemas and unsent_text(manifest):
            return None
        room = ANNOTATIONS_LIMIT - annotations_size(annotated(write.as_sent(manifest.abridged)))
        if deferred.least_added_bytes() > room:
            return (Refusal("too-large", ANNOTATIONS, f"its annotations pass {ANNOTATIONS_LIMIT:,} bytes"),)
        return () if deferred.most_added_bytes() <= room else None

    def _refusals_when_new(self) -> tuple[Refusal, ...]:
        """Why the manifest could not even be created. Most objects of a run need no more of the model than this."""
        write, manifest, policy = self.write, self.write.manifest, self.policy
        if stopped := obstacle(write, self._surroundings):
            found = [stopped]
        else:
            written = manifest.document.text if manifest.document and not manifest.parent else None
            # An alias may stand for much more than its text.
            may_be_large = written is None or len(written) > _SURELY_SMALL or "*" in written
            found = verbs.preflight(
                write.body,
                write.schema,
                server_side=is_server_side(policy),
                annotate=may_be_large and writes_annotation(policy),
                strict=refuses_unknown_fields(policy),
            )
            found += write.tool.objections(policy)
        return self._send_onto(None).refusals if any(map(self._is_doubtful, found)) else tuple(found)

    def _send(self, body: Object, live: Object | None) -> Sent:
        write = self.write
        previous = self.prior.previous if live is not None and self.policy.remembers_manifest else None
        sent = write.tool.send(Sending(self.policy, body, write.schema, live, previous))
        if objections := write.tool.objections(self.policy):
            return Sent(None, sent.refusals + objections)
        is_claim_update = write.manifest.kind == "PersistentVolumeClaim" and not sent.recreated
        if (
            is_claim_update
            and live
            and sent.result
            and (refusal := unexpandable(live, sent.result, self._surroundings))
        ):
            return Sent(None, (refusal,))
        return sent

    def _send_onto(self, live: Object | None) -> Sent:
        write = self.write
        if (stopped := obstacle(write, self._surroundings)) and not self._is_doubtful(stopped):
            return Sent(None, (stopped,))
        body = write.body if live is None else self._body_for(live)
        set_aside: list[Path] = []
        for _ in range(_MOST_ATTEMPTS):
            sent = self._send(body, live)
            doubtful = [
                refusal
                for refusal in sent.refusals + sent.overridden
                if _touches(refusal, set_aside) or self._is_doubtful(refusal)
            ]
            if not doubtful:
                return sent
            if certain := tuple(refusal for refusal in sent.refusals if refusal not in doubtful):
                return sent._replace(refusals=certain)
            # Take each such value to be what the cluster has, and see what else happens.
            for path in (refusal.path for refusal in doubtful if refusal.path):
                body = (
                    put(body, path, self.indexes.get(live, path))
                    if self.indexes.has(live, path)
                    else without(body, path)
                )
                set_aside.append(path)
        return Sent(live if live is not None else write.body)

    def _body_for(self, live: Object) -> Object:
        """What is sent where the object exists."""
        write, body = self.write, self.write.body
        if write.identity.namespace:
            body = put(body, ("metadata", "namespace"), get(live, "metadata", "namespace") or write.identity.namespace)
        sparing = with_live_values(body, live, self._ignored_fields.kept)
        if write.tool.dry_runs_ignored_fields and sparing != body:
            tried = self._send(body, live)
            if not all(map(self._is_doubtful, tried.refusals + tried.overridden)):
                return body
        return sparing

    def _may_be_ignored(self, path: Path) -> bool:
        return self.updates and any(overlap(path, unknown) for unknown in self._ignored_fields.unknown)

    def _is_doubtful(self, refusal: Refusal) -> bool:
        """Whether a refusal rests on something that is unknown."""
        if "sops" in self.write.manifest.abridged:
            return True
        if refusal.cause == "too-large":
            return False
        if self.write.named:
            return True
        if refusal.cause == "immutable" and self._may_be_ignored(refusal.path):
            return True
        return any(self._is_unknown_for(refusal, path) for path in (refusal.path, *refusal.others))

    def _is_unknown_for(self, refusal: Refusal, path: Path) -> bool:
        manifest = self.write.manifest
        if holds_unknown(path) or is_rewritten(manifest, path):
            return True
        if not self.indexes.has(manifest.data, path):
            # With neither owners nor the last manifest, nobody can say which live fields server-side apply removes.
            is_blind = not self.prior.owners_known and self.prior.previous is None
            return is_blind and self.policy.server_side and self.updates
        if refusal.cause in ("unknown-field", "exclusive", "duplicate-key"):
            return False
        if holds_unknown(self.indexes.get(manifest.data, path)):
            return True
        takes_capitals = bool(type_at(self.write.schema.type, path).enum)
        is_malformed = refusal.cause in ("invalid", "wrong-type", "namespace")
        return is_malformed and may_be_blank(manifest, path, takes_capitals=takes_capitals)


def _touches(refusal: Refusal, paths: list[Path]) -> bool:
    return any(overlap(path, other) for path in (refusal.path, *refusal.others) for other in paths)
