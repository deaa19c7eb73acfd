"""Picks the files whose commands are worth reading, so that most repositories never load the shell's parser."""

import posixpath
import re
from typing import TYPE_CHECKING, NamedTuple

from applylint import limits
from applylint.discover.finders.registry import COMMAND_FINDERS
from applylint.discover.index import Index
from applylint.discover.programs.registry import DEPLOY_SIGNS
from applylint.discover.twins import edited_among, keeps_links
from applylint.files.footprint import Footprint
from applylint.files.tree import Tree
from applylint.specs.deploys import DeploySpec, Skipped

if TYPE_CHECKING:
    from applylint.discover.kept_scripts import Reading

# Fewer bytes of scripts than this are read more quickly than the cache is.
KEPT_FROM = 5_000


class FoundInScripts(NamedTuple):
    deploys: list[DeploySpec]
    skipped: list[Skipped]
    # For each file that holds commands, the name of the finder that claims it.
    formats: dict[str, str]
    tree: Tree
    footprint: Footprint


def find_in_scripts(index: Index, twin: FoundInScripts | None) -> FoundInScripts:
    """The deploys that scripts, targets and jobs make. `twin` is the result for another version of the repository."""
    tree, formats = index.tree, _formats(index)
    # Reading is slow, and its result depends only on what it asked of the tree.
    if twin and twin.formats == formats and keeps_links(twin.tree, tree):
        edited = edited_among(twin.footprint.read & tree.files, tree, twin.tree)
        if not twin.footprint.notices(edited, twin.tree.files, tree.files):
            return twin
    senders = [path for path in formats if _may_deploy(tree.content(path), COMMAND_FINDERS[formats[path]].signs)]
    deploys, skipped, footprint = _read(index, formats, senders) if senders else ([], [], Footprint.empty())
    footprint.read.update(formats)
    tree.footprint.add(footprint)
    return FoundInScripts(deploys, skipped, formats, tree, footprint)


def _read(index: Index, formats: dict[str, str], senders: list[str]) -> "Reading":
    tree, kept = index.tree, None
    if (folder := index.scripts_cache()) and sum(len(tree.content(path)) for path in senders) > KEPT_FROM:
        from applylint.discover.kept_scripts import KeptScripts

        kept = KeptScripts(folder, tree, formats)
        if reading := kept.load():
            return reading
    from applylint.discover.readings import read_files
    from applylint.discover.shell.budget import TOO_SLOW

    with tree.recording() as footprint:
        deploys, skipped = read_files(tree, formats, _with_callers(tree, formats, senders))
    # What failed, by the clock or on the disk, may not fail again.
    if kept and not tree.unread and all(part.reason != TOO_SLOW for part in skipped):
        kept.save(deploys, skipped, footprint)
    return deploys, skipped, footprint


def _formats(index: Index) -> dict[str, str]:
    formats: dict[str, str] = {}
    for name, finder in COMMAND_FINDERS.items():
        for path in finder.claims(index):
            formats.setdefault(path, name)
    return dict(sorted(formats.items()))


def _may_deploy(content: bytes, own_signs: tuple[str, ...]) -> bool:
    lower = content.lower()
    return any(re.search(sign.encode(), lower) for sign in (*DEPLOY_SIGNS, *own_signs))


def _with_callers(tree: Tree, formats: dict[str, str], senders: list[str]) -> list[str]:
    """The files that may deploy, and those that name one of these, however indirectly."""
    mentions: dict[bytes, list[str]] = {}
    for path in formats.keys() - set(senders):
        for word in set(re.findall(rb"[\w.-]+", tree.content(path)[: limits.SCRIPT_CHARACTERS])):
            mentions.setdefault(word, []).append(path)
    found, pending = set(senders), list(senders)
    while pending:
        path = pending.pop()
        names = [posixpath.basename(path), *COMMAND_FINDERS[formats[path]].called_as(path)]
        callers = {caller for name in names for caller in mentions.pop(name.encode(errors="replace"), [])} - found
        found |= callers
        pending += callers
    # A link and its target are one script.
    return sorted(path for path in found if (real := tree.resolve(path)) == path or real not in found)
