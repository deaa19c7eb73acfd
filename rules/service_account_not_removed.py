"""Deleting `serviceAccountName` leaves the pods on the old account.

The server copies the name into the deprecated `serviceAccount`, and copies it back when `serviceAccountName` is
cleared. The pods keep the account's permissions, or stop starting once the account is deleted. For the same reason,
editing the deprecated field alone changes nothing.

## Bad

```diff
# k8s/web.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
   # ...
   template:
     spec:
-      serviceAccountName: deployer
       restartPolicy: Always
```

## Good

```diff
# k8s/web.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
   # ...
   template:
     spec:
-      serviceAccountName: deployer
+      serviceAccountName: default
       restartPolicy: Always
```

## Remedy

Write `serviceAccountName: default`.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Finding, Severity, rule


@rule(severity=Severity.WARNING, verbs={"apply"}, needs_prior=True, cause=Cause.COPIED_BY_SERVER, local=True)
def service_account_not_removed(change: Change) -> Iterator[Finding]:
    if not change.built_in:
        return
    for name in change.find("serviceAccountName", change.after or {}):
        alias = name.parent.child("serviceAccount")
        wanted = alias.written or "default"
        if name.written or name.after == wanted or not (name.sent_before or alias.sent_before) or not alias.known:
            continue
        old_place = name.previous_location or alias.previous_location
        yield Finding(
            f"the pods of {change.name} keep the service account {name.show(name.after)}",
            at=alias.location,
            label="the server copies it back from its other spelling",
            related={"the last deploy set it here": old_place} | change.command.related,
            help=f"write `serviceAccountName: {wanted}`",
            field=name.path if name.sent_before else alias.path,
        )
