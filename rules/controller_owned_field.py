"""The file holds a blank for a field that a controller fills in.

Apply sends the blank each time, over what the controller wrote. Until the controller acts again, a webhook has no CA
bundle, an aggregated ClusterRole has no rules, or a Secret has no certificate. `rules: []` is a common idiom, and only
a note until a snapshot shows that it wipes something.

## Bad

```yaml
# k8s/api.yaml
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.example.com
  annotations: {cert-manager.io/inject-ca-from: default/api}
spec:
  caBundle: Cg==
  service: {name: api, namespace: default}
  group: example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
```

## Good

```yaml
# k8s/api.yaml
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.example.com
  annotations: {cert-manager.io/inject-ca-from: default/api}
spec:
  service: {name: api, namespace: default}
  group: example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
```

## Remedy

Leave the field out. The deploy that deletes it clears it one last time, unless you first take it out of the annotation
with `kubectl apply edit-last-applied`.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Field, Finding, Severity, is_unknown, listing, rule

BLANKS: tuple[object, ...] = ("", "Cg==", [])


@rule(severity=Severity.WARNING, verbs={"apply", "replace"}, cause=Cause.CONTROLLED, local=True)
def controller_owned_field(change: Change) -> Iterator[Finding]:
    is_settled = change.prior == "snapshot" and change.updates
    if is_settled:
        yield from _wiped(change)
    for filled in change.controller_fields:
        field = change.field(*filled.path)
        # With a snapshot, a risk is left only where the controller has yet to act.
        is_open = not is_settled or field.before in (None, *BLANKS)
        if is_open and not is_unknown(field.written) and not field.ignored and not change.policy.only_if_absent:
            yield _finding(change, field, filled.controller, Severity.WARNING if filled.requested else Severity.NOTE)


def _wiped(change: Change) -> Iterator[Finding]:
    paths = [difference.path for difference in change.differences if difference.before]
    paths += [refusal.path for refusal in change.refused_for("conflict")]
    for field in (change.field(*path) for path in paths):
        if not field.foreign:
            continue
        line, controller = _overwriting_line(change, field), listing(field.owners) or "a controller"
        is_blank = line.written in BLANKS or (line.written is None and isinstance(line.before, dict | list))
        is_controllers = field.path[-1] == "caBundle" or line.path in [own.path for own in change.controller_fields]
        if (is_blank or is_controllers) and not line.edited:
            yield _finding(change, line, controller, Severity.ERROR)._replace(field=field.path[: len(line.path)])
        elif not field.is_written and field.previous in BLANKS and change.client_side:
            yield Finding(
                f"deleting the blank {field.short} of {change.name} also clears what {controller} has filled in",
                at=field.location,
                related=change.command.related,
                help="just before this is deployed, take it out with "
                f"`kubectl apply edit-last-applied {change.target}`",
                field=field.path,
                of_change=True,
            )


def _overwriting_line(change: Change, field: Field) -> Field:
    """The field itself where the manifest has it, or else the map or list around it."""
    if change.kind == "Secret" and (clear := change.field("stringData", *field.path[1:])).is_written:
        return clear
    while not field.is_written:
        field = field.parent
    return field


def _finding(change: Change, field: Field, controller: str, severity: Severity) -> Finding:
    outcome = "is refused, in conflict with" if change.refused_for("conflict") else "overwrites"
    help = "leave the field out of the file"
    if change.client_side:
        help = (
            "leave the field out. To spare it one last clearing, first take it out with "
            f"`kubectl apply edit-last-applied {change.target}`"
        )
    return Finding(
        f"each deploy of {change.name} {outcome} the {field.short} that {controller} fills in",
        at=field.location,
        related=change.command.related,
        help=help,
        severity=severity,
        field=field.path,
    )
