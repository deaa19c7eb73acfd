"""`replace` drops fields that the file does not have.

`replace` stores the file as the whole object. What a controller or a person added is lost, and a missing field returns
to its default: a workload that leaves `replicas` to its autoscaler goes to one pod. Only a known loss is reported.

## Bad

```yaml
# k8s/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
# ...
```

```sh
# deploy.sh
kubectl replace -f k8s/
kubectl autoscale deployment web --min=2 --max=9
```

## Good

```sh
# deploy.sh
kubectl apply -f k8s/
kubectl autoscale deployment web --min=2 --max=9
```

## Remedy

Deploy with `kubectl apply`. Leave the manifest unchanged for the first apply, which records what later ones may delete.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Field, Finding, Severity, listing, rule

# People rarely delete these from a file, so a missing one was most likely never in it.
SET_BY_OTHERS = ("finalizers", "ownerReferences", "annotations", "replicas", "nodePort", "externalIPs")


@rule(severity=Severity.ERROR, verbs={"replace"}, cause=Cause.REPLACED, local=True)
def replace_drops_fields(change: Change) -> Iterator[Finding]:
    # Nobody edits a Job in the cluster, and forcing is how it is run again.
    if change.policy.force and change.runs_once:
        return
    replicas = change.field("spec", "replicas")
    if not replicas.is_written and not replicas.ignored and replicas.shape == "integer":
        for autoscaler in change.autoscalers[:1]:
            yield Finding(
                f"each `replace` takes {change.name} to 1 pod, the default for a missing `replicas`",
                at=replicas.location,
                label=f"the cluster runs {replicas.before} now"
                if change.prior == "snapshot" and replicas.before
                else "",
                related=autoscaler.related | change.command.related,
                help=change.advise("stop-replacing"),
                severity=Severity.WARNING if change.command.fallback else None,
                field=replicas.path,
                assumes=autoscaler.assumes,
            )
    if change.prior == "snapshot":
        fields = (change.field(*difference.path) for difference in change.differences if difference.before is not None)
        lost = [field for field in fields if _is_loss(change, field) and not (field == replicas and change.autoscalers)]
        # Variables have a rule of their own, whose finding must not take the other losses with it.
        yield from _losses(change, [field for field in lost if "env" not in field.path])
        yield from _losses(change, [field for field in lost if "env" in field.path])


def _is_loss(change: Change, field: Field) -> bool:
    if field.path[-1] == "nodePort" and not field.sent_before:
        # A renamed port gets a new number, and the old one has no owner.
        return not field.is_written and change.field("spec", "type").written in ("NodePort", "LoadBalancer")
    if field.edited or field.foreign is not None:
        return not field.edited and bool(field.foreign)
    # Where nobody is known to have written it, a field that the file has is taken to be edited on purpose.
    return field.after is None or (not field.is_written and field.path[0] != "data")


def _losses(change: Change, lost: list[Field]) -> Iterator[Finding]:
    if not lost:
        return
    if any(field.foreign for field in lost):
        severity = Severity.ERROR
    elif change.kind == "ServiceAccount" or any(name in field.path for field in lost for name in SET_BY_OTHERS):
        severity = Severity.WARNING
    else:
        severity = Severity.NOTE
    help = change.advise("stop-replacing")
    if all(field.is_written for field in lost):
        help = "bring the file in line with the cluster, or ask whoever made the change"
    values = listing((f"{field.short} ({field.show(field.before)})" for field in lost), 3)
    owners = listing(owner for field in lost for owner in field.owners)
    yield Finding(
        f"`replace` makes {change.name} lose {values}",
        at=lost[0].location,
        label=f"set by {owners}" if owners else "",
        related=change.command.related,
        help=help,
        severity=severity,
        field=lost[0].path,
        of_change=True,
    )
