"""The deploy writes an object that Helm, an operator or a GitOps tool manages.

The apply succeeds and leaves the other manager in place. Its next pass undoes the change, or fails with a conflict.
That needs a snapshot to see. Helm refuses a whole upgrade where one of its objects exists and is not the release's.

## Bad

```yaml
# live.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {meta.helm.sh/release-name: shop}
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
metadata: {name: extra-settings}
data: {limit: "10"}
```

## Remedy

Make the change where the manager takes its input: the chart's values, the operator's custom resource, or the
repository that it syncs.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Cause, Change, Finding, Severity, rule


@rule(severity=Severity.WARNING, verbs={"apply", "replace"}, needs_prior=True, cause=Cause.MANAGED, local=True)
def foreign_manager(change: Change) -> Iterator[Finding]:
    for refusal in change.refused_for("not-owned"):
        yield Finding(
            f"the whole upgrade is refused, for {change.name}: {refusal.reason}",
            at=change.at("metadata", "name"),
            related=change.command.related,
            help=change.advise("adopt"),
            severity=Severity.ERROR,
            assumes=[Assumption.COMMAND],
        )
    if change.prior != "snapshot" or not (manager := change.managed_by or change.synced_by):
        return
    if change.refused_for("conflict"):
        outcome, severity = "so this apply fails with a conflict", Severity.ERROR
    else:
        # Adding fields of one's own, server-side, is how an object is meant to be shared.
        only_adds = change.policy.server_side and all(difference.before is None for difference in change.differences)
        outcome, severity = (
            "whose next pass will undo this deploy or fail",
            Severity.NOTE if only_adds else Severity.WARNING,
        )
    # Such a file may be the very one that the manager is given.
    may_be_its_input = not change.managed_by or change.is_unchanged
    yield Finding(
        f"{change.name} belongs to {manager}, {outcome}",
        at=change.at("metadata", "name"),
        related=change.command.related,
        help=f"make the change through {manager}, and take the object out of this deploy",
        severity=severity,
        of_change=False,
        assumes=[Assumption.VERB] if may_be_its_input else [],
    )
