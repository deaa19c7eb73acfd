"""A plugin that writes down the value of every member in ../members.txt.

It appends to the file that PROBE_OUTPUT names: one line of JSON for each subject, with its title and its values.
It must run unchanged on the release, so it uses only what the release offered.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path

from applylint import api

LONGEST_TEXT = 60
IMAGE = ("spec", "template", "spec", "containers", 0, "image")
REPLICAS = ("spec", "replicas")

# How each method is called, and how a member is read whose value needs care.
CALLS = {
    "Change.after_without": lambda change: change.after_without(*REPLICAS),
    "Change.at": lambda change: [change.at(), change.at(*IMAGE)],
    "Change.field": lambda change: change.field("metadata", "name"),
    "Change.find": lambda change: [*change.find("image"), *change.find("replicas", change.before)],
    "Change.refused_for": lambda change: change.refused_for("immutable", "conflict"),
    # Their type is not exported, so a plugin can only count them.
    "Change.rewrites": lambda change: len(change.rewrites),
    "Command.passed_over": lambda command: command.passed_over(),
    "Command.runs_with": lambda command: [command.runs_with(other) for other in command.deploy.commands],
    "Command.unreadable": lambda command: command.unreadable(),
    "Command.with_flag": lambda command: command.with_flag("--save-config"),
    "Command.would_prune": lambda command: command.would_prune(),
    "Deploy.existing": lambda deploy: [deploy.existing(change) for change in deploy.changes],
    "Deploy.writes": lambda deploy: {tuple(identity): writes for identity, writes in deploy.writes.items()},
    "Deploy.writes_of": lambda deploy: [deploy.writes_of(change) for change in deploy.changes[-1:]],
    "Field.deletion": lambda field: field.deletion(),
    "Field.quoting": lambda field: field.quoting(),
    "Field.show": lambda field: field.show(field.written),
    "Manifest.at": lambda manifest: manifest.at("metadata", "name"),
    "Manifest.history": lambda manifest: manifest.history(),
    "Manifest.writer": lambda manifest: manifest.writer(IMAGE),
    "Rule.check": lambda rule: rule.check.__name__,
}

# Prose may be reworded, so only what stands around it is kept.
WITHOUT_PROSE = {
    "Autoscaler.related": lambda autoscaler: list(autoscaler.related.values()),
    "Change.cut_off": lambda change: change.cut_off and "...",
    "Change.reasons": lambda change: [reason and "..." for reason in change.reasons],
    "Command.related": lambda command: [command.related[command.text]],
    "Command.text": lambda command: command.text if "kubectl " in command.text else command.text and "...",
    "Refusal.reason": lambda refusal: refusal.reason and "...",
}


def read_members():
    lines = (Path(__file__).parent.parent / "members.txt").read_text().splitlines()
    rows = [line.split(":") for line in lines if not line.startswith("#")]
    return {class_name: names.split() for class_name, names in rows}


MEMBERS = read_members()


def digest(data):
    return "#" + hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:8]


def is_plain(value):
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_plain(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | int | float)


def is_path(value):
    return type(value) is tuple and all(isinstance(step, str | int) or is_path(step) for step in value)


def summary(value):
    """One line. Long data stands as its digest, and a value of an exported type as what tells it from the others."""
    if isinstance(value, api.Severity):
        return f"<{value} {int(value)}>"
    if isinstance(value, api.Location):
        return f"{value.path}:{value.line}:{value.column}+{value.end - value.start}"
    if isinstance(value, api.Change):
        return f"<{value.deploy.name} {value.position} {value.name}>"
    if isinstance(value, api.Manifest):
        return f"<{value.kind}/{value.name} {digest(value.data)}>"
    if isinstance(value, api.Command):
        return f"<{value.deploy.name} command {value.deploy.commands.index(value)}>"
    if isinstance(value, api.Deploy | api.Autoscaler):
        return f"<{value.name}>"
    if isinstance(value, api.Field):
        return f"<{value}>"
    if isinstance(value, api.Difference):
        return f"<{digest([value.path, value.before, value.after, value.swapped])}>"
    if isinstance(value, api.Refusal):
        return f"<{value.cause}>"
    if isinstance(value, api.Fix):
        return f"<{value.title}>"
    if hasattr(value, "location") and hasattr(value, "text"):
        return f"<put {value.text!r} at {summary(value.location)}>"
    if is_plain(value):
        text = json.dumps(value, sort_keys=True)
        return text if len(text) <= LONGEST_TEXT else digest(value)
    if is_path(value) and value:
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{summary(key)}: {summary(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Set):
        return "{" + ", ".join(sorted(map(summary, value))) + "}"
    if isinstance(value, Sequence | Iterator):
        return "[" + ", ".join(map(summary, value)) + "]"
    raise TypeError(f"{type(value).__name__} is neither plain data nor exported")


def write(title, values):
    with open(os.environ["PROBE_OUTPUT"], "a", encoding="utf-8") as output:
        print(json.dumps([title, values]), file=output)


def record(class_name, title, subject):
    assert isinstance(subject, getattr(api, class_name))
    values = {}
    for name in MEMBERS[class_name]:
        member = f"{class_name}.{name}"
        read = CALLS.get(member) or WITHOUT_PROSE.get(member)
        try:
            values[name] = summary(read(subject) if read else getattr(subject, name))
        except Exception as error:
            values[name] = f"raises {error!r}"
    write(f"{class_name} {title}", values)


def telling_paths(change):
    """The fields on which something happens, or else one that the manifest has."""
    paths = [REPLICAS] if change.field(*REPLICAS).is_written else []
    for found in (change.differences, change.refusals, change.leftovers):
        paths += [item.path for item in found[:1]]
    paths += [field.path for field in change.find("password")]
    if change.rewrites:
        paths.append(IMAGE)
    return dict.fromkeys(paths)


def record_change(change):
    title = summary(change)
    record("Change", title, change)
    if change.position == 0 or change.manifest.parent or change.manifest.prefix:
        record("Manifest", title, change.manifest)
    for path in telling_paths(change):
        record("Field", f"{title} {change.field(*path)}", change.field(*path))
    for autoscaler in change.autoscalers[:1]:
        record("Autoscaler", title, autoscaler)
    for difference in change.differences[:1]:
        record("Difference", title, difference)
    for refusal in change.refusals[:1]:
        record("Refusal", title, refusal)


def record_what_a_plugin_makes(change):
    place = change.at("metadata", "name")
    fix = api.Fix("delete it", [change.field(*REPLICAS).deletion()])
    record("Location", "of a name", place)
    record("Fix", "of a deletion", fix)
    record("Finding", "with its defaults", api.Finding("message", place, "help"))
    rest = ["label", {"there": change.at()}, api.Severity.ERROR, REPLICAS, change, fix, True]
    record("Finding", "with every argument", api.Finding("message", place, "help", *rest))

    def sample_check(change):
        """A summary.

        A page.
        """

    record("Rule", "with its defaults", api.rule(severity=api.Severity.WARNING)(sample_check))
    options = {"kinds": {"apps/Deployment"}, "verbs": {"patch"}, "needs_prior": True, "beats": {"other"}}
    record("Rule", "with every argument", api.rule(severity=api.Severity.ERROR, **options)(sample_check))
    record("Rule", "for a deploy", api.deploy_rule(severity=api.Severity.NOTE, beats={"other"})(sample_check))

    data = change.manifest.data
    results = {
        "count": [api.count(1, "pod"), api.count(2000, "pod"), api.count(2, "entry", "entries")],
        "entries": [api.entries(data, *IMAGE[:4], 0, "ports"), api.entries(data, "kind")],
        "get": [api.get(data, *IMAGE[:4], (("name", "app"),), "image"), api.get(data, "kind", "absent")],
        "listing": [api.listing("aab"), api.listing("abcdefg"), api.listing("abcd", 1)],
        "mapping": [api.mapping(data, "spec", "selector"), api.mapping(data, "kind")],
        "nearest": [api.nearest("replica", ["replicas", "paused"]), api.nearest("x", ["replicas"])],
        "text": [api.text(data, "kind"), api.text(data, *REPLICAS)],
    }
    write("Functions of applylint.api", {name: summary(result) for name, result in results.items()})


@api.deploy_rule(severity=api.Severity.NOTE)
def probe(deploy):
    record("Deploy", summary(deploy), deploy)
    for command in deploy.commands:
        record("Command", summary(command), command)
    for change in deploy.changes:
        record_change(change)
    # These do not depend on the repository, so they are recorded once, on the deploy that ../repo declares.
    if deploy.name == "prod":
        record_what_a_plugin_makes(deploy.changes[0])
    return ()
