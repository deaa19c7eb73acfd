"""YAML and JSON are read as kubectl reads them. One table is held against applylint, and against kubectl itself."""

import json
import subprocess
from typing import NamedTuple

import pytest
from cluster import cluster
from conftest import Project, deployment


class Case(NamedTuple):
    """A file, the `spec` of each object that is sent from it, and whether kubectl fails on it."""

    content: str | bytes
    sent: tuple = ()
    refused: bool = False
    extension: str = ".yaml"


def probe(spec="1", name="NAME"):
    return f"apiVersion: example.com/v1\nkind: Probe\nmetadata:\n  name: {name}\nspec: {spec}\n"


def as_json(spec="1", name="NAME"):
    return f'{{"apiVersion": "example.com/v1", "kind": "Probe", "metadata": {{"name": "{name}"}}, "spec": {spec}}}'


def reads(spec, value):
    return Case(probe(spec), (value,))


def refuses(spec):
    return Case(probe(spec), refused=True)


def nested_aliases(levels):
    lists = [f"\n  l{level}: &l{level} [{', '.join([f'*l{level - 1}'] * 10)}]" for level in range(2, levels + 1)]
    return f"\n  l1: &l1 [{', '.join('x' * 10)}]" + "".join(lists)


FIRST, SECOND = probe(), probe("2", "NAME-b")
STRINGS = ["yEs", "oN", "tRUE", "nULL", "12:30", "_1", "inf", "1.2.3", "1e999", "2024-01-02", "=", "<<"]
SCALARS = {
    **dict.fromkeys(["yes", "Yes", "YES", "on", "y", "Y"], True),
    **dict.fromkeys(["no", "off", "n", "N"], False),
    **dict.fromkeys(["~", "null", "Null", "NULL"]),
    **{text: text for text in [*STRINGS, "2024-01-02T03:04:05Z", "2024-01-02 03:04:05.60"]},
    "0644": 420,
    "0o644": 420,
    "0O644": 420,
    "0x1F": 31,
    "0X1F": 31,
    "0b11": 3,
    "089": 89,
    "1_000": 1000,
    "1__0": 10,
    "1e3": 1000,
    "1.0": 1,
    "1.10": 1.1,
    "1234e56": 1.234e59,
    "9223372036854775807": 2**63 - 1,
    "9223372036854775809": 2.0**63,
}
ANCHORS = "\n  b: &b {q: 1}\n  c: &c {q: 3, r: 3}\n  v: "
ANCHORED = {"b": {"q": 1}, "c": {"q": 3, "r": 3}}
TEN = ["x"] * 10

CASES = {
    **{f"scalar {text}": reads(f"\n  v: {text}", {"v": value}) for text, value in SCALARS.items()},
    "block scalar": reads("|\n  one\n\n    two", "one\n\n  two\n"),
    "block scalar that keeps its end": reads("\n  a: |+\n    one\n\n  b: 1", {"a": "one\n\n", "b": 1}),
    "comment sign in a block scalar": reads("|-\n  # three", "# three"),
    "plain scalar on two lines": reads("first\n  second", "first second"),
    "quotes": reads("\n- \"y\" # c\n- 'it''s'", ["y", "it's"]),
    "infinity": refuses(".inf"),
    "not a number": refuses(".nan"),
    "duplicate key": reads("{a: {p: 1}, a: {q: 2}}", {"a": {"q": 2}}),
    "duplicate key in JSON": Case(as_json('{"a": {"p": 1}, "a": {"q": 2}}'), ({"a": {"q": 2}},), extension=".json"),
    "own key after a merge": reads(ANCHORS + "{<<: *b, q: 2}", ANCHORED | {"v": {"q": 2}}),
    "own key before a merge": reads(ANCHORS + "{q: 2, <<: *b}", ANCHORED | {"v": {"q": 1}}),
    "merged list": reads(ANCHORS + "{<<: [*b, *c]}", ANCHORED | {"v": {"q": 1, "r": 3}}),
    "two merges": reads(ANCHORS + "{<<: *b, <<: *c}", ANCHORED | {"v": {"q": 3, "r": 3}}),
    "quoted merge key": reads(ANCHORS + '{"<<": *b}', ANCHORED | {"v": {"<<": {"q": 1}}}),
    "redefined anchor": reads("[&a 1, &a 2, *a]", [1, 2, 2]),
    "alias to an earlier document": Case(probe("&a 1") + "---\n" + probe("*a", "NAME-b"), (1,), refused=True),
    "anchor with a dot": refuses("&x.y 1"),
    "anchor in itself": refuses("&a [*a]"),
    "keys": reads(
        "{1: a, on: b, n: c, 1.50: d, 0644: e}", {"1": "a", "true": "b", "false": "c", "1.5": "d", "420": "e"}
    ),
    "float key": reads("{1.23456789: a}", {"1.2345679": "a"}),
    "null key": refuses("{~: a}"),
    "list key": refuses("{[a]: b}"),
    "standard tags": reads('[!!str 1, !!int "2", !!binary aGk=]', ["1", 2, "hi"]),
    "other tags": reads("[!foo 3, !foo {a: 1}]", ["3", {"a": 1}]),
    "colons in a flow list": reads(
        "[nginx:1.2, http://a/b, --listen=:8080]", ["nginx:1.2", "http://a/b", "--listen=:8080"]
    ),
    "colon in a flow map": reads("{image: a:1}", {"image": "a:1"}),
    "question mark in a flow list": refuses("[http://a/b?c=1]"),
    "leading colon in a flow list": refuses("[:80]"),
    "tab as indentation": refuses("\n\ta: 1"),
    "tab after a dash": refuses("\n-\ta"),
    "tab after a colon": reads("\n  a:\t1", {"a": 1}),
    "tab in a scalar": reads("a\tb", "a\tb"),
    "tabs beside a colon in a flow list": reads("\n  a:\tb\tc\n  d: [e:1]", {"a": "b\tc", "d": ["e:1"]}),
    "escaped slash": refuses(r'"a\/b"'),
    "escaped slash in JSON": Case(as_json(r'"a\/b"'), ("a/b",)),
    "surrogates": refuses(r'"\ud83d\ude00"'),
    "surrogates in JSON": Case(as_json(r'"\ud83d\ude00"'), ("\U0001f600",)),
    **{f"raw {name}": refuses(f'"a{sign}"') for name, sign in {"ESC": "\x1b", "DEL": "\x7f", "NUL": "\0"}.items()},
    "escaped ESC": reads(r'"\e"', "\x1b"),
    "emoji": reads("\U0001f600", "\U0001f600"),
    "separator with a comment": Case(f"{FIRST}--- # c\n{SECOND}", (1, 2)),
    "separator against a comment": Case(f"{FIRST}---#c\n{SECOND}", (1, 2)),
    "separator with a map": Case(f"--- {as_json()}\n", refused=True),
    "separator with a tag": Case(f"--- !!map\n{FIRST}", refused=True),
    "separator with a key": Case(f"{FIRST}---x: 1\n", refused=True),
    "second object behind a bad separator": Case(f"{FIRST}--- !!map\n{SECOND}", refused=True),
    "text after the end mark": Case(f"{FIRST}...\n{SECOND}", (1,)),
    "text indented less": Case("".join(f"  {line}\n" for line in FIRST.splitlines()) + "spec: 2\n", (1,)),
    "directive 1.1": Case(f"%YAML 1.1\n---\n{FIRST}", refused=True),
    "directive 1.2": Case(f"%YAML 1.2\n---\n{FIRST}", refused=True),
    "empty documents": Case(f"---\n---\n# c\n---\nnull\n---\n{FIRST}---\n", (1,)),
    "only a comment": Case("# c\n"),
    "empty map as a document": Case(f"{FIRST}---\n{{}}\n", (1,), refused=True),
    "scalar as a document": Case(f"{FIRST}---\nword\n", (1,), refused=True),
    "list as a document": Case(f"{FIRST}---\n- a\n", (1,), refused=True),
    "bad document in the middle": Case(f"{FIRST}---\n{probe('[', 'NAME-c')}---\n{SECOND}", (1,), refused=True),
    "UTF-8 mark": Case(f"\ufeff{FIRST}", (1,)),
    "UTF-16 little-endian": Case(f"\ufeff{FIRST}---\n{SECOND}".encode("utf-16-le"), (1, 2)),
    "UTF-16 big-endian": Case(f"\ufeff{FIRST}---\n{SECOND}".encode("utf-16-be"), (1, 2)),
    "UTF-16 without a mark": Case(FIRST.encode("utf-16-le"), refused=True),
    "CRLF": Case((probe("|\n  a\n  b") + f"---\n{SECOND}").replace("\n", "\r\n"), ("a\nb\n", 2)),
    "mark after a separator": Case(f"{FIRST}---\n\ufeff{SECOND}", (1, 2)),
    "invalid UTF-8": Case(probe("caf\xe9").encode("latin-1"), ("caf\ufffd",)),
    "CR alone": Case(f"{FIRST}---\n{SECOND}".replace("\n", "\r"), (1,)),
    "block scalar without a last newline": Case(probe("|\n  a").rstrip(), ("a\n",)),
    "JSON with separators": Case(f"{as_json()}\n---\n{as_json('2', 'NAME-b')}\n", (1, 2)),
    "JSON one after another": Case(as_json() + as_json("2", "NAME-b"), (1, 2), extension=".json"),
    "List": Case(f"apiVersion: v1\nkind: List\nitems: [{as_json()}, {as_json('2', 'NAME-b')}]\n", (1, 2)),
    "items of any kind": Case(f"{FIRST}items: [{as_json('2', 'NAME-b')}]\n", (2,)),
    "items without a kind": Case(
        "apiVersion: example.com/v1\nkind: ProbeList\nitems: [{metadata: {name: NAME}, spec: 1}]\n", (1,)
    ),
    "List in a List": Case(
        f"apiVersion: v1\nkind: List\nitems: [{{apiVersion: v1, kind: List, items: [{as_json()}]}}]\n", refused=True
    ),
    "extension .yml": Case(FIRST, (1,), extension=".yml"),
    "extension .YAML": Case(FIRST, extension=".YAML"),
    "a thousand leaves": reads(nested_aliases(3), {"l1": TEN, "l2": [TEN] * 10, "l3": [[TEN] * 10] * 10}),
    "ten thousand leaves": refuses(nested_aliases(4)),
}
NAMES = {title: f"c{index:03}" for index, title in enumerate(CASES)}


def write_cases(project):
    for title, case in CASES.items():
        content = case.content if isinstance(case.content, bytes) else case.content.encode()
        for codec in ("utf-8", "utf-16-le"):
            content = content.replace("NAME".encode(codec)[:7], NAMES[title].encode(codec)[:7])
        project.write({f"k8s/{NAMES[title]}{case.extension}": content})


def exact(value):
    """Equal only where Go's values are: `true` is not 1, and past 64 bits a number is a float."""
    if isinstance(value, dict):
        return {key: exact(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return list(map(exact, value))
    return (type(value), value) if not isinstance(value, int) or value < 2**63 else (float, float(value))


def specs(title, manifests):
    return exact([manifest["spec"] for manifest in manifests if manifest["metadata"]["name"].startswith(NAMES[title])])


@pytest.fixture(scope="module")
def by_applylint(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reading"))
    write_cases(project)
    project.write({"deploy.sh": "kubectl apply -f k8s/\n"})
    manifests = [change["manifest"] for change in project.json("plan")["objects"] if change["action"] != "rejected"]
    return manifests, project.findings()


@pytest.mark.parametrize("title", CASES)
def test_applylint_reads(title, by_applylint):
    manifests, findings = by_applylint
    refused = any(finding.startswith(f"error invalid-yaml k8s/{NAMES[title]}") for finding in findings)
    assert (specs(title, manifests), refused) == (exact(CASES[title].sent), CASES[title].refused)


DEFINITION = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: probes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Probe, plural: probes}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


@pytest.mark.real
def test_kubectl_reads_the_same(project):
    write_cases(project)
    with cluster() as env:

        def kubectl(*words, check=True, input=None):
            options = {"cwd": project.path, "env": env, "capture_output": True, "text": True, "errors": "replace"}
            return subprocess.run(["kubectl", *words], check=check, input=input, **options)

        kubectl("apply", "-f", "-", input=DEFINITION)
        kubectl("wait", "--for=condition=Established", "crd/probes.example.com")
        errors = kubectl("apply", "-f", "k8s/", check=False).stderr
        stored = json.loads(kubectl("get", "probes", "-o", "json").stdout)["items"]
    # This error alone names no file.
    errors = errors.replace("is not a list", f"k8s/{NAMES['List in a List']}")
    # The annotation has what was sent, before the server's own changes.
    annotation = "kubectl.kubernetes.io/last-applied-configuration"
    manifests = [json.loads(live["metadata"]["annotations"][annotation]) for live in stored]
    seen = {title: (specs(title, manifests), f"k8s/{NAMES[title]}" in errors) for title in CASES}
    assert seen == {title: (exact(case.sent), case.refused) for title, case in CASES.items()}, errors


def test_places_count_code_points_and_line_feeds(project):
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
    project.write(
        {
            "emoji.yaml": head % "a" + "data: {a: \U0001f600\xe9, port: 80}\n",
            "mark.yaml": "\ufeff{data: {port: 80}, apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\n",
            "separator.yaml": head % "c" + 'data:\n  a: "x\u2028   y"\n  port: 80\n',
        }
    )
    found = [(finding["path"], finding["line"], finding["column"]) for finding in project.json("check")["findings"]]
    assert sorted(found) == [("emoji.yaml", 4, 15), ("mark.yaml", 1, 9), ("separator.yaml", 6, 3)]


def test_whole_floats_and_sizes(project):
    def sized(name, size):
        return f"apiVersion: example.com/v1\nkind: Probe\nmetadata: {{name: {name}}}\nspec: {'x' * size}\n"

    project.write(
        {
            "client/float.yaml": deployment(replicas="2.0"),
            "client/fits.yaml": sized("fits", 261_000),
            "client/long.yaml": sized("long", 262_144),
            "server/large.yaml": sized("large", 262_144),
            "server/huge.yaml": sized("huge", 3_145_728),
            "deploy.sh": "kubectl apply -f client/\nkubectl apply --server-side -f server/\n",
        }
    )
    actions = {change["name"]: change["action"] for change in project.json("plan")["objects"]}
    assert actions == {"web": "create", "fits": "create", "long": "rejected", "large": "create", "huge": "rejected"}
