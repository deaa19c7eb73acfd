"""`--hook` under git's own hooks, as husky or lefthook call it: what is staged, and what is pushed."""

import shlex
import subprocess

import pytest
from conftest import APPLYLINT, ENV, Project, autoscaler, deployment

APPLY = {"deploy.sh": "kubectl apply -f k8s/\n"}
GOOD, BAD = {"k8s/web.yaml": deployment(replicas=3)}, {"k8s/web.yaml": deployment()}
OLD_HAZARD = {"k8s/old.yaml": deployment("old", replicas=2) + "---\n" + autoscaler("old")}
REMOVED = "error replicas-removed k8s/web.yaml:5"
COMMIT = {"GIT_INDEX_FILE": ".git/index"}
ZEROS = "0" * 40


def install(project, hook):
    project.write({f".git/hooks/{hook}": f"#!/bin/sh\nexec {shlex.join(APPLYLINT)} check --hook\n"})
    (project.path / ".git/hooks" / hook).chmod(0o755)


def attempt(project, *words):
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["git", *words], cwd=project.path, env=ENV, text=True, **merged)


def stage(project, files):
    project.write(files).git("add", "--", *files)
    return project


@pytest.fixture
def repo(project):
    project.commit(APPLY | GOOD | OLD_HAZARD)
    return project


def staged(project, *words):
    return project.findings("--hook", *words, env=COMMIT)


@pytest.mark.parametrize("disk", [GOOD, {"k8s/web.yaml": None}, {"k8s/web.yaml": "]broken"}])
def test_what_is_staged_counts_whatever_the_disk_has(disk, repo):
    assert staged(stage(repo, BAD).write(disk)) == [REMOVED]


@pytest.mark.parametrize("flag", ["--no-assume-unchanged", "--assume-unchanged", "--skip-worktree"])
def test_what_is_not_staged_does_not_count(flag, repo):
    repo.git("update-index", flag, "k8s/web.yaml")
    assert staged(repo.write(BAD | {"deploy.sh": None})) == []


def test_a_deletion_counts_though_the_file_is_still_on_disk(repo):
    repo.git("rm", "-q", "--cached", "k8s/web.yaml")
    assert staged(repo) == ["warning object-orphaned k8s/web.yaml:2"]


def test_a_file_that_is_only_meant_to_be_added_is_not_in_the_commit(project):
    project.commit(GOOD | {"k8s/kustomization.yaml": "resources: [web.yaml]\n"})
    stage(project, {"k8s/kustomization.yaml": "resources: [web.yaml, api.yaml]\n"})
    project.write({"k8s/api.yaml": deployment("api")}).git("add", "-N", "k8s/api.yaml")
    assert staged(project) == ["error broken-kustomization k8s/kustomization.yaml:1"]


def test_a_staged_link_is_followed_as_it_is_staged(repo):
    repo.write({"k8s/web.yaml": None, "bad.txt": deployment()})
    (repo.path / "k8s/web.yaml").symlink_to("../bad.txt")
    repo.git("add", "-A")
    assert staged(repo.write({"k8s/web.yaml": None}).write(GOOD)) == ["error replicas-removed bad.txt:5"]


@pytest.mark.parametrize(("name", "words"), [(".applylint.yaml", []), ("lint.yaml", ["--config", "lint.yaml"])])
def test_the_configuration_is_the_staged_one(name, words, repo):
    quiet, loud = {name: "ignore: [replicas-removed]\n"}, {name: "ignore: []\n"}
    assert staged(stage(repo, BAD | loud).write(quiet), *words) == [REMOVED]
    assert staged(stage(repo, quiet).write({name: None}), *words) == []


def test_an_untracked_configuration_holds_unless_the_commit_deletes_it(repo):
    quiet = {".applylint.yaml": "ignore: [replicas-removed]\n"}
    assert staged(stage(repo, BAD).write(quiet)) == []
    repo.commit(GOOD)
    stage(repo, BAD).git("rm", "-q", "--cached", ".applylint.yaml")
    assert staged(repo) == [REMOVED]


def test_a_path_need_only_be_staged(repo):
    stage(repo, BAD).write({"k8s/web.yaml": None})
    assert staged(repo, "k8s/web.yaml") == [REMOVED]
    assert repo.run("check", "--hook", "k8s/none.yaml").returncode == 2


def test_by_hand_it_judges_the_disk_only_where_nothing_is_staged(repo):
    assert repo.write(BAD).findings("--hook", "--new-from", "HEAD") == [REMOVED]
    assert stage(repo, {"notes.txt": ""}).findings("--hook", "--new-from", "HEAD") == []


def test_all_files_of_pre_commit_means_the_disk(repo):
    assert REMOVED in stage(repo, {"notes.txt": ""}).write(BAD).findings("--hook", env={"PRE_COMMIT": "1"})


def test_a_hook_that_cannot_use_git_stops_the_commit(repo, tmp_path):
    run = repo.run("check", "--hook", env=COMMIT | {"PATH": str(tmp_path)})
    assert run.returncode == 2 and "git is not installed" in run.stderr


def test_each_way_to_commit_is_judged_by_its_own_index(repo, tmp_path):
    install(repo, "pre-commit")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Project(tmp_path / "linked").write(BAD)
    assert "error[replicas-removed]" in attempt(linked, "commit", "-am", "all").stdout
    stage(repo, BAD | {"notes.txt": ""})
    assert attempt(repo, "commit", "-m", "one path", "notes.txt").returncode == 0
    run = attempt(repo.write(GOOD), "commit", "-m", "the rest")
    assert run.returncode and "error[replicas-removed]" in run.stdout


FIXABLE = {"k8s/api.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: api\ndata:\n  port: 8080\n"}


def test_a_fix_never_takes_the_place_of_what_is_only_on_disk(repo):
    edited = FIXABLE["k8s/api.yaml"] + "# not staged\n"
    run = stage(repo, FIXABLE).write({"k8s/api.yaml": edited}).run("check", "--hook", "--fix", env=COMMIT)
    assert run.returncode == 1 and "no fix is made in k8s/api.yaml" in run.stderr
    assert (repo.path / "k8s/api.yaml").read_text() == edited


def test_a_fix_passes_the_commit_only_once_it_is_staged(repo):
    run = stage(repo, FIXABLE).run("check", "--hook", "--fix", env=COMMIT)
    assert run.returncode == 1 and "only on disk until you stage them" in run.stderr
    repo.git("add", "-A")
    assert staged(repo) == []


@pytest.fixture
def clone(repo, tmp_path):
    """With a remote that is not called `origin`."""
    repo.git("init", "-q", "--bare", tmp_path / "remote")
    repo.git("remote", "add", "hub", tmp_path / "remote")
    repo.git("push", "-qu", "hub", "main")
    return repo


def branch(project, name, files, start="main"):
    """Commit on a branch, and go back to main."""
    project.git("switch", "-qC", name, start)
    commit = project.commit(files)
    project.git("switch", "-q", "main")
    return commit


def push(project, *refs):
    """The report for some refs, each a remote branch with its new and its old commit."""
    lines = "".join(f"{new} {new} refs/heads/{name} {old}\n" for name, new, old in refs)
    report = project.json("check", "--hook", input=lines)
    return [finding["rule"] for finding in report["findings"] if finding["severity"] != "note"], report


def test_a_real_push_judges_the_pushed_commit_and_lets_a_deletion_or_nothing_through(clone):
    branch(clone, "bad", BAD)
    clone.git("push", "-q", "hub", "main:spare")
    install(clone, "pre-push")
    run = attempt(clone, "push", "hub", "bad")
    assert run.returncode and "error[replicas-removed]" in run.stdout and "replicas-with-hpa" not in run.stdout
    assert attempt(clone.write(BAD), "push", "hub", ":spare").returncode == 0
    assert attempt(clone, "push", "hub", "main").returncode == 0


def test_a_tag_of_a_single_file_is_let_through(clone):
    clone.git("tag", "-m", "A key", "key", clone.git("hash-object", "-w", ".git/HEAD"))
    install(clone, "pre-push")
    assert attempt(clone, "push", "hub", "key").returncode == 0


def test_a_branchs_own_remote_tip_is_not_deployed(clone):
    first = branch(clone, "feature", {"k8s/api.yaml": deployment("api", replicas=2)})
    second = branch(clone, "feature", {"k8s/api.yaml": deployment("api")}, first)
    rules, report = push(clone, ("feature", second, first))
    assert (rules, report["base"], report["warnings"]) == ([], clone.git("rev-parse", "main"), [])
    for name in ("main", "production"):
        assert push(clone, (name, second, first))[0] == ["replicas-removed"]


def test_a_force_push_is_judged_against_the_tip_that_it_replaces(clone):
    deployed = branch(clone, "gone", {"k8s/api.yaml": deployment("api", replicas=2)})
    other = branch(clone, "other", {"k8s/api.yaml": deployment("api")})
    assert push(clone, ("main", other, deployed))[0] == ["replicas-removed"]


def test_a_rebased_branch_is_not_blamed_for_what_the_default_branch_gained(clone):
    before = branch(clone, "feature", {"notes.txt": ""})
    clone.commit({"k8s/hpa.yaml": autoscaler()})
    clone.git("push", "-q")
    assert push(clone, ("feature", branch(clone, "feature", {"notes.txt": ""}), before))[0] == []


def test_the_first_push_of_all_reports_everything(repo):
    assert push(repo, ("main", repo.git("rev-parse", "HEAD"), ZEROS))[0] == ["replicas-with-hpa"]


def test_a_new_branch_with_no_base_is_still_not_blamed_for_what_a_remote_has(clone):
    commit = branch(clone, "feature", {"k8s/hpa.yaml": autoscaler()})
    lines = f"HEAD {commit} refs/heads/feature {ZEROS}\n"
    assert clone.findings("--hook", "--no-base", input=lines) == ["error replicas-with-hpa k8s/web.yaml:6"]


def test_a_tip_that_was_never_fetched_is_said(clone):
    rules, report = push(clone, ("main", branch(clone, "bad", BAD), "1" * 40))
    assert rules == ["replicas-removed"] and "lacks the tip before this push" in report["warnings"][0]


def test_each_ref_of_a_push_is_judged(clone):
    good, bad = branch(clone, "good", {"notes.txt": ""}), branch(clone, "bad", BAD)
    rules, report = push(clone, ("good", good, ZEROS), ("bad", bad, ZEROS), ("worse", bad, ZEROS))
    assert (rules, report["warnings"]) == (["replicas-removed"], ["the findings are those of bad; worse also had some"])
    _, report = push(clone, *((f"b{number}", good, ZEROS) for number in range(11)))
    assert report["warnings"] == ["only 10 refs were checked, and not b10"]


def test_a_runner_that_keeps_the_refs_gets_head_judged_and_a_word(clone):
    clone.commit(BAD)
    run = clone.write(GOOD).run("check", "--hook", env={"GIT_PREFIX": ""})
    assert "error[replicas-removed]" in run.stdout and "replicas-with-hpa" not in run.stdout
    assert "HEAD was taken" in run.stderr


def test_a_silent_standard_input_does_not_hang_the_hook(repo):
    with subprocess.Popen([*APPLYLINT, "check", "--hook"], cwd=repo.path, env=ENV, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 1
