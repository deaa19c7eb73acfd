"""Chooses the commit that is taken to be deployed."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

from applylint.errors import UsageError
from applylint.files.git import Git
from applylint.paths import Json, text
from applylint.run.options import Options
from applylint.run.workspace import Workspace

_OFF = "so checks of the change (immutable fields, deleted replicas and variables, orphans) are off"
_REMEDY = "Fetch the history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab), or pass --base or --no-base"


class Base(NamedTuple):
    commit: str | None
    # How the summary names it.
    label: str
    warning: str = ""
    # A file or folder of manifests that stands in for a commit.
    files: str = ""


def choose_base(workspace: Workspace, flags: Options, options: Options, *, is_piped: bool) -> Base:
    named, git = options.base, workspace.git
    if options.no_base:
        return Base(None, "--no-base")
    if named is not None:
        # Only the command line may name files, which could be anywhere.
        is_path = bool(flags.base) and os.path.exists(os.path.join(workspace.here, named))
        if is_path and not (git and git.commit(named)):
            return Base(None, named, files=named)
        return Base(commit_named(git, named, "--base"), named)
    if is_piped:
        return Base(None, "give the previous render with --base FILE")
    return default_base(git) if git else Base(None, "not in a git repository")


def commit_named(git: Git | None, ref: str, flag: str) -> str:
    if git is None or (commit := git.commit(ref)) is None:
        why = "this is no usable git repository" if git is None else "a shallow clone needs its history fetched"
        raise UsageError(f"{flag} {ref}: there is no such commit; {why}")
    return commit


def default_base(git: Git) -> Base:
    if (head := git.commit("HEAD")) is None:
        return Base(None, "nothing is committed yet")
    variables = git.environment
    event = _github_event(variables)
    if targets := _review_targets(variables, event):
        return _merge_base(git, targets) or _missing(f"the target branch ({targets[0]})")

    default = _default_branch(git, event)
    if default and _current_branch(git) != default:
        if found := _merge_base(git, [f"origin/{default}", default]):
            return found
        return _missing(f"the default branch ({default})") if _is_shallow(git) else Base(head, "HEAD")

    pushed = text(event, "before") or _first_of(variables, "CI_COMMIT_BEFORE_SHA", "GIT_PREVIOUS_SUCCESSFUL_COMMIT")
    if pushed.strip("0"):
        commit = git.commit(pushed)
        return Base(commit, "the tip before this push") if commit else _missing("the tip before this push")
    if not default and _is_shallow(git):
        return Base(head, "HEAD", f"this shallow clone lacks the default branch, so the base is HEAD. {_REMEDY}")
    upstream = git.ask("rev-parse", "--abbrev-ref", "--symbolic-full-name", "@{upstream}")
    return (_merge_base(git, [upstream]) if upstream else None) or Base(head, "HEAD")


def _first_of(variables: Mapping[str, str], *names: str) -> str:
    return next((variables[name] for name in names if variables.get(name)), "")


def _is_shallow(git: Git) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository") == "true"


def _current_branch(git: Git) -> str:
    """CI systems check out a commit, and name its branch in a variable."""
    return (
        git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        or _first_of(git.environment, "CI_COMMIT_BRANCH", "GITHUB_REF_NAME", "BRANCH_NAME")
        or git.environment.get("GIT_BRANCH", "").removeprefix("origin/")
    )


def _default_branch(git: Git, event: Json) -> str:
    if stated := text(event, "repository", "default_branch") or git.environment.get("CI_DEFAULT_BRANCH"):
        return stated
    names = [f"refs/{place}/{name}" for place in ("remotes/origin", "heads") for name in ("HEAD", "main", "master")]
    listed = git.ask("for-each-ref", "--format=%(refname) %(symref)", *names) or ""
    refs = dict(line.split(" ") for line in listed.splitlines())
    if target := refs.get("refs/remotes/origin/HEAD"):
        return target.removeprefix("refs/remotes/origin/")
    return next((name for name in ("main", "master") if any(ref.endswith(f"/{name}") for ref in refs)), "")


def _review_targets(variables: Mapping[str, str], event: Json) -> list[str]:
    """The names under which a clone may know the branch that this change is meant for."""
    branch = (
        variables.get("GITHUB_BASE_REF")
        or text(event, "pull_request", "base", "ref")
        or _first_of(variables, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CHANGE_TARGET")
    )
    commits = [
        text(event, "pull_request", "base", "sha"),
        text(event, "merge_group", "base_sha"),
        variables.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", ""),
    ]
    names = [f"origin/{branch}", *commits, branch] if branch else [*commits, variables.get("PRE_COMMIT_FROM_REF", "")]
    return [name for name in names if name]


def _merge_base(git: Git, targets: list[str]) -> Base | None:
    # In the middle of a merge, the work tree already holds what is being merged.
    heads = ["HEAD", *git.merging()]
    for target in targets:
        if (tip := git.commit(target)) and (commit := git.ask("merge-base", tip, *heads)):
            name = "the target branch" if target == tip else target
            return Base(commit, name if commit == tip else f"the merge base with {name}")
    # GitHub checks out a merge of the pull request, whose first parent a shallow clone may have without the link.
    if git.environment.get("GITHUB_REF", "").endswith("/merge"):
        lines = (git.ask("cat-file", "commit", "HEAD") or "").partition("\n\n")[0].splitlines()
        parents = [line.split()[1] for line in lines if line.startswith("parent ")]
        if len(parents) == 2 and (commit := git.commit(parents[0])):
            return Base(commit, "the target branch")
    return None


def _missing(what: str) -> Base:
    return Base(None, "this clone lacks it", f"this clone lacks {what}, {_OFF}. {_REMEDY}")


def _github_event(variables: Mapping[str, str]) -> Json:
    try:
        with open(variables["GITHUB_EVENT_PATH"], "rb") as file:
            return json.load(file)
    except (KeyError, OSError, ValueError):
        return None
