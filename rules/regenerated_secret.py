"""A chart draws a new value for a Secret at each deploy.

A database that was set up with the first password does not know the second. A `lookup` of the live Secret keeps the
value under `helm upgrade`, but finds nothing under `helm template`, which is how Argo CD renders.

## Bad

```yaml
# chart/templates/login.yaml
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {password: {{ .Values.password | default (randAlphaNum 24) | b64enc }}}
```

```sh
# deploy.sh
helm upgrade --install shop ./chart
```

## Good

```sh
# deploy.sh
helm upgrade --install shop ./chart --set password="$PASSWORD"
```

## Remedy

Give the chart the value that is live now, or have it use a Secret that is made elsewhere.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Change, Finding, Severity, listing, rule

# A webhook's certificate is made anew together with the bundle that trusts it.
CERTIFICATE = (".crt", ".key", ".pem", "cert", "ca")


@rule(severity=Severity.WARNING, kinds={"core/Secret"}, verbs={"apply", "replace"}, local=True)
def regenerated_secret(change: Change) -> Iterator[Finding]:
    if drawn := [field for field in change.drawn if not field.ignored and not change.policy.only_if_absent]:
        keys = [str(field.path[-1]) for field in drawn]
        yield Finding(
            f"each deploy draws a new {listing(f'`{key}`' for key in keys)} for {change.name}",
            at=drawn[0].location,
            related=change.command.related,
            help="give the chart the value that is live now, or have it use a Secret that is made elsewhere",
            severity=Severity.NOTE if any(key.endswith(CERTIFICATE) for key in keys) else None,
            assumes=[Assumption.COMMAND],
        )
