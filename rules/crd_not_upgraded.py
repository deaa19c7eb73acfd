"""A CRD in a chart's `crds/` folder changes, and the upgrade leaves the cluster's as it is.

Helm sends that folder only at the first install. The new operator then meets the old CRD, and the server drops the
new fields from its objects.

## Bad

```diff
# chart/crds/buckets.yaml
 apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: buckets.example.com}
 spec:
   group: example.com
   scope: Namespaced
-  names: {kind: Bucket, plural: buckets}
+  names: {kind: Bucket, plural: buckets, shortNames: [bk]}
   versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
```

```sh
# deploy.sh
helm upgrade --install shop ./chart
```

## Good

```sh
# deploy.sh
kubectl apply --server-side --force-conflicts -f chart/crds/
helm upgrade --install shop ./chart
```

## Remedy

Apply the folder with kubectl before the upgrade. Do not move a CRD between `crds/` and `templates/` to cure this: one
that leaves `templates/` is deleted, with every object of its kind.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Change, Finding, Severity, rule

CRD = "apiextensions.k8s.io/CustomResourceDefinition"


@rule(severity=Severity.WARNING, kinds={CRD}, verbs={"create"}, needs_prior=True, local=True)
def crd_not_upgraded(change: Change) -> Iterator[Finding]:
    is_install_only = change.policy.outside_release and change.policy.only_if_absent
    if is_install_only and change.would_change and not any(other.policy.verb != "create" for other in change.writers):
        yield Finding(
            f"{change.name} differs from the deployed one, and an upgrade never sends it",
            at=change.at(),
            related=change.command.related,
            help="before the upgrade, run `helm show crds CHART | kubectl apply --server-side --force-conflicts -f -`",
            assumes=[Assumption.AS_WRITTEN],
        )
