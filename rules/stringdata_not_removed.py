"""A key deleted from `stringData` stays in the Secret.

The server stores `stringData` under `data`. Apply then deletes the key from `stringData`, which no longer exists, and
the old value lives on. Server-side apply does the same.

## Bad

```diff
# k8s/login.yaml
 apiVersion: v1
 kind: Secret
 metadata: {name: login}
 stringData:
   password: demo
-  old-password: demo
```

## Good

```diff
# k8s/login.yaml
 apiVersion: v1
 kind: Secret
 metadata: {name: login}
 data:
   password: ZGVtbw==
-  old-password: ZGVtbw==
```

## Remedy

Delete the key in the cluster with `kubectl patch`, and prefer `data` in files.
"""

import json
from collections.abc import Iterator

from applylint.api import Cause, Change, Finding, Severity, listing, mapping, rule


@rule(
    severity=Severity.WARNING,
    kinds={"core/Secret"},
    verbs={"apply"},
    needs_prior=True,
    cause=Cause.COPIED_BY_SERVER,
    local=True,
)
def stringdata_not_removed(change: Change) -> Iterator[Finding]:
    stored, clear = change.field("data"), change.field("stringData")
    unwritten = (key for key in mapping(stored.after) if not stored.child(key).is_written)
    if kept := [key for key in unwritten if clear.child(key).sent_before and not clear.child(key).is_written]:
        first, patch = clear.child(kept[0]), json.dumps({"data": dict.fromkeys(kept)}, separators=(",", ":"))
        yield Finding(
            f"{change.name} keeps {listing(f'`{key}`' for key in kept)}, though `stringData` no longer has it",
            at=first.location,
            related={"the last deploy set it here": first.previous_location} | change.command.related,
            help=f"after the deploy, delete it with `kubectl patch {change.target} -p '{patch}'`",
            field=("data", kept[0]),
        )
