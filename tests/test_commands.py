"""Scripts beside the steps that they must give."""

import re

import pytest

from applylint.discover.found import find_deploys
from applylint.discover.index import Index
from applylint.discover.masking import mask
from applylint.files.tree import FolderTree, list_folder
from applylint.specs.inputs import Files, Kustomize, Named, Text, unnested
from applylint.specs.policy import Patch, Policy

MANIFESTS = ["k8s/a.yaml", "k8s/b.yaml", "envs/prod/a.yaml", "envs/test/a.yaml", "overlay/kustomization.yaml"]
WORKFLOW = ".github/workflows/cd.yml"
APPLY = "kubectl apply -f k8s"


def found_in(folder):
    tree = FolderTree(str(folder), list_folder(str(folder)))
    return find_deploys(Index(tree, lambda path: False), list, None)


@pytest.fixture
def find(tmp_path):
    def read(files):
        files = {"d.sh": files} if isinstance(files, str) else files
        for path, text in (dict.fromkeys(MANIFESTS, "") | files).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text.encode())
        found = found_in(tmp_path)
        return found.deploys, found.skipped

    return read


def spell(step):
    """The verb, the inputs, and whatever else is not the default."""
    words = [step.policy.verb]
    for sent in unnested(step.inputs):
        match sent:
            case Text(text):
                words.append(repr(text))
            case Named(kind, name):
                words.append(f"{kind}/{name}")
            case Files(path) | Kustomize(path):
                words.append(path)
    for name, value in step.policy._asdict().items():
        if name not in ("verb", "field_manager", "default_namespace_only") and value != Policy._field_defaults[name]:
            words.append(name if value is True else f"{name}={value}")
    words += [f"~{rewrite.pattern.pattern if rewrite.pattern else '.'.join(rewrite.keys)}" for rewrite in step.rewrites]
    words += [f"arm{arm}" for _, arm in step.branches]
    return " ".join(words + [name for name in ("fallback", "tolerated", "partial") if getattr(step, name)])


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("sudo -E oc -nx apply --server-side=true -Rf k8s/", "apply k8s server_side validate=False namespace=x"),
        ('K="kubectl --context c"; $K replace --force --filename=k8s', "replace k8s force context=c"),
        ("${KUBECTL:-kubectl} apply -k overlay -n ${NS:-x} >/dev/null --force", "apply overlay force namespace=x"),
        ('cd "$(dirname "$0")/k8s"; kubectl apply -f a.yaml -n team-$T', "apply k8s/a.yaml namespace=team-${T}"),
        ('for f in k8s/*.yaml; do kubectl apply -f "$f"; done', "apply k8s/a.yaml; apply k8s/b.yaml"),
        ("find k8s -name '*.yaml' | xargs -n1 kubectl apply -f", "apply k8s/a.yaml; apply k8s/b.yaml"),
        ('k() { local n=$1; shift; kubectl -n $n "$@"; }; k x apply -f k8s', "apply k8s namespace=x"),
        (f"kubectl create -f k8s || {APPLY}", "create k8s tolerated; apply k8s fallback"),
        ("kubectl get ns x || kubectl create ns x", "create ns/x only_if_absent"),
        ("if ! kubectl get ns x &>/dev/null; then kubectl create ns x; fi", "create ns/x only_if_absent arm0"),
        (f'if [ "$1" = x ]; then kubectl delete -f k8s; exit; fi; {APPLY}', "delete k8s arm0; apply k8s arm1"),
        (f'[ -n "$X" ] || exit 1; {APPLY}', "apply k8s"),
        (
            f"case $1 in a) {APPLY} -n $1;; *) kubectl delete job --all;; esac",
            "apply k8s namespace=a arm0; delete job/ everything arm1",
        ),
        (f"for i in 1 2; do {APPLY} && break; done", "apply k8s"),
        (f"aws eks update-kubeconfig --name p; kubens n; {APPLY}", "apply k8s namespace=n context=p"),
        ("V=1\ncat <<E | kubectl apply -f - || true\na: $V $W\nE\n", "apply 'a: 1 ${W}\\n' tolerated"),
        ("kubectl apply -f - <<-'E' -n x\n\ta: it's $V\n\tE\n", 'apply "a: it\'s $V\\n" namespace=x'),
        ('sed "s|image: .*|image: $I|" k8s/a.yaml | kubectl apply -f -', "apply k8s/a.yaml ~image:"),
        (f"sed -i 's/TAG/1/g' k8s/a.yaml; {APPLY}", "apply k8s ~TAG"),
        (f"yq -i '.spec.containers[0].image = \"x\"' k8s/a.yaml; {APPLY}", "apply k8s ~spec.containers.image"),
        (
            "(cd overlay; kustomize edit set image a=b); kustomize build overlay >o.yaml; kubectl apply -f o.yaml",
            "apply overlay ~image",
        ),
        (f"grep -rl TAG . | xargs sed -i s/TAG/1/; {APPLY}", "apply k8s ~TAG"),
        ("kubectl apply -f <(cat k8s/a.yaml | awk 1)", "apply k8s/a.yaml ~ partial"),
        ("kubectl create cm c --dry-run=client -o yaml | kubectl apply -f -", "apply cm/c"),
        ("kubectl apply -f k8s/gone.yaml", "apply k8s/gone.yaml partial"),
        ("A=k8s B=a\nkubectl apply -f $A/$B.yaml", "apply k8s/a.yaml"),
        ("A=k8s B='a'  # two\n\nfor f in $B; do kubectl apply -f $A/$f.yaml; done", "apply k8s/a.yaml"),
        ("A=k8s; X=1 A=gone \\\n  true\nkubectl apply -f $A", "apply k8s"),
        ("\ufeff# é\r\nkubectl apply \\\r\n  -f k8s\r\n", "apply k8s"),
    ],
)
def test_steps(find, script, steps):
    (deploy,), _ = find(script)
    assert "; ".join(map(spell, deploy.steps)) == steps


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (f"# {APPLY}\necho {APPLY}\ncat <<E\n{APPLY}\nE\nunused() {{ {APPLY}; }}", None),
        (f"{APPLY} --dry-run=server; kubectl apply set-last-applied -f k8s; kubectl create --raw /x -f k8s", None),
        (f"kind create cluster; {APPLY}", "throwaway kind"),
        (f"{APPLY} --dry-run=$MODE", "dry run"),
        ("kubectl apply -f https://example.com/a.yaml", "URL"),
        ('kubectl apply -f "$1"', "not known"),
        ("kubectl apply -f ../a.yaml", "outside"),
        (f"ssh host {APPLY}", "through `ssh`"),
    ],
)
def test_no_deploy(find, script, reason):
    deploys, skipped = find(script)
    assert deploys == []
    assert [reason in part.reason for part in skipped] == ([True] if reason else [])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"d.sh": "E=${1:-test}; kubectl apply -n $E -f envs/$E"},
            {"d.sh[prod]": "apply envs/prod namespace=prod", "d.sh[test]": "apply envs/test namespace=test"},
        ),
        (
            {"d.sh": "if x; then D=envs/prod N=p; else D=k8s N=k; fi; kubectl apply -n $N -f $D"},
            {"d.sh[prod]": "apply envs/prod namespace=p", "d.sh[k8s]": "apply k8s namespace=k"},
        ),
        (
            {"d.sh": "kubectl apply -f envs/$1", WORKFLOW: "jobs:\n  cd:\n    steps:\n    - run: ./d.sh prod\n"},
            {f"{WORKFLOW}:cd": "apply envs/prod", "d.sh[test]": "apply envs/test"},
        ),
        (
            {
                "d.sh": APPLY,
                WORKFLOW: "jobs:\n  e2e:\n    steps:\n    - uses: helm/kind-action@v1\n    - run: sh d.sh\n",
            },
            {},
        ),
        (
            {
                WORKFLOW: "jobs:\n  cd:\n    strategy: {matrix: {e: [prod]}}\n    steps:\n"
                "    - working-directory: envs\n      run: kubectl apply -f ${{ matrix.e }}\n"
            },
            {f"{WORKFLOW}:cd[prod]": "apply envs/prod"},
        ),
        (
            {
                "Makefile": "D ?= k8s\nns:\n\t-@kubectl create ns x\nup: ns\n\t$(MAKE) go D=envs/prod\n"
                "go:\n\tkubectl apply -f $(D)\n"
            },
            {"Makefile:up": "create ns/x tolerated; apply envs/prod", "Makefile:go": "apply k8s"},
        ),
        (
            {
                ".gitlab-ci.yml": ".t:\n  before_script: [cd envs]\n  script:\n  - kubectl apply -f $E\n"
                "a:\n  extends: .t\n  variables: {E: prod}\n"
                "b:\n  variables: {E: k8s}\n  script:\n  - !reference [.t, script]\n"
            },
            {".gitlab-ci.yml:a": "apply envs/prod", ".gitlab-ci.yml:b": "apply k8s"},
        ),
        (
            {".gitlab-ci.yml": "include:\n- local: /ci/d.yml\n", "ci/d.yml": f"d:\n  script: {APPLY}\n"},
            {".gitlab-ci.yml:d": "apply k8s"},
        ),
        (
            {
                "Jenkinsfile": "def e = 'prod'\n// sh 'kubectl delete ns x'\n"
                "dir('envs') {\n  sh \"kubectl apply -f ${e}\"\n}\n"
            },
            {"Jenkinsfile": "apply envs/prod"},
        ),
    ],
)
def test_deploys(find, files, expected):
    deploys, _ = find(files)
    assert {deploy.name: "; ".join(map(spell, deploy.steps)) for deploy in deploys} == expected
    for step in (step for deploy in deploys for step in deploy.steps):
        assert re.fullmatch(r"kubectl [^\n\"]*[\w)}]", step.location.text)


def test_places_count_characters(find):
    (deploy,), _ = find("echo é日本\r\necho ü; kubectl apply -f - <<E\r\na: b\r\nE\r\n")
    (step,) = deploy.steps
    assert (repr(step.location), step.location.text) == ("d.sh:2:9", "kubectl apply -f -")
    assert repr(step.inputs[0].placer(3, 4)) == "d.sh:3:4"


@pytest.mark.parametrize(
    ("command", "manager", "patch"),
    [
        ("scale deploy/w --replicas 3", "kubectl", Patch("merge", {"spec": {"replicas": 3}}, "scale")),
        (
            "set image deploy w a=b:1",
            "kubectl-set",
            Patch("strategic", {"$podSpec": {"containers": [{"name": "a", "image": "b:1"}]}}),
        ),
        ('patch deploy w --type merge -p "{\\"a\\": $N}"', "kubectl-patch", Patch("merge", {"a": "${N}"})),
        ('patch deploy w -p "$P"', "kubectl-patch", Patch("strategic", None)),
    ],
)
def test_patches(find, command, manager, patch):
    (step,) = find(f"kubectl {command}")[0][0].steps
    assert (step.inputs, step.policy.field_manager, step.patch) == ((Named("deploy", "w"),), manager, patch)


def test_a_secret_keeps_its_keys_only(find):
    (step,) = find("kubectl create secret generic s --from-literal=a=hunter2")[0][0].steps
    assert step.inputs[0].body["data"] == {"a": "${?}"}
    assert "hunter2" not in repr(step)


@pytest.mark.parametrize(
    "line",
    [
        "kubectl create secret generic s --from-literal 'a=x hunter2' -n kept",
        '  --from-literal=a="$(echo "x hunter2")" -n kept',
        "kubectl -n kept --token hunter2 --docker-password=hunter2",
        'kubectl -n kept patch secret s -p \'{"stringData": {"a": "hunter2"}}\'',
        "DB_PASSWORD=hunter2 kubectl -n kept apply -f https://me:hunter2@example.com/a",
    ],
)
def test_mask(line):
    assert "hunter2" not in mask(line)
    assert "-n kept" in mask(line)


@pytest.mark.parametrize(
    "files",
    [
        {"d.sh": "( " * 3000 + APPLY + " )" * 3000},
        {"d.sh": "A=xx\n" + "A=$A$A\n" * 60 + APPLY},
        {"d.sh": "zip " + "{a,b}" * 40 + f"\n{APPLY}"},
        {"Makefile": "A0=x\n" + "".join(f"A{n + 1}=$(A{n})$(A{n})\n" for n in range(50)) + f"d:\n\t{APPLY} $(A50)\n"},
    ],
)
def test_limits(find, files):
    deploys, skipped = find(files | {"other.sh": APPLY})
    assert [deploy.name for deploy in deploys] == ["other.sh"]
    assert [(part.path, part.category) for part in skipped] == [(*files, "limit")]


def test_candidates(tmp_path):
    for name, text in {
        "run": "#!/usr/bin/env bash\n",
        "tool": "#!/usr/bin/python\n",
        "README.md": APPLY,
        "a.sh": "",
    }.items():
        (tmp_path / name).write_text(text)
    assert list(found_in(tmp_path).scripts.formats) == ["a.sh", "run"]
