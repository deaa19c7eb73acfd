"""A manifest saved from a cluster still has fields that the server set.

With a `resourceVersion` the first apply works and every later one is refused. A `uid` is refused on any other copy of
the object, and an allocated `clusterIP` wherever that address is taken or out of range. Blanks such as
`creationTimestamp: null` and `status: {}` do no harm.

## Bad

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  resourceVersion: "42"
```

## Good

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
```

## Remedy

Delete the fields; `--fix` does. If a custom resource was applied with its `resourceVersion`, also run
`kubectl apply set-last-applied` with the new file, or apply will try to clear the field and be refused.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Cause, Change, Field, Finding, Fix, Refusal, Severity, listing, rule

HARMS = {
    "resourceVersion": "every deploy after the first is refused",
    "uid": "it is refused wherever the object was made anew",
    "managedFields": "server-side apply refuses it",
    "clusterIP": "it is refused wherever that address is taken or out of range",
    "clusterIPs": "it is refused wherever that address is taken or out of range",
    "ownerReferences": "it is deleted wherever that owner is missing",
    "selector": "the server refuses to create the Job",
}


@rule(severity=Severity.WARNING, cause=Cause.EXPORTED, local=True)
def exported_fields(change: Change) -> Iterator[Finding]:
    refusals = [refusal for refusal in change.refusals if refusal.cause == "exported" or _is_taken(change, refusal)]
    exported = change.exported
    if any(refusal.path[:1] == ("spec",) and _is_taken(change, refusal) for refusal in refusals):
        addresses = (change.field("spec", name) for name in ("clusterIP", "clusterIPs"))
        exported += [field for field in addresses if field.written and field not in exported]
    if harmful := [field for field in exported if _does_harm(change, field)]:
        yield _finding(change, harmful, exported, refusals[0] if refusals else None)
        return
    for refusal in change.refused_for("exported"):
        yield Finding(
            f"{change.name} is refused: {refusal.reason}",
            at=change.at(*refusal.path),
            label="the last-applied annotation still has it",
            related=change.command.related,
            help="before the deploy, run `kubectl apply set-last-applied -f FILE` with this file, and delete nothing "
            "else in that step",
            severity=Severity.ERROR,
            field=refusal.path,
            of_change=True,
        )


def _finding(change: Change, harmful: list[Field], exported: list[Field], refusal: Refusal | None) -> Finding:
    first = next((field for field in harmful if refusal and field.path == refusal.path), harmful[0])
    names = listing(f"`{field.path[-1]}`" for field in harmful)
    first_step = (
        ""
        if change.built_in
        else ". If it was applied so, first run `kubectl apply set-last-applied` with the new file"
    )
    harm = "it is refused" if refusal else HARMS[str(first.path[-1])]
    is_own_address = first.allocated and change.prior == "snapshot" and first.before == first.written
    # A custom resource's version needs that first step, and a Job's labels or an owner need a human eye.
    is_fixable = (change.built_in or change.prior == "snapshot") and change.kind != "Job"
    is_fixable = is_fixable and change.field("metadata", "ownerReferences") not in harmful
    return Finding(
        f"{change.name} has the {names} of a live object, so {harm}",
        at=first.location,
        related=change.command.related,
        help=f"delete {names}{first_step}",
        severity=Severity.ERROR if refusal else Severity.NOTE if is_own_address else None,
        field=refusal.path if refusal else first.path,
        fix=Fix(f"delete {names}", [field.deletion() for field in exported if field.known]) if is_fixable else None,
        # A whole List is most likely a saved copy of a cluster.
        assumes=[Assumption.TOGETHER if change.manifest.in_list else Assumption.SENT],
    )


def _does_harm(change: Change, field: Field) -> bool:
    name = field.path[-1]
    if name in ("resourceVersion", "uid") and change.policy.verb == "create":
        return False
    return name in HARMS and field.known and (name != "managedFields" or change.policy.server_side)


def _is_taken(change: Change, refusal: Refusal) -> bool:
    """Whether the refusal is for a uid or an address that belonged to some other copy of the object."""
    if refusal.path[:2] not in (("spec", "clusterIP"), ("spec", "clusterIPs")):
        return refusal.path == ("metadata", "uid")
    address = change.field("spec", "clusterIP")
    # An address that was pinned, and is now edited, is an immutable field like any other.
    is_edited = change.updates and address.previous not in (None, address.written)
    return address.written not in (None, "", "None") and not is_edited
