"""Chooses the commit that is taken to be deployed."""

import json
import os
from typing import NamedTuple

from applylint.files.git import Git
from applylint.paths import Json, text

_OFF = "so checks of the change (immutable fields, deleted replicas and variables, orphans) are off"
_REMEDY = "Fetch the history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab), or pass --base or --no-base"


class Base(NamedTuple):
    commit: str | None
    # How the summary names it.
    label: str
    warning: str = ""
    # A file or folder of manifests that stands in for a commit.
    files: str = ""


def default_base(git: Git) -> Base:
    if (head := git.commit("HEAD")) is None:
        return Base(None, "nothing is committed yet")
    event, env = _github_event(), os.environ
    if targets := _review_targets(event):
        return _merge_base(git, targets) or _missing(f"the target branch ({targets[0]})")

    branch = git.ask("symbolic-ref", "--quiet", "--short", "HEAD") or env.get("CI_COMMIT_BRANCH")
    branch = (
        branch
        or env.get("GITHUB_REF_NAME")
        or env.get("BRANCH_NAME")
        or env.get("GIT_BRANCH", "").removeprefix("origin/")
    )
    refs = dict(line.split(" ") for line in _default_refs(git).splitlines())
    default = text(event, "repository", "default_branch") or env.get("CI_DEFAULT_BRANCH")
    default = default or refs.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
    default = default or next((name for name in ("main", "master") if any(r.endswith(f"/{name}") for r in refs)), "")
    if default and branch != default:
        if found := _merge_base(git, [f"origin/{default}", default]):
            return found
        if git.ask("rev-parse", "--is-shallow-repository") == "true":
            return _missing(f"the default branch ({default})")
        return Base(head, "HEAD")

    pushed = text(event, "before") or env.get("CI_COMMIT_BEFORE_SHA") or env.get("GIT_PREVIOUS_SUCCESSFUL_COMMIT")
    if pushed and pushed.strip("0"):
        commit = git.commit(pushed)
        return Base(commit, "the tip before this push") if commit else _missing("the tip before this push")
    upstream = git.ask("rev-parse", "--abbrev-ref", "--symbolic-full-name", "@{upstream}")
    if not default and git.ask("rev-parse", "--is-shallow-repository") == "true":
        return Base(head, "HEAD", f"this shallow clone lacks the default branch, so the base is HEAD. {_REMEDY}")
    return (_merge_base(git, [upstream]) if upstream else None) or Base(head, "HEAD")


def _default_refs(git: Git) -> str:
    names = [f"refs/{place}/{name}" for place in ("remotes/origin", "heads") for name in ("HEAD", "main", "master")]
    return git.ask("for-each-ref", "--format=%(refname) %(symref)", *names) or ""


def _review_targets(event: Json) -> list[str]:
    """The names under which a clone may know the branch that this change is meant for."""
    env = os.environ
    branch = env.get("GITHUB_BASE_REF") or text(event, "pull_request", "base", "ref")
    branch = branch or env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") or env.get("CHANGE_TARGET") or ""
    commits = [
        text(event, "pull_request", "base", "sha"),
        text(event, "merge_group", "base_sha"),
        env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", ""),
    ]
    names = [f"origin/{branch}", *commits, branch] if branch else [*commits, env.get("PRE_COMMIT_FROM_REF", "")]
    return [name for name in names if name]


def _merge_base(git: Git, targets: list[str]) -> Base | None:
    # In the middle of a merge, the work tree already holds what is being merged.
    heads = ["HEAD", *git.merging()]
    for target in targets:
        if (tip := git.commit(target)) and (commit := git.ask("merge-base", tip, *heads)):
            name = "the target branch" if target == tip else target
            return Base(commit, name if commit == tip else f"the merge base with {name}")
    # GitHub checks out a merge of the pull request, whose first parent a shallow clone may have without the link.
    if os.environ.get("GITHUB_REF", "").endswith("/merge"):
        lines = (git.ask("cat-file", "commit", "HEAD") or "").partition("\n\n")[0].splitlines()
        parents = [line.split()[1] for line in lines if line.startswith("parent ")]
        if len(parents) == 2 and (commit := git.commit(parents[0])):
            return Base(commit, "the target branch")
    return None


def _missing(what: str) -> Base:
    return Base(None, "this clone lacks it", f"this clone lacks {what}, {_OFF}. {_REMEDY}")


def _github_event() -> Json:
    try:
        with open(os.environ["GITHUB_EVENT_PATH"], "rb") as file:
            return json.load(file)
    except (KeyError, OSError, ValueError):
        return None
