"""Client-side apply copies a Secret's `stringData` into an annotation, in clear text.

Tools that mask a Secret's `data` often show its metadata, and with it the last-applied annotation.

## Bad

```yaml
# k8s/login.yaml
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: demo}
```

## Good

```sh
# deploy.sh
kubectl apply --server-side -f k8s/
```

## Remedy

Apply Secrets server-side. An annotation that is already there stays until you delete it.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Finding, Severity, mapping, rule


@rule(severity=Severity.NOTE, kinds={"core/Secret"}, cause=Cause.CLEAR_TEXT, local=True)
def secret_in_annotation(change: Change) -> Iterator[Finding]:
    clear_text = change.field("stringData")
    if (change.client_side or change.policy.save_config) and any(mapping(clear_text.written).values()):
        yield Finding(
            f"the `stringData` of {change.name} is copied in clear text into its last-applied annotation",
            at=clear_text.location,
            related=change.command.related,
            help=f"{change.advise('apply-server-side')}, and delete the annotation if it is already there",
            field=clear_text.path,
        )
