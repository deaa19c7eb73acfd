"""An example Secret or ConfigMap is deployed over the real one.

kubectl applies every `.yaml` file in a folder, whatever the rest of its name says. A sample with `REPLACE_ME` in it
overwrites the values that someone set in the cluster.

## Bad

```yaml
# k8s/login.example.yaml
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: REPLACE_ME}
```

## Good

```sh
# deploy.sh
sed "s/REPLACE_ME/$PASSWORD/" k8s/login.example.yaml | kubectl apply -f -
```

## Remedy

Move the sample out of the deployed folder, or end its name with something that kubectl does not read, such as
`.yaml.example`. If the deploy prunes, first make sure that it will not delete the real object.
"""

import re
from base64 import b64decode
from collections.abc import Iterator

from applylint.api import Assumption, Cause, Change, Field, Finding, Severity, listing, mapping, rule

SAMPLE_NAME = (
    r"(?i)(?:^|[/._-])(?:example|sample|template|dist|dummy)\.(?:ya?ml|json)$|(?:^|/)(?:example|sample)[._-][^/]*$"
)
BLANK = (
    r"(?i)\W*(?:(?:replace|change|fill|set)[ _-]?(?:me|this|it|in|with)\b.*|placeholder|todo|tbd|fixme|x{3,}|"
    r"(?:your|insert|enter)[ _-].*|.*[ _-]here)\W*|<[\w -]+>"
)


@rule(
    severity=Severity.WARNING,
    kinds={"core/Secret", "core/ConfigMap"},
    verbs={"apply", "replace"},
    cause=Cause.PLACEHOLDER,
    local=True,
)
def placeholder_applied(change: Change) -> Iterator[Finding]:
    if change.policy.only_if_absent or not change.manifest.text:
        return
    sections = [change.field("data"), change.field("stringData")]
    fields = [section.child(name) for section in sections for name in mapping(section.written)]
    blanks = [field for field in fields if _is_blank(change, field) and field.known]
    is_sample = bool(fields and re.search(SAMPLE_NAME, change.root) and change.command.folders)
    is_sample = is_sample and all(field.known for field in fields)
    if not blanks and not (is_sample and change.kind == "Secret"):
        return
    overwrites = change.prior == "snapshot" and any(field.before not in (None, field.written) for field in blanks)
    keys = listing(f"`{field.path[-1]}`" for field in blanks or fields)
    yield Finding(
        f"each deploy writes {'a placeholder' if blanks else 'sample values'} over {keys} of {change.name}",
        at=(blanks or fields)[0].location,
        related=change.command.related,
        help="move the sample out of what is deployed, or have the deploy fill it in",
        severity=None if is_sample or overwrites or change.kind == "Secret" else Severity.NOTE,
        assumes=[Assumption.VERB],
    )


def _is_blank(change: Change, field: Field) -> bool:
    value = field.written
    if not isinstance(value, str) or len(value) > 120:
        return False
    is_encoded = change.kind == "Secret" and field.path[0] == "data"
    if is_encoded and re.fullmatch(r"(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2})+", value):
        value = b64decode(value + "==").decode(errors="replace")
    return re.fullmatch(BLANK, value.strip().replace("_", " ")) is not None
