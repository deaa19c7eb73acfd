"""What earlier releases offered rules, and no built-in rule needs any more. All of it must keep working."""

from functools import cached_property
from types import MappingProxyType
from typing import Any

from applylint.manifests.unknowns import is_rewritten
from applylint.views.copying import copied


def hand_over_replicas(change: Any) -> str:
    return str(change.advise("hand-over-replicas"))


def record_last_applied(change: Any) -> str:
    return str(change.advise("record-last-applied"))


def stop_replacing(change: Any) -> str:
    return str(change.advise("stop-replacing"))


class ReleasedManifest:
    group = property(lambda self: self._manifest.group)
    parent = property(lambda self: self._manifest.parent and type(self)(self._manifest.parent))
    prefix = property(lambda self: self._manifest.prefix)

    def history(self: Any) -> Any:
        return map(type(self), self._manifest.history())

    def writer(self: Any, path: Any) -> Any:
        version, path = self._manifest.writer(path)
        return type(self)(version), path


class ReleasedField:
    change = property(lambda self: self._change)
    rewritten = property(lambda self: is_rewritten(self._write.manifest, self.path))


class ReleasedChange:
    body = property(lambda self: copied(self._write.body))
    cut_off = property(lambda self: self._write.cut_off)
    ignored = property(lambda self: list(self._simulation.ignored))
    mode_guessed = property(lambda self: self._write.verb_is_guessed)
    namespace_flag = property(lambda self: self._write.target.namespace_flag)
    position = property(lambda self: self._write.position)
    rewrites = property(lambda self: self._write.manifest.rewrites)
    state = property(lambda self: copied(self._simulation.state))


class ReleasedCommand:
    lost_paths = property(lambda self: [file.path for file in self.missing_files if file.named and file.in_base])


class ReleasedDeploy:
    guessed = property(lambda self: self._writes.spec.guessed)
    incomplete = property(lambda self: self._views.planner.catalog.is_incomplete(self.name))

    @property
    def missing_inputs(self: Any) -> dict[str, bool]:
        return dict(sorted((file.path, file.in_base) for command in self.commands for file in command.missing_files))

    @cached_property
    def definitions(self: Any) -> Any:
        return MappingProxyType({kind: copied(crd.data) for kind, crd in self._writes.definitions.items()})

    @cached_property
    def writes(self: Any) -> Any:
        by_identity = self._writes.by_identity.items()
        return MappingProxyType({identity: self._views.changes(writes) for identity, writes in by_identity})
