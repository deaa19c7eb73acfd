"""The same manifests give the same findings, at the right lines, however they were saved."""

import json
import re
import subprocess

import pytest
import yaml
from conftest import APPLYLINT, ENV, Project, autoscaler, deployment

PLAIN = deployment(replicas=2, env=["PORT"]).replace("port-value", "8080") + "---\n" + autoscaler()
OBJECTS = list(yaml.safe_load_all(PLAIN))
LIST = {"apiVersion": "v1", "kind": "List", "items": OBJECTS}
# With the port in quotes the object is accepted, and only then does it meet its autoscaler.
VARIANTS = {"yaml-trap": ("value", "8080"), "replicas-with-hpa": ("replicas", '"8080"')}


def commented(comment):
    return f"# {comment}\n" + PLAIN.replace("spec:\n", f"spec: # {comment}\n  # {comment}\n")


def crlf(text):
    return text.replace("\n", "\r\n")


def powershell(text):
    return ("\ufeff" + crlf(text)).encode("utf-16-le")


ANCHORED = PLAIN.replace("matchLabels:", "matchLabels: &labels").replace(
    "      labels:\n        app: web\n", "      labels:\n        <<: *labels\n"
)
# Each file's text, and its codec.
FORMS = {
    "plain.yaml": (PLAIN, "utf-8"),
    "mark.yaml": (PLAIN, "utf-8-sig"),
    "crlf.yaml": (crlf(PLAIN), "utf-8"),
    "mixed-line-ends.yaml": (PLAIN.replace(":\n", ":\r\n"), "utf-8"),
    "utf-16.yaml": (crlf(commented("größer \U0001f600")), "utf-16"),
    "utf-16-big-endian.yaml": ("\ufeff" + PLAIN, "utf-16-be"),
    "no-last-newline.yml": (PLAIN.rstrip(), "utf-8"),
    "trailing-spaces.yaml": (PLAIN.replace("\n", "  \n"), "utf-8"),
    "indented.yaml": (re.sub(r"(?m)^(?=[ \w])", "  ", PLAIN), "utf-8"),
    "flow.yaml": (yaml.safe_dump_all(OBJECTS, default_flow_style=True, width=60).replace("--- ", "---\n"), "utf-8"),
    "anchors.yaml": (ANCHORED, "utf-8"),
    "empty-documents.yaml": ("---\n\n---\n" + PLAIN.replace("---\n", "...\n---\n# gone\n---\n") + "---\n", "utf-8"),
    "comments.yaml": (commented("配置 Настройки إعدادات सेटिंग \U0001f680"), "utf-8"),
    "latin-1.yaml": (commented("größer, été"), "latin-1"),
    "list.yaml": (yaml.safe_dump(LIST), "utf-8"),
    "list.json": (json.dumps(LIST, indent=4), "utf-8"),
    "one-line.json": (json.dumps(LIST, separators=(",", ":")), "utf-8"),
    "tabs.json": (json.dumps(LIST, indent="\t"), "utf-8"),
    "stream.json": ("\n".join(json.dumps(document, indent=2) for document in OBJECTS), "utf-8"),
    "mark.json": (crlf(json.dumps(LIST, indent=2)), "utf-8-sig"),
    "utf-16.json": (crlf(json.dumps(LIST, indent=2)), "utf-16"),
    "json-named.yaml": (json.dumps(LIST, indent=2), "utf-8"),
    "with spaces (1).yaml": (PLAIN, "utf-8"),
    "déploiement 配置.yaml": (PLAIN, "utf-8"),
}
# Without these settings Python would use UTF-8 in the C locale anyway.
ASCII_ONLY = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def place_of(key, text):
    before = text[: re.search(rf'"?\b{key}"?:', text).start()].removeprefix("\ufeff")
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


def path_of(rule, name):
    return f"{rule}/{name}.d/{name}"


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("forms") / "my projéct")
    for rule, (_, port) in VARIANTS.items():
        for name, (text, codec) in FORMS.items():
            project.write({path_of(rule, name): text.replace("8080", port).encode(codec)})
    project.commit()
    return project


@pytest.fixture(scope="module")
def findings(forms):
    return forms.json("check")["findings"]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("rule", VARIANTS)
def test_each_form_gives_the_finding_at_its_place(rule, name, findings):
    key, port = VARIANTS[rule]
    in_plain, in_form = (
        [finding for finding in findings if finding["path"] == path_of(rule, file)] for file in ("plain.yaml", name)
    )
    assert sorted((finding["rule"], finding["severity"], finding["message"]) for finding in in_form) == sorted(
        (finding["rule"], finding["severity"], finding["message"]) for finding in in_plain
    )
    assert [(finding["line"], finding["column"]) for finding in in_form if finding["rule"] == rule] == [
        place_of(key, FORMS[name][0].replace("8080", port))
    ]


def test_the_c_locale_changes_nothing(forms, findings):
    assert forms.json("check", env={"LC_ALL": "C"})["findings"] == findings


@pytest.mark.parametrize("words", ["check", "check --format github", "check --format sarif", "check --diff", "plan"])
def test_reports_print_on_an_ascii_terminal(words, forms):
    run = forms.run(*words.split(), env=ASCII_ONLY)
    assert (run.returncode, "ploiement" in run.stdout) == (1, True), run.stderr


def test_a_run_in_a_subfolder_gives_paths_from_there(forms):
    name = "déploiement 配置.yaml"
    assert forms.findings(name, cwd=f"replicas-with-hpa/{name}.d") == [f"error replicas-with-hpa {name}:6"]


def test_a_fix_keeps_each_form(project):
    project.write({path_of("k8s", name): text.encode(codec) for name, (text, codec) in FORMS.items()})
    project.run("check", "--fix", "--select", "yaml-trap")
    assert {name: (project.path / path_of("k8s", name)).read_bytes() for name in FORMS} == {
        name: text.replace("8080", '"8080"').encode(codec) for name, (text, codec) in FORMS.items()
    }


def test_saving_in_another_form_is_no_change(project):
    project.commit({f"{name}/web.yaml": PLAIN.replace("8080", '"8080"') for name in FORMS})
    project.write(
        {f"{name}/web.yaml": text.replace("8080", '"8080"').encode(codec) for name, (text, codec) in FORMS.items()}
    )
    report = project.json("check", "--new-from", "HEAD")
    assert (report["findings"], report["counts"]["old"]) == ([], len(FORMS))


@pytest.mark.parametrize(
    "content",
    [
        powershell(yaml.safe_dump(LIST)),
        powershell(json.dumps(LIST, indent=4)),
        ("\ufeff" + crlf(yaml.safe_dump(LIST))).encode(),
        # Long enough to be indexed rather than parsed.
        powershell(yaml.safe_dump(LIST).replace("- apiVersion: apps", f"- a: {'x' * 200_000}\n  apiVersion: apps")),
    ],
    ids=["utf-16", "utf-16-json", "mark", "utf-16-long"],
)
def test_snapshots(content, project):
    project.write({"k8s/web.yaml": deployment(replicas=3), "../live": content})
    assert project.findings("--snapshot", "../live") == ["error replicas-with-hpa k8s/web.yaml:6"]


def test_standard_input_in_utf_16(project):
    run = subprocess.run(
        [*APPLYLINT, "check", "-", "--format", "json"],
        cwd=project.path,
        env=ENV,
        input=powershell(PLAIN.replace("8080", '"8080"')),
        capture_output=True,
    )
    assert [(finding["rule"], finding["line"]) for finding in json.loads(run.stdout)["findings"]] == [
        ("replicas-with-hpa", 6)
    ]


@pytest.mark.parametrize("encode", [powershell, lambda text: ("\ufeff" + crlf(text)).encode()], ids=["utf-16", "mark"])
def test_configuration_and_suppressions(encode, project):
    quiet = deployment(replicas="2 # applylint: ignore[replicas-with-hpa] on purpose")
    project.write(
        {
            ".applylint.yaml": encode("# größer\nseverity:\n  replicas-with-hpa: warning\n"),
            "loud/web.yaml": deployment(replicas=2) + "---\n" + autoscaler(),
            "quiet/web.yaml": encode(quiet + "---\n" + autoscaler()),
        }
    )
    assert project.findings() == ["warning replicas-with-hpa loud/web.yaml:6"]


SCRIPT = 'NS=shop\nif true; then\n  kubectl apply -n $NS \\\n    --server-side -f "my k8s/"\nfi\n'
SCRIPTS = {
    "deploy.sh": "#!/bin/sh\n# größer\n" + SCRIPT,
    "deploy": "#!/usr/bin/env bash\n" + SCRIPT,
    "heredoc.sh": "kubectl apply -n shop --server-side -f - <<EOF\n" + deployment() + "EOF\necho done\n",
    "Makefile": 'NS = shop\nup:\n\tkubectl apply -n $(NS) \\\n\t  --server-side -f "my k8s/"\n',
    ".github/workflows/cd.yml": yaml.safe_dump({"on": "push", "jobs": {"up": {"steps": [{"run": SCRIPT}]}}}),
    "overlay/kustomization.yaml": "namespace: shop\nresources:\n- web.yaml\n",
}


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "latin-1"])
def test_scripts_with_crlf(codec, project):
    project.write({"my k8s/web.yaml": deployment(), "overlay/web.yaml": deployment()})
    project.write({name: crlf(text).encode(codec) for name, text in SCRIPTS.items()})
    planned = sorted(
        (change["deploy"], change["namespace"], change["name"]) for change in project.json("plan")["objects"]
    )
    deploys = [".github/workflows/cd.yml:up", "Makefile:up", "deploy", "deploy.sh", "heredoc.sh", "kustomize/overlay"]
    assert planned == [(name, "shop", "web") for name in deploys]


def test_forms_that_kubectl_refuses_are_explained(project):
    refused = {
        "UTF-16": PLAIN.encode("utf-16-le"),
        "directive": "%YAML 1.2\n---\n" + PLAIN,
        "tab": PLAIN.replace("\n  name", "\n\tname", 1),
        "`---`": "--- " + json.dumps(OBJECTS[0]),
    }
    project.write({f"{index}.yaml": content for index, content in enumerate(refused.values())})
    found = {
        finding["path"]: finding["message"]
        for finding in project.json("check")["findings"]
        if finding["rule"] == "invalid-yaml"
    }
    for index, reason in enumerate(refused):
        assert reason in found[f"{index}.yaml"]


def test_what_cr_alone_hides_is_reported(project):
    project.write({"web.yaml": (deployment() + "---\n" + autoscaler()).replace("\n", "\r").encode()})
    assert project.findings() == ["error yaml-trap web.yaml:1"]
