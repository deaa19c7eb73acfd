"""One write of one object: what is sent, what was there, and what the server makes of it. All is worked out late."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from applylint.manifests.manifest import Manifest
from applylint.model import storage
from applylint.model.annotation import LAST_APPLIED
from applylint.model.refusal import Refusal
from applylint.model.schema import Kind
from applylint.model.versions import removal
from applylint.paths import Json, Key, Object, Path, same, text, without
from applylint.plan import prediction, sending
from applylint.plan.differences import Difference, differences
from applylint.plan.field import Field
from applylint.plan.obstacles import unmet_need
from applylint.plan.patched import Patched, patches_of
from applylint.plan.prior import Prior, find_prior
from applylint.plan.repeats import Repeat, repeats_in
from applylint.plan.sending import Sent
from applylint.render.interface import Item
from applylint.snapshot.masking import is_secret
from applylint.source import Location
from applylint.specs.deploys import Step
from applylint.specs.policy import Policy

if TYPE_CHECKING:
    from applylint.plan.autoscalers import Autoscaler
    from applylint.plan.deploy import Command, Deploy

Action = Literal["create", "update", "unchanged", "recreate", "delete", "rejected"]
SENDING_VERBS = frozenset({"apply", "create", "replace"})


class Identity(NamedTuple):
    """`namespace` is empty for a cluster-wide kind, and `default` where the deploy names none."""

    group: str
    kind: str
    namespace: str
    name: str
    context: str = ""


class Change:
    def __init__(
        self, command: "Command", item: Item, policy: Policy, schema: Kind, identity: Identity, *, named: bool = False
    ) -> None:
        self.command, self.policy, self.schema, self.identity = command, policy, schema, identity
        self.deploy: Deploy = command.deploy
        self.step: Step = command.step
        self.manifest: Manifest = item.manifest
        self.root, self.cut_off = item.root, item.cut_off
        self.rewrites = item.manifest.rewrites
        # It was named on a command line, so `manifest` is only a sketch of it.
        self.named = named
        # `Deployment`, and `Deployment/web`.
        self.kind = item.manifest.kind
        self.name = f"{self.kind}/{item.manifest.name or text(item.manifest.data, 'metadata', 'generateName')}"
        # The same deploy's last write of this object.
        self.earlier: Change | None = None
        # Its place among the deploy's writes.
        self.position = len(self.deploy.changes)

    @property
    def stated_namespace(self) -> str | None:
        """The namespace that the file or the command gives, if the kind has one."""
        return (self.manifest.namespace or self.policy.namespace or None) if self.identity.namespace else None

    @property
    def namespace_flag(self) -> str:
        """` -n shop`, for the end of a kubectl command, or nothing."""
        return f" -n {self.stated_namespace}" if self.stated_namespace else ""

    @property
    def target(self) -> str:
        """How kubectl names it: `deployment/web -n shop`."""
        return self.name.replace(self.kind, self.kind.lower(), 1) + self.namespace_flag

    @property
    def mode_guessed(self) -> bool:
        """Whether it is only assumed that the object is sent this way. Its own annotations are no guess."""
        return self.step.mode_guessed and self.policy.verb == "apply" and not self.policy.force

    @property
    def client_side(self) -> bool:
        """Whether it goes by client-side apply, with the last-applied annotation."""
        return self.policy.verb == "apply" and sending.writes_annotation(self.policy)

    @property
    def successor_version(self) -> str:
        """The apiVersion that took the place of a removed one, if any did."""
        return (removal(self.manifest.api_version, self.kind) or ("", ""))[1]

    @property
    def secret(self) -> bool:
        """Whether it holds a Secret's values, which a missing `---` can leave in an object of another kind."""
        document = self.manifest.document
        return is_secret(self.manifest.data) or bool(
            document and any(each.lost == "Secret" for each in document.quirks)
        )

    @property
    def manager(self) -> str:
        return sending.manager_of(self.policy)

    def at(self, *path: str | int | Key) -> Location:
        return self.manifest.at(*path)

    def field(self, *path: str | int | Key) -> Field:
        return Field(self, path)

    def find(self, name: str, data: Json = None, path: Path = ()) -> Iterator[Field]:
        """Each field with this name, at any depth of the manifest or of other data such as `before`."""
        data = self.manifest.data if data is None and not path else data
        if isinstance(data, list):
            for index, each in enumerate(data):
                if isinstance(each, dict):
                    key = text(each, "name")
                    yield from self.find(name, each, (*path, (("name", key),) if key else index))
        elif isinstance(data, dict):
            for key, each in data.items():
                if key == name:
                    yield Field(self, (*path, key))
                elif isinstance(each, dict | list) and key not in ("metadata", "status"):
                    yield from self.find(name, each, (*path, key))

    @cached_property
    def past(self) -> Prior:
        return find_prior(self)

    @property
    def prior(self) -> Literal["none", "base", "snapshot"]:
        """The level at which the state before this deploy is known."""
        return self.past.level

    @property
    def before(self) -> Object | None:
        """The live object just before this write, or None where it is absent or unknown."""
        return self.earlier.state if self.earlier else self.past.live

    @property
    def after(self) -> Object | None:
        """What the server stores, or None where it refuses or deletes."""
        return self.sent.result

    @cached_property
    def state(self) -> Object | None:
        """The live object once the command has ended, however it went."""
        if self.policy.verb == "delete":
            return None
        return self.sent.result if self.sent.result is not None or self.sent.recreated else self.before

    @cached_property
    def updates(self) -> bool:
        """Whether it meets a known live object. Sending the base's own manifest again teaches nothing new."""
        if (earlier := self.earlier) is None:
            return self.past.differs and self.before is not None
        if (
            earlier.policy == self.policy
            and self.step.patch is None
            and same(earlier.manifest.data, self.manifest.data)
        ):
            return False
        return self.before is not None

    @cached_property
    def refusals(self) -> tuple[Refusal, ...]:
        """Why kubectl or the server says no. None rests on a value that is unknown."""
        if self.updates or self.policy.verb not in SENDING_VERBS or self.past.absent:
            return self.sent.refusals
        return prediction.refusals_when_new(self)

    @cached_property
    def body(self) -> Object:
        """The manifest as the server gets it."""
        data = self.manifest.data
        if self.policy.tool == "flux" and "sops" in data:
            data = without(data, ("sops",))
        if not self.identity.namespace:
            body: Object = without(data, ("metadata", "namespace"))
            return body
        if self.manifest.namespace or not isinstance(data.get("metadata"), dict):
            return data
        return data | {"metadata": data["metadata"] | {"namespace": self.identity.namespace}}

    @cached_property
    def ignored(self) -> list[Path]:
        live = self.before if self.policy.ignored and self.prior == "snapshot" else None
        return list(sending.ignored_paths(self.policy, self.manifest, self.identity.namespace, live))

    @cached_property
    def sent(self) -> Sent:
        # Work forwards, since a script may write one object too often to recurse through.
        pending, earlier = [], self.earlier
        while earlier is not None and "sent" not in vars(earlier):
            pending.append(earlier)
            earlier = earlier.earlier
        for each in reversed(pending):
            _ = each.state, each.sent
        return prediction.outcome(self)

    @cached_property
    def fresh(self) -> Object | None:
        """What the same manifest would make on an empty cluster."""
        return prediction.send_onto(self, None).result if self.policy.verb in SENDING_VERBS else None

    @property
    def would_change(self) -> bool:
        """Whether applying the manifest, however it is really sent, would change the live object."""
        result = sending.send(Policy(), self.body, self.before, self.schema, None).result
        found = differences(self.before, result, self.schema.type, False) if result and self.before else ()
        return any(each.after is not None and self.field(*each.path).known for each in found)

    @property
    def lost_by_deletion(self) -> list[Field]:
        """What others wrote into the live object, and an earlier command's deletion takes for good."""
        if self.prior != "snapshot" or self.past.live is None or self.after is None:
            return []
        found = differences(self.past.live, self.after, self.schema.type, self.policy.server_side)
        return [
            each
            for each in (self.field(*each.path) for each in found if each.after is None)
            if each.owners and not each.sent_before
        ]

    def after_without(self, *path: str | int | Key) -> Object | None:
        """What the server would store if the manifest lacked this field."""
        return sending.send(self.policy, without(self.body, path), self.before, self.schema, self.past.previous).result

    @property
    def unchecked_fields(self) -> list[Refusal]:
        """The unknown fields that the server drops, where the deploy has switched validation off."""
        found = () if self.policy.validate or self.policy.server_side else storage.check_shape(self.body, self.schema)
        return [each for each in found if each.cause == "unknown-field" and not prediction.rests_on_unknown(self, each)]

    def refused_for(self, *causes: str) -> list[Refusal]:
        return [each for each in self.refusals if each.cause in causes] if self.refusals else []

    @property
    def patches(self) -> list[Patched]:
        """The kustomize patches that shaped the manifest, or the patch that this command sends."""
        return list(patches_of(self)) if self.manifest.parent or self.step.patch else []

    @property
    def repeats(self) -> list[Repeat]:
        """The entries that share a merge key in the manifest, or did in the live object."""
        found = repeats_in(self.manifest.data, self.schema.type)
        if self.updates and self.before is not None:
            known = [each[:3] for each in found]
            found += [
                each._replace(positions=[])
                for each in repeats_in(self.before, self.schema.type)
                if each[:3] not in known
            ]
        return found

    @cached_property
    def differences(self) -> list[Difference]:
        """The fields that this write changes in the live object, less those whose new value is unknown."""
        if self.before is None or self.after is None:
            return []
        found = differences(self.before, self.after, self.schema.type, self.policy.server_side)
        return [each for each in found if each.after is None or self.field(*each.path).known]

    @cached_property
    def leftovers(self) -> list[Field]:
        """The fields that an earlier deploy sent, that the manifest no longer has, and that stay all the same."""
        if not self.updates or self.after is None or self.fresh is None or self.policy.verb != "apply":
            return []
        found = differences(self.after, self.fresh, self.schema.type, self.policy.server_side)
        fields = [
            self.field(*each.path) for each in found if each.before is not None and each.path != ("spec", "replicas")
        ]
        return [each for each in fields if not each.is_written and each.sent_before and same(each.before, each.after)]

    @property
    def reasons(self) -> list[str]:
        """Why it is rejected. Rules still judge an object below a broken document, as if that were mended."""
        return (
            [reason] if (reason := self.cut_off or unmet_need(self)) else [each.reason for each in self.sent.refusals]
        )

    @property
    def action(self) -> Action:
        if self.policy.verb == "delete":
            return "delete"
        if self.reasons:
            return "rejected"
        if self.before is None:
            return "update" if self.policy.verb == "patch" else "create"
        if self.sent.recreated:
            return "recreate"
        changed = any(differences(self.before, self.after, self.schema.type, self.policy.server_side))
        return "update" if changed else "unchanged"

    @property
    def lacks_annotation(self) -> bool:
        """Whether the live object has no last-applied annotation, so that client-side apply can delete nothing."""
        return self.before is not None and not text(self.before, *LAST_APPLIED)

    @cached_property
    def autoscalers(self) -> "list[Autoscaler]":
        return self.deploy.planner.autoscalers.scaling(self)

    @property
    def writers(self) -> "list[Change]":
        """Every other write of this object, in this deploy or in another that evidently reaches it."""
        return self.deploy.planner.writers(self)
