"""The last step of action.yml: fetch what the base needs, which applylint itself never does, and run the check."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from applylint.errors import UsageError
from applylint.files.git import Git, NoRepositoryError
from applylint.paths import text
from applylint.run.base import Base, default_base

# Most branches leave their target within the first of these many commits. The last is git's number for all of them.
DEPTHS = (32, 1024, 2**31 - 1)
NOT_DONE = 2


def wanted_refs(head: str) -> list[str]:
    """What the base of this event is found from."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    default = text(event, "repository", "default_branch")
    branch = text(event, "pull_request", "base", "ref") or default
    if commit := text(event, "merge_group", "base_sha"):
        return [head, commit]
    if os.environ.get("GITHUB_REF") == f"refs/heads/{default}" and text(event, "before").strip("0"):
        return [text(event, "before")]
    return [head, f"+refs/heads/{branch}:refs/remotes/origin/{branch}"] if branch else []


def fetch_base(git: Git) -> Base:
    """Where a fetch fails the base keeps its warning, which the check then shows."""
    # A depth below what the job has checked out would take history away from its later steps.
    present = int(git.ask("rev-list", "--count", "HEAD") or 0)
    for depth in DEPTHS:
        if not default_base(git).warning or not (refs := wanted_refs(git.commit("HEAD") or "")):
            break
        shallow = git.ask("rev-parse", "--is-shallow-repository") == "true"
        limit = [f"--depth={max(depth, present)}"] if shallow else []
        command = ["git", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *limit, "--", "origin", *refs]
        if subprocess.run(command, env=os.environ | {"GIT_TERMINAL_PROMPT": "0"}).returncode:
            break
    return default_base(git)


def check_command() -> list[str]:
    if (only_new := os.environ["INPUT_ONLY_NEW"]) not in ("true", "false"):
        raise UsageError("only-new takes true or false")
    try:
        words = shlex.split(os.environ["INPUT_ARGS"])
    except ValueError as error:
        raise UsageError(f"cannot read args: {error}") from None
    try:
        git = Git.around(os.getcwd(), os.environ)
    except NoRepositoryError:
        git = None  # The check says why.
    if git is None and not os.listdir():
        raise UsageError("the workspace is empty; run actions/checkout before this step")
    base = fetch_base(git).commit if git else None
    new_from = ["--new-from", base] if base and only_new == "true" else []
    return [sys.executable, "-I", "-m", "applylint", "check", *new_from, *words]


def main() -> int:
    try:
        command = check_command()
        if name := os.environ["INPUT_SARIF_FILE"]:
            sarif = subprocess.run([*command, "--format", "sarif"], capture_output=True).stdout
            # Nothing is printed where the run cannot be done, and the run below says why.
            if sarif:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(sarif)
    except (UsageError, OSError) as error:
        print(f"::error title=applylint::{' '.join(str(error).split())}")
        return NOT_DONE
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main())
