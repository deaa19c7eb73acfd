"""Where a run takes place: the repository or folder that is its context, and the paths that it is about."""

import os
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from applylint import limits
from applylint.errors import UsageError
from applylint.files.git import Git, NoRepositoryError
from applylint.files.tree import FolderTree, lies_under, list_folder


class Workspace(NamedTuple):
    # The folder that the user gives paths from.
    here: str
    root: str
    git: Git | None
    # The paths that were given, from the root.
    scope: list[str]
    tree: FolderTree
    warnings: list[str]

    def absolute(self, path: str) -> str:
        return os.path.realpath(os.path.join(self.here, path))

    def from_root(self, path: str) -> str:
        return _relative(self.absolute(path), self.root)

    def in_scope(self, path: str) -> bool:
        return any(lies_under(path, given) for given in self.scope)

    def shown(self, path: str) -> str:
        """A path from the root as the user would type it. A name that is no file here, such as `<stdin>`, stays."""
        if self.root == self.here or not self.scope or path.startswith("<") or os.path.isabs(path):
            return path
        return _relative(os.path.join(self.root, path), self.here)

    def read(self, path: str, what: str, *, limited: bool = True) -> bytes:
        """A file that a flag names, which may lie anywhere."""
        try:
            with open(os.path.join(self.here, path), "rb") as file:
                return file.read(limits.FILE_BYTES if limited else -1)
        except OSError as error:
            raise UsageError(f"cannot read {what} {path}: {error.strerror}") from None


def open_workspace(
    folder: str, paths: tuple[str, ...], environment: Mapping[str, str], *, tracked_only: bool
) -> Workspace:
    """`tracked_only` leaves out what a commit would not hold."""
    here, warnings = os.path.realpath(folder), []

    def git_around(start: str) -> Git | None:
        try:
            return Git.around(start, environment)
        except NoRepositoryError as error:
            warnings.append(f"{error}, so there is no base and checks of the change are off")
            return None

    targets = [_target_of(path, here) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        # `applylint check k8s/*` must not follow a stranger's link to the rest of the machine.
        leaves = _is_within(os.path.normpath(os.path.join(here, path)), here) and not _is_within(target, here)
        if leaves and (home := git_around(here)) and not _is_within(target, home.root):
            raise UsageError(f"{path} is a link that leads out of the repository")
    common = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in targets] or [here])
    git, is_inside = git_around(common), all(_is_within(target, here) for target in targets)
    root = git.root if git else here if is_inside else common
    scope = [_relative(target, root) for target in targets]

    if not paths:
        files = []
    elif git:
        files = git.files(untracked=not tracked_only)
        # What is named is checked, even if git ignores it.
        files += [] if tracked_only else _files_under(root, _unlisted(scope, files))
    elif is_inside and len(files := list(islice(list_folder(root), limits.CONTEXT_FILES + 1))) <= limits.CONTEXT_FILES:
        files += _files_under(root, _unlisted(scope, files))
    else:
        files = _files_under(root, scope)
        why = (
            f"the working folder has over {limits.CONTEXT_FILES:,} files"
            if is_inside
            else "they lie outside the working folder"
        )
        if scope != ["."]:
            warnings.append(f"only the given paths were read, since {why}")
    return Workspace(here, root, git, scope, FolderTree(root, files), warnings)


def _target_of(path: str, here: str) -> str:
    given = os.path.join(here, path)
    if not path or not os.path.exists(given):
        raise UsageError(f"there is no file or folder {path}")
    if not (os.path.isdir(given) or os.path.isfile(given)):
        raise UsageError(f"{path} is not a regular file; pipe it to `applylint check -`")
    return os.path.realpath(given)


def _unlisted(scope: list[str], files: list[str]) -> list[str]:
    listed = set(files)
    return [path for path in scope if path not in listed and not any(lies_under(file, path) for file in files)]


def _files_under(root: str, scope: list[str]) -> list[str]:
    listings = (list_folder(root, path) if os.path.isdir(f"{root}/{path}") else [path] for path in scope)
    return [file for listing in listings for file in listing]


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def _relative(path: str, folder: str) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/")
