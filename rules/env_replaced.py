"""An `env` list is replaced whole, and variables are lost.

On built-in kinds apply merges `env` by name, but it deletes what the last deploy sent and this one does not. So a new
list that names only the additions deletes all the rest. The list is also swapped whole, with whatever others added:

- when its key is deleted, under client-side apply;
- on a custom resource, such as a Rollout;
- by `kubectl replace`;
- by `kubectl patch --type=merge`, or a JSON patch that adds the list itself;
- by a kustomize patch of a custom resource.

Losing someone else's variable is an error. Deleting one of your own is not reported.

## Bad

```diff
# k8s/web.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
   # ...
   template:
     spec:
       containers:
         - name: web
           env:
-            - {name: DB_HOST, value: db}
+            - {name: LOG_LEVEL, value: info}
```

## Good

```diff
# k8s/web.yaml
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
   # ...
   template:
     spec:
       containers:
         - name: web
           env:
             - {name: DB_HOST, value: db}
+            - {name: LOG_LEVEL, value: info}
```

## Remedy

List every variable that the container needs. To delete your last one and keep others', write `env: []`. Deploy with
`apply` and not `replace`. In a JSON patch, append with the path `.../env/-`.
"""

from collections.abc import Iterator

from applylint.api import (
    Cause,
    Change,
    Field,
    Finding,
    Json,
    Patched,
    Severity,
    entries,
    get,
    is_unknown,
    listing,
    rule,
)


@rule(severity=Severity.ERROR, verbs={"apply", "replace", "patch"}, cause=Cause.DROPPED, local=True)
def env_replaced(change: Change) -> Iterator[Finding]:
    findings = [finding for patch in change.patches for finding in _lost_to_patch(change, patch)]
    # Nobody edits a Job in the cluster, and forcing is how it is run again.
    if not findings and change.policy.verb != "patch" and not (change.policy.force and change.runs_once):
        if change.updates and change.after:
            findings = [
                finding for env in change.find("env", change.before) for finding in _lost_to_deploy(change, env)
            ]
        if not findings and change.policy.verb == "replace":
            findings = [_at_risk(change, env) for env in change.find("env") if entries(env.written)][:1]
    yield from findings


def _lost_to_patch(change: Change, patch: Patched) -> Iterator[Finding]:
    is_live = change.policy.verb == "patch"
    for env in change.find("env", patch.before):
        lost = _lost(env, patch.before, patch.after)
        if lost and not is_live:
            # A later patch may put them back.
            lost = [variable for variable in _lost(env, patch.before, change.manifest.data) if variable in lost]
        if not lost or (intent := patch.intent(env.path)) == "removes":
            continue
        if isinstance(patch.body, list):
            help = "append to the list instead: one `add` for each variable, with a path that ends in `/env/-`"
        elif change.built_in:
            help = "use a strategic patch, the default type, which merges containers and variables by name"
        else:
            help = "a custom resource's lists are not merged: repeat the variables, or append with a JSON patch on "
            help += "`.../env/-`"
        own_loss = Severity.NOTE if intent == "replaces" else Severity.WARNING
        yield Finding(
            f"this patch replaces the `env` of {change.name}, which loses {_names(lost)}",
            at=patch.locate(env.path),
            related=change.command.related,
            help=help,
            severity=Severity.ERROR
            if is_live and any(_field(env, variable).foreign for variable in lost)
            else own_loss,
            field=env.path,
        )


def _lost_to_deploy(change: Change, env: Field) -> Iterator[Finding]:
    container = env.parent
    if container.after is None and len(entries(container.parent.after)) >= len(entries(container.parent.before)) > 0:
        lost = [variable for variable in entries(env.before) if _field(env, variable).foreign]
        remedy = "under the container's new name"
    else:
        lost, remedy = _lost(env, change.before, change.after), _remedy(change, env)
    fields = [(variable, _field(env, variable)) for variable in lost]
    if others := [
        (variable, field) for variable, field in fields if not field.sent_before and field.foreign is not False
    ]:
        owners = listing(owner for _, field in others for owner in field.owners)
        yield Finding(
            f"{change.name} loses {_names([variable for variable, _ in others])}, which only the cluster has",
            at=env.location,
            label=f"set by {owners}" if owners else "",
            related=change.command.related,
            help=f"add {'it' if len(others) == 1 else 'them'} to the file, {remedy}",
            severity=Severity.ERROR if any(field.foreign for _, field in others) else Severity.WARNING,
            field=env.path,
            of_change=True,
        )
    elif lost and _all_go(env, lost):
        sources = container.child("envFrom")
        yield Finding(
            f"{change.name} loses every variable that it had: {_names(lost)}",
            at=env.location,
            label="apply deletes what this list no longer names" if env.written else "",
            related={"the last deploy set them here": env.previous_location} | change.command.related,
            help="list the old variables too, if the container still needs them",
            severity=Severity.NOTE if len(entries(sources.after)) > len(entries(sources.before)) else Severity.WARNING,
            field=env.path,
            of_change=True,
        )


def _at_risk(change: Change, env: Field) -> Finding:
    return Finding(
        f"`replace` swaps the `env` of {change.name} whole, and drops any variable that was added in the cluster",
        at=change.command.location or env.location,
        related={"only these stay": env.location},
        help=change.advise("stop-replacing"),
        # A snapshot shows that there is nothing to lose today.
        severity=Severity.NOTE if change.prior == "snapshot" else Severity.WARNING,
        field=env.path,
    )


def _remedy(change: Change, env: Field) -> str:
    if change.policy.verb == "replace":
        return f"or {change.advise('stop-replacing')}"
    if env.written is None and change.built_in:
        return "or write `env: []`, which deletes only your own"
    return "since this list is never merged"


def _lost(env: Field, before: Json, after: Json) -> list[Json]:
    """The variables that go from a container that stays. A name that is not known may be any of them."""
    kept = [variable.get("name") for variable in entries(after, *env.path)]
    if get(after, *env.parent.path) is None or any(map(is_unknown, kept)):
        return []
    return [variable for variable in entries(before, *env.path) if variable.get("name") not in kept]


def _all_go(env: Field, lost: list[Json]) -> bool:
    """Whether all of the deploy's own variables go, other than by being renamed or by deleting the only one."""
    written = entries(env.written)
    if any(_field(env, variable).before is not None for variable in written):
        return False
    values = [(variable.get("value"), variable.get("valueFrom")) for variable in entries(env.after)]
    are_renamed = all((variable.get("value"), variable.get("valueFrom")) in values for variable in lost)
    return not are_renamed and (bool(written) or len(lost) > 1)


def _field(env: Field, variable: Json) -> Field:
    return env.child((("name", str(variable.get("name"))),))


def _names(variables: list[Json]) -> str:
    return listing((variable.get("name") for variable in variables), 6)
