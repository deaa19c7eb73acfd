"""The model, with values that a real server gave. test_model_real.py asks the server itself."""

import gc
import json
import random
import weakref

import pytest
from histories import generate, mutations

from applylint.model import MASK, ownership, verbs
from applylint.model.annotation import last_applied
from applylint.model.quantities import canonical_quantity, parse_quantity
from applylint.model.regexes import matches
from applylint.model.schema import built_in_kinds, kind_of, resolve_kind
from applylint.model.selectors import selects
from applylint.model.storage import decode
from applylint.model.versions import REMOVALS, removal
from applylint.paths import get, put, spell, without
from applylint.unknown import Unknown

SAMPLES = {body["kind"]: body for body in reversed(list(mutations.samples()))}
SAMPLES["Widget"] = {
    "apiVersion": "example.com/v1",
    "kind": "Widget",
    "metadata": {"name": "one"},
    "spec": {"region": "east"},
}
POD = "spec.template.spec"
WEB = f"{POD}.containers.0"


def steps(path):
    return tuple(int(step) if step.isdecimal() else step for step in path.split("."))


def sample(name, changes=None):
    body = SAMPLES[name]
    for path, value in (changes or {}).items():
        body = put(body, steps(path), value)
    return body


def kind(body):
    return kind_of(body["apiVersion"], body["kind"], generate.DEFINITION if body["kind"] == "Widget" else None)


def applied(*manifests, verb=verbs.client_apply, live=None, **options):
    """The outcome of the last manifest. The others must pass."""
    for manifest in manifests[:-1]:
        live = verb(manifest, live, kind(manifest), **options).result
        assert live is not None
    return verb(manifests[-1], live, kind(manifests[-1]), **options)


def faults(refusals):
    return [(refusal.cause, spell(refusal.path)) for refusal in refusals]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("deploy", "apps/v1"),
        ("deployments.apps", "apps/v1"),
        ("svc", "v1"),
        ("Job", "batch/v1"),
        ("hpa", "autoscaling/v2"),
    ],
)
def test_kubectls_words_for_kinds(word, expected):
    assert resolve_kind(word).api_version == expected


def test_a_removed_version_keeps_its_scope_and_names_a_served_successor():
    assert removal("batch/v1beta1", "CronJob") == ("1.25", "batch/v1")
    ingress = kind_of("extensions/v1beta1", "Ingress")
    assert (ingress.namespaced, ingress.built_in) == (True, False)
    assert kind_of("policy/v1beta1", "PodSecurityPolicy").namespaced is False
    served = set(built_in_kinds())
    assert not served & REMOVALS.keys()
    assert {(successor, name) for (_, name), (_, successor) in REMOVALS.items() if successor} <= served


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("1000m", "1"),
        (0.5, "500m"),
        ("1.5Gi", "1536Mi"),
        ("1024Mi", "1Gi"),
        (10**9, "1G"),
        ("12e6", "12e6"),
        ("0.0001", "1m"),
    ],
)
def test_quantities_are_respelled(written, stored):
    assert canonical_quantity(written, whole_millis=True) == stored


def test_quantities_compare_by_amount():
    assert parse_quantity("1Gi") == parse_quantity(2**30) > parse_quantity("1G")
    assert [parse_quantity(value) for value in ("1GB", True, None, "")] == [None] * 4


def test_decoding_drops_what_go_omits_and_adds_defaults():
    changes = {f"{POD}.hostNetwork": False, f"{POD}.automountServiceAccountToken": False, f"{WEB}.args": []}
    body = sample("Deployment", changes | {f"{POD}.serviceAccount": "web", f"{WEB}.image": "web"})
    pod = get(decode(body, kind(body)), *steps(POD))
    assert "hostNetwork" not in pod
    assert "args" not in pod["containers"][0]
    assert (pod["automountServiceAccountToken"], pod["serviceAccountName"]) == (False, "web")
    assert (pod["containers"][0]["imagePullPolicy"], pod["volumes"]) == ("Always", [{"name": "data", "emptyDir": {}}])


def test_string_data_is_stored_as_data_and_a_mask_passes():
    result = applied(sample("Secret", {"data": {"b": MASK}})).result
    assert (result["data"], "stringData" in result) == ({"a": "MQ==", "b": MASK}, False)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_model_can_update_what_it_created(name):
    for verb in (verbs.client_apply, verbs.server_apply):
        outcome = applied(sample(name), sample(name, {"metadata.labels": {"a": "b"}}), verb=verb)
        assert outcome.result["metadata"]["labels"]["a"] == "b"


@pytest.mark.parametrize(
    ("name", "path", "value", "cause", "place"),
    [
        ("Deployment", "spec.replica", 1, "unknown-field", "spec.replica"),
        ("Deployment", f"{WEB}.env.0.value", 1, "wrong-type", f"{POD}.containers[web].env[A].value"),
        ("Deployment", f"{WEB}.image", "", "invalid", f"{POD}.containers[web].image"),
        (
            "Deployment",
            f"{WEB}.livenessProbe.exec",
            {"command": ["true"]},
            "exclusive",
            f"{POD}.containers[web].livenessProbe.exec",
        ),
        (
            "Deployment",
            f"{WEB}.resources.requests",
            {"cpu": 2},
            "invalid",
            f"{POD}.containers[web].resources.requests.cpu",
        ),
        ("Deployment", f"{POD}.volumes", [], "invalid", f"{POD}.containers[web].volumeMounts[data].name"),
        ("Deployment", "spec.template.metadata.labels.app", "api", "invalid", "spec.template.metadata.labels"),
        (
            "Deployment",
            "spec.strategy",
            {"type": "Recreate", "rollingUpdate": {}},
            "exclusive",
            "spec.strategy.rollingUpdate",
        ),
        ("Service", "spec.ports", [{"port": 1, "name": "a"}, {"port": 2}], "invalid", "spec.ports[1].name"),
        ("Service", "spec.ports.0.nodePort", 30001, "exclusive", "spec.ports[0].nodePort"),
        ("Service", "metadata.name", "1st", "invalid", "metadata.name"),
        ("ConfigMap", "metadata.annotations", {"a": "x" * 262_144}, "too-large", "metadata.annotations"),
        ("PodDisruptionBudget", "spec.maxUnavailable", 0, "exclusive", "spec.maxUnavailable"),
        ("Widget", "spec.colour", "green", "invalid", "spec.colour"),
        ("Widget", "spec.region", "East", "invalid", "spec.region"),
        ("Widget", "spec.parts", [{"value": "1"}], "invalid", "spec.parts[0].name"),
    ],
)
def test_a_manifest_is_refused_alike_before_and_after_defaulting(name, path, value, cause, place):
    body = sample(name, {path: value})
    assert (
        faults(verbs.preflight(body, kind(body))) == faults(verbs.create(body, kind(body)).refusals) == [(cause, place)]
    )


@pytest.mark.parametrize(
    "path", ["metadata.name", "spec.replicas", "spec.template.metadata.labels.app", f"{POD}.volumes.0.name"]
)
def test_a_placeholder_is_never_refused(path):
    assert applied(sample("Deployment", {path: Unknown("${VALUE}")})).refusals == ()


@pytest.mark.parametrize(
    ("name", "path", "value", "place"),
    [
        ("Job", f"{WEB}.image", "web:2", f"{POD}.containers[web].image"),
        ("RoleBinding", "roleRef.name", "writer", "roleRef.name"),
        ("Service", "spec.clusterIP", "None", "spec.clusterIP"),
        ("StorageClass", "parameters", {}, "parameters"),
        ("Widget", "spec.region", "west", "spec.region"),
        (
            "StatefulSet",
            "spec.volumeClaimTemplates.0.spec.resources.requests.storage",
            "2Gi",
            "spec.volumeClaimTemplates[0].spec.resources.requests.storage",
        ),
    ],
)
def test_an_immutable_field_is_named_at_its_deepest(name, path, value, place):
    assert faults(applied(sample(name), sample(name, {path: value})).refusals) == [("immutable", place)]


@pytest.mark.parametrize(
    ("before", "after", "refused"),
    [("run 1.2 now", "run ${TAG} now", False), ("run ${TAG} now", "run ${TAG} later", True), ("a", "b ${TAG}", True)],
)
def test_a_placeholder_hides_only_the_change_that_it_could_explain(before, after, refused):
    jobs = [
        sample("Job", {f"{WEB}.args": [Unknown(script) if "${" in script else script]}) for script in (before, after)
    ]
    assert bool(applied(*jobs).refusals) == refused


def test_a_stored_version_must_stay():
    renamed = sample("CustomResourceDefinition", {"spec.versions.0.name": "v2"})
    assert faults(applied(sample("CustomResourceDefinition"), renamed).refusals) == [
        ("stored-version", "spec.versions")
    ]


def test_client_side_apply_removes_only_what_it_sent():
    first = sample("Deployment", {"spec.replicas": 3})
    hotfix = put({}, steps(f"{POD}.containers"), [{"name": "web", "env": [{"name": "HOT", "value": "1"}]}])
    live = verbs.patch(applied(first).result, "strategic", hotfix, kind(first)).result
    second = sample("Deployment", {f"{WEB}.env": [{"name": "B", "value": "2"}]})
    result = applied(second, live=live).result
    assert [variable["name"] for variable in get(result, *steps(f"{WEB}.env"))] == ["HOT", "B"]
    assert (result["spec"]["replicas"], last_applied(result)["spec"]) == (1, second["spec"])


def test_server_side_apply_conflicts_with_whoever_scaled():
    body = sample("Deployment", {"spec.replicas": 2})
    live = applied(body, verb=verbs.server_apply).result
    live = verbs.patch(live, "merge", {"spec": {"replicas": 8}}, kind(body), manager="hpa", subresource="scale").result
    [conflict] = applied(body, verb=verbs.server_apply, live=live).refusals
    assert (conflict.path, conflict.manager) == (("spec", "replicas"), "hpa")
    assert applied(sample("Deployment"), verb=verbs.server_apply, live=live).result["spec"]["replicas"] == 8
    forced = applied(body, verb=verbs.server_apply, live=live, force=True).result
    assert (forced["spec"]["replicas"], [owner.name for owner in ownership.read(forced)]) == (2, ["kubectl"])


def test_replace_keeps_a_services_allocations_by_port_name():
    body = sample("Service", {"spec.type": "NodePort", "spec.ports.0.name": "http"})
    live = applied(put(put(body, steps("spec.clusterIP"), "10.96.0.9"), steps("spec.ports.0.nodePort"), 30001)).result
    kept = verbs.replace(body, live, kind(body)).result["spec"]
    assert (kept["clusterIP"], kept["ports"][0]["nodePort"]) == ("10.96.0.9", 30001)
    renamed = verbs.replace(put(body, steps("spec.ports.0.name"), "web"), live, kind(body)).result
    assert "nodePort" not in renamed["spec"]["ports"][0]


def test_an_autoscaler_is_compared_in_the_manifests_version():
    old = sample("HorizontalPodAutoscaler", {"spec.targetCPUUtilizationPercentage": 50})
    result = applied(
        old, put(without(old, steps("spec.targetCPUUtilizationPercentage")), ("apiVersion",), "autoscaling/v2")
    ).result
    assert get(result, *steps("spec.metrics.0.resource.target.averageUtilization")) == 50
    assert "targetCPUUtilizationPercentage" not in result["spec"]


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        (r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$", "1h30.5m", True),
        (r"^[^\d]{2,3}$", "abcd", False),
        (r"b", "abc", True),
        (r"^a$", "a\n", False),
        (r"^(a+)+$", "a" * 60 + "!", False),
        (r"^\pL+$", "1", False),
        (r"^[\p{L}\p{N}]{1,255}$", "é1", True),
        (r"(?i)^web\z", "WEB", True),
        (r"^[[:alpha:]]+$", "a1", False),
        (r"^a{,2}$", "aa", False),
        (r"\Q\C\E", r"\C", True),
        ("^.$", "\ud800", True),
        ("^\udfff$", "\ufffd", True),
        (r"\C", "a", None),
        (r"(", "a", None),
        (r"\p{Letter}", "a", None),
        pytest.param(r"\pL{1000}" * 5, "a", None, id="too large"),
        pytest.param("a{2,1000}" * 2000, "a", None, id="too many repeats"),
        pytest.param("(" * 9000 + "a" + ")*" * 9000, "a", None, id="too long"),
        pytest.param("[ab]*a[ab]{999}c", "ab" * 200_000, None, id="too slow"),
    ],
)
def test_patterns_match_as_in_go_and_log_nothing(pattern, value, expected, capfd):
    assert matches(pattern, value) is expected
    assert capfd.readouterr().err == ""


def definition_with(schema):
    root = {"type": "object", "properties": {"spec": schema}}
    return sample("CustomResourceDefinition", {"spec.versions.0.schema.openAPIV3Schema": root})


INVALID_PATTERNS = ["(", "(?!a)", "(?<=a)b", r"(a)\1", r"\C", "a{1001}", "a++", r"\Z", r"\u0041", "[z-a]"]
VALID_PATTERNS = [
    r"\pL",
    "(?<name>a)",
    "(?P<n>a)(?P<n>b)",
    r"\pL{1000}",
    r"[\w-.]",
    r"\/\_",
    "^*",
    "${X}",
    "[[:word:]]",
]
PATTERN_SCHEMAS = [
    *(({"type": "string", "pattern": pattern}, True) for pattern in INVALID_PATTERNS),
    *(({"type": "string", "pattern": pattern}, False) for pattern in VALID_PATTERNS),
    ({"type": "array", "items": {"type": "string", "pattern": "("}}, True),
    ({"type": "object", "additionalProperties": {"type": "string", "pattern": "("}}, True),
    ({"type": "string", "anyOf": [{"not": {"pattern": "("}}]}, True),
    ({"type": "object", "properties": {"pattern": {"type": "string"}}, "default": {"pattern": "("}}, False),
]


@pytest.mark.parametrize(("schema", "refused"), PATTERN_SCHEMAS)
def test_a_definition_with_an_invalid_pattern_is_refused(schema, refused):
    refusals = applied(definition_with(schema)).refusals
    assert [refusal.path[-1] for refusal in refusals] == (["pattern"] if refused else [])


LABELS = {"app": "web", "size": "5", "empty": ""}
SELECTORS = {
    **dict.fromkeys(["", " ", "app", "! old", "app == web", "old!=a", "empty=", "app in(a, web),size>4"], True),
    **dict.fromkeys(["old", "!app", "app=api", "old=", "app notin (web)", "size<5", "app>1", "app,old"], False),
    **dict.fromkeys(["app,", "app web", "!app=web", "appin (web)", "size>a", "app=${X}", "app in (${X})"], None),
}


@pytest.mark.parametrize("selector", SELECTORS)
def test_label_selectors(selector):
    assert selects(selector, LABELS) is SELECTORS[selector]


def test_nothing_keeps_a_custom_kind_alive():
    widget = kind(sample("Widget"))
    assert verbs.create(sample("Widget"), widget).result
    reference = weakref.ref(widget.type)
    del widget
    gc.collect()
    assert reference() is None


def places(value, path=()):
    if isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for step, child in children:
            yield (*path, step)
            yield from places(child, (*path, step))


@pytest.mark.parametrize("name", SAMPLES)
def test_malformed_objects_get_an_outcome_and_are_left_unchanged(name):
    dice, good = random.Random(name), sample(name)
    junk = [None, 1, True, 1.5, "", "x", [], {}, [None], [[]], [{"name": [1]}], {"a": [1]}, {"$patch": 1}]
    for _ in range(12):
        manifest, live = (
            put(body, dice.choice(list(places(body))), dice.choice(junk)) for body in (good, applied(good).result)
        )
        before = json.dumps([manifest, live])
        for verb in (verbs.client_apply, verbs.server_apply, verbs.replace):
            outcome = verb(manifest, live, kind(good))
            assert (outcome.result is None) == bool(outcome.refusals)
        assert json.dumps([manifest, live]) == before
