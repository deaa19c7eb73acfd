"""Play histories in lockstep, so that one kubectl call serves many, and compare every step."""

import json
import re
import subprocess
import zlib
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from applylint.model import server, verbs
from applylint.model.defaults import TEMPLATE_GENERATION
from applylint.model.schema import Kind
from applylint.paths import get, put, same, spell, text, without
from histories.api import url

# kubectl parses the OpenAPI again for every object that it patches, at thirty times the cost of the rest. So most
# histories have it take merge keys from its own types, and it collects less garbage for the others.
OPENAPI_ONE_IN = 8
FAST = {"GOGC": "800"}
# This refusal depends on how the cluster is set up, which no offline model can know.
NEEDS_IP_FAMILIES = "not configured for dual-stack"
BATCH = 400
ALLOCATED = ("f:nodePort", "f:controller-uid", "f:batch.kubernetes.io/controller-uid")


class Step(NamedTuple):
    verb: str  # client, server, create, replace, scale, or a type of patch
    body: Any
    manager: str = ""
    force: bool = False
    save_config: bool = False


class History:
    def __init__(self, name, kind: Kind, steps):
        self.name, self.kind, self.steps = name, kind, steps
        # The server's object, and the one that the model reaches without ever seeing the server's.
        self.live = self.simulated = None
        # An ExternalName Service may store a traffic policy that no client is shown, so its owner cannot be known.
        self.hidden = ()


def play_all(api, histories, tally, prefix="batch"):
    for start in range(0, len(histories), BATCH):
        yield from play(api, histories[start : start + BATCH], f"{prefix}-{start}", tally)
        # The cluster has only so many node ports.
        api.request("DELETE", f"/api/v1/namespaces/{prefix}-{start}/services")


def play(api, histories, namespace, tally: Counter):
    """Yield a description of each disagreement. A history ends at its first."""
    api.make_namespace(namespace)
    for history in histories:
        history.steps = [placed(step, namespace) if history.kind.namespaced else step for step in history.steps]
    for number in range(max(len(history.steps) for history in histories)):
        histories = [history for history in histories if number < len(history.steps)]
        # Only apply and create can write an object that is not there.
        due = [
            history
            for history in histories
            if history.live or history.steps[number].verb in ("client", "server", "create")
        ]
        errors = send(api, [(history, history.steps[number]) for history in due], namespace)
        stored = read_all(
            api, {(history.kind.api_version, history.kind.name): history.kind for history in due}, namespace
        )
        for history in due:
            step, error = history.steps[number], errors.get(history.name)
            real = stored.get((history.kind.api_version, history.kind.name, history.name))
            tally["steps"] += 1
            tally["refused"] += error is not None
            if NEEDS_IP_FAMILIES in (error or ""):
                tally["cut short"] += 1
                histories.remove(history)
            elif problem := judge(history, step, real, error):
                histories.remove(history)
                yield f"{history.name} {history.kind.name}, step {number} ({' '.join(flags(step))}): {problem}"
            history.live = real


def placed(step, namespace):
    is_manifest = step.verb in ("client", "server", "create", "replace")
    return step._replace(body=put(step.body, ("metadata", "namespace"), namespace)) if is_manifest else step


def judge(history, step, real, error):
    before = json.dumps([step.body, history.live])
    predicted, refusals = predict(step, history.live, history.kind)
    if json.dumps([step.body, history.live]) != before:
        return "the model changed its arguments"
    problem = disagreement(real, error, predicted, refusals, history.live)
    if text(history.live, "spec", "type") == "ExternalName":
        history.hidden = ("f:internalTrafficPolicy",)
    problem = problem or other_owners(real, predicted, history.hidden)
    if needs_allocations(step, error):
        history.simulated = predicted
    else:
        history.simulated, refusals = predict(step, history.simulated, history.kind)
    unaided = disagreement(real, error, history.simulated, refusals, None)
    unaided = unaided or other_owners(real, history.simulated, (*history.hidden, *ALLOCATED))
    return problem or (unaided and f"from the model's own state, {unaided}")


def needs_allocations(step, error):
    """Whether the outcome rests on an allocated address or uid, which the model's own state never has."""
    sent = json.dumps(step.body)
    restores = step.verb == "client" and step.force and error
    return (
        restores
        or text(step.body, "metadata", "uid")
        or '"clusterIP": ""' in sent
        or ('"clusterIP"' in sent and "ExternalName" in sent)
    )


def predict(step, live, kind):
    """What is stored afterwards, and the refusals."""
    named = {"manager": step.manager} if step.manager else {}
    if step.verb == "client":
        outcome = verbs.client_apply(step.body, live, kind, **named)
        if step.force and live and outcome.refusals and not any(refusal.in_patch for refusal in outcome.refusals):
            outcome = verbs.create(step.body, kind, manager=verbs.CLIENT_SIDE, save_config=True)
            if outcome.refusals:  # kubectl then creates the object that it deleted
                restored = server.update(without(live, server.RESOURCE_VERSION), None, kind, verbs.CLIENT_SIDE)
                return restored.result, outcome.refusals
    elif step.verb == "server":
        outcome = verbs.server_apply(step.body, live, kind, force=step.force, **named)
    elif step.verb == "create":
        if live:
            return live, ["exists"]
        outcome = verbs.create(step.body, kind, save_config=step.save_config)
    elif step.verb == "replace" and step.force:
        return verbs.create(step.body, kind, manager="kubectl-replace", save_config=step.save_config)
    elif step.verb == "replace":
        outcome = verbs.replace(step.body, live, kind, save_config=step.save_config)
    elif step.verb == "scale":
        outcome = verbs.patch(
            live, "merge", {"spec": {"replicas": step.body}}, kind, manager="kubectl", subresource="scale"
        )
    else:
        outcome = verbs.patch(live, step.verb, step.body, kind, **named)
    return outcome.result or live, outcome.refusals


def flags(step):
    words = {"client": ["apply"], "server": ["apply", "--server-side"]}.get(step.verb, [step.verb])
    words += [f"--replicas={step.body}"] if step.verb == "scale" else []
    words += [f"--field-manager={step.manager}"] if step.manager else []
    words += ["--force-conflicts" if step.verb == "server" else "--force"] if step.force else []
    return (*words, *(["--save-config"] if step.save_config else []))


def send(api, work, namespace):
    """The error of each history whose step is refused."""
    errors, calls = {}, defaultdict(list)
    for history, step in work:
        if step.verb in ("strategic", "merge", "json"):
            # kubectl sends a patch as it is, but only one a call.
            path = f"{url(history.kind, namespace, history.name)}?fieldManager={step.manager or 'kubectl-patch'}"
            if error := api.request("PATCH", path, step.body, step.verb)[1]:
                errors[history.name] = error
        else:
            quick = step.verb == "client" and zlib.crc32(history.name.encode()) % OPENAPI_ONE_IN != 0
            calls[flags(step) + ("--openapi-patch=false",) * quick].append(
                (history, history.live if step.verb == "scale" else step.body)
            )
    for words, sent in calls.items():
        command = ["kubectl", *words, "--namespace", namespace, "-f-", "-oname"]
        documents = "\n".join(json.dumps(body) for _, body in sent)
        run = subprocess.run(command, input=documents, env=api.env | FAST, text=True, capture_output=True)
        written = Counter(line.partition("/")[2] for line in run.stdout.splitlines())
        for history, _ in sent:
            # `replace --force` names an object once for its deletion.
            if written[history.name] < 1 + (words[:2] == ("replace", "--force")):
                lines = re.findall(rf".*{re.escape(history.name)}\b.*", run.stderr)
                errors[history.name] = " ".join(line[-400:] for line in lines[-2:]) or run.stderr[-400:]
    return errors


def read_all(api, kinds, namespace):
    stored = {}
    for (api_version, name), kind in kinds.items():
        for item in api.request("GET", url(kind, namespace))[0]["items"]:
            stored[api_version, name, item["metadata"]["name"]] = {"apiVersion": api_version, "kind": name} | item
    return stored


def disagreement(real, error, predicted, refusals, before):
    if error and not refusals:
        return f"only the server refuses: {error}"
    if refusals and not error:
        return f"only the model refuses: {refusals[0]}"
    if real is None or predicted is None:
        return None if real is predicted else "only one of them has the object"
    return difference(comparable(knowable(real, predicted, before)), comparable(predicted))


def other_owners(real, predicted, ignored):
    sides = [owners(side, ignored) if side else set() for side in (real, predicted)]
    if sides[0] == sides[1]:
        return None
    return f"only the server has {sorted(sides[0] - sides[1])[:3]}, only the model {sorted(sides[1] - sides[0])[:3]}"


def knowable(real, predicted, before):
    """The server's object, less what it has newly allocated and the model therefore leaves out."""
    paths = []
    if real["kind"] == "Service":
        paths = [("spec", name) for name in ("clusterIP", "clusterIPs", "healthCheckNodePort")]
        paths += [("spec", "ports", index, "nodePort") for index in range(len(real["spec"].get("ports", [])))]
    elif real["kind"] == "Job":
        paths = [("spec", "selector")]
        for holder in (("metadata",), ("spec", "template", "metadata")):
            paths += [(*holder, "labels", prefix + "controller-uid") for prefix in ("", "batch.kubernetes.io/")]
    for path in paths:
        was_there = f'"{path[-1]}": {json.dumps(get(real, *path))}' in json.dumps(get(before, "spec"))
        if get(predicted, *path) is None and not was_there:
            real = without(real, path)
    return real


def comparable(body):
    for name in ("resourceVersion", "generation", "managedFields", "uid", "creationTimestamp"):
        body = without(body, ("metadata", name))
    body = without(without(body, ("status",)), ("metadata", "annotations", TEMPLATE_GENERATION))
    return put(body, ("metadata", "annotations"), get(body, "metadata", "annotations") or {})


def owners(body, ignored=()):
    """Each manager's fields. Of two entries for one manager, the server reads the later."""

    def leaves(tree, path):
        for name, inner in tree.items():
            if name not in ignored:
                yield from leaves(inner, f"{path}/{name}") if inner else [f"{path}/{name}".removesuffix("/.")]

    found = {}
    for entry in body["metadata"].get("managedFields", []):
        manager = " ".join(entry.get(name, "") for name in ("manager", "operation", "apiVersion", "subresource"))
        found[manager] = set(leaves(entry["fieldsV1"], ""))
    return {f"{manager}: {path}" for manager, paths in found.items() for path in paths}


def difference(real, predicted, path=()):
    if same(real, predicted):
        return None
    if isinstance(real, dict) and isinstance(predicted, dict):
        parts = [(name, real.get(name, "(absent)"), predicted.get(name, "(absent)")) for name in real | predicted]
    elif isinstance(real, list) and isinstance(predicted, list) and len(real) == len(predicted):
        parts = [(index, *pair) for index, pair in enumerate(zip(real, predicted, strict=True))]
    else:
        return f"{spell(path)}: the server has {json.dumps(real)[:300]}, the model {json.dumps(predicted)[:300]}"
    return next(filter(None, (difference(one, other, (*path, step)) for step, one, other in parts)))
