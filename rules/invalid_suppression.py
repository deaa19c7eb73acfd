"""A suppression is malformed, or names no rule.

It hides nothing, so the finding that it was meant for is still reported.

## Bad

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  prefix:  # applylint: ignore[yaml-traps] meant to be left out
```

## Good

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  prefix:  # applylint: ignore[yaml-trap] meant to be left out
```

## Remedy

Write `# applylint: ignore[rule, rule] reason` or `# applylint: accept[rule] reason`. `applylint rules` lists the names.
"""

from collections.abc import Iterator

from applylint.api import Finding, Severity, Suppression, nearest, suppression_rule


@suppression_rule(severity=Severity.WARNING)
def invalid_suppression(suppression: Suppression) -> Iterator[Finding]:
    if not suppression.verb:
        yield Finding(
            "this comment suppresses nothing",
            at=suppression.location,
            help="write `# applylint: ignore[rule] reason`, or `accept[rule]`",
        )
    elif unknown := [name for name in suppression.rules if name not in suppression.known_rules]:
        meant = nearest(unknown[0], suppression.known_rules, 0.4)
        yield Finding(
            f"there is no rule `{unknown[0][:60]}`" + (f"; did you mean `{meant}`?" if meant else ""),
            at=suppression.location,
            help="`applylint rules` lists the names; a rule of your own needs its --rules in every run",
        )
