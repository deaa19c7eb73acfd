"""The version that a run judges: the disk, the index or a commit. What is the same on disk is read from there."""

import os
from contextlib import suppress

from applylint.errors import UnreadableError
from applylint.files.git import LINK, SUBMODULE, Entry, Git, GitError, Index
from applylint.files.tree import FolderTree, parent
from applylint.source import Source

# An empty file's name under SHA-1 and SHA-256.
_EMPTY = ("e69de29bb2d1d643", "473a0f4c3be8a936")


class Listing:
    """The files of a version, with those of the submodules that are checked out."""

    def __init__(self) -> None:
        self.files: list[str] = []
        # What git has, for the files that are known to be just that.
        self.entries: dict[str, Entry] = {}
        # Those of them that the disk lacks, or has otherwise.
        self.stored: set[str] = set()
        self.submodules: list[str] = []
        # The submodules that cannot be read, with their commits.
        self.absent: dict[str, str] = {}
        self.closed_folders: list[str] = []

    def add_disk(self, git: Git, *, untracked: bool, prefix: str = "") -> None:
        """The tracked files as they are on disk and, if asked, the others that git does not ignore."""
        index = git.index("--deleted", *(("--others", "--exclude-standard") if untracked else ()))
        self.closed_folders += [prefix + folder for folder in index.closed_folders]
        # A path that ends in a slash is a repository of its own.
        self.files += [prefix + path for path in _tagged(index, "?") if not path.endswith("/")]
        deleted = _tagged(index, "Rr")
        # git also calls a file deleted where it may not enter the folder.
        closed = {path for path in deleted if _is_closed(f"{git.root}/{path}")}
        self.closed_folders += {f"{parent(prefix + path)}/" for path in closed}
        stored = closed | {path for path in _tagged(index, "Ss") if not os.path.lexists(f"{git.root}/{path}")}
        for path, entry in index.entries.items():
            if entry[1] == SUBMODULE:
                self.absent[prefix + path] = entry[2]
                with suppress(GitError):
                    if inner := git.submodule(path):
                        self.add_disk(inner, untracked=untracked, prefix=f"{prefix}{path}/")
                        self._has_read(prefix + path)
            elif path in stored or path not in deleted:
                self.files.append(prefix + path)
                if path in stored:
                    self.entries[prefix + path] = entry
                    self.stored.add(prefix + path)

    def add_recorded(self, git: Git, commit: str | None, prefix: str = "") -> None:
        """A commit's files or, without one, those that are staged."""
        index = git.index("--modified")
        wanted = git.listing(commit) if commit else _staged(git, index)
        differing = _tagged(index, "".join(index.tagged))
        # A file with a conflict has no one staged version.
        conflicts = set() if commit else _tagged(index, "Mm")
        for path, entry in wanted.items():
            if entry[1] == SUBMODULE:
                self.absent[prefix + path] = entry[2]
                with suppress(GitError):
                    if inner := git.submodule(path):
                        self.add_recorded(inner, entry[2], f"{prefix}{path}/")
                        self._has_read(prefix + path)
            else:
                self.files.append(prefix + path)
                if path not in conflicts:
                    self.entries[prefix + path] = entry
                    if path in differing or index.entries.get(path) != entry:
                        self.stored.add(prefix + path)

    def _has_read(self, submodule: str) -> None:
        del self.absent[submodule]
        self.submodules.append(submodule)


def _tagged(index: Index, tags: str) -> set[str]:
    return {path for tag in tags for path in index.tagged.get(tag, ())}


def _is_closed(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _staged(git: Git, index: Index) -> dict[str, Entry]:
    """After `git add --intent-to-add`, the index lists an empty file that the commit will not have."""
    if not any(index.entries[path][2].startswith(_EMPTY) for path in _tagged(index, "C")):
        return index.entries
    intended = set(git.read("diff-files", "-z", "--name-only", "--diff-filter=A", "--ignore-submodules").split("\0"))
    return {path: entry for path, entry in index.entries.items() if path not in intended}


def link_of(entry: Entry) -> str | None:
    git, mode, name = entry
    with suppress(UnreadableError):
        return os.fsdecode(git.blob(name)) if mode == LINK else None
    return None


class Checkout(FolderTree):
    def __init__(self, root: str, listing: Listing) -> None:
        super().__init__(root, listing.files)
        self.listing = listing

    def object_name(self, path: str) -> str | None:
        return entry[2] if (entry := self.listing.entries.get(path)) else None

    def link(self, path: str) -> str | None:
        entry = self.listing.entries.get(path)
        if entry and entry[1] != LINK:
            return None
        return link_of(entry) if entry and path in self.listing.stored else super().link(path)

    def load(self, path: str, most: int | None = None) -> bytes:
        if path not in self.listing.stored:
            return super().load(path, most)
        git, _, name = self.listing.entries[path]
        return git.blob(name)[:most]

    def make_source(self, path: str) -> Source:
        source = super().make_source(path)
        # A fix would put this version in the place of the one on disk.
        source.editable = path not in self.listing.stored
        return source
