"""Makes the fixes that survive being planned again, and writes them without disturbing another byte."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress

from applylint.engine.reported import Reported, without_old
from applylint.errors import UsageError
from applylint.files.tree import FolderTree, MemoryTree, Tree
from applylint.manifests import objects
from applylint.manifests.edits import Splice, spliced
from applylint.paths import same
from applylint.plan.change import Change
from applylint.plan.planner import Planner
from applylint.source import Source, encoding_of


def splices_of(finding: Reported) -> list[Splice]:
    return [each for each in finding.fix.splices if each] if finding.fix else []


def withdraw_unsafe(findings: list[Reported], planner: Planner) -> list[Reported]:
    """Keep a fix in a manifest only if every deploy that sends that text wants it."""
    wanted = {(each.change, splice) for each in findings for splice in splices_of(each)}
    users: dict[str, dict[Hashable, list[Change]]] = {}

    def origin(change: Change) -> Hashable:
        # kubectl and kustomize each have their own Document for one text.
        document = change.manifest.document
        return document and (document.place(0, 0), change.manifest.prefix)

    def suits_all(change: Change | None, splice: Splice) -> bool:
        if change is None:
            return _leaves_data_alone(splice)
        if (document := change.manifest.document) is None or document.place(0, 0).source is not splice.location.source:
            return True
        deploys = planner.plans_reading([splice.location.path])
        for deploy in (each for each in deploys if each.name not in users):
            users[deploy.name] = defaultdict(list)
            for each in (each for each in deploy.changes if each.policy.verb != "delete"):
                users[deploy.name][origin(each)].append(each)
        return all((each, splice) in wanted for deploy in deploys for each in users[deploy.name][origin(change)])

    return [
        each if all(suits_all(each.change, one) for one in splices_of(each)) else each._replace(fix=None)
        for each in findings
    ]


def _leaves_data_alone(splice: Splice) -> bool:
    """What looks like a comment may be a line of a ConfigMap's file."""
    source = splice.location.source
    edited = Source(source.path, spliced(source.text, [splice]))
    return same(*([each.data for each in objects.read(version).manifests] for version in (source, edited)))


def _edited(tree: Tree, findings: list[Reported]) -> dict[str, bytes]:
    by_path: dict[str, set[Splice]] = {}
    for splice in (splice for each in findings for splice in splices_of(each)):
        by_path.setdefault(splice.location.path, set()).add(splice)
    contents = {}
    for path, splices in by_path.items():
        mark, codec, handler = encoding_of(original := tree.read(path))
        with suppress(UnicodeError):
            contents[path] = mark + spliced(original[len(mark) :].decode(codec, handler), list(splices)).encode(
                codec, handler
            )
    return contents


def _apart(findings: list[Reported]) -> list[Reported]:
    """The fixes that overlap no earlier one. The others get their turn in the next round."""
    taken: dict[str, list[Splice]] = {}
    kept = []
    for finding in findings:
        mine = splices_of(finding)
        pairs = (
            (one.location, other.location) for one in mine for other in taken.get(one.location.path, ()) if one != other
        )
        if mine and not any(one.start <= other.end - 1 and other.start <= one.end - 1 for one, other in pairs):
            kept.append(finding)
            for one in mine:
                taken.setdefault(one.location.path, []).append(one)
    return kept


def settle(
    tree: Tree, findings: list[Reported], examine: Callable[[Tree], list[Reported]]
) -> tuple[dict[str, bytes], int]:
    """The files' contents with these findings fixed, and how many were. `examine` gives all the findings of a tree."""
    contents: dict[str, bytes] = {}
    wanted, fixed = {each.subject for each in findings if each.fix}, 0
    current, known = tree, examine(tree)

    def attempt(batch: list[Reported]) -> list[Reported]:
        after = examine(MemoryTree(contents | _edited(current, batch), tree))
        remaining = {(each.subject, each.location.path) for each in after}
        if not without_old(after, known) and not any(
            (each.subject, each.location.path) in remaining and each.change for each in batch
        ):
            return batch
        half = len(batch) // 2
        return attempt(batch[:half]) + attempt(batch[half:]) if half else []

    places = {each.location.path for each in findings if each.fix}
    while batch := _apart([each for each in known if each.subject in wanted and each.location.path in places]):
        safe = attempt(batch)
        # Two fixes that are safe alone need not be so together.
        safe = safe if len(safe) == len(batch) or attempt(safe) == safe else safe[:1]
        if not (edited := _edited(current, safe)):
            break
        contents |= edited
        fixed += len({(each.rule.name, each.location) for each in safe})
        known = examine(current := MemoryTree(dict(contents), tree))
    return contents, fixed


def write(tree: FolderTree, contents: dict[str, bytes]) -> None:
    for path, content in contents.items():
        name = os.path.join(tree.root, path)
        if os.path.realpath(name) != os.path.normpath(name) or tree.load(path) != tree.read(path):
            raise UsageError(f"{path} changed while it was being checked, so it was not fixed")
        replace_file(name, content)


def replace_file(name: str, content: bytes) -> None:
    """Write all of it or nothing, and keep the file's mode and owner."""
    import tempfile

    try:
        handle, temporary = tempfile.mkstemp(dir=os.path.dirname(os.path.abspath(name)), prefix=".applylint-")
        try:
            with open(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(handle)
            with suppress(FileNotFoundError):
                status = os.stat(name)
                os.chmod(temporary, stat.S_IMODE(status.st_mode))
                with suppress(PermissionError, AttributeError):
                    os.chown(temporary, status.st_uid, status.st_gid)
            os.replace(temporary, name)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from None
