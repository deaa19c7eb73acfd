"""Where a run takes place: the repository or folder that is its context, and the paths that it is about."""

import os
from itertools import islice

from applylint import limits
from applylint.errors import UsageError
from applylint.files.git import Git, NoRepositoryError
from applylint.files.tree import FolderTree, lies_under, list_folder


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class Workspace:
    def __init__(self, paths: tuple[str, ...], *, tracked_only: bool) -> None:
        """`tracked_only` leaves out what a commit would not hold."""
        self.warnings: list[str] = []
        self._here = os.path.realpath(os.curdir)
        for path in paths:
            if not os.path.exists(path):
                raise UsageError(f"there is no file or folder {path}")
            if not (os.path.isdir(path) or os.path.isfile(path)):
                raise UsageError(f"{path} is not a regular file; pipe it to `applylint check -`")
        real = [os.path.realpath(path) for path in paths]
        common = os.path.commonpath(
            [path if os.path.isdir(path) else os.path.dirname(path) for path in real] or [self._here]
        )
        self.git = self._find_git(common)
        inside = all(_is_within(path, self._here) for path in real)
        self.root = self.git.root if self.git else self._here if inside else common
        for path, target in zip(paths, real, strict=True):
            # `applylint check k8s/*` must not follow a stranger's link to the rest of the machine.
            leaves = _is_within(os.path.abspath(path), self._here) and not _is_within(target, self._here)
            if leaves and (home := self._find_git(self._here)) and not _is_within(target, home.root):
                raise UsageError(f"{path} is a link that leads out of the repository")
        self.scope = list(map(self.from_root, real))
        self.tree = FolderTree(self.root, self._list(inside, tracked_only) if paths else ())

    def _find_git(self, folder: str) -> Git | None:
        try:
            return Git.around(folder)
        except NoRepositoryError as error:
            self.warnings.append(f"{error}, so there is no base and checks of the change are off")
            return None

    def _list(self, inside: bool, tracked_only: bool) -> list[str]:
        if self.git:
            files = self.git.files(untracked=not tracked_only)
            # What is named is checked, even if git ignores it.
            known = set(files)
            unlisted = [
                each for each in self.scope if each not in known and not any(lies_under(file, each) for file in files)
            ]
            return files + ([] if tracked_only else self._only(unlisted))
        if inside:
            files = list(islice(list_folder(self.root), limits.CONTEXT_FILES + 1))
            if len(files) <= limits.CONTEXT_FILES:
                return files + self._only(
                    [each for each in self.scope if not any(lies_under(file, each) for file in files)]
                )
        if self.scope != ["."] or not inside:
            why = (
                f"the working folder has over {limits.CONTEXT_FILES:,} files"
                if inside
                else "they lie outside the working folder"
            )
            self.warnings += [f"only the given paths were read, since {why}"] if self.scope != ["."] else []
        return self._only(self.scope)

    def _only(self, scope: list[str]) -> list[str]:
        return [
            path
            for each in scope
            for path in (list_folder(self.root, each) if os.path.isdir(f"{self.root}/{each}") else [each])
        ]

    def from_root(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(path), self.root).replace(os.sep, "/")

    def in_scope(self, path: str) -> bool:
        return any(lies_under(path, each) for each in self.scope)

    def shown(self, path: str) -> str:
        """A path from the root as the user would type it. A name that is no file here, such as `<stdin>`, stays."""
        if self.root == self._here or not self.scope or path.startswith("<") or os.path.isabs(path):
            return path
        return os.path.relpath(os.path.join(self.root, path), self._here).replace(os.sep, "/")
