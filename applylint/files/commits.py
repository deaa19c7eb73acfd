"""An older version of the repository, read from git's objects."""

import os

from applylint.errors import UnreadableError
from applylint.files.checkout import Checkout, link_of
from applylint.files.git import LINK, SUBMODULE, Entry, Git, GitError
from applylint.files.tree import Tree
from applylint.source import Source


class CommitTree(Tree):
    """The files of a commit. One that is the same in the checkout shares its Source, and so its parse."""

    def __init__(self, git: Git, commit: str, work: Checkout) -> None:
        """Raises GitError."""
        self._work = work
        self._entries: dict[str, Entry] = {}
        self._unchanged: dict[str, bool] = {}
        self.submodules: list[str] = []
        self.absent: dict[str, str] = {}
        self._add(git, commit, "")
        super().__init__(self._entries)

    def _add(self, git: Git, commit: str, prefix: str) -> None:
        for path, entry in git.listing(commit).items():
            if entry[1] != SUBMODULE:
                self._entries[prefix + path] = entry
            elif (inner := git.submodule(path)) and has_files_of(inner, entry[2]):
                self._add(inner, entry[2], f"{prefix}{path}/")
                self.submodules.append(prefix + path)
            else:
                self.absent[prefix + path] = entry[2]

    def unchanged(self, path: str) -> bool:
        """Whether the checkout has the same file. Hashing here runs none of the repository's filters."""
        if path not in self._unchanged:
            self._unchanged[path] = path in self._entries and path in self._work.files and self._same_blob(path)
        return self._unchanged[path]

    def _same_blob(self, path: str) -> bool:
        _, mode, name = self._entries[path]
        if known := self._work.listing.entries.get(path):
            return known[2] == name and (known[1] == LINK) == (mode == LINK)
        try:
            link = self._work.link(path)
            content = self._work.read(path) if link is None else os.fsencode(link)
        except UnreadableError:
            return False
        algorithm = "sha1" if len(name) == 40 else "sha256"
        # `core.autocrlf` checks out CRLF for LF.
        versions = (content, content.replace(b"\r\n", b"\n")) if b"\r\n" in content else (content,)
        blobs = (b"blob %d\0%b" % (len(version), version) for version in versions)
        import hashlib  # It loads OpenSSL, which only a run with a base needs.

        return any(hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest() == name for blob in blobs)

    def object_name(self, path: str) -> str | None:
        return self._entries[path][2] if path in self._entries else None

    def link(self, path: str) -> str | None:
        if (entry := self._entries[path])[1] != LINK:
            return None
        return self._work.link(path) if self.unchanged(path) else link_of(entry)

    def load(self, path: str) -> bytes:
        git, _, name = self._entries[path]
        return self._work.read(path) if self.unchanged(path) else git.blob(name)

    def load_start(self, path: str) -> bytes:
        # Hashing a large binary only to see that it is no script would cost more than the rest of the run.
        head = self._work.start_of(path) if path in self._work.files and self._work.link(path) is None else b""
        return head if b"\0" in head else super().load_start(path)

    def make_source(self, path: str) -> Source:
        if self.unchanged(path):
            return self._work.source(path)
        source = super().make_source(path)
        source.outdated = True
        return source


def has_files_of(git: Git, commit: str) -> bool:
    try:
        git.listing(commit)
    except GitError:
        return False
    return True
