"""An object is sent before the Namespace, the CRD or the other object that it needs.

kubectl sends files in name order, and looks up every kind before it creates anything. So on a new cluster an object
ahead of its Namespace is refused, and so is a custom resource in the same command as its CRD, whichever comes first. A
second run passes, which hides the fault until the next new cluster.

Helm and Argo CD wait for a hook, and Argo CD for each wave, before they send what comes after it. A pod there that
needs a later ConfigMap, Secret, claim or account never starts, and the deploy gets no further. That is an error where
the object, or its key, is new.

## Bad

```yaml
# k8s/account.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
```

```yaml
# k8s/namespace.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop}
```

## Good

```sh
# deploy.sh
kubectl apply -f k8s/namespace.yaml
kubectl apply -f k8s/
```

## Remedy

Apply Namespaces and CRDs with an earlier command, and `kubectl wait --for=condition=Established` for the CRDs.
Make what a hook needs a hook too, with a lower weight or wave.
"""

from collections.abc import Iterator

from applylint.api import Assumption, Change, Deploy, Finding, Severity, deploy_rule, listing


@deploy_rule(severity=Severity.WARNING, local=True)
def apply_order(deploy: Deploy) -> Iterator[Finding]:
    for change in deploy.changes:
        if change.command.keeps_inventory:
            yield from _waits_for_later_object(change)
    waiting: dict[Change, list[Change]] = {}
    for change in deploy.changes:
        if change.policy.verb in ("apply", "create"):
            for maker in change.late_prerequisites:
                waiting.setdefault(maker, []).append(change)
    for maker, changes in waiting.items():
        first = changes[0]
        at, when, help = first.at("metadata", "namespace"), "before", f"apply {maker.name} with an earlier command"
        if maker.kind != "Namespace":
            at, when = first.at(), "in the same command as" if maker.command is first.command else "before"
            help += f", then run `kubectl wait --for=condition=Established crd/{maker.manifest.name}`"
        # A script that sends it again, or expects a failure, knows about this.
        is_retried = first.command.tolerated or deploy.writes_of(first)[-1].command is not first.command
        yield Finding(
            f"a new cluster refuses {listing((change.name for change in changes), 2)}, sent {when} {maker.name}",
            at=at,
            related={f"{maker.name} is declared here": maker.at()} | first.command.related,
            help=help,
            severity=Severity.NOTE if is_retried or maker.exists else None,
            change=maker,
            assumes=[Assumption.COMMAND, Assumption.COMPLETE],
        )


def _waits_for_later_object(change: Change) -> Iterator[Finding]:
    late = [reference for reference in change.references if not reference.optional and reference.comes_too_late]
    if not late or (change.is_unchanged and change.runs_at_upgrade):
        return
    first = next((reference for reference in late if reference.is_met_already is False), late[0])
    # What an earlier deploy has left is of no use to a hook that only an install runs.
    is_met = first.is_met_already if change.runs_at_upgrade else None
    if is_met is not False and not change.runs_at_install:
        return
    assert first.provider
    wanted, sent = f"{first.kind}/{first.name}", first.provider.name
    yield Finding(
        f"{'the deploy' if is_met is False else 'a first deploy'} stalls at {change.name}, whose pods need {wanted} "
        f"before {'that' if sent == wanted else sent} is sent",
        at=first.field.location,
        related={f"{sent} is declared here": first.provider.location} | change.command.related,
        help=f"send {sent} earlier, as a hook or in a lower wave, or deploy it in a commit of its own first",
        severity={False: Severity.ERROR, None: Severity.WARNING, True: Severity.NOTE}[is_met],
        field=first.field.path,
        change=change,
        of_change=is_met is False,
        assumes=[Assumption.AS_WRITTEN],
    )
