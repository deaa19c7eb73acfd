"""What the shell interpreter passes over, beside the twins that it must still follow."""

import pytest
from test_commands import APPLY, find, spell  # noqa: F401 (a fixture)

from applylint.discover.shell.interpreter import Interpreter

LOG = 'log() { local now=$(date); echo "[$now] $*" | tee -a "$LOG_FILE" >&2; }\n'


@pytest.fixture
def steps(find):  # noqa: F811
    return lambda files: [spell(step) for deploy in find(files)[0] for step in deploy.steps]


@pytest.fixture
def commands(monkeypatch):
    followed, follow = [], Interpreter.call

    def counted(shell, words, functions=True):
        followed.append(" ".join(words))
        return follow(shell, words, functions)

    monkeypatch.setattr(Interpreter, "call", counted)
    return followed


def test_what_only_prints_or_looks_is_not_followed(steps, commands):
    script = f"""{LOG}log start
    for pod in a b c; do
      if kubectl get pod $pod | grep -q Running; then log "$pod runs"; break; fi
      sleep 1
    done
    {APPLY}"""
    assert steps(script) == ["apply k8s"]
    assert commands == [APPLY]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f'echo "$({APPLY})"; echo done', "apply k8s"),
        (f"echo() {{ {APPLY}; }}; echo a; true", "apply k8s"),
        ('echo "${D:=k8s}"; kubectl apply -f $D', "apply k8s"),
        ("name() { echo k8s; echo >&2 chosen; }; kubectl apply -f $(name)", "apply k8s"),
        ("choose() { D=k8s; }; choose; kubectl apply -f $D", "apply k8s"),
        ("cat k8s/a.yaml > all.yaml; kubectl apply -f all.yaml", "apply k8s/a.yaml"),
        ("cat k8s/a.yaml | tee all.yaml; kubectl apply -f all.yaml", "apply k8s/a.yaml"),
        ("{ cat k8s/a.yaml; cat k8s/b.yaml; } | cat | kubectl apply -f -", "apply k8s/a.yaml k8s/b.yaml"),
        ("{ cat k8s/a.yaml; cat k8s/b.yaml; } | cat > c.yaml; kubectl apply -f c.yaml", "apply k8s/a.yaml k8s/b.yaml"),
        (f"f() {{ local out=$({APPLY}); }}; f; true", "apply k8s"),
        (f'timeout 5 echo "$({APPLY})"; true', "apply k8s"),
        ("kubectl apply -f $(if true; then echo k8s; fi)", "apply k8s"),
        ("kubectl get cm a\nif [ $? != 0 ]; then kubectl create -f k8s; fi", "create k8s only_if_absent arm0"),
        (f"for d in a; do echo; break; kubectl replace -f k8s; done; {APPLY}", "apply k8s"),
    ],
)
def test_a_printing_command_that_matters_is_followed(steps, script, expected):
    assert steps(script) == [expected]


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ("IFS=',' read -ra LIST <<< a,b,", "ab"),
        ("read -a LIST <<< ' b  a '", "ba"),
        ("read -ra LIST <<< b; if [[ \" ${LIST[@]} \" =~ ' all ' ]]; then LIST=(a b); fi", "b"),
        ("read -ra LIST <<< all; if [[ \" ${LIST[@]} \" =~ ' all ' ]]; then LIST=(a b); fi", "ab"),
    ],
)
def test_a_known_list_that_is_split_by_read_gives_one_deploy(find, reading, expected):  # noqa: F811
    (deploy,), _ = find(f'{reading}\nfor name in "${{LIST[@]}}"; do kubectl apply -f k8s/$name.yaml; done')
    assert list(map(spell, deploy.steps)) == [f"apply k8s/{name}.yaml" for name in expected]


@pytest.mark.parametrize("path", ["envs/${1:-prod}/", "envs/${1:-prod}"])
def test_a_readme_is_no_environment(find, path):  # noqa: F811
    files = {"d.sh": f"kubectl apply -f {path}", "envs/README.md": ""}
    assert [deploy.name for deploy in find(files)[0]] == ["d.sh[prod]", "d.sh[test]"]


def test_a_waiting_loop_is_not_read_to_its_end(steps, commands):
    assert steps(f"for i in {{1..99}}; do phase=$(kubectl get pod a | tr a b | wc -l); done; {APPLY}") == ["apply k8s"]
    assert len(commands) < 50


def test_a_loop_that_looks_for_files_is_read_to_its_end(steps):
    script = "for i in {1..40}; do npm test $i; if [ -f app-$i.yaml ]; then kubectl apply -f app-$i.yaml; fi; done"
    assert steps({"d.sh": script, "app-39.yaml": "", "app-old.yaml": ""}) == ["apply app-39.yaml"]


def test_a_counting_loop_keeps_each_round_that_sends(steps):
    files = {f"shard-{number}.yaml": "" for number in range(1, 6)}
    found = steps(files | {"d.sh": "for i in {1..5}; do kubectl apply -f shard-$i.yaml; done"})
    assert found == [f"apply {name}" for name in files]
    late = f"for i in {{1..99}}; do n=$(date | tr a b); if [ $i -eq 90 ]; then {APPLY}; fi; done"
    assert steps(late) == ["apply k8s arm0"]
    assert len(steps("for i in {1..99}; do n=$(date | tr a b); kubectl delete job j$i; done")) == 99
    listing = 'for i in {1..99}; do F="$F -f $(echo k8s)/a.yaml"; done; kubectl apply $F'
    assert steps(f"F=\n{listing}") == ["apply" + " k8s/a.yaml" * 99]


@pytest.mark.parametrize(
    "waiting",
    [
        "for i in 1 2; do if curl -f x; then READY=true; break; fi; done",
        "while true; do curl -f x && { READY=true; break; }; sleep 1; done",
        "for i in 1; do if curl -f x; then READY=true; continue; fi; done",
        "probe() { if curl -f x; then READY=true; return; fi; sleep 1; }; probe",
    ],
)
def test_a_flag_that_is_set_on_leaving_early_does_not_hide_the_rest(steps, waiting):
    check = f'if [ "$READY" = false ]; then exit 1; fi\n{APPLY}'
    assert steps(f"READY=false\n{waiting}\n{check}") == ["apply k8s"]
    assert steps(f"READY=false\n{check}") == []


@pytest.mark.parametrize(
    "waiting",
    [
        "for i in {1..3}; do if curl -f x; then break; fi; if [ $i -eq 3 ]; then exit 1; fi; done",
        "for i in {1..3}; do curl -f x && break; [ $i = 3 ] && exit 1; sleep 1; done",
        "ready() { for i in 1 2; do if curl -f x; then return 0; fi; done; exit 1; }; ready",
        "die() { exit 1; }; need() { command -v $1 && return; die; }; need kubectl",
        "for tool in a b; do if which $tool; then continue; fi; exit 1; done",
        "for dirty in $(git diff --name-only); do echo $dirty; exit 1; done",
    ],
)
def test_giving_up_after_an_early_way_out_does_not_hide_the_rest(steps, waiting):
    assert steps(f"{waiting}\n{APPLY}") == ["apply k8s"]


def test_an_early_return_does_not_undo_the_exit_of_a_later_call(steps):
    script = f"die() {{ exit 1; }}; main() {{ if curl x; then return; fi; die; {APPLY}; }}; main"
    assert steps(script) == []
    assert steps(f"f() {{ if curl x; then return; fi; }}; g() {{ f; exit 1; }}; g; {APPLY}") == []


def test_only_the_scripts_that_may_deploy_are_tried_for_an_unknown_name(find, commands):  # noqa: F811
    checks = {f"steps/check-{number}.sh": "yamllint ." for number in range(20)}
    runner = 'kubectl config view; cat "envs/$ENV/a.yaml" > /tmp/a; ./steps/$1.sh'
    deploys, _ = find(checks | {"steps/up.sh": APPLY, "run.sh": runner})
    assert {deploy.name.partition(",")[0].rstrip("]") for deploy in deploys} == {"run.sh[up"}
    assert "yamllint ." not in commands


@pytest.mark.parametrize(
    ("folders", "names"),
    [(["base", "prod", "x"], ["d.sh[prod]", "d.sh[x]"]), (["base", "x"], ["d.sh[base]", "d.sh[x]"])],
)
def test_a_base_beside_environments_is_not_one(find, folders, names):  # noqa: F811
    deploys, _ = find({f"to/{folder}/a.yaml": "" for folder in folders} | {"d.sh": "kubectl apply -f to/$1"})
    assert [deploy.name for deploy in deploys] == names


@pytest.mark.parametrize(("allowed", "names"), [("prod|qa", ["prod"]), ("prod|test", ["prod", "test"])])
def test_an_environment_that_the_script_refuses_is_no_deploy(find, allowed, names):  # noqa: F811
    deploys, _ = find(f'if [[ ! "$1" =~ ^({allowed})$ ]]; then echo no; exit 1; fi\nkubectl apply -f envs/$1')
    assert [deploy.name for deploy in deploys] == [f"d.sh[{name}]" for name in names]


@pytest.mark.parametrize(
    "script",
    [
        "shopt -s nocasematch; A=Yes; [[ $A =~ ^(y|yes)$ ]] || exit 1",
        'A=dev; if [[ $A =~ "^(dev|prod)$" ]]; then exit; fi',
        'A=no; select A in y n; do break; done; [ "$A" = y ] || exit 1',
        "A=0; ((A++)); [ $A -eq 1 ] || exit 1",
        "A=0; for i in 1 2; do ((A += 1)); done; [ $A -gt 0 ] || exit 1",
        "A=0; : $((A++)); [ $A -eq 1 ] || exit 1",
        "A=0; for ((A=0; A<3; A++)); do echo; done; [ $A -gt 0 ] || exit 1",
        "A=(0); ((A[0]++)); [ ${A[0]} -gt 0 ] || exit 1",
        "A=0; for i in 1; do echo $((\nA\t+= 1)); done; [ $A -eq 1 ] || exit 1",
        "A=0; let A=A+1; [ $A -eq 1 ] || exit 1",
    ],
)
def test_a_test_is_not_decided_by_a_stale_value(steps, script):
    assert steps(f"{script}\n{APPLY}") == ["apply k8s"]


def test_a_list_that_rests_on_a_default_may_be_any(steps):
    assert steps(f'read -ra L <<< "${{WITH:-api}}"; if [[ " ${{L[*]}} " =~ " db " ]]; then {APPLY}; fi') == [
        "apply k8s arm0"
    ]
