"""The output of `applylint deploys`: each deploy, its commands, and how it is known."""

from collections import Counter
from collections.abc import Iterator

from applylint.paths import Object
from applylint.report.json import Shown, object_json, skipped_json, unchecked_json
from applylint.report.safety import plain
from applylint.report.style import Style
from applylint.report.summary import has_guessed_command, unchecked_lines
from applylint.run.result import Result
from applylint.tools.registry import describe
from applylint.views.deploy import Command, Deploy, is_incomplete, step_of, writes_of
from applylint.wording import count, listing


def _worth_listing(result: Result) -> list[Deploy]:
    """A folder that was only guessed at is no deploy if it turns out to hold no object."""
    return [deploy for deploy in result.deploys if deploy.changes or not writes_of(deploy).spec.guessed]


def deploys_json(result: Result) -> Object:
    deploys = [
        {
            "name": deploy.name,
            "origin": writes_of(deploy).spec.origin,
            "complete": not is_incomplete(deploy),
            "commands": [_command_json(command, result.shown) for command in deploy.commands],
        }
        for deploy in _worth_listing(result)
    ]
    return {"deploys": deploys, "skipped": skipped_json(result), "unchecked": unchecked_json(result)}


def _command_json(command: Command, shown: Shown) -> Object:
    policy, place = command.policy, command.location
    apply_mode = "server" if policy.server_side else "client"
    return {
        "path": shown(place.path) if place else None,
        "line": place.line if place else None,
        "text": command.text or None,
        "tool": policy.tool,
        "mode": apply_mode if policy.verb == "apply" else policy.verb,
        "modeGuessed": step_of(command).step.mode_guessed,
        "namespace": policy.namespace or None,
        "context": policy.context or None,
        "objects": [object_json(change) for change in command.changes],
    }


def deploy_lines(result: Result, style: Style) -> Iterator[str]:
    deploys = _worth_listing(result)
    for deploy in deploys:
        spec = writes_of(deploy).spec
        origin = spec.origin + (", but not its command" if has_guessed_command(deploy) and not spec.guessed else "")
        yield style(plain(deploy.name), "bold") + style(
            f"  {origin}{', in part' if is_incomplete(deploy) else ''}", "dim"
        )
        for command in deploy.commands:
            yield from _command_lines(command, result, style)
        yield ""
    if result.unchecked:
        yield style("Not checked", "bold")
        yield from (f"  {plain(line)}" for line in unchecked_lines(result))
        yield ""
    if unfollowed := [skipped for skipped in result.skipped if not skipped.deployed]:
        yield style("Left out", "bold")
        yield from (f"  {plain(skipped.described(result.shown))}" for skipped in unfollowed)
        yield ""
    origins = Counter[str](writes_of(deploy).spec.origin for deploy in deploys)
    kinds = listing(f"{origins[origin]} {origin}" for origin in ("stated", "found", "guessed") if origins[origin])
    yield style(f"{count(len(deploys), 'deploy')}{': ' + kinds if kinds else ''}.", "bold")
    if origins["guessed"] or unfollowed or result.unchecked:
        yield style("Where this is wrong or incomplete, declare the deploys in .applylint.yaml.", "dim")


def _command_lines(command: Command, result: Result, style: Style) -> Iterator[str]:
    if place := command.location:
        yield f"  {style(plain(f'{result.shown(place.path)}:{place.line}'), 'blue')}: {plain(command.text)}"
    policy = command.policy
    how = describe(policy) + (" (a guess)" if step_of(command).step.mode_guessed else "")
    for name, value in (("namespace", policy.namespace), ("context", policy.context)):
        how += f", {name} {value}" if value else ""
    changes = command.changes
    names = listing((change.name for change in changes), len(changes) if result.options.verbose else 4)
    yield "    " + style.wrap(plain(f"{how}: {names or 'nothing that is known'}"), 6)
