"""A CRD drops a version that objects may still be stored in, and is refused.

The server lists every version that has ever been the storage version in `status.storedVersions`, and refuses a CRD
that lacks one of them, even if there are no objects.

## Bad

```diff
# k8s/crd.yaml
 apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: buckets.example.com}
 spec:
   group: example.com
   scope: Namespaced
   names: {kind: Bucket, plural: buckets}
   versions:
-    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
+    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
```

## Good

```diff
# k8s/crd.yaml
 apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: buckets.example.com}
 spec:
   group: example.com
   scope: Namespaced
   names: {kind: Bucket, plural: buckets}
   versions:
-    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
+    - {name: v1alpha1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
+    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
```

## Remedy

Keep the old version with `storage: false`. Write every object again, take the version out of `status.storedVersions`,
and drop it in a later deploy.
"""

from collections.abc import Iterator

from applylint.api import Change, Finding, Severity, rule


@rule(severity=Severity.ERROR, kinds={"apiextensions.k8s.io/CustomResourceDefinition"}, needs_prior=True, local=True)
def stored_version_removed(change: Change) -> Iterator[Finding]:
    for refusal in change.refused_for("stored-version"):
        versions = change.field("spec", "versions")
        yield Finding(
            f"{change.name} is refused: {refusal.reason}",
            at=versions.location,
            related={"the last deploy had it here": versions.previous_location} | change.command.related,
            help="keep the old version with `storage: false` until every object has been written again and it is "
            "out of `status.storedVersions`",
            field=versions.path,
        )
