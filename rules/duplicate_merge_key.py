"""Two entries of a list share the key that apply merges by.

Client-side apply cannot tell them apart. An added copy never reaches the cluster, and deleting one copy deletes both.
Server-side apply refuses the object. Ports merge by number alone, so a TCP and UDP pair is at risk too; it is a note
until a prior state shows harm.

## Bad

```yaml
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
            - {name: LOG_LEVEL, value: info}
            - {name: LOG_LEVEL, value: debug}
```

## Good

```yaml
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
            - {name: LOG_LEVEL, value: debug}
```

## Remedy

Keep one entry. If the cluster has both, deploy that edit twice, since the first apply deletes both. Change a TCP and
UDP pair with `kubectl apply --server-side`.
"""

from collections import defaultdict
from collections.abc import Iterator

from applylint.api import Assumption, Cause, Change, Finding, Json, Repeat, Severity, entries, rule


@rule(severity=Severity.WARNING, cause=Cause.SHARED_KEY, local=True)
def duplicate_merge_key(change: Change) -> Iterator[Finding]:
    if refusals := change.refused_for("duplicate-key"):
        help = "keep one of the entries, or give each its own key"
        if change.updates and change.fresh:
            help = (
                "the file is valid alone, but the cluster has an entry that it cannot merge with; compare "
                f"`kubectl get {change.target} -o yaml`"
            )
        yield Finding(
            f"{change.name} is refused: {refusals[0].reason}",
            at=change.at(*refusals[0].path),
            related=change.command.related,
            help=help,
            severity=Severity.ERROR,
            field=refusals[0].path,
        )
    elif change.client_side and (repeats := change.repeats):
        after = change.after if change.updates else None
        versions = change.manifest.data, None if after is None else change.fresh, after
        written, fresh, stored = (_by_key(repeats, data) for data in versions)
        for repeat in repeats:
            key = repeat.path, str(repeat.value)
            yield from _merged_wrongly(change, repeat, written[key], fresh[key], stored[key])


def _by_key(repeats: list[Repeat], data: Json) -> dict[object, list[Json]]:
    """One version's entries of the lists that have repeats, by their list and key. One list may have a thousand."""
    found: dict[object, list[Json]] = defaultdict(list)
    for path, key in {(repeat.path, repeat.key) for repeat in repeats}:
        for entry in entries(data, *path):
            found[path, str(entry.get(key))].append(entry)
    return found


def _merged_wrongly(
    change: Change, repeat: Repeat, written: list[Json], fresh: list[Json], after: list[Json]
) -> Iterator[Finding]:
    """The lists hold the entries with its key: in the file, in a new object, and after the update."""
    field = change.field(*repeat.path, ((repeat.key, repeat.value),))
    is_harmed = _in_any_order(fresh) != _in_any_order(after)
    if is_harmed:
        outcome = "will not be stored as written" if after else "is deleted altogether"
        message = f"{field.short} of {change.name} {outcome}: apply cannot tell entries with one `{repeat.key}` apart"
        severity = Severity.ERROR
    elif repeat.positions and field.child(repeat.key).known:
        first, *_, last = written
        message = f"{change.name} lists {field.short} twice, and apply will lose an edit to either entry"
        severity = Severity.NOTE if repeat.distinct or first == last else Severity.WARNING
    else:
        return
    places = [change.at(*repeat.path, position) for position in repeat.positions]
    yield Finding(
        message,
        at=places[-1] if places else field.location,
        related={"the other is here": places[0] if places else None} | change.command.related,
        help=_help(repeat),
        severity=severity,
        field=field.path,
        of_change=is_harmed,
        assumes=[Assumption.AS_WRITTEN],
    )


def _help(repeat: Repeat) -> str:
    if repeat.distinct:
        return "make this change with `kubectl apply --server-side`, which tells them apart"
    if repeat.positions:
        return "keep one entry. If the cluster has both, deploy that edit twice: the first apply deletes both"
    return (
        "deploy twice in a row, since the second apply brings it back, or deploy this once with "
        "`--server-side --force-conflicts`"
    )


def _in_any_order(listed: list[Json]) -> list[str]:
    """A fresh object has no node ports yet, so they are left out."""
    return sorted(str(sorted((name, str(entry[name])) for name in entry if name != "nodePort")) for entry in listed)
