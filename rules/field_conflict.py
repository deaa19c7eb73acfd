"""Server-side apply is refused, because another manager owns a field that it changes.

Nothing of the object is updated. The other manager may be a person's `kubectl set image`, a controller, or the
deploy's own past: after `create` or client-side apply, even an unchanged file conflicts wherever the server respelled
a value, as it does `1000m`.

## Bad

```diff
# k8s/settings.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: settings}
-data: {limit: "10"}
+data: {limit: "20"}
```

```diff
# deploy.sh
-kubectl create -f k8s/
+kubectl apply --server-side -f k8s/
```

## Good

```diff
# deploy.sh
-kubectl create -f k8s/
+kubectl apply --server-side --force-conflicts -f k8s/
```

## Remedy

If the other manager is right, write its value or leave the field out. If the file is, deploy once with
`--force-conflicts`.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Finding, Severity, listing, rule


@rule(severity=Severity.ERROR, verbs={"apply"}, needs_prior=True, cause=Cause.CONFLICT, local=True)
def field_conflict(change: Change) -> Iterator[Finding]:
    conflicts = change.refused_for("conflict")
    for manager in dict.fromkeys(conflict.manager for conflict in conflicts):
        fields = [change.field(*conflict.path) for conflict in conflicts if conflict.manager == manager]
        first, own_writes = fields[0], change.deploy.writes_of(change)
        if any(write.policy.verb == "patch" and write.manager == manager for write in own_writes):
            help = (
                "this deploy's own later command takes it each time. Put that value into the file, or always "
                "pass `--force-conflicts`"
            )
        elif manager not in first.owners:
            help = (
                "that manager is an earlier way of deploying this file. Deploy once with the file unchanged and "
                "`--force-conflicts`"
            )
        else:
            help = (
                "write the cluster's value, or leave the field out. If the file is right, deploy once with "
                "`--force-conflicts`"
            )
        names = listing((field.short for field in fields), 3)
        yield Finding(
            f"{change.name} is refused: {names} belongs to the manager {manager}",
            at=first.location,
            label=f"the cluster has {first.show(first.before)}",
            related=change.command.related,
            help=help,
            field=first.path,
        )
