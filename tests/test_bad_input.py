"""A stranger's repository can neither exhaust the machine, nor reach outside itself, nor forge output."""

import json
import os
import re
import resource
import subprocess

import pytest
from conftest import APPLYLINT, ENV, autoscaler, deployment
from tools.markdown import assert_only_our_markup

from applylint import limits

HAZARD = {"good/web.yaml": deployment(replicas=2), "good/hpa.yaml": autoscaler()}
HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: thing}\n"
JSON_HEAD = '{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "thing"}, "spec": '
UNQUOTED = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  port: 8080\n"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    # Ends a run that never would. It lies far above what any of these takes.
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def run_capped(project, *words):
    options = {"cwd": project.path, "env": ENV, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run([*APPLYLINT, *words], preexec_fn=cap, timeout=300, **options)


def check_beside_a_hazard(project, *words):
    """What a capped run says of each other file, once it is seen to have checked the sound ones."""
    run = run_capped(project.write(HAZARD), "check", "--format", "json", *words)
    assert run.returncode == 1, run.stderr
    report = json.loads(run.stdout)
    said = [(finding["path"], f"{finding['rule']}: {finding['message']}") for finding in report["findings"]]
    assert any(path == "good/web.yaml" and text.startswith("replicas-with-hpa") for path, text in said)
    said += [(skipped["path"], f"skipped: {skipped['reason']}") for skipped in report["skipped"]]
    return {path: " | ".join(text for other, text in said if other == path) for path, _ in said}


def doubling(first, template, times=40):
    return first + "".join(template.format(n=n, m=n - 1) for n in range(1, times))


def test_manifests_past_a_limit(project):
    deep, aliases = limits.NESTING + 1, "limit of 5,000,000"
    past = {
        "flow.yaml": (f"{HEAD}spec: {'[' * 200_000}{']' * 200_000}", "deeper"),
        "unclosed.yaml": (f"{HEAD}spec: {'{a: ' * 200_000}", "deeper"),
        "block.yaml": (HEAD + "".join(f"{' ' * level}a:\n" for level in range(deep)), "deeper"),
        "dashes.yaml": (f"{HEAD}spec:\n{'- ' * 200_000}a", "deeper"),
        "after-a-colon.yaml": (f"{HEAD}a: [b:1]\nspec: {'[' * 5000}{']' * 5000}", "deeper"),
        "deep.json": (f"{JSON_HEAD}{'[' * deep}{']' * deep}}}", "deeper"),
        "deeper.json": (f"{JSON_HEAD}{'[' * 200_000}{']' * 200_000}}}", "deeper"),
        "alias-depth.yaml": (doubling(f"{HEAD}a0: &a0 []\n", "a{n}: &a{n} [*a{m}]\n", 1000), "deeper"),
        "laughs.yaml": (doubling(f"{HEAD}a0: &a0 [x]\n", "a{n}: &a{n} [*a{m}, *a{m}]\n"), aliases),
        "merges.yaml": (doubling(f"{HEAD}a0: &a0 {{}}\n", "a{n}: &a{n} {{<<: *a{m}, k{n}: *a{m}}}\n"), aliases),
        "long-alias.yaml": (f"{HEAD}a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]", aliases),
        "many-documents.yaml": (f"{HEAD}a: &a {'x' * 10_000}\nb: [{'*a, ' * 20}]\n---\n" * 30, aliases),
        "own-anchor.yaml": (f"{HEAD}spec: &a {{<<: *a}}", "contains itself"),
        "large.yaml": (HEAD, "limit of 64 MiB"),
    }
    project.write({f"{name}.d/{name}": content for name, (content, _) in past.items()})
    os.truncate(project.path / "large.yaml.d/large.yaml", 3 << 30)
    said = check_beside_a_hazard(project)
    for name, (_, reason) in past.items():
        assert re.search(f"invalid-yaml: [^|]*{reason}", said[f"{name}.d/{name}"]), name


@pytest.mark.parametrize("words", ["check", "plan", "plan --format json"])
def test_nesting_just_within_the_limit(words, project):
    depth = limits.NESTING - 2
    versions = [{"k8s/a.yaml": f"{HEAD}spec: {'{a: ' * depth}{leaf}{'}' * depth}\n"} for leaf in (1, 2)]
    project.commit(versions[0] | {"deploy.sh": "kubectl apply -f k8s\nkubectl apply -n b --server-side -f k8s\n"})
    run = run_capped(project.write(versions[1]), *words.split())
    assert (run.returncode, run.stderr) == (0, "")


# Each makes a careless regular expression, or conversion, take quadratic time or worse.
WIDE = 300_000
COSTLY = {
    "digits": f"{HEAD}spec: {'1' * WIDE}\n",
    "digits in JSON": f"{JSON_HEAD}{'1' * WIDE}}}",
    "hexadecimal": f"{HEAD}spec: 0x{'f' * WIDE}\n",
    "blank lines in a broken file": HEAD + "\n" * WIDE + "a: [\n",
    "spaces in a broken file": f"{HEAD}a: [{' ' * WIDE}\n",
    "dashes in a broken file": f"{HEAD}a: ]\n{'- ' * WIDE}\n",
    "quotes in a broken file": HEAD + "a: ]\n" + ' "\\' * WIDE,
    "commas in broken JSON": JSON_HEAD + ", " * WIDE,
    "empty documents": HEAD + "---\n" * WIDE,
    "suppressions": HEAD + "# applylint: ignore[" * WIDE,
    "a long line with a finding": UNQUOTED.replace("8080", f"8080 # {'-a=' * WIDE}") % "long",
    "a long quantity": deployment()
    + f"          resources: {{limits: {{cpu: '1e{'9' * 9}', memory: '{'9' * WIDE}'}}}}\n",
    "a long name": deployment("a-" * WIDE + "!"),
    "a pattern in a CRD": f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: things.example.com}}
spec:
  group: example.com
  scope: Namespaced
  names: {{kind: Thing, plural: things}}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: string, pattern: '^(a+)+$'}}}}}}}}
---
{HEAD}spec: {"a" * 60}!
""",
}


@pytest.mark.parametrize("title", COSTLY)
def test_costly_text_ends(title, project):
    run = run_capped(project.write(HAZARD | {"bad/a.yaml": COSTLY[title].encode()}), "check", "--verbose")
    assert (run.returncode, "good/web.yaml:6" in run.stdout) == (1, True), run.stderr


def test_kustomizations_past_a_limit_or_in_a_cycle(project):
    files = {"self/kustomization.yaml": "resources: [., ../self]"}
    for name, other in (("ping", "pong"), ("pong", "ping")):
        files[f"cycle/{name}/kustomization.yaml"] = f"resources: [../{other}]"
    for level in range(limits.KUSTOMIZE_DEPTH + 5):
        files[f"deep/{level}/kustomization.yaml"] = f"resources: [../{level + 1}]"
    files[f"deep/{level + 1}/kustomization.yaml"] = "resources: []"
    for level in range(20):
        files[f"wide/{level}/kustomization.yaml"] = "resources: [a, b]"
        for side in "ab":
            files[f"wide/{level}/{side}/kustomization.yaml"] = f"namePrefix: {side}\nresources: [../../{level + 1}]"
    files |= {"wide/20/kustomization.yaml": "resources: [a.yaml]", "wide/20/a.yaml": HEAD}
    said = check_beside_a_hazard(project.write(files))
    for folder, word in {"self/": "broken-kust", "cycle/": "broken-kust", "deep/": "limit", "wide/": "limit"}.items():
        assert any(path.startswith(folder) and word in text for path, text in said.items()), folder


def test_scripts_past_a_limit_or_in_a_cycle(project):
    apply = "kubectl apply -f a.yaml\n"
    past = {
        "long.sh": apply + "#" * limits.SCRIPT_CHARACTERS,
        "nested.sh": "( " * 5000 + apply + " )" * 5000,
        "variables.sh": doubling("a0=x\n", "a{n}=$a{m}$a{m}\n", 50) + "kubectl apply -f $a49\n",
        "functions.sh": doubling(f"f0() {{ {apply} }}\n", "f{n}() {{ f{m}; f{m}; }}\n") + "f39\n",
        "braces.sh": f"kubectl apply -f {'{a,b}' * 40}\n",
        "make/Makefile": doubling("a0 = x\n", "a{n} = $(a{m})$(a{m})\n", 50) + "up:\n\tkubectl apply -f $(a49)\n",
    }
    cycles = {
        "itself.sh": f". ./itself.sh\nbash itself.sh\nf() {{ f; }}\nwhile true; do f; done\n{apply}",
        "cycle/Makefile": f"include Makefile\nA = $(A)\nup: down\n\t$(MAKE) up $(A)\ndown: up\n\t{apply}",
        ".gitlab-ci.yml": f"include: .gitlab-ci.yml\nup: {{extends: up, script: [!reference [up, script], {apply}]}}",
    }
    said = check_beside_a_hazard(project.write(past | cycles | {"a.yaml": HEAD}))
    assert [name for name in past if name not in said] == []


@pytest.mark.parametrize("in_git", [False, True], ids=["folder", "git"])
def test_link_cycles_end_and_pipes_stay_shut(in_git, project):
    special = ["k8s/pipe.yaml", "pipe.sh", "pipe", "Makefile", "overlay/kustomization.yaml"]
    project.write({"deploy.sh": ". ./pipe.sh\nkubectl apply -R -f k8s -f k8s/pipe.yaml -f k8s/a.yaml\n"})
    project.write(dict.fromkeys(special, HEAD))
    links = {"a.yaml": "b.yaml", "b.yaml": "a.yaml", "here": ".", "up": "..", "grows": "grows/x", "p.yaml": "pipe.yaml"}
    for name, target in links.items():
        (project.path / "k8s" / name).symlink_to(target)
    if in_git:
        project.commit()
    # Opening one of these would wait for a writer, until the run is killed.
    for name in special:
        (project.path / name).unlink()
        os.mkfifo(project.path / name)
    assert "link" in check_beside_a_hazard(project)["k8s/a.yaml"]
    assert project.run("check", "k8s/pipe.yaml").returncode == 2


@pytest.mark.parametrize("content", [None, b'{"items": %b}' % (b"[" * 200_000)], ids=["pipe", "deep"])
def test_a_configured_snapshot_cannot_stall_the_run(content, project):
    project.write(HAZARD | {".applylint.yaml": "snapshot: live.json\n"})
    project.write({"live.json": content}) if content else os.mkfifo(project.path / "live.json")
    run = subprocess.run([*APPLYLINT, "check"], cwd=project.path, env=ENV, capture_output=True, text=True, timeout=30)
    assert (run.returncode, "snapshot" in run.stderr, "fault" in run.stderr) == (2, True, False)


@pytest.fixture
def outside(project):
    """A folder beside the repository, whose every file would leave the word `outsider` in a report."""
    files = {
        "a.yaml": UNQUOTED % "outsider",
        "kustomization.yaml": "resources: [a.yaml]\n",
        "patch.yaml": HEAD + "spec: outsider\n",
        "values.env": "NS=outsider\n",
        "deploy.sh": "kubectl create namespace outsider\n",
        "ci.yml": "outsider:\n  script: kubectl create namespace outsider\n",
        "config.yaml": "outsider: 1\n",
    }
    project.write({f"../beside/{name}": content for name, content in files.items()})
    return project.path.parent / "beside"


@pytest.mark.parametrize("in_git", [False, True], ids=["folder", "git"])
def test_nothing_outside_is_read_or_fixed(in_git, project, outside):
    links = {"link": "../beside", "absolute": outside, "k8s/a.yaml": "../../beside/a.yaml"}
    links |= {"k8s/b.yaml": outside / "a.yaml", "k8s/c.yaml": "../link/a.yaml", "linked.sh": "../beside/deploy.sh"}
    project.write({"k8s/own.yaml": UNQUOTED % "own"})
    for name, target in links.items():
        (project.path / name).symlink_to(target)
    roads = ["../beside", str(outside), "link", "absolute", "link/../beside", "k8s/../../beside"]
    for index, road in enumerate(roads):
        up = road if road.startswith("/") else f"../{road}"
        kustomization = {
            "resources": ["thing.yaml", up, f"{up}/a.yaml"],
            "patches": [{"path": f"{up}/patch.yaml"}],
            "configMapGenerator": [{"name": "a", "files": [f"{up}/values.env"], "envs": [f"{up}/values.env"]}],
        }
        source = {"path": road, "directory": {"recurse": True}}
        application = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": f"a{index}"}}
        project.write(
            {
                f"overlay{index}/kustomization.yaml": json.dumps(kustomization),
                f"overlay{index}/thing.yaml": HEAD,
                f"apps/{index}.json": json.dumps(application | {"spec": {"source": source}}),
                f"{index}.mk": f"include {road}/values.env\nup:\n\tkubectl create namespace a$(NS)\n",
                f"{index}.sh": f"""\
                    . {road}/values.env
                    bash {road}/deploy.sh
                    kubectl apply -n "$NS" -f k8s -f {road} -f {road}/*.yaml
                    kubectl apply -k {road}
                    cat {road}/a.yaml | kubectl apply -f -
                    kubectl apply -f - < {road}/a.yaml
                    kubectl patch thing thing --type merge --patch-file {road}/patch.yaml
                    kubectl create configmap a --from-env-file {road}/values.env
                    kubectl create namespace "$(cat {road}/values.env)"
                    cd {road} && kubectl apply -f a.yaml
                """,
            }
        )
    project.write({".gitlab-ci.yml": json.dumps({"include": [{"local": f"{road}/ci.yml"} for road in roads]})})
    if in_git:
        project.commit()
    for words in ("check --format json", "plan --format json", "deploys --verbose", "check --fix"):
        run = project.run(*words.split())
        assert run.returncode in (0, 1), run.stderr
        assert "outsider" not in run.stdout + run.stderr
    assert (outside / "a.yaml").read_text() == UNQUOTED % "outsider"
    assert '"8080"' in (project.path / "k8s/own.yaml").read_text()
    assert (project.path / "k8s/a.yaml").is_symlink()


def test_a_tracked_folder_that_became_a_link(project, outside):
    project.commit({"k8s/a.yaml": UNQUOTED % "own"})
    project.write({"k8s/a.yaml": None})
    (project.path / "k8s").rmdir()
    (project.path / "k8s").symlink_to(outside)
    assert "outsider" not in project.run("check", "--fix", "--verbose").stdout
    assert project.run("check", "--fix", "k8s/a.yaml").returncode == 2
    assert (outside / "a.yaml").read_text() == UNQUOTED % "outsider"


@pytest.mark.parametrize(
    "setting",
    [
        "snapshot: ../beside/a.yaml",
        "snapshot: link.yaml",
        "base: ../beside",
        "deploys: [{name: a, paths: ../beside}]",
        "deploys: [{name: a, paths: link.yaml}]",
        "deploys: [{name: a, paths: good, snapshot: ../beside/a.yaml}]",
        None,
    ],
)
def test_the_configuration_cannot_point_outside(setting, project, outside):
    project.commit(HAZARD)
    (project.path / "link.yaml").symlink_to(outside / "a.yaml")
    configuration = project.path / ".applylint.yaml"
    configuration.write_text(setting) if setting else configuration.symlink_to(outside / "config.yaml")
    run = project.run("plan")
    assert (run.returncode, "outsider" in run.stdout + run.stderr) == (2, False)


def test_refs_and_names_are_neither_options_nor_shell(project):
    made = project.path / "made"
    names = ["--output=made", "-p", "$(touch made)", "; touch made", "`touch made`"]
    project.commit({f"{name}/web.yaml": deployment(replicas=2) + "---\n" + autoscaler() for name in names})
    for ref in (f"--output={made}", "HEAD$(touch made)"):
        for flag in ("--base", "--new-from"):
            assert project.run("check", f"{flag}={ref}").returncode == 2
    for variable in ("GITHUB_BASE_REF", "PRE_COMMIT_FROM_REF", "CI_DEFAULT_BRANCH"):
        assert project.run("check", env={variable: f"--output={made}"}).returncode == 1
    found = json.loads(project.run("check", "--format", "json", "--", *names).stdout)["findings"]
    assert sorted(finding["path"] for finding in found) == sorted(f"{name}/web.yaml" for name in names)
    assert project.write({".applylint.yaml": f"base: --output={made}"}).run("check").returncode == 2
    assert not list(project.path.glob("made*"))


def test_nothing_in_the_repository_is_run(project):
    payload = "open('made', 'w')\n"
    project.commit(
        HAZARD
        | dict.fromkeys(["rules/a.py", "conftest.py", "applylint_rules/__init__.py", "tree_sitter.py"], payload)
        | {
            "deploy.sh": 'touch made\neval "touch made"\nkubectl apply -f good -n "$(touch made)"\n',
            "Makefile": "A := $(shell touch made)\nB != touch made\nup:\n\tkubectl apply -f good -n $(A)$(B)\n",
            "tag.yaml": HEAD + "spec: !!python/object/apply:os.system [touch made]\n",
        }
    )
    # As the installed command does, leave the working folder off the import path.
    assert project.run("check", env={"PYTHONSAFEPATH": "1"}).returncode == 1
    assert not (project.path / "made").exists()


FORGED = "\n::error::forged\r::stop-commands::x%0A,line=9\x1b[2J\x9b2J\x07\u202e##[error]<img src=x>[a](b)|**c**`\n# d"


@pytest.fixture
def forger(project):
    quoted = json.dumps(FORGED)
    return project.write(
        {
            f"{FORGED}/{FORGED}.yaml": (UNQUOTED % "a").encode(),
            f"{FORGED}/other.yaml": "a: 1\n",
            "::error::forged/a.yaml": UNQUOTED % "a",
            "k8s/name.yaml": UNQUOTED % f"{quoted}, namespace: {quoted}",
            "k8s/key.yaml": deployment() + f"  {quoted}: 1\n",
            "k8s/kind.yaml": f"apiVersion: v1\nkind: {quoted}\nmetadata: {{name: a}}\n",
            "k8s/comment.yaml": (UNQUOTED % "b" + "# applylint: ignore[\u202e##[error]<img>] a\n").encode(),
            "k8s/raw.yaml": (UNQUOTED % "c").replace("8080", "\x1b[2J\r::error::forged").encode(),
            "overlay/kustomization.yaml": f"resources: [{quoted}]\n",
            "deploy.sh": f"kubectl apply -f k8s\nkubectl apply -n '{FORGED}' -f 'a{FORGED}'\n".encode(),
            ".gitlab-ci.yml": f"{quoted}:\n  script: kubectl apply -f k8s/name.yaml\n",
        }
    )


def assert_inert(output):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|##\[error", output)
    commands = [line for line in output.split("\n") if line.lstrip().startswith("::") and line.split()[0] != ":::"]
    assert [line for line in commands if not re.match(r"::\w+ (file=[^,:]+,line=[^:]+,)?title=applylint", line)] == []


@pytest.mark.parametrize(
    "words",
    ["check -v", "check -v --format github", "check --diff", "plan -v", "deploys -v", "check --deploy", "check --base"],
)
def test_text_stays_text(words, forger):
    arguments = [*words.split(), *([FORGED] if words.endswith(("--deploy", "--base")) else [])]
    run = subprocess.run([*APPLYLINT, *arguments], cwd=forger.path, env=ENV, capture_output=True)
    output = (run.stdout + run.stderr).decode()
    assert "forged" in output
    assert "fault" not in run.stderr.decode()
    assert_inert(output)


def test_the_step_summary_keeps_its_shape(forger, tmp_path):
    forger.run("check", env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")})
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert "forged" in summary
    assert_only_our_markup(summary)


def test_a_name_that_is_not_utf_8(project):
    project.commit({os.fsdecode(b"caf\xe9/a.yaml"): UNQUOTED % "a"})
    for form in ("text", "json", "github", "sarif", "markdown", "gitlab"):
        run = project.run("check", "--format", form, env={"GITHUB_STEP_SUMMARY": str(project.path.parent / "summary")})
        assert (run.returncode, run.stderr) == (1, "")


@pytest.mark.parametrize("raised", ["KeyError('a')", "SystemExit(0)", "RecursionError()"])
def test_a_fault_names_its_file_and_rule_and_exits_2(raised, project):
    rule = f'''\
        from applylint.api import Severity, rule

        @rule(severity=Severity.NOTE, kinds={{"apps/Deployment"}})
        def falls_over(change):
            """It fails."""
            raise {raised}
            yield
    '''
    run = project.write(HAZARD | {"../own/falls_over.py": rule}).run("check", "--rules", "../own", "--fail-on", "never")
    assert run.returncode == 2
    assert all(word in run.stderr for word in ("falls-over", "good/web.yaml", "report"))
    assert "replicas-with-hpa" in run.stdout


def test_a_number_after_a_json_object(project):
    project.write({"k8s/a.json": JSON_HEAD + "{}}\n1\n", "deploy.sh": "kubectl apply -f k8s/\n"})
    assert project.findings() == ["error invalid-yaml k8s/a.json:2"]


def test_merge_keys_that_differ_only_in_quotes(project):
    ports = "[{name: a, port: 53}, {name: b, port: '53', protocol: UDP}]"
    project.write({"a.yaml": f"apiVersion: v1\nkind: Service\nmetadata: {{name: a}}\nspec: {{ports: {ports}}}\n"})
    assert project.findings() == ["error invalid-field a.yaml:4"]
