"""The deploy succeeds, and the new pods cannot start.

Pod Security admission judges pods, and not the workloads that make them. So a workload that breaks its Namespace's
enforced level is stored, and then gets no new pod. Raising the level leaves running pods alone, until they are next
replaced. A forbidden value is an error. A missing one is a warning, since a mutating webhook may fill it in, and so is
what the last deploy had too, since the cluster may exempt it.

A rolling update keeps an old pod until a new one is ready. If both need a `ReadWriteOncePod` claim, each waits for the
other, which is an error. With `ReadWriteOnce` that happens only if the new pod lands on another node, which is a
warning. It is a note where the storage seems to be a node's own disk or a file share, and nothing where the pods are
bound to one node.

## Bad

```yaml
# k8s/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
```

```diff
# k8s/web.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
   selector: {matchLabels: {app: web}}
   template:
     metadata: {labels: {app: web}}
     spec:
       volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]
       containers:
         - name: web
           volumeMounts: [{name: data, mountPath: /data}]
-          image: example.com/web:1.0
+          image: example.com/web:1.1
```

## Good

```diff
# k8s/web.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
+  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}}
   selector: {matchLabels: {app: web}}
   template:
     metadata: {labels: {app: web}}
     spec:
       volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]
       containers:
         - name: web
           volumeMounts: [{name: data, mountPath: /data}]
-          image: example.com/web:1.0
+          image: example.com/web:1.1
```

## Remedy

Make the pods meet the level before you enforce it. `kubectl label --dry-run=server --overwrite namespace NAME
pod-security.kubernetes.io/enforce=restricted` lists the running pods that do not.

For a claim, have the old pods stop first, which means a short outage. `maxSurge: 0` with `maxUnavailable: 100%` does
that. So does `type: Recreate`, but server-side apply may refuse the switch to it. On a cluster of one node a
`ReadWriteOnce` claim does no harm, so ignore the finding there.
"""

from collections.abc import Iterator
from heapq import nlargest

from applylint.api import (
    Assumption,
    Change,
    Finding,
    Neighbour,
    Severity,
    Violation,
    count,
    entries,
    get,
    mapping,
    rule,
    seems_unattached,
    shares_a_node,
    spell,
    surges,
    violations,
)


@rule(severity=Severity.ERROR, verbs={"apply", "create", "replace", "patch"}, local=True)
def stuck_rollout(change: Change) -> Iterator[Finding]:
    if not change.built_in:
        return
    if change.kind == "Namespace":
        yield from _refused_elsewhere(change)
    elif change.pod_spec or change.policy.verb == "patch":
        yield from _refused_pods(change)
    if change.kind == "Deployment" and change.updates:
        # One edit mends them all.
        yield from nlargest(1, _contested_claims(change), key=lambda finding: finding.severity or 0)


def _refused_pods(change: Change) -> Iterator[Finding]:
    if (namespace := change.namespace_object) is None:
        return
    version, sender = change.deploy.kubernetes_version, namespace.change
    labelled = (sender.after if sender else None) or namespace.data
    if "/enforce" not in str(get(labelled, "metadata", "labels")) or not (
        found := violations(change.after, labelled, version)
    ):
        return
    if (change.runs_once and change.is_unchanged) or (sender and not sender.field(*found[0].label).known):
        return
    # A later command of the deploy may mend it.
    left = violations(change.deploy.writes_of(change)[-1].after, labelled, version)
    found = [violation for violation in found if violation in left and change.field(*violation.path).known]
    old = violations(change.before, sender.live if sender else labelled, version)
    new = [violation for violation in found if violation.path not in {before.path for before in old}]
    if not (new if change.policy.verb == "patch" else found):
        return
    first = min(new or found, key=lambda violation: (violation.is_missing, violation.depends_on_version))
    is_certain = bool(new) and not first.is_missing and change.field("spec", "replicas").after != 0
    yield Finding(
        _refusal(change.name, namespace.name, first, len(found) - 1),
        at=change.at(*first.path),
        related={"the level is set here": sender.at(*first.label) if sender else None},
        help=f"make the pods meet `{first.level}`, or enforce a lower level until they do",
        severity=None if is_certain else Severity.WARNING,
        field=first.path,
        change=change,
        of_change=bool(new) and change.prior != "none",
        assumes=[Assumption.SENT, Assumption.AS_WRITTEN, *[Assumption.KUBERNETES_VERSION] * first.depends_on_version],
    )


def _refused_elsewhere(change: Change) -> Iterator[Finding]:
    """A raised level also stops the workloads of other deploys, and those that only the snapshot has."""
    version, before, after = change.deploy.kubernetes_version, change.before, change.after
    if not change.updates or get(before, "metadata", "labels") == get(after, "metadata", "labels"):
        return
    for workload in change.referrers:
        data, sender = workload.data, workload.change
        if violations(data, before, version) or not (found := violations(data, after, version)):
            continue
        if sender and sender.deploy is not change.deploy:
            yield from _refused_pods(sender)
        elif not sender and data["kind"] not in ("Pod", "Job"):
            yield Finding(
                _refusal(workload.name, change.name, found[0], len(found) - 1),
                at=change.at(*found[0].label),
                help=f"make the pods meet `{found[0].level}` first. Only the cluster has {workload.name}",
                severity=Severity.WARNING,
                field=found[0].label,
                of_change=True,
            )


def _refusal(workload: str, namespace: str, first: Violation, others: int) -> str:
    field = spell(first.path).rpartition("template.")[2].removeprefix("spec.")
    more = f", and it fails on {count(others, 'more field')}" if others else ""
    return f"{namespace} enforces `{first.level}`, and refuses new pods of {workload}: `{field}` {first.demand}{more}"


def _contested_claims(change: Change) -> Iterator[Finding]:
    template = change.field("spec", "template")
    if not template.after or not get(template.after, "spec", "volumes") or template.before == template.after:
        return
    if change.action != "update" or not change.field("spec", "replicas").before or not surges(change.after or {}):
        return
    held = {get(volume, "persistentVolumeClaim", "claimName") for volume in entries(template.before, "spec", "volumes")}
    # A command such as `set image` has no manifest, so another write names the claim.
    for reference in (reference for write in change.deploy.writes_of(change) for reference in write.references):
        if reference.kind != "PersistentVolumeClaim" or reference.name not in held or not (claim := reference.target):
            continue
        modes = get(claim.data, "spec", "accessModes")
        if modes == ["ReadWriteOncePod"]:
            severity, outcome = Severity.ERROR, "never ends: the new pod"
        elif modes == ["ReadWriteOnce"] and not shares_a_node(mapping(template.after, "spec")):
            severity = Severity.NOTE if _seems_unattached(claim, change) else Severity.WARNING
            outcome = "hangs if the new pod lands on another node: it"
        else:
            continue
        yield Finding(
            f"the rollout of {change.name} {outcome} waits for {claim.name}, which an old pod keeps until then",
            at=reference.field.location,
            related={f"it is `{modes[0]}`": claim.change.at("spec", "accessModes") if claim.change else None},
            help="stop the old pods first, with `strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}}`",
            severity=severity,
            field=reference.field.path,
            of_change=True,
            assumes=[Assumption.SENT, Assumption.AS_WRITTEN],
        )


def _seems_unattached(claim: Neighbour, user: Change) -> bool:
    kinds = ("StorageClass", "PersistentVolume")
    return seems_unattached(claim.data, [other.manifest.data for other in user.deploy.changes if other.kind in kinds])
