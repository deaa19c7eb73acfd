"""Finds the commands that edit files in place, apart from any deploy that is known to follow them.

One script may fill in the blanks and another send the files, joined only by a README or by a CI system with no finder.
"""

import posixpath
import re
from collections.abc import Iterable

from applylint.discover.index import Index
from applylint.files.tree import parent
from applylint.specs.deploys import DeploySpec, Step

_PROGRAMS = ("sed ", "perl ", "yq ", "envsubst")
_EDIT = r"[^#\n]*?\b(?:(?:g?sed|perl|yq)\b[^|\n]*\s(?:-[a-zA-Z]*i|--in-?place)|envsubst\b[^|\n]*>).*"


def with_outside_edits(index: Index, deploys: list[DeploySpec], formats: dict[str, str]) -> list[DeploySpec]:
    """`formats` gives the finder of each file that holds commands."""
    edits = {path: _edits_in(index.text(path)[:100_000]) for path in formats} if deploys else {}
    if not any(edits.values()):
        return deploys

    def marked(deploy: DeploySpec) -> DeploySpec:
        # A script is followed to its end. A Makefile or a workflow has other targets and jobs.
        unread = (path for path in edits if path not in deploy.files or formats[path] != "script")
        lines = [line for path in unread for line in edits[path]]
        if not lines:
            return deploy
        steps = (step._replace(may_be_edited=True) if _may_reach(index, lines, step) else step for step in deploy.steps)
        return deploy._replace(steps=tuple(steps))

    return list(map(marked, deploys))


def _edits_in(text: str) -> list[str]:
    """Searching for a word is many times quicker than for the whole command."""
    programs = [program for program in _PROGRAMS if program in text]
    return [line for program in programs for line in text.split("\n") if program in line and re.match(_EDIT, line)]


def _may_reach(index: Index, lines: Iterable[str], step: Step) -> bool:
    """A command reaches the files that it names, those of a folder that it names, or any if it names none."""
    paths = index.renderers.reads(step.inputs)
    names = {posixpath.basename(path) for path in paths} | {f"{posixpath.basename(parent(path))}/*" for path in paths}
    return any(
        not re.search(r"\w\.\w+(?![\w/])[\"']?\s*$", line) or any(name in line for name in names) for line in lines
    )
