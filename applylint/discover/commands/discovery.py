"""Reads each script, target and job, once for each environment, and keeps the readings that are deploys."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple, TypeAlias

from applylint import limits
from applylint.discover.commands import places
from applylint.discover.commands.clusters import LOCAL_CONTEXT
from applylint.discover.commands.run import Budget, LimitError, Run
from applylint.discover.commands.shell import Shell
from applylint.errors import UnreadableError
from applylint.files.tree import Tree, parent
from applylint.specs.deploys import DeploySpec, Skipped, Step
from applylint.specs.inputs import Substituted, Text, unnested

# A deploy's name, and what reads its commands.
Entry: TypeAlias = tuple[str, Callable[[Shell], object]]
_READERS = {"make": "make", "workflow": "github", "action": "github", "gitlab": "gitlab", "jenkins": "jenkins"}
_TOO_DEEP = f"it is nested deeper than the limit of {limits.SHELL_NESTING}"


class _Reading(NamedTuple):
    entry: str
    name: str
    run: Run
    steps: list[Step]
    # Why its commands, or some of them, are no deploy.
    throwaway: Skipped | None = None


def discover(tree: Tree, formats: dict[str, str], senders: list[str]) -> tuple[list[DeploySpec], list[Skipped]]:
    readings: list[_Reading] = []
    skipped: list[Skipped] = []
    paths = _with_callers(tree, formats, senders)
    leads = {posixpath.basename(path) for path in paths if formats[path] == "shell"}
    for path in paths:
        try:
            listing = Shell(Run(tree, formats, {}, Budget()))
            listing.run.leads = leads
            for name, read in _entries(listing, path):
                readings += _variants(listing.run, name, read)
            skipped += listing.run.skipped
        except (LimitError, RecursionError) as error:
            skipped.append(Skipped(path, str(error) if isinstance(error, LimitError) else _TOO_DEEP, "limit"))
    deploys = []
    for reading in _distinct(_without_test_helpers(readings, formats)):
        run = reading.run
        skipped += [reading.throwaway] if reading.throwaway else []
        skipped += run.skipped if reading.steps or not reading.throwaway else []
        if any(step.inputs for step in reading.steps):
            deploys.append(DeploySpec(reading.name, tuple(reading.steps), files=tuple(run.files), partial=run.partial))
    return deploys, list(dict.fromkeys(skipped))


def _with_callers(tree: Tree, formats: dict[str, str], senders: list[str]) -> list[str]:
    """The files that mention kubectl, and those that name one of these, however indirectly."""
    mentions: dict[bytes, list[str]] = {}
    for path in formats.keys() - set(senders):
        with suppress(UnreadableError):
            for word in set(re.findall(rb"[\w.-]+", tree.read(path)[: limits.SCRIPT_CHARACTERS])):
                mentions.setdefault(word, []).append(path)
    found, pending = set(senders), list(senders)
    while pending:
        names = [posixpath.basename(path := pending.pop())]
        names += {"make": ["make", "MAKE"], "action": [posixpath.basename(parent(path))], "gitlab": ["include"]}.get(
            formats[path], []
        )
        callers = {each for name in names for each in mentions.pop(name.encode(errors="replace"), [])} - found
        found |= callers
        pending += callers
    # A link and its target are one script.
    return sorted(path for path in found if (real := tree.resolve(path)) == path or real not in found)


def _entries(listing: Shell, path: str) -> Iterator[Entry]:
    def script(shell: Shell) -> None:
        shell.run.starts = list(dict.fromkeys([parent(path), "."]))
        shell.state.variables["0"] = places.absolute(path)
        shell.execute_file(path)

    if reader := _READERS.get(listing.run.formats[path]):
        yield from import_module(f"{__package__}.{reader}").entries(listing, path)
    else:
        yield path, script


def _variants(listing: Run, entry: str, read: Callable[[Shell], object]) -> list[_Reading]:
    """Read an entry, and again for each thing that fits an unknown part of a path."""
    count = 0

    def explore(bindings: dict[str, str], labels: tuple[str, ...]) -> list[_Reading]:
        nonlocal count
        if (count := count + 1) > limits.SHELL_VARIANTS:
            raise LimitError(f"its unknown paths fit in more ways than the limit of {limits.SHELL_VARIANTS}")
        run = Run(listing.tree, listing.formats, bindings, listing.budget)
        run.budget.refill()
        read(Shell(run))
        name = f"{entry}[{','.join(labels)}]" if labels else entry
        if not run.choices:
            return [_judged(entry, name, run)]
        if not (own := _judged(entry, name, run)).steps and own.throwaway:
            return [own]
        found = [
            each for choice in run.choices for each in explore(bindings | choice.bindings, (*labels, choice.label))
        ]
        # An arm that none of the choices takes, such as `clean)` beside `prod|staging)`, is not lost.
        reached = {step.location for each in found for step in each.run.steps}
        if rest := [step for step in own.steps if step.location not in reached]:
            lines = {(step.location.path, step.location.line) for step in rest if step.location}
            run.skipped, run.partial = [each for each in run.skipped if (each.path, each.line) in lines], True
            found.append(own._replace(steps=rest))
        return found

    return explore({}, ())


def _judged(entry: str, name: str, run: Run) -> _Reading:
    """Leave out the steps that go to a cluster made for a test."""

    def test_cluster(step: Step) -> str:
        if local := LOCAL_CONTEXT.match(step.policy.context.rpartition(":")[2]):
            return local[0].rstrip("-")
        arms = dict(step.branches)
        tools = [tool for tool, _, made in run.throwaway[:20] if all(arms.get(key, arm) == arm for key, arm in made)]
        return tools[0] if tools and step.location not in run.credentialed else ""

    tools = [test_cluster(step) for step in run.steps]
    steps = [step for step, tool in zip(run.steps, tools, strict=True) if not tool]
    if len(steps) == len(run.steps) and not (run.throwaway and run.skipped and not steps):
        return _Reading(entry, name, run, steps)
    tool = next(filter(None, tools), None) or run.throwaway[0][0]
    path = next(iter(run.files))
    seen = [location for _, location, _ in run.throwaway] + [step.location for step in run.steps if step.location]
    line = next((location.line for location in seen if location.path == path), None)
    return _Reading(
        entry, name, run, steps, Skipped(path, f"{entry} deploys to a throwaway {tool} cluster", "command", line)
    )


def _callers(readings: list[_Reading]) -> dict[str, list[_Reading]]:
    callers: dict[str, list[_Reading]] = {}
    for reading in readings:
        for name in reading.run.called - {reading.entry}:
            callers.setdefault(name, []).append(reading)
    return callers


def _without_test_helpers(readings: list[_Reading], formats: dict[str, str]) -> list[_Reading]:
    """A script that only jobs with a test cluster call is no deploy either."""
    callers = _callers(readings)

    def only_for_tests(entry: str) -> bool:
        # A caller's calls include those of the scripts in between, so the outermost callers decide.
        outermost = [each for each in callers.get(entry, []) if each.entry not in callers or each.entry not in formats]
        return entry in formats and bool(outermost) and all(each.run.throwaway and not each.steps for each in outermost)

    helpers = {entry for entry in {reading.entry for reading in readings} if only_for_tests(entry)}
    reason = "it is only run against a throwaway test cluster"
    return [
        each._replace(steps=[], throwaway=Skipped(each.entry, reason, "command"))
        if each.entry in helpers and (each.steps or each.run.skipped) and not each.throwaway
        else each
        for each in readings
    ]


def _distinct(readings: list[_Reading]) -> Iterator[_Reading]:
    """Drop a reading of something that others call, where one of them sends all that it sends."""
    callers = _callers(readings)
    sent = {each.name: {_sent(step) for step in each.steps} for each in readings}
    places_of = {each.name: {step.location for step in each.steps} for each in readings}
    dropped: set[str] = set()

    def covers(caller: _Reading, callee: _Reading) -> bool:
        # After a delete, the same commands do something else.
        deletes = any(
            step.policy.verb == "delete" and step.location not in places_of[callee.name] for step in caller.steps
        )
        return not deletes and all(
            _sent(step) in sent[caller.name] if step.inputs else step.location in places_of[caller.name]
            for step in callee.steps
        )

    for reading in readings:
        others = (each for each in callers.get(reading.entry, []) if each.name not in dropped and each.steps)
        if not reading.throwaway and any(covers(each, reading) for each in others):
            dropped.add(reading.name)
        else:
            yield reading


def _sent(step: Step) -> object:
    """What a step sends, leaving aside the names and values that a caller's arguments fill in."""
    inputs = [
        None if isinstance(each, Text) else each[0]
        for each in unnested(step.inputs)
        if not isinstance(each, Substituted)
    ]
    return step.location, step.policy.verb, tuple(inputs)
