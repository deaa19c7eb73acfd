"""Change valid objects one field at a time, by the schema, and ask the server what it would make of each."""

from pathlib import Path
from typing import NamedTuple

import yaml

from applylint.model import verbs
from applylint.model.schema import kind_of
from applylint.paths import get, put, spell, without
from histories.api import url
from histories.runner import disagreement

VALUES = {
    "string": ["", "other", "Not_Valid!"],
    "integer": [0, 2, -1, 70000],
    "number": [0, 1.5],
    "boolean": [False, True],
    "quantity": ["2048Mi", 0.0001],
    "int-or-string": [0, 2, "50%", "other"],
    "bytes": ["", "Mg=="],
    "any": [{}],
}
# Fields that name or route the request, and those that only the server writes.
FIXED = {("apiVersion",), ("kind",), ("status",)}


class Verdict(NamedTuple):
    change: str
    error: str | None
    refusals: tuple
    disagreement: str | None
    body: dict


def samples(prefix="sample"):
    for number, body in enumerate(yaml.safe_load(Path(__file__).with_name("samples.yaml").read_text())):
        yield {"metadata": {"name": f"{prefix}-{number}"}} | body


def values(field):
    if field.shape == "struct":
        return [{}, {name: example(field.fields[name]) for name in field.required}]
    if field.shape in ("list", "map"):
        inner = [values(field.element)[0], example(field.element)]
        return [[], *([value] for value in inner)] if field.shape == "list" else [{}, {"cpu": inner[1]}]
    return [] if field.time else ["", "other", *field.enum[:6]] if field.enum else VALUES[field.shape]


def example(field):
    if field.shape == "struct":
        return {name: example(field.fields[name]) for name in field.required}
    if field.shape in ("list", "map"):
        return [example(field.element)] if field.shape == "list" else {"cpu": example(field.element)}
    return field.enum[-1] if field.enum else "2020-01-01T00:00:00Z" if field.time else VALUES[field.shape][:2][-1]


def mutants(body, struct, path=(), depth=1):
    """Each path and the object with another value there. `depth` is how far to go into structs that it lacks."""
    for name, field in struct.fields.items():
        here = (*path, name)
        if here in FIXED or name in ("status", "managedFields") or (path == ("metadata",) and field.shape != "map"):
            continue
        present = get(body, *here)
        for value in values(field) + ([present * 2] if isinstance(present, list) else []):
            yield here, put(body, here, value)
        if present is not None:
            yield here, without(body, here)
        inner, step = (field.element, (0,)) if field.shape == "list" else (field, ())
        if inner.shape == "struct" and (present or depth):
            holder = body if present else put(body, here, example(field))
            yield from mutants(holder, inner, (*here, *step), depth - (not present))


def verdicts(api, sample, changed, namespace, update):
    """What the server and the model say to each changed object, created or sent over the sample. None is stored."""
    kind, live = kind_of(sample["apiVersion"], sample["kind"]), None
    address = url(kind, namespace, sample["metadata"]["name"])
    if update:
        api.create(sample, kind, namespace)
    for path, body in changed:
        body = put(body, ("metadata", "namespace"), namespace) if kind.namespaced else body
        if update:
            # A CRD's status settles a moment after it is made.
            live = api.request("GET", address)[0] if live is None or not kind.namespaced else live
            body = put(body, ("metadata", "resourceVersion"), live["metadata"]["resourceVersion"])
            real, error = api.request(
                "PUT", f"{address}?dryRun=All&fieldValidation=Strict&fieldManager=kubectl-replace", body
            )
            outcome = verbs.replace(body, live, kind)
        else:
            real, error = api.create(body, kind, namespace, dry_run=True)
            outcome = verbs.create(body, kind)
        problem = disagreement(real, error, outcome.result, outcome.refusals, live)
        yield Verdict(f"{kind.name} {spell(path)}={get(body, *path)!r:.60}", error, outcome.refusals, problem, body)
