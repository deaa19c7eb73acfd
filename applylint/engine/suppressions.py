"""`ignore` and `accept` comments, and the `applylint/ignore` annotation."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from applylint.engine.reported import Reported
from applylint.errors import UnreadableError
from applylint.manifests import objects
from applylint.manifests.edits import Splice
from applylint.paths import text
from applylint.plan.change import Change
from applylint.plan.deploy import Deploy
from applylint.plan.planner import Planner
from applylint.rule import Fix, Rule
from applylint.source import Location, Source
from applylint.wording import did_you_mean

ANNOTATION = ("metadata", "annotations", "applylint/ignore")
UNUSED, INVALID = "unused-suppression", "invalid-suppression"
_COMMENT = r"(?:#|//)[ \t]*applylint:[ \t]*(\w*)(?:\[([^\]\n]*)\])?([^\r\n]*)"


class Comment(NamedTuple):
    location: Location
    verb: str
    names: tuple[str, ...]
    reason: str


def _names(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(",") if name.strip())


def comments_in(source: Source) -> list[Comment]:
    if Comment not in source.parsed:
        matches = re.finditer(_COMMENT, source.text) if "applylint:" in source.text else ()
        source.parsed[Comment] = [
            Comment(Location(source, *match.span()), match[1], _names(match[2] or ""), match[3].strip())
            for match in matches
            if match[2] is not None or match[1] in ("ignore", "accept", "disable")
        ]
    comments: list[Comment] = source.parsed[Comment]
    return comments


def _document_span(place: Location) -> tuple[int, int]:
    return place.source.document_span(place.start)


def _between(source: Source, start: int, end: int) -> list[Comment]:
    comments = [] if source.outdated else comments_in(source)
    return comments[bisect_left(comments, start, key=_offset) : bisect_left(comments, end, key=_offset)]


def _offset(comment: Comment) -> int:
    return comment.location.start


def _accepted_in(source: Source) -> dict[Comment, Hashable]:
    """What each `accept` of a file says, and of which objects."""
    if _accepted_in not in source.parsed:
        held: dict[int, list[tuple[str, str]]] = defaultdict(list)
        for each in objects.read(source).manifests if source.path.endswith(objects.EXTENSIONS) else ():
            held[_document_span(each.at())[0]].append((each.kind, each.name))
        accepts = (each for each in comments_in(source) if each.verb == "accept")
        source.parsed[_accepted_in] = {
            each: (each[1:], tuple(held[_document_span(each.location)[0]])) for each in accepts
        }
    found: dict[Comment, Hashable] = source.parsed[_accepted_in]
    return found


class Suppressions:
    def __init__(self, planner: Planner, known: dict[str, Rule]) -> None:
        self._planner, self._known = planner, known
        self._used: set[tuple[Location, str]] = set()
        self._deployed: dict[str, set[Hashable]] = {}

    def hides(self, finding: Reported) -> bool:
        name, change = finding.rule.name, finding.change
        comments = [each for each in self._comments_for(finding) if name in each.names and not self._is_spent(each)]
        self._used.update((each.location, name) for each in comments)
        if change is not None and name in _names(text(change.manifest.data, *ANNOTATION)):
            self._used.add((change.at(*ANNOTATION), name))
            return True
        return bool(comments)

    def _comments_for(self, finding: Reported) -> Iterator[Comment]:
        for place in (each for each in finding.places if comments_in(each.source)):
            source, first = place.source, place.line
            while first > 1 and source.line_text(first - 1).lstrip(" \t@").startswith(("#", "//")):
                first -= 1
            continued = "\\\n" in place.text.replace("\r", "")
            last = source.whole_line(source.line_at(place.end) if continued else place.line)
            nearby = _between(source, source.line_starts[first - 1], last.end)
            yield from (each for each in nearby if each.verb in ("ignore", "accept"))
        # An `accept` covers its whole object, since the line that it is about may be the one that was deleted.
        for version in finding.change.manifest.history() if finding.change else ():
            if version.edit is None or version.edit.kind == "strategic":
                place = version.edit.locate(finding.field) if version.edit else version.at()
                yield from (each for each in _between(place.source, *_document_span(place)) if each.verb == "accept")

    def _is_spent(self, comment: Comment) -> bool:
        """Whether the base has this `accept` too, on the same object, so that its change has been deployed."""
        if comment.verb != "accept" or (base := self._planner.knowledge.base) is None:
            return False
        if (path := comment.location.path) not in self._deployed:
            old, now = base.repository, self._planner.repository.tree.files
            # A file that the base lacks may have been renamed.
            paths = (
                [path]
                if path in old.tree.files
                else [each for each in old.index.files_with("applylint:") if each not in now]
            )
            self._deployed[path] = {
                said for each in paths if old.index.text(each) for said in _accepted_in(old.tree.source(each)).values()
            }
        return _accepted_in(comment.location.source)[comment] in self._deployed[path]

    def review(self, deploys: list[Deploy], ran: set[str]) -> Iterator[Reported]:
        """Findings about the suppressions themselves. Call it after `hides` has seen every finding."""
        repository, only = self._planner.repository, self._planner.only
        for path in sorted({path for deploy in deploys for path in repository.inputs(deploy.name)}):
            if (only is None or path in only) and "applylint:" in repository.index.text(path):
                try:
                    comments = comments_in(repository.tree.source(path))
                except UnreadableError:
                    continue
                for comment in comments:
                    yield from self._review(comment, ran, None)
        for change in (change for deploy in deploys for change in deploy.changes):
            if listed := text(change.manifest.data, *ANNOTATION):
                yield from self._review(Comment(change.at(*ANNOTATION), "ignore", _names(listed), ""), ran, change)

    def _review(self, comment: Comment, ran: set[str], change: Change | None) -> Iterable[Reported]:
        def report(rule: str, message: str, help: str, fix: Fix | None = None) -> list[Reported]:
            if rule not in ran:
                return []
            return [
                Reported(
                    self._known[rule],
                    self._known[rule].severity,
                    message,
                    help,
                    comment.location,
                    change=change,
                    fix=fix,
                )
            ]

        if comment.verb not in ("ignore", "accept") or not comment.names:
            return report(
                INVALID,
                "this comment suppresses nothing",
                "write `# applylint: ignore[rule] reason`, or `accept[rule]`",
            )
        if unknown := [name for name in comment.names if name not in self._known]:
            message = f"there is no rule `{unknown[0][:60]}`{did_you_mean(unknown[0], self._known)}"
            return report(
                INVALID, message, "`applylint rules` lists the names; a rule of your own needs its --rules in every run"
            )
        names = ", ".join(comment.names)
        if self._is_spent(comment):
            fix = Fix("delete the spent comment", [_removal(comment.location)])
            message = f"`accept[{names}]` is spent: the base has it, so its change has been let through"
            return report(
                UNUSED,
                message,
                "delete it; to accept another change, give a new reason",
                fix if all(fix.splices) else None,
            )
        idle = [name for name in comment.names if name in ran and (comment.location, name) not in self._used]
        if idle and comment.verb == "ignore":
            message = f"`ignore[{', '.join(idle)}]` hides nothing in this run"
            return report(UNUSED, message, "delete it, unless a run with a snapshot or another base needs it")
        return []


def _removal(place: Location) -> Splice | None:
    source = place.source
    line_start = source.line_starts[place.line - 1]
    before = source.text[line_start : place.start]
    if not source.editable or before[-1:] not in ("", " ", "\t") or before.count('"') % 2 or before.count("'") % 2:
        return None
    if before.strip():
        return Splice(Location(source, line_start + len(before.rstrip()), place.end), "")
    return Splice(Location(source, line_start, (source.text.find("\n", place.end) + 1) or place.end), "")
