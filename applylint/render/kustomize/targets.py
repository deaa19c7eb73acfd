"""Which objects a patch's `target`, or a replacement's `select` and `reject`, stand for."""

from functools import partial

from applylint.model.selectors import SelectorError, parse_selector
from applylint.paths import mapping
from applylint.render.kustomize.matching import is_literal, matches
from applylint.render.kustomize.resources import Id, Resource
from applylint.render.kustomize.result import Override
from applylint.render.kustomize.settings import Setting, may_be_filled_in, scalar_text
from applylint.render.kustomize.state import BuildState, FaultError

_FIELDS = (*Id._fields, "labelSelector", "annotationSelector")


class Selector:
    """A pattern for each part of an object's id, and requirements on its labels and annotations."""

    def __init__(self, state: BuildState, setting: Setting) -> None:
        self._state, self._setting, self._matches = state, setting, partial(matches, state.budget)
        self.patterns = Id(*(setting[field].text for field in Id._fields))
        # Kustomize compiles every pattern first, so an invalid one fails the build even if no object reaches it.
        for pattern in self.patterns:
            self._matches(pattern, "")
        try:
            self.requirements = [
                (field, requirement)
                for field, key in (("labels", "labelSelector"), ("annotations", "annotationSelector"))
                for requirement in parse_selector(setting[key].text)
            ]
        except SelectorError as error:
            raise FaultError(str(error)) from None

    def candidates(self) -> list[Resource]:
        """The resources that a literal name or kind does not already rule out."""
        name, kind, pool = self.patterns.name, self.patterns.kind, self._state.pool
        found = pool.named(name) if name and is_literal(name) else list(pool)
        self._state.budget.spend(len(found) // 100)
        if kind and is_literal(kind):
            found = [resource for resource in found if resource.id.kind == kind or resource.original.kind == kind]
        self._state.budget.spend(len(found) * (1 + len(self.requirements)) // 10)
        return found

    def fits(self, candidate: Id) -> bool:
        return all(map(self._matches, self.patterns, candidate))

    def fits_metadata(self, resource: Resource) -> bool:
        for field, requirement in self.requirements:
            pairs, key = mapping(resource.manifest.abridged, "metadata", field), requirement.key
            if not requirement.is_met_by({key: scalar_text(pairs[key])} if key in pairs else {}):
                return False
        return True

    def targets(self) -> list[Resource]:
        """What a patch applies to. The name and the namespace may each be the original or the present one."""
        found = [resource for resource in self.candidates() if self._is_target(resource)]
        self._note(matched=bool(found))
        return found

    def _note(self, *, matched: bool) -> None:
        setting, state = self._setting, self._state
        given = {field: setting[field].text for field in _FIELDS if setting[field].text}
        wanted = ", ".join(f"{field}: {value}" for field, value in given.items())
        override = Override("patch", wanted, setting.value, setting.at, matched)
        if matched:
            state.note_override(override, has_blanks=False)
            return
        roster = state.roster()
        # A dot in a name is hardly meant as a pattern.
        is_specific = is_literal(self.patterns.name.replace(".", "")) and bool(self.patterns.name)
        meets_blank = any(self._matches(self.patterns.kind, kind) for kind in roster.kinds_with_blanks)
        state.note_override(
            override._replace(is_specific=is_specific, find_near=partial(roster.near, self.patterns)),
            has_blanks=meets_blank or any(map(may_be_filled_in, given.values())),
        )

    def _is_target(self, resource: Resource) -> bool:
        fits, wanted, present, original = self._matches, self.patterns, resource.id, resource.original
        return (
            fits(wanted.group, present.group)
            and fits(wanted.version, present.version)
            and fits(wanted.kind, present.kind)
            and (fits(wanted.name, present.name) or fits(wanted.name, original.name))
            and (fits(wanted.namespace, present.namespace) or fits(wanted.namespace, original.namespace))
            and self.fits_metadata(resource)
        )
