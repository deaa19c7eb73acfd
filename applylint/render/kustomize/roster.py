"""The objects of a build at one moment, as a patch's target that matches none of them is compared with them."""

from collections.abc import Iterable
from functools import cached_property

from applylint.grouping import grouped
from applylint.render.kustomize.resources import NO_NAMESPACE, Id
from applylint.render.kustomize.settings import may_be_filled_in
from applylint.spellings import Spellings
from applylint.wording import nearest

_WORKLOADS = {"DaemonSet", "Deployment", "Rollout", "StatefulSet"}


class Roster:
    def __init__(self, ids: Iterable[Id]) -> None:
        self._ids = list(ids)
        self._peers: dict[str, tuple[list[Id], Spellings]] = {}

    @cached_property
    def kinds_with_blanks(self) -> set[str]:
        """Those of the objects whose name or namespace may yet be filled in."""
        return {id.kind for id in self._ids if may_be_filled_in(id.name) or may_be_filled_in(id.namespace)}

    def near(self, wanted: Id) -> str:
        """An object that only one part of the target rules out, or one of its kind that may have been renamed."""
        for id in self._by_kind_and_name.get((wanted.kind.lower(), wanted.name), ()):
            parts = zip(Id._fields, wanted, id, strict=True)
            for field, value in ((field, value) for field, pattern, value in parts if pattern not in ("", value)):
                has = f"the {field} `{value}`" if value not in ("", NO_NAMESPACE) else f"no {field}"
                return f"{id} has {has} when the patch is made" if field == "namespace" else f"{id} has {has}"
            if wanted.name:
                return f"{id} does not meet its selector"
        return self._renamed(wanted) if wanted.name else ""

    def _renamed(self, wanted: Id) -> str:
        if wanted.kind not in self._peers:
            peers = [id for id in self._ids if id.kind == wanted.kind]
            self._peers[wanted.kind] = peers, Spellings(id.name for id in peers)
        peers, spellings = self._peers[wanted.kind]
        names = spellings.around(wanted.name)
        affixed = (name for name in names if _is_affixed(wanted.name, name))
        if name := nearest(wanted.name, names, cutoff=0.85) or next(affixed, ""):
            return f"the build has {self._by_kind_and_name[wanted.kind.lower(), name][-1]}"
        if len(peers) == 1:
            return f"the build's only {wanted.kind} is `{peers[0].name}`"
        kinds = sorted(_WORKLOADS) if wanted.kind in _WORKLOADS else []
        akin = (id for kind in kinds for id in self._by_kind_and_name.get((kind.lower(), wanted.name), ()))
        return next((f"the build has {id}" for id in akin), "")

    @cached_property
    def _by_kind_and_name(self) -> dict[tuple[str, str], list[Id]]:
        """The kind is in lower case. Under no name stand all of a kind."""
        return grouped(((id.kind.lower(), name), id) for id in self._ids for name in {"", id.name})


def _is_affixed(one: str, other: str) -> bool:
    """Whether one name is the other with more words, as `web` and `prod-web` are."""
    return f"-{one}-" in f"-{other}-" or f"-{other}-" in f"-{one}-"
