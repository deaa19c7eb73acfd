"""Which objects a patch's `target`, or a replacement's `select` and `reject`, stand for."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from applylint.paths import mapping
from applylint.render.kustomize.matching import is_literal, matches
from applylint.render.kustomize.resources import Id, Resource
from applylint.render.kustomize.settings import Setting, scalar_text
from applylint.render.kustomize.state import BuildState, FaultError

_Test: TypeAlias = Callable[[str | None], bool]
_TERM = re.compile(
    r"\s*+(!?)\s*+([\w./-]++)\s*+(?:(==|!=|[=<>])\s*+([\w.-]*+)|(in|notin)\s*+\(([\w.,\s-]*+)\))?\s*+(?:,(?!\s*$)|$)"
)


class Selector:
    def __init__(self, state: BuildState, setting: Setting) -> None:
        self._state, self._matches = state, partial(matches, state.budget)
        self.patterns = Id(*(setting[field].text for field in Id._fields))
        # Kustomize compiles every pattern first, so an invalid one fails the build even if no object reaches it.
        for pattern in self.patterns:
            self._matches(pattern, "")
        self.terms = [
            (field, *term)
            for field, key in (("labels", "labelSelector"), ("annotations", "annotationSelector"))
            for term in _terms(setting[key].text.strip())
        ]

    def candidates(self) -> list[Resource]:
        """The resources that are worth trying."""
        name, kind, pool = self.patterns.name, self.patterns.kind, self._state.pool
        found = pool.named(name) if name and is_literal(name) else list(pool)
        self._state.budget.spend(len(found) // 100)
        if kind and is_literal(kind):
            found = [each for each in found if each.id.kind == kind or each.original.kind == kind]
        self._state.budget.spend(len(found) * (1 + len(self.terms)) // 10)
        return found

    def fits(self, candidate: Id) -> bool:
        return all(map(self._matches, self.patterns, candidate))

    def fits_metadata(self, resource: Resource) -> bool:
        for field, key, test in self.terms:
            pairs = mapping(resource.manifest.data, "metadata", field)
            if not test(scalar_text(pairs[key]) if key in pairs else None):
                return False
        return True

    def targets(self) -> list[Resource]:
        """What a patch applies to. The name and the namespace may each be the first or the present one."""
        name, namespace = self.patterns[3:]
        return [
            each
            for each in self.candidates()
            if all(map(self._matches, self.patterns[:3], each.id))
            and (self._matches(name, each.id.name) or self._matches(name, each.original.name))
            and (self._matches(namespace, each.id.namespace) or self._matches(namespace, each.original.namespace))
            and self.fits_metadata(each)
        ]


def _terms(selector: str) -> list[tuple[str, _Test]]:
    terms, start = [], 0
    while start < len(selector):
        match = _TERM.match(selector, start)
        if match is None or (match[1] and (match[3] or match[5])):
            raise FaultError("a label or annotation selector is not valid")
        values = [each.strip() for each in (match[4] or match[6] or "").split(",")]
        terms.append((match[2], _test(match[1] or match[3] or match[5] or "", values)))
        start = match.end()
    return terms


def _test(operator: str, values: list[str]) -> _Test:
    if operator in ("", "!"):
        return lambda value: (value is None) == (operator == "!")
    if operator not in "<>":
        return lambda value: (value in values) == (operator in ("=", "==", "in"))
    if (bound := _number(values[0])) is None:
        raise FaultError("a selector's `<` or `>` needs a whole number")
    return lambda value: (n := _number(value or "")) is not None and (n < bound if operator == "<" else n > bound)


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else None
