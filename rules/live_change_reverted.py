"""The deploy undoes a change that someone made in the cluster.

Apply sends every field in the file, edited or not. A hotfix made with `kubectl set image`, `scale` or `edit` lasts
only until the next deploy. This rule needs a snapshot.

## Bad

```yaml
# live.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data": {"limit": "10"}}'}
data: {limit: "50"}
```

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {limit: "10"}
```

## Good

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {limit: "50"}
```

## Remedy

Copy the live value into the file, or accept the finding if the change is meant to be undone.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Finding, Severity, listing, rule


@rule(severity=Severity.ERROR, verbs={"apply"}, needs_prior=True, cause=Cause.OVERWRITTEN, local=True)
def live_change_reverted(change: Change) -> Iterator[Finding]:
    if change.prior != "snapshot" or change.earlier or change.action == "recreate":
        return
    for difference in change.differences:
        line = field = change.field(*difference.path)
        if change.kind == "Secret" and not field.is_written:
            line = change.field("stringData", *field.path[1:])
        severity = Severity.WARNING
        if difference.before is None:
            if line.edited is not False or not line.is_written or difference.swapped:
                continue
            message = f"puts back {field.short} of {change.name}, which was deleted in the cluster"
        elif field.foreign and line.is_written:
            old, new = difference.before, line.written if difference.after is None else difference.after
            direction = "back from" if line.edited is False else "from"
            message = f"sets {field.short} of {change.name} {direction} {field.show(old)} to {field.show(new)}"
            # Editing the same line is how a hotfix is superseded, and undoing drift is what a GitOps tool is for.
            if line.edited:
                severity = Severity.NOTE
            elif line.edited is False and not change.command.reconciles:
                severity = Severity.ERROR
        elif field.foreign and not field.sent_before and not field.dependent:
            message = f"removes {field.short} from {change.name}, which was added in the cluster"
        else:
            continue
        yield Finding(
            f"the deploy {message}",
            at=line.location,
            label=f"changed in the cluster by {listing(field.owners)}" if field.owners else "",
            related=change.command.related,
            help="bring the file in line with the cluster, or ask whoever made the change",
            severity=severity,
            field=field.path,
        )
