"""What applylint believes is deployed, how, and on whose word."""

from collections.abc import Iterator

from applylint.paths import Object
from applylint.plan.deploy import Command, Deploy
from applylint.report.json import Shown, object_json
from applylint.report.safety import plain
from applylint.report.style import Style
from applylint.report.summary import skipped_lines
from applylint.run.session import Session
from applylint.specs.deploys import Skipped
from applylint.tools.registry import describe
from applylint.wording import count, listing


def _mode(command: Command) -> str:
    policy = command.policy
    return policy.verb if policy.verb != "apply" else "server" if policy.server_side else "client"


def _origin(deploy: Deploy) -> str:
    is_half_guessed = not deploy.guessed and any(each.step.mode_guessed for each in deploy.commands)
    return deploy.record.origin + (", but not its command" if is_half_guessed else "")


def deploy_json(deploy: Deploy, shown: Shown) -> Object:
    commands = [
        {
            "path": shown(each.location.path) if each.location else None,
            "line": each.location.line if each.location else None,
            "text": each.text or None,
            "tool": each.policy.tool,
            "mode": _mode(each),
            "modeGuessed": each.step.mode_guessed,
            "namespace": each.policy.namespace or None,
            "context": each.policy.context or None,
            "objects": [object_json(change) for change in each.changes],
        }
        for each in deploy.commands
    ]
    return {
        "name": deploy.name,
        "origin": deploy.record.origin,
        "complete": not deploy.incomplete,
        "commands": commands,
    }


def deploy_lines(session: Session, deploys: list[Deploy], skipped: list[Skipped], style: Style) -> Iterator[str]:
    for deploy in deploys:
        yield style(plain(deploy.name), "bold") + style(
            f"  {_origin(deploy)}{', in part' if deploy.incomplete else ''}", "dim"
        )
        for command in deploy.commands:
            if place := command.location:
                yield (
                    f"  {style(plain(f'{session.workspace.shown(place.path)}:{place.line}'), 'blue')}: "
                    f"{plain(command.text)}"
                )
            policy = command.policy
            how = describe(policy) + (" (a guess)" if command.step.mode_guessed else "")
            how += "".join(
                f", {name} {value}"
                for name, value in (("namespace", policy.namespace), ("context", policy.context))
                if value
            )
            names = listing((each.name for each in command.changes), 10**9 if session.options.verbose else 4)
            yield "    " + style.wrap(plain(f"{how}: {names or 'nothing that is known'}"), 6)
        yield ""
    if unfollowed := [each for each in skipped if each.category in ("command", "kustomize", "limit")]:
        yield style("Not followed", "bold")
        yield from (f"  {plain(line)}" for line in skipped_lines(session, unfollowed))
        yield ""
    origins = [deploy.record.origin for deploy in deploys]
    kinds = listing(f"{origins.count(each)} {each}" for each in ("stated", "found", "guessed") if each in origins)
    yield style(f"{count(len(deploys), 'deploy')}{': ' + kinds if kinds else ''}.", "bold")
    if "guessed" in origins or unfollowed:
        yield style("Where this is wrong or incomplete, declare the deploys in .applylint.yaml.", "dim")
