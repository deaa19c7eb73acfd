"""No Secret's value appears in any output, however the Secret is written and whatever is wrong with it."""

import base64
import json
import re

import pytest
import yaml
from conftest import Project

HEAD = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: NAME\n"
FLOW_HEAD = "apiVersion: v1, kind: Secret, metadata: {name: NAME}"
ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration"
OBJECT = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "NAME"}}
# The number gives most of them a finding with a fix, so that excerpts and diffs are printed.
BODY = {"stringData": {"a": "CLEAR", "pin": 1}, "data": {"b": "CODED"}}
SOUND = HEAD + "stringData:\n  a: CLEAR\ndata:\n  b: CODED\n"
FAULTY = HEAD + "stringData:\n  a: CLEAR\n  pin: DIGITS\n  c: CLEAR\n"
MANIFESTS = {
    "sound": SOUND,
    "faulty": FAULTY,
    "immutable": SOUND + "immutable: true\n",
    "kind-last": "stringData:\n  a: CLEAR\n  pin: DIGITS\nmetadata: {name: NAME}\napiVersion: v1\nkind: 'Secret'\n",
    "flow": f"{{{FLOW_HEAD}, stringData: {{a: CLEAR, pin: DIGITS}}, data: {{b: CODED}}}}\n",
    "flow-lines": HEAD + "stringData: {\n  a:\n   CLEAR, pin: DIGITS,\n  c: CLEAR}\n",
    "json": json.dumps(OBJECT | BODY),
    "json-lines": json.dumps(OBJECT | BODY, indent=2),
    "list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [OBJECT | BODY]}),
    "secret-list": yaml.safe_dump(
        {"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "NAME"}} | BODY]}
    ),
    "block": HEAD + "stringData:\n  a: |\n    CLEAR: CLEAR\n    type: CLEAR\n  pin: 1\n  c: >\n    CLEAR\n",
    "block-in-list": "apiVersion: v1\nkind: List\nitems:\n- stringData:\n    pin: 1\n    a: |\n      CLEAR: x\n  "
    + HEAD.replace("\n", "\n  "),
    "quoted-lines": HEAD + 'stringData:\n  pin: 1\n  a: "x\n  CLEAR: y\ntype: CLEAR\n  "\n',
    "next-line": HEAD + "stringData:\n  pin:\n    DIGITS\n  a:\n    CLEAR\n",
    "anchor": HEAD + "stringData:\n  a: &a CLEAR\n  pin: 1\n  b: *a\n",
    "commented-out": HEAD + "stringData:\n  # a: CLEAR\n  pin: 1 # was CLEAR\n",
    "suppression": HEAD + "stringData:\n  a: CLEAR # applylint: ignore[removed-api] a\n  b: CLEAR # applylint: ignor\n",
    "not-base64": HEAD + "data:\n  a: CLEAR!\n",
    "twice": HEAD + "stringData:\n  a: CLEAR\n  a: xCLEAR\n",
    "placeholder": HEAD + "stringData:\n  a: CLEAR${PASSWORD}\n  b: <CLEAR>\n  c: CLEAR$CLEAR\n",
    "string-for-map": HEAD + "stringData: CLEAR\ndata: [CODED]\n",
    "map-for-string": HEAD + "stringData:\n  a: {b: CLEAR}\n",
    "misspelt": HEAD + "stringdata:\n  a: CLEAR\nspec: {a: CLEAR}\n",
    "misindented": HEAD + "  stringData:\n    a: CLEAR\n",
    "among-labels": HEAD + "  labels:\n    stringData:\n    a: CLEAR!\n    b: CLEAR\n",
    "inside-a-label": HEAD + '  labels:\n    app: "web\nstringData:\n  a: CLEAR"\n',
    "as-a-label": HEAD + "  labels:\n    a: CLEAR x==\nstringData:\n  b: c\n",
    "after-immutable": HEAD + "immutable: true\n  CLEAR\n",
    "plural-kind": HEAD.replace("v1", "core/v1").replace("Secret", "Secrets") + "data:\n  a: CLEAR: b\n",
    "key-with-kind": HEAD + "stringData:\n  a: b\n---\n  kind_a: CLEAR: b\n",
    "kind-after-cut": HEAD + 'stringData:\n  a: |\n    b\n---\n    kind: CLEAR\n---\nkind: b\nc: "CLEAR\n',
    "misspelt-kind": "# No configmap.\n" + HEAD.replace("Secret", "Secert") + "data:\n  configmap: CLEAR: b\n",
    "kubeconfig-after-cut": HEAD + "stringData:\n  a: |\n---\napiVersion: v1\nkind: Config\ntoken: CLEAR: b\n",
    "wrong-version": FAULTY.replace("v1", "core/v1"),
    "docker": HEAD + "type: kubernetes.io/dockerconfigjson\nstringData:\n  .dockerconfigjson: '{CLEAR'\n",
    "exported": HEAD
    + f"  resourceVersion: '1'\n  annotations:\n    {ANNOTATION}: |\n      {json.dumps(OBJECT | BODY)}\n",
    "no-separator": FAULTY + "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME}\n",
    "dropped": HEAD + "...\nCLEAR: CLEAR\n",
    **{
        f"broken-{index}": HEAD + f"stringData:\n  a: {value}\n"
        for index, value in enumerate(
            [
                '"CLEAR',
                "*CLEAR",
                "@CLEAR",
                "CLEAR: b",
                '"CLEAR\\q"',
                "!!int CLEAR",
                "!CLEAR!b c",
                "b\nCLEAR",
                "[a:1, *CLEAR]",
            ]
        )
    },
}
PATCH = "'" + json.dumps({"stringData": {"a": "CLEAR"}, "type": "other"}) + "'"
APPLY = "kubectl apply -f a.yaml\n"
SCRIPTS = {
    "heredoc": f"kubectl apply -f - <<EOF\n{FAULTY}EOF\n",
    "heredoc-kind-variable": f"K=Secret\nkubectl apply -f - <<EOF\n{FAULTY.replace('Secret', '$K')}EOF\n",
    "echo": f"echo '{json.dumps(OBJECT | BODY)}' | kubectl apply -f -\n",
    "variable": f"V=CLEAR\nkubectl apply -f - <<EOF\n{FAULTY.replace('CLEAR', '$V')}EOF\n",
    "literal": f"kubectl create secret generic NAME --from-literal=a=CLEAR --from-literal 'b=x CLEAR'\n{APPLY}",
    "literal-lines": f"kubectl create secret generic NAME \\\n  --from-literal=a=CLEAR\n{APPLY}",
    "literal-pipe": "kubectl create secret generic NAME --from-literal=a=CLEAR --dry-run=client -o yaml "
    "| kubectl apply -f -",
    "registry": f"kubectl create secret docker-registry NAME --docker-username=a --docker-password=CLEAR\n{APPLY}",
    "patch": f"{APPLY}kubectl patch secret NAME -p {PATCH}\n",
    "patch-lines": f"{APPLY}kubectl patch secret/NAME --type merge \\\n  -p {PATCH}\n",
    "patch-broken": f'{APPLY}kubectl patch secret NAME -p \'{{"data": {{"a": CLEAR\'\n',
    "json-patch": APPLY
    + """kubectl patch secret NAME --type json -p '[{"op": "test", "path": "/data/b", "value": "CODED"}]'""",
    "sed": "sed 's/x/CLEAR/' a.yaml | kubectl apply -f -\n",
}
PATCHED = "resources: [a.yaml]\npatches:\n- target: {kind: Secret}\n  "
KUSTOMIZATIONS = {
    "generator": "secretGenerator:\n- name: NAME\n  literals: [a=CLEAR]\n  options: {disableNameSuffixHash: true}\n",
    "generator-bad-name": "secretGenerator: [{name: NAME_, literals: [a=CLEAR], envs: [a.env]}]\n",
    "generator-no-key": "secretGenerator:\n- name: NAME\n  literals:\n  - CLEAR\n",
    "generator-twice": "secretGenerator:\n- name: NAME\n  literals:\n  - a=CLEAR\n  - a=CLEAR\n",
    "generator-map": "secretGenerator:\n- name: NAME\n  literals:\n  - a: CLEAR\n",
    "generator-string": "secretGenerator:\n- name: NAME\n  literals: a=CLEAR\n",
    "generator-files": "secretGenerator:\n- name: NAME\n  envs: [a.env]\n  files: [a.env]\n",
    "generator-bad-file": "secretGenerator:\n- name: NAME\n  envs: [bad.env]\n",
    "generator-literal-in-envs": "secretGenerator:\n- name: NAME\n  envs: [a=CLEAR,CLEAR]\n",
    "generator-literal-in-files": "secretGenerator:\n- name: NAME\n  files: [a=CLEAR, b=/CLEAR, c=CLEAR=]\n",
    "inline-patch": PATCHED + "patch: |\n    - {op: add, path: /data/c, value: CLEAR!}\n",
    "failing-patch": PATCHED + "path: failing.yaml\n",
    "broken-patch": PATCHED + "path: broken.yaml\n",
    "file-patch": PATCHED + "path: adding.yaml\n",
}
BESIDE = {
    "a.yaml": SOUND,
    "a.env": "A=CLEAR\nB=${CLEAR}\n",
    "bad.env": "A=CLEAR\nA=CLEAR\nx CLEAR!\n",
    "failing.yaml": "- {op: test, path: /data/b, value: CLEAR}\n",
    "broken.yaml": "- op: add\n  path: /data/c\n  value: CLEAR: x\n",
    "adding.yaml": "- op: add\n  path: /data/c\n  value: CLEAR!\n",
}
FORMS = {name: {"a.yaml": text, "deploy.sh": APPLY} for name, text in MANIFESTS.items()}
FORMS |= {name: {"a.yaml": SOUND, "deploy.sh": text} for name, text in SCRIPTS.items()}
FORMS |= {
    name: {"kustomization.yaml": text} | {file: content for file, content in BESIDE.items() if file in text}
    for name, text in KUSTOMIZATIONS.items()
}
FORMS["server-side"] = {"a.yaml": SOUND, "deploy.sh": "kubectl apply --server-side -f a.yaml\n"}
FORMS["replace"] = {"a.yaml": SOUND, "deploy.sh": "kubectl replace -f a.yaml\n"}
VERSIONS = ("base", "work", "live")


def values(name, version):
    """Values that tell which form leaked."""
    clear = f"hush{list(FORMS).index(name):02}{version}zz"
    digits = f"7391{list(FORMS).index(name):02}{VERSIONS.index(version)}846"
    return {"CLEAR": clear, "CODED": base64.b64encode(clear.encode()).decode(), "DIGITS": digits}


def filled(text, name, version):
    words = values(name, version) | {"NAME": name}
    return re.sub("|".join(words), lambda match: words[match[0]], text)


def live(name):
    owner = {"manager": "operator", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1"}
    owner["fieldsV1"] = {"f:data": {"f:b": {}, "f:extra": {}}}
    applied = json.dumps(OBJECT | {"stringData": {"a": "CLEAR", "gone": "CLEAR"}, "data": {"b": "CODED"}})
    metadata = {"name": "NAME", "namespace": "default", "annotations": {ANNOTATION: applied}, "managedFields": [owner]}
    data = dict.fromkeys(("a", "b", "gone", "extra"), "CODED")
    return json.loads(filled(json.dumps(OBJECT | {"metadata": metadata, "data": data, "type": "Opaque"}), name, "live"))


def leaks(run):
    output = run.stdout + run.stderr
    lines = output.splitlines()
    return {
        name: next(line for line in lines if value in line)
        for name in FORMS
        for version in VERSIONS
        for value in values(name, version).values()
        if value in output
    }


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("secrets") / "project")
    for version, step in (("base", project.commit), ("work", project.write)):
        step({f"{name}/{file}": filled(text, name, version) for name in FORMS for file, text in FORMS[name].items()})
    return project.write(
        {"../live.yaml": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": list(map(live, FORMS))})}
    )


OUTPUTS = ["check -v", "check --format json", "check -v --format github", "check --format sarif", "check --diff"]
OUTPUTS += ["plan -v", "plan --format json"]


@pytest.mark.parametrize(
    "words",
    [
        *(f"{output} --snapshot=../live.yaml" for output in OUTPUTS if output != "check --diff"),
        *(f"{output} --base=HEAD" for output in OUTPUTS if "github" not in output and "sarif" not in output),
        "check --format gitlab --base=HEAD",
        "check --format markdown --base=HEAD",
        "plan --changed --base=HEAD --format json",
        "plan --changed --no-base --snapshot=../live.yaml",
        "check -v --no-base",
        "check -v --mode=flux",
        "deploys -v",
        "deploys --format json",
    ],
)
def test_no_output_holds_a_value(words, secrets, tmp_path):
    summary = tmp_path / "summary.md"
    summary.touch()
    run = secrets.run(*words.split(), env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert (run.returncode in (0, 1), "Secret" in run.stdout) == (True, True), run.stderr
    run.stdout += summary.read_text()
    assert not leaks(run), json.dumps(leaks(run), indent=2)


def test_a_fingerprint_cannot_confirm_a_guess(secrets):
    def fingerprints(version):
        piped = "\n---\n".join(filled(MANIFESTS[name], name, version) for name in ("faulty", "twice", "broken-3"))
        return [finding["fingerprint"] for finding in secrets.json("check", "-", input=piped)["findings"]]

    assert fingerprints("base") == fingerprints("work") != []


@pytest.mark.parametrize("name", ["broken-0", "broken-1", "broken-5", "broken-6", "broken-8"])
def test_a_broken_snapshot_is_not_quoted(name, project):
    project.write({"a.yaml": filled(SOUND, name, "work"), "../live.yaml": filled(MANIFESTS[name], name, "live")})
    run = project.run("check", "--snapshot", "../live.yaml")
    assert (run.returncode, leaks(run)) == (2, {})


@pytest.mark.parametrize("kind", ["rule", "deploy_rule"])
def test_a_crash_is_not_quoted(kind, project):
    rule = f'''\
        from applylint.api import Severity, {kind}

        @{kind}(severity=Severity.ERROR)
        def falls_over(subject):
            """It fails with every value in hand."""
            changes = getattr(subject, "deploy", subject).changes
            raise ValueError([change.manifest.data.get("stringData") for change in changes])
            yield
    '''
    other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n"
    project.write({"a.yaml": filled(other + SOUND, "sound", "work"), "../own/falls_over.py": rule})
    run = project.run("check", "--rules", "../own")
    assert (run.returncode, "falls-over" in run.stderr, leaks(run)) == (2, True, {})


def test_prose_in_an_annotation_hides_no_other(project):
    annotations = '  annotations: {about: "customer data: rotate yearly", wave: "%s"}\n'
    project.commit({"a.yaml": HEAD.replace("NAME", "a") + annotations % 1})
    project.write({"a.yaml": HEAD.replace("NAME", "a") + annotations % 2})
    assert [change["action"] for change in project.json("plan")["objects"]] == ["update"]


def test_what_is_no_value_still_shows_beside_a_secret(project):
    following = "  apiVersion: v1\n  kind: Service\n  metadata: {name: a}\n  spec: {ports: many}\n"
    generator = "secretGenerator: [{name: b, files: [keystore=store.p12]}]\n"
    project.write({"a.yaml": f"{filled(SOUND, 'sound', 'work')}---\n{following}", "b/kustomization.yaml": generator})
    printed = project.run("check", "--verbose").stdout
    assert "{ports: many}" in printed and "`store.p12` does not exist" in printed
