"""A kustomization cannot be built, so nothing of it is deployed.

A file that it names is missing, a patch has no target, two resources share a name, or it includes itself. A missing
file that the base lacked too may be made at deploy time, and is only a note.

## Bad

```yaml
# k8s/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
```

```yaml
# k8s/kustomization.yaml
resources: [settings.yaml]
patches:
  - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: setings}, data: {region: north}}'
```

```sh
# deploy.sh
kubectl apply -k k8s/
```

## Good

```yaml
# k8s/kustomization.yaml
resources: [settings.yaml]
patches:
  - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {region: north}}'
```

## Remedy

Correct the entry. `kustomize build` shows the same fault.
"""

import re
from collections.abc import Iterator

from applylint.api import Deploy, Finding, Severity, deploy_rule


@deploy_rule(severity=Severity.ERROR)
def broken_kustomization(deploy: Deploy) -> Iterator[Finding]:
    for command in deploy.commands:
        # Later faults often follow from the first.
        for reason, place in command.load.failures[:1]:
            missing = deploy.missing_inputs
            # A file of secrets may be kept out of git from now on.
            if any(was_there and not re.search(r"(?i)\.env|secret", path) for path, was_there in missing.items()):
                severity = Severity.ERROR
            elif missing or command.step.rewrites or command.load.skipped:
                severity = Severity.NOTE
            else:
                severity = Severity.WARNING if command.step.mode_guessed else Severity.ERROR
            yield Finding(
                f"kustomize cannot build this: {reason}",
                at=place,
                related=command.related,
                help="correct the entry; `kustomize build` shows the same fault",
                severity=severity,
            )
