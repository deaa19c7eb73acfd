"""Finds the kubectl commands of scripts, Makefiles and CI jobs by reading them. Nothing is ever run."""

import re
from contextlib import suppress

from applylint.discover.commands.masking import mask
from applylint.errors import UnreadableError
from applylint.files.tree import Tree
from applylint.specs.deploys import DeploySpec, Skipped

__all__ = ["candidates", "find_commands", "mask"]

_SUFFIXES = {"sh": "shell", "bash": "shell", "zsh": "shell", "ksh": "shell", "mk": "make", "jenkinsfile": "jenkins"}
_NAMES = {"makefile": "make", "gnumakefile": "make", "jenkinsfile": "jenkins"}
_SHEBANG = rb"(?:\xef\xbb\xbf)?#![^\n]*[/ ](?:ba|da|z|k|a)?sh\b"
_OC = rb"oc\s+(?:-|apply|create|replace|delete|patch|scale|set|run|expose|autoscale)"


def find_commands(tree: Tree) -> tuple[list[DeploySpec], list[Skipped]]:
    """The deploys that the repository's scripts make, and the commands that could not be followed."""
    formats = _formats(tree)
    senders = [path for path in formats if _may_send(tree, path)]
    if not senders:
        return [], []
    from applylint.discover.commands.discovery import discover

    return discover(tree, formats, senders)


def candidates(tree: Tree) -> list[str]:
    """The files that are taken for scripts, by name or shebang."""
    return list(_formats(tree))


def _formats(tree: Tree) -> dict[str, str]:
    formats = {path: found for path in tree.files if (found := _format(tree, path))}
    pending = [path for path, found in formats.items() if found == "gitlab"]
    while pending:
        included = [path for path in _included(tree, pending.pop()) if path not in formats and tree.is_file(path)]
        formats.update(dict.fromkeys(included, "gitlab"))
        pending += included
    return dict(sorted(formats.items()))


def _included(tree: Tree, path: str) -> list[str]:
    """What a GitLab file's `include` names, found without parsing it: such a file may have any name."""
    with suppress(UnreadableError):
        if block := re.search(r"(?m)^include:.*(?:\n(?![\w.]).*)*+", tree.source(path).text):
            names = [word for word in re.findall(r"[\w./*-]+", block[0]) if word.endswith((".yml", ".yaml"))]
            return [each for name in names for each in tree.glob(name.lstrip("/"))]
    return []


def _format(tree: Tree, path: str) -> str | None:
    name = path.rpartition("/")[2].lower()
    stem, dot, suffix = name.rpartition(".")
    if suffix in ("yml", "yaml"):
        if path.startswith(".github/workflows/"):
            return "workflow"
        if stem == "action":
            return "action"
        return "gitlab" if stem.endswith(".gitlab-ci") or path.startswith((".gitlab/ci/", ".gitlab-ci/")) else None
    if not dot:
        if name.startswith("jenkinsfile"):
            return "jenkins"
        return _NAMES.get(name) or ("shell" if re.match(_SHEBANG, tree.first_bytes(path)) else None)
    return _SUFFIXES.get(suffix) or (None if suffix in ("md", "txt", "j2", "tpl") else _NAMES.get(stem))


def _may_send(tree: Tree, path: str) -> bool:
    with suppress(UnreadableError):
        content = tree.read(path).lower()
        return b"kubectl" in content or any(
            not content[found.start() - 1 : found.start()].isalnum() for found in re.finditer(_OC, content)
        )
    return False
