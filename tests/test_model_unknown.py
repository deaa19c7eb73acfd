"""The model goes by a string's class to tell that it is unknown, and never by its text."""

import pytest
from histories import generate
from test_model import POD, SAMPLES, WEB, applied, definition_with, faults, kind, places, sample, steps

from applylint.model import verbs
from applylint.model.schema import kind_of
from applylint.paths import get, put, spell
from applylint.unknown import Unknown, holds_unknown, is_unknown, marked

BLANK = Unknown("${X}")
VERBS = [verbs.client_apply, verbs.server_apply]


def fields(body):
    return [path for path in places(body) if path not in (("apiVersion",), ("kind",), ("metadata",))]


@pytest.mark.parametrize("name", SAMPLES)
def test_an_unknown_in_any_place_is_accepted(name):
    body, schema = sample(name), kind(sample(name))
    refused = []
    for path in fields(body):
        changed = put(body, path, BLANK)
        if refusals := [*verbs.preflight(changed, schema), *verbs.create(changed, schema).refusals]:
            refused.append((spell(path), refusals[0].reason))
    assert refused == []


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", SAMPLES)
def test_an_unknown_string_stays_unknown_through_an_update(name, verb):
    body = sample(name)
    live = applied(body, verb=verb).result
    lost = []
    for path in fields(body):
        if isinstance(get(live, *path), str) and path != ("metadata", "name"):
            outcome = applied(put(body, path, BLANK), verb=verb, live=live)
            if outcome.refusals or not holds_unknown(outcome.result):
                lost.append((spell(path), outcome.refusals))
    assert lost == []


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("Deployment", "metadata.name", "${X}"),
        ("Deployment", "spec.replicas", "${X}"),
        ("Deployment", f"{WEB}.resources.limits.cpu", "${X}"),
        ("Deployment", f"{WEB}.imagePullPolicy", "${X}"),
        ("Deployment", f"{POD}.restartPolicy", "Never"),
        ("Deployment", f"{POD}.dnsPolicy", "None"),
        ("PodDisruptionBudget", "spec.minAvailable", "999%"),
        ("Secret", "data.b", "${X}"),
        ("Service", "spec.clusterIP", "{{ ip }}"),
        ("Widget", "spec.region", "${X}"),
        ("Widget", "spec.colour", "${X}"),
    ],
)
def test_only_the_plain_one_of_two_equal_strings_is_refused(name, path, text):
    # Each comes both before and after the other, so that a cache which confused them would show.
    for value in (text, Unknown(text), text, Unknown(text)):
        assert bool(applied(sample(name, {path: value})).refusals) != is_unknown(value)


@pytest.mark.parametrize("path", ["metadata.labels", "metadata.annotations", f"{WEB}.resources.limits", f"{POD}.os"])
def test_only_a_plain_key_is_refused(path):
    rest = {"name": "linux"} if path.endswith("os") else {}
    for key in ("${X}", BLANK):
        assert bool(applied(sample("Deployment", {path: {key: "1"} | rest})).refusals) != is_unknown(key)


def test_a_fault_beside_an_unknown_is_still_found():
    body = sample("Deployment", {f"{WEB}.image": BLANK, f"{POD}.restartPolicy": "Never"})
    assert faults(applied(body).refusals) == [("invalid", f"{POD}.restartPolicy")]


@pytest.mark.parametrize(
    ("name", "written", "text", "stored"),
    [
        ("Secret", "stringData.a", "${X}", "data.a"),
        ("Secret", "data.b", "NAME", "data.b"),
        ("Deployment", f"{WEB}.resources.limits.cpu", "1000m", f"{WEB}.resources.limits.cpu"),
        ("Deployment", f"{POD}.serviceAccount", "${X}", f"{POD}.serviceAccountName"),
        ("CustomResourceDefinition", "spec.names.kind", "${X}", "spec.names.listKind"),
    ],
)
def test_what_is_computed_from_an_unknown_is_unknown(name, written, text, stored):
    assert is_unknown(get(applied(sample(name, {written: Unknown(text)})).result, *steps(stored)))


def test_a_change_to_a_plain_command_is_a_change():
    jobs = [sample("Job", {f"{WEB}.args": [script]}) for script in ("ls ${HOME}", "ls ${PWD}")]
    assert faults(applied(*jobs).refusals) == [("immutable", f"{POD}.containers[web].args[0]")]


def test_an_unknown_key_may_be_the_live_one():
    classes = [sample("StorageClass", {"parameters": {key: "1"}}) for key in ("type", BLANK)]
    assert applied(*classes).refusals == ()


@pytest.mark.parametrize("field", ["uid", "resourceVersion"])
def test_unknown_server_metadata_may_be_the_live_value(field):
    live = put(applied(sample("ConfigMap")).result, ("metadata", field), "1")
    assert applied(sample("ConfigMap", {f"metadata.{field}": BLANK}), live=live).refusals == ()


def test_an_unknown_pattern_refuses_nothing():
    assert applied(definition_with({"type": "string", "pattern": Unknown("(${X}")})).refusals == ()
    definition = marked(generate.DEFINITION, lambda _, path: path[-1] == "pattern")
    widget = sample("Widget", {"spec.region": "East"})
    assert verbs.create(widget, kind_of("example.com/v1", "Widget", definition)).refusals == ()


def test_the_cache_of_kinds_keeps_the_class():
    assert [is_unknown(kind_of("v1", name).name) for name in ("${X}", BLANK)] == [False, True]
