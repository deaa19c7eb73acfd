"""Pruning deletes more than this deploy's own leftovers.

`kubectl apply --prune` deletes every object that has a last-applied annotation, matches the selector, and is not among
its files, whoever deployed it. With `--all` that includes Namespaces, despite `-n`. The selector also filters the
files, so an object without the label is not sent.

Helm, Argo CD and Flux delete what they no longer send. Where that takes a Namespace, a claim or a CRD, it is a warning.
It is an error where the object is only renamed or moved, or a pod still uses it.

## Bad

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {app: web}
```

```sh
# deploy.sh
kubectl apply --prune --all -f k8s/
```

## Good

```sh
# deploy.sh
kubectl apply --prune -l app=web -f k8s/
```

## Remedy

Prune by a label that only this deploy's objects carry, and that all of them do. Try it with `--dry-run=server`.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Change, Command, Deploy, Finding, Json, Severity, deploy_rule, listing, mapping

HELP = "prune by a label that only this command's objects carry, and try it first with `--dry-run=server`"


@deploy_rule(severity=Severity.WARNING, local=True)
def unsafe_prune(deploy: Deploy) -> Iterator[Finding]:
    for command in deploy.commands:
        if not command.policy.prune:
            continue
        dropped = {old.identity for old in deploy.dropped}
        for deletion in command.pruned:
            if deletion.identity in dropped or command.keeps_inventory:
                yield from _loses_something(command, deletion)
        if not command.keeps_inventory and (command.location or command.changes):
            yield from _too_wide(command, [deletion for deletion in command.pruned if deletion.identity not in dropped])
            yield from _filtered(command)


def _loses_something(command: Command, deletion: Change) -> Iterator[Finding]:
    """It is an error where the object is still in use, or goes as a side effect of an edit that means to keep it."""
    users = deletion.needed_by if command.keeps_inventory else []
    successors = (
        command.deploy.successors(deletion) if command.keeps_inventory and (users or _holds_data(deletion)) else []
    )
    message, at = (
        f"pruning deletes {deletion.name}" + (", and all that it holds" if _holds_data(deletion) else ""),
        None,
    )
    if successors:
        new = successors[0]
        at = new.at("metadata", "name")
        message += ", since it leaves the release" if new.name == deletion.name else f", as {new.name} takes its place"
    elif users:
        (user, field), *_ = users
        at, message = field.location, f"{message}, though {user.name} still uses it"
    if at or _holds_data(deletion):
        yield Finding(
            message,
            at=at or deletion.at(),
            related={"it was declared here": deletion.at() if deletion.root else None} | command.related,
            help=deletion.advise("keep"),
            severity=Severity.ERROR if at else None,
            change=deletion,
            of_change=True,
            assumes=[Assumption.AS_WRITTEN],
        )


def _too_wide(command: Command, strangers: list[Change]) -> Iterator[Finding]:
    """`strangers` are the objects that it prunes, though this commit has not taken them out."""
    policy, at = command.policy, command.location or command.changes[0].at()
    names, sent = (
        listing(stranger.name for stranger in strangers),
        {change.identity for change in command.deploy.changes},
    )
    own = [stranger for stranger in strangers if stranger.identity in sent]
    if policy.everything and strangers:
        yield Finding(f"`--prune --all` deletes {names}", at=at, help=HELP, severity=Severity.ERROR)
    elif policy.everything:
        reach = "" if policy.prune_kinds else ", and every applied Namespace"
        yield Finding(
            f"`--prune --all` deletes whatever else was ever applied to its namespaces{reach}", at=at, help=HELP
        )
    elif others := own or command.would_prune():
        yield Finding(
            f"`--prune -l {policy.selector}` deletes {listing(other.name for other in others)}, which the repository "
            "has elsewhere",
            at=at,
            related={f"{other.name} is declared here": other.at() for other in others[:2]},
            help=HELP,
            severity=Severity.ERROR if own else None,
        )
    elif strangers:
        # Without a base, objects that are labelled like its own may be just what the commit means to delete.
        own_labels = [_labels(change) for change in command.changes]
        are_alike = all(not _holds_data(stranger) and _labels(stranger) in own_labels for stranger in strangers)
        yield Finding(
            f"pruning deletes {names}, which these files do not have",
            at=at,
            help=HELP,
            severity=Severity.NOTE if are_alike and not command.deploy.has_base else None,
            of_change=True,
        )


def _filtered(command: Command) -> Iterator[Finding]:
    sent = {change.name for change in command.deploy.changes}
    if unsent := [manifest for manifest in command.filtered if f"{manifest.kind}/{manifest.name}" not in sent]:
        names = listing(f"{manifest.kind}/{manifest.name}" for manifest in unsent)
        yield Finding(
            f"`-l {command.policy.selector}` also filters the files, so {names} is never sent",
            at=unsent[0].at("metadata", "labels"),
            related=command.related,
            help="give it the label",
        )


def _holds_data(change: Change) -> bool:
    return change.loss is not None and change.loss.contents


def _labels(change: Change) -> Json:
    return mapping(change.field("metadata", "labels").written)
