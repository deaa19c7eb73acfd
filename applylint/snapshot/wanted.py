"""Which live objects a snapshot of some deploys should hold."""

from collections import defaultdict

from applylint.paths import text
from applylint.plan.autoscalers import KINDS
from applylint.plan.deploy import Deploy
from applylint.plan.prune import prunable_kinds
from applylint.snapshot.capture import Wanted

_CLUSTER_WIDE = {"Namespace", "PersistentVolume"}


def requests_for(deploys: list[Deploy]) -> list[Wanted]:
    """The objects that they send or drop, their CRDs, their namespaces' autoscalers, and what a prune would reach."""
    names: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    whole: set[tuple[str, str, str]] = set()
    definitions = set()
    for deploy in deploys:
        for change in (*deploy.changes, *deploy.dropped):
            group, kind, scope, name, _ = change.identity
            namespace = change.stated_namespace or ""
            if name:
                names[group, kind, namespace].add(name)
            if kind == "PersistentVolumeClaim" and (storage := text(change.manifest.data, "spec", "storageClassName")):
                names["storage.k8s.io", "StorageClass", ""].add(storage)
            if scope:
                whole.update((*autoscaler, namespace) for autoscaler in KINDS)
            if not change.schema.built_in and "." in group:
                definitions.add(f"{change.schema.plural}.{group}")
            if change.policy.prune and change.policy.tool == "kubectl" and not change.policy.applyset:
                kinds = (each for each in prunable_kinds(change.policy) if scope or each[1] in _CLUSTER_WIDE)
                whole.update((*each, "" if each[1] in _CLUSTER_WIDE else namespace) for each in kinds)
    requests = [Wanted(*scope, None, optional=scope not in names) for scope in sorted(whole)]
    requests += [Wanted(*scope, tuple(sorted(listed))) for scope, listed in sorted(names.items()) if scope not in whole]
    if definitions:
        requests.append(Wanted("apiextensions.k8s.io", "CustomResourceDefinition", "", tuple(sorted(definitions))))
    return requests
