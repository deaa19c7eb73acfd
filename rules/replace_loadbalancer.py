"""A LoadBalancer Service is sent with `replace`.

`replace` keeps the cluster IP, the node ports and the status. It drops `externalIPs`, `loadBalancerIP`, and the
annotations, labels and finalizers that the cloud's controller added, and a renamed port gets a new node port. With
`--force` the Service is deleted and made anew, so the load balancer and its address go. Argo CD's `Replace=true`
counts too.

## Bad

```yaml
# k8s/service.yaml
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  ports: [{port: 80}]
```

```sh
# deploy.sh
kubectl replace -f k8s/
```

## Good

```sh
# deploy.sh
kubectl apply -f k8s/
```

## Remedy

Deploy with `kubectl apply`. Leave the manifest unchanged for the first apply, which records what later ones may delete.
"""

from collections.abc import Iterator

from applylint.api import Cause, Change, Finding, Severity, listing, rule


@rule(severity=Severity.ERROR, kinds={"core/Service"}, verbs={"replace"}, cause=Cause.LOAD_BALANCER_RESET, local=True)
def replace_loadbalancer(change: Change) -> Iterator[Finding]:
    service_type = change.field("spec", "type")
    if service_type.written != "LoadBalancer":
        return
    lost = _lost(change) if change.prior == "snapshot" else []
    if refusals := change.refused_for("immutable"):
        message = f"`replace` is refused for {change.name}: {refusals[0].reason}"
    elif change.policy.force:
        loss = listing(lost) or "its load balancer and its address"
        message = f"each deploy deletes and recreates {change.name}, which loses {loss}"
    else:
        loss = listing(lost, 6) or "whatever its load balancer controller has set"
        message = f"`replace` makes {change.name} lose {loss}"
    yield Finding(
        message,
        at=service_type.location,
        related=change.command.related,
        help=change.advise("stop-replacing"),
        severity=Severity.WARNING if change.command.fallback else None,
    )


def _lost(change: Change) -> list[str]:
    gone = [change.field(*difference.path) for difference in change.differences if difference.after is None]
    # The IP families and the list of addresses only repeat `clusterIP`.
    told = [field for field in gone if not str(field.path[-1]).startswith(("ipFamil", "clusterIPs"))]
    lost = [f"{field} ({field.show(field.before)})" for field in told if not field.sent_before]
    address = change.field("status", "loadBalancer", "ingress", 0).before
    if change.policy.force and isinstance(address, dict):
        lost.insert(0, f"its address ({address.get('ip') or address.get('hostname')})")
    return lost
