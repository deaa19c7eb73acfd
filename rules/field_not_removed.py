"""A field is deleted from the file, and stays in the cluster.

The deploy succeeds, and the cluster then differs from a fresh one. Under server-side apply a field stays while another
manager owns it too, which includes the deploy's own former name. The server also keeps what it counts as allocated,
such as `clusterIP: None`.

## Bad

```diff
# k8s/service.yaml
 apiVersion: v1
 kind: Service
 metadata: {name: web}
 spec:
-  clusterIP: None
   ports: [{port: 80}]
```

## Good

```diff
# k8s/service.yaml
 apiVersion: v1
 kind: Service
-metadata: {name: web}
+metadata: {name: web-balanced}
 spec:
-  clusterIP: None
   ports: [{port: 80}]
```

## Remedy

Delete the field in the cluster too, with a JSON patch. A headless Service cannot change: add one under a new name.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Cause, Change, Field, Finding, Path, Severity, listing, rule

# These get one finding for all their entries. Other fields stay apart, since another rule may explain one of them.
COLLECTIONS = (("labels",), ("annotations",), ("env",))
HEADLESS = (
    "a headless Service stays headless: add one under a new name, move its clients over, and then delete this one"
)


@rule(severity=Severity.WARNING, verbs={"apply"}, needs_prior=True, cause=Cause.LEFTOVER, local=True)
def field_not_removed(change: Change) -> Iterator[Finding]:
    groups: dict[Path, list[Field]] = {}
    for field in change.leftovers:
        # That the server holds on to an address or a port is what its users want.
        if not field.ignored and (_is_headless(field) or not field.allocated):
            groups.setdefault(field.parent.path if field.parent.path[-1:] in COLLECTIONS else field.path, []).append(
                field
            )
    for field, *others in groups.values():
        owners = listing(manager for manager in field.managers if manager != change.manager)
        value = "" if isinstance(field.after, dict | list) else f" = {field.show(field.after)}"
        help = f"after the deploy, delete it in the cluster too, with `kubectl edit {change.target}`"
        if _is_headless(field):
            help = HEADLESS
        yield Finding(
            f"{change.name} keeps {field.short}{f' and {len(others)} more' if others else value}, though the "
            "file no longer has it",
            at=field.location,
            label=f"{owners} still owns it" if owners and change.policy.server_side else "",
            related={"the last deploy set it here": field.previous_location} | change.command.related,
            help=help,
            field=field.path,
            assumes=[] if _is_headless(field) else [Assumption.VERB],
        )


def _is_headless(field: Field) -> bool:
    return field.path == ("spec", "clusterIP") and field.after == "None"
