"""A suppression hides nothing.

An `accept` is spent once the base has it, so that it cannot hide the next change; `--fix` deletes it. An `ignore` that
hides nothing is never deleted for you, since a run with a snapshot may need it.

## Bad

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap  # applylint: ignore[yaml-trap] the port is quoted now
metadata: {name: settings}
```

## Good

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
```

## Remedy

Delete the comment.
"""

from collections.abc import Iterator

from applylint.api import Finding, Fix, Severity, Suppression, suppression_rule


@suppression_rule(severity=Severity.NOTE)
def unused_suppression(suppression: Suppression) -> Iterator[Finding]:
    if not set(suppression.rules) <= set(suppression.known_rules):
        return
    if suppression.spent:
        yield Finding(
            f"`accept[{', '.join(suppression.rules)}]` is spent: the base has it, so its change has been let through",
            at=suppression.location,
            help="delete it; to accept another change, give a new reason",
            fix=Fix("delete the spent comment", [suppression.removal]),
        )
    elif suppression.verb == "ignore" and suppression.idle:
        yield Finding(
            f"`ignore[{', '.join(suppression.idle)}]` hides nothing in this run",
            at=suppression.location,
            help="delete it, unless a run with a snapshot or another base needs it",
        )
