"""What is known of an object before the deploy: from the snapshot, or else from the base, or else nothing."""

from typing import Literal, Protocol

from applylint.caching import cached_property
from applylint.model import fieldsets, ownership
from applylint.model.annotation import last_applied
from applylint.model.conversion import converted
from applylint.model.ownership import Manager
from applylint.model.verbs import without_nulls
from applylint.paths import Object, get, put, without
from applylint.plan.matching import Match
from applylint.plan.writes import Write
from applylint.snapshot.masking import unmasked
from applylint.snapshot.read import Lookup
from applylint.tools.sending import Sending, is_client_side, manager_of

Level = Literal["none", "base", "snapshot"]
_REPLICAS = ("spec", "replicas")


class Replay(Protocol):
    """The base, deployed on the model."""

    def state_after(self, write: Write) -> Object | None: ...

    def is_autoscaled(self, write: Write) -> bool: ...


class Prior:
    def __init__(self, write: Write, lookup: Lookup | None, match: Match, base: Replay | None) -> None:
        self._write, self._base = write, base
        self._saved = lookup.saved if lookup else None
        self.has_base = base is not None
        self.base_writes = match.writes or []
        self.level: Level = "none" if match.writes is None else "base"
        if lookup is not None:
            self.level = "snapshot"
        # The snapshot shows that the cluster lacks it.
        self.absent = lookup is not None and lookup.saved is None
        # False where the base's object was matched with this one by a guess.
        self.certain = match.certain or lookup is not None
        self.owners_known = self._saved is None or self._saved.owners_known

    def differs_from(self, writes: list[Write]) -> bool:
        """Whether a deploy with these writes of the object meets anything but what the very same deploy left."""
        if self.level != "base" or not self.base_writes:
            return self._saved is not None
        # A patch takes fields that the next server-side apply then fights over.
        fights = self._write.policy.server_side and any(write.step.patch for write in writes)
        return fights or len(writes) != len(self.base_writes) or not all(map(is_repeat, self.base_writes, writes))

    @cached_property
    def live(self) -> Object | None:
        write = self._write
        if self._saved is not None:
            live = converted(unmasked(self._saved.data, write.body), write.schema)
            return live if self.owners_known or not write.policy.server_side else self._with_assumed_owner(live)
        state = self._left_by_base
        return None if state is None else converted(self._after_controllers(state, self.base_writes[-1]), write.schema)

    @property
    def has_live(self) -> bool:
        """Whether there is a `live` object, at less cost than that."""
        return self._saved is not None or self._left_by_base is not None

    @cached_property
    def _left_by_base(self) -> Object | None:
        if self.absent or self._base is None or not self.base_writes or self.base_writes[-1].cut_off:
            return None
        write, last = self._write, self.base_writes[-1]
        if last.step.mode_guessed and not write.step.mode_guessed:
            # Nothing says that the way of sending has changed.
            return write.tool.send(Sending(write.policy, last.body, last.schema)).result
        return self._base.state_after(last)

    @property
    def marked(self) -> Object | None:
        """An object with the live one's labels and annotations, at less cost than `live`."""
        if self.level == "snapshot":
            return self._saved.data if self._saved else None
        old = self.base_write
        return old.manifest.abridged if old and not old.policy.transient and not old.cut_off else None

    def _with_assumed_owner(self, live: Object) -> Object:
        """With owners unknown, predict no conflict, and remove only what the last manifest is known to have had."""
        write = self._write
        manifests = (self.previous or {}, write.body)
        fields = {path for data in manifests for path in fieldsets.fields_of(data, write.schema.type)}
        manager = Manager(manager_of(write.policy), "Apply", write.manifest.api_version)
        return ownership.write(live, {manager: ownership.ownable(fields, write.schema) or {("spec",)}})

    def _after_controllers(self, state: Object, last: Write) -> Object:
        """Take a claim to be bound, and an autoscaler to have scaled."""
        if last.manifest.kind == "PersistentVolumeClaim":
            capacity = {"storage": get(state, "spec", "resources", "requests", "storage")}
            state = put(state, ("status",), {"phase": "Bound", "capacity": capacity})
        if self.was_autoscaled:
            owners = {manager: fields - {_REPLICAS} for manager, fields in ownership.read(state).items()}
            scaler = Manager("kube-controller-manager", "Update", last.manifest.api_version, "scale")
            state = ownership.write(state, owners | {scaler: {_REPLICAS}})
        return state

    @cached_property
    def was_autoscaled(self) -> bool:
        """Whether the base had an autoscaler for it, so that its count may be anything."""
        if self.level != "base" or self._base is None or not self.base_writes:
            return False
        return self._base.is_autoscaled(self.base_writes[-1])

    @property
    def base_write(self) -> Write | None:
        """The base's last write that sent a manifest."""
        return next((write for write in reversed(self.base_writes) if write.sends_manifest), None)

    @cached_property
    def previous(self) -> Object | None:
        """The manifest that was sent last."""
        remembered = None if self._saved is None else last_applied(unmasked(self._saved.data, self._write.body))
        if remembered is not None and (is_client_side(self._write.policy) or self.base_write is None):
            return remembered
        if self.base_write is None and self._saved is not None and self._write.policy.release:
            return self._written_by_release(self._saved.data)
        return self.base_write.body if self.base_write and not self.absent else None

    def _written_by_release(self, live: Object) -> Object | None:
        """Helm keeps its last manifest in a Secret, which is masked. The fields that it manages stand in for that."""
        owners, name = ownership.read(live), manager_of(self._write.policy)
        own = {path for manager, fields in owners.items() if manager.name == name for path in fields}
        if not own:
            return None
        schema = self._write.schema.type
        holders = {path[:depth] for path in own for depth in range(len(path) + 1)}
        stored = without(without(live, ownership.MANAGED_FIELDS), ("status",))
        others = {path for path in fieldsets.fields_of(stored, schema) if path not in holders}
        # A list that only others filled is left as null, which in a last manifest would have Helm delete it.
        written: Object = without_nulls(fieldsets.remove(stored, others, schema))
        return written


def is_repeat(old: Write, new: Write) -> bool:
    return (
        old.manifest.has_same_data(new.manifest)
        and old.step.patch == new.step.patch
        and old.schema.definition == new.schema.definition
        and (old.step.mode_guessed or old.policy == new.policy)
    )
