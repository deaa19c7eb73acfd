"""The model against a real API server."""

import re
import runpy
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import pytest
from cluster import cluster
from histories import generate, mutations
from histories.api import Api, url
from histories.runner import play_all
from test_model import LABELS, PATTERN_SCHEMAS, SELECTORS, definition_with, places

from applylint.model import verbs
from applylint.model.schema import kind_of
from applylint.paths import get, put, spell

pytestmark = pytest.mark.real

ROOT = Path(__file__).parent.parent
SAMPLES = list(mutations.samples())
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=[sample["kind"] for sample in SAMPLES])
INEXACT = (
    r"Job spec\.selector",  # the server adds the uid to an empty one
    r"LimitRange metadata=",  # the server makes up a name
    r"RuntimeClass overhead\.podFixed=.*0\.0001",  # only the core group rounds to thousandths
    r"Service spec\.ports\[0\]\.nodePort=70000",  # a dry run does not ask the allocator
)
HEADER = ("apiVersion", "kind")
FIXED_FIELD = r"immutable|updates to|may not change|may not be changed|can not be changed"


@pytest.fixture(scope="module")
def env():
    with cluster() as environment:
        yield environment


@pytest.fixture
def api(env):
    return Api(env)


def changes(sample, depth):
    """Pod specs are one type in every workload, so only Deployments and Pods are changed deep inside them."""
    kind = kind_of(sample["apiVersion"], sample["kind"])
    deep = r"openAPIV3Schema\.\w+[.\[]" if kind.name == "Deployment" and depth else r"(template\.spec|Schema)\.\w+[.\[]"
    found = mutations.mutants(sample, kind.type, depth=depth)
    return [(path, body) for path, body in found if not re.search(deep, spell(path))]


def verdicts(api, sample, depth, update):
    namespace = f"{'update' if update else 'create'}-{SAMPLES.index(sample)}"
    api.make_namespace(namespace)
    found = mutations.verdicts(api, sample, changes(sample, depth), namespace, update)
    return [verdict for verdict in found if not re.match("|".join(INEXACT), verdict.change)]


def test_the_bundled_table_is_the_servers(env):
    script = runpy.run_path(ROOT / "scripts/regenerate.py")
    assert script["table"](env) == script["TABLE"].read_text()


@each_sample
def test_what_the_server_creates_is_predicted(api, sample):
    accepted = [verdict for verdict in verdicts(api, sample, depth=1, update=False) if not verdict.error]
    assert accepted
    assert [(verdict.change, verdict.disagreement) for verdict in accepted if verdict.disagreement] == []


@each_sample
def test_the_same_fields_are_immutable(api, sample):
    found = verdicts(api, sample, depth=0, update=True)
    judged = [verdict for verdict in found if not verdict.error or re.search(FIXED_FIELD, verdict.error)]
    assert judged
    assert [(verdict.change, verdict.disagreement) for verdict in judged if verdict.disagreement] == []


@pytest.mark.parametrize(("size", "refused"), [("1Gi", True), ("2048Mi", False), ("3Gi", False)])
def test_a_bound_claim_cannot_shrink(api, size, refused):
    kind, name, request = (
        kind_of("v1", "PersistentVolumeClaim"),
        f"claim-{size.lower()}",
        ("spec", "resources", "requests"),
    )
    storage_class = {"metadata": {"name": "growing"}, "provisioner": "example.com/disk", "allowVolumeExpansion": True}
    api.create(storage_class, kind_of("storage.k8s.io/v1", "StorageClass"))
    claim = {"metadata": {"name": name}, "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "growing"}}
    api.create(put(claim, request, {"storage": "2Gi"}), kind)
    address, bound = url(kind, "default", name), {"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}}
    live, _ = api.request("PATCH", f"{address}/status", bound, "merge")
    patch = put({}, request, {"storage": size})
    _, error = api.request("PATCH", address, patch, "merge")
    assert bool(error) == bool(verbs.patch(live, "merge", patch, kind).refusals) == refused, error


@pytest.mark.parametrize(("schema", "refused"), PATTERN_SCHEMAS)
def test_the_server_refuses_the_same_patterns(api, schema, refused):
    kind = kind_of("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    # Another test creates the sample itself, so this one needs a name of its own.
    definition = put(definition_with(schema), ("spec", "group"), "patterns.example.org")
    definition = put(definition, ("metadata", "name"), "gadgets.patterns.example.org")
    _, error = api.create(definition, kind, dry_run=True)
    assert bool(error) == refused, error
    assert not refused or "must be a valid regular expression" in error


@pytest.mark.parametrize("selector", SELECTORS)
def test_the_server_reads_selectors_alike(api, selector):
    kind = kind_of("v1", "ConfigMap")
    api.make_namespace("selectors")
    api.create({"metadata": {"name": "one", "labels": LABELS}}, kind, "selectors")
    listed, error = api.request("GET", f"{url(kind, 'selectors')}?labelSelector={quote(selector)}")
    assert (None if error else bool(listed["items"])) is SELECTORS[selector]


@each_sample
def test_plain_text_that_looks_like_a_blank_is_judged_alike(api, sample):
    paths = [path for path in places(sample) if isinstance(get(sample, *path), str) and path[0] not in HEADER]
    namespace = f"blank-{SAMPLES.index(sample)}"
    api.make_namespace(namespace)
    found = mutations.verdicts(api, sample, [(path, put(sample, path, "${X}")) for path in paths], namespace, False)
    disagreements = [(verdict.change, verdict.disagreement) for verdict in found if verdict.disagreement]
    # The model leaves out rarer validation, whatever the text.
    assert [(change, how) for change, how in disagreements if not how.startswith("only the server refuses")] == []


def test_random_histories(api):
    api.install(generate.DEFINITION)
    tally = Counter()
    assert list(play_all(api, [generate.history(seed) for seed in range(80)], tally)) == []
    assert 0 < tally["refused"] < tally["steps"] / 2
