"""A StatefulSet is renamed, so its pods start on new, empty claims.

The claims of a StatefulSet are named after it. The old ones stay in the cluster with their data, and nothing uses them.

## Bad

```diff
# k8s/database.yaml
 apiVersion: apps/v1
 kind: StatefulSet
-metadata: {name: shop-db}
+metadata: {name: db}
 spec:
   volumeClaimTemplates:
     - metadata: {name: data}
       spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
   # ...
```

## Good

```yaml
# k8s/database.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shop-db}
spec:
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  # ...
```

## Remedy

Keep the name. To rename it after all, first make claims with the new names, `TEMPLATE-NAME-0` and so on, and copy the
data into them.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Change, Deploy, Finding, Severity, deploy_rule, entries, text


@deploy_rule(severity=Severity.WARNING, local=True)
def claims_abandoned(deploy: Deploy) -> Iterator[Finding]:
    pruned = [deletion for command in deploy.commands for deletion in command.pruned]
    gone = {old.identity: old for old in (*pruned, *deploy.dropped) if old.kind == "StatefulSet"}
    for old in gone.values():
        for new in deploy.successors(old):
            if shared := [name for name in _claim_templates(old) if name in _claim_templates(new)]:
                before, after = (f"{shared[0]}-{change.identity.name}-0" for change in (old, new))
                yield Finding(
                    f"{new.name} takes the place of {old.name}, and starts with empty claims",
                    at=new.at("metadata", "name"),
                    label=f"its pods ask for `{after}`, and the data is in `{before}`",
                    related=new.command.related,
                    help="keep the old name, or first copy the data into claims with the new names",
                    change=new,
                    of_change=True,
                    assumes=[Assumption.SENT],
                )


def _claim_templates(change: Change) -> list[str]:
    templates = entries(change.field("spec", "volumeClaimTemplates").written)
    return [text(template, "metadata", "name") for template in templates]
