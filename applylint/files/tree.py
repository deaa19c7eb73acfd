"""The files of a folder or of a commit, behind one interface. Nothing outside the root can be reached through it."""

import errno
import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cached_property

from applylint import limits
from applylint.errors import UnreadableError
from applylint.files.footprint import Footprint
from applylint.source import Location, Source, decode

TOO_LARGE = f"it is larger than the limit of {limits.FILE_BYTES >> 20} MiB"
_START_BYTES = 4096
_SHEBANG = rb"(?:\xef\xbb\xbf)?#![^\n]*[/ ](?:ba|da|z|k|a)?sh\b"
_NEVER_WALKED = {".git", ".hg", ".svn", ".tox", ".venv", "node_modules", "__pycache__"}


def join(folder: str, path: str) -> str | None:
    """Join and normalize two paths. The root is `.`. None where the result is absolute or leaves the root."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return None if joined == ".." or joined.startswith(("../", "/")) else joined


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "."


def lies_under(path: str, folder: str) -> bool:
    return folder == "." or path == folder or path.startswith(folder + "/")


def relative(path: str, folder: str) -> str:
    """The way from a folder on disk to a path, with `/`. A path on another Windows drive stays whole."""
    with suppress(ValueError):
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def _is_hidden(name: str, pattern: str) -> bool:
    """A shell's wildcard matches a leading dot only if the pattern starts with one."""
    return name.startswith(".") and not pattern.startswith(".")


class Tree:
    """Files by their path from the root, with `/`. Subclasses say where the bytes come from.

    Each question goes into the `footprint`. So a finder searches with `ending` or `matching`, and not through `files`.
    """

    def __init__(self, files: Iterable[str]) -> None:
        self.files = frozenset(files)
        self._contents: dict[str, bytes] = {}
        self._sources: dict[str, Source] = {}
        # The listed files that were asked for and could not be read, with the reasons.
        self.unread: dict[str, str] = {}
        self.footprint = Footprint.empty()
        self._with_ending: dict[tuple[str, ...], list[str]] = {}

    def load(self, path: str) -> bytes:
        """The bytes of a listed file that is no link."""
        raise NotImplementedError

    def load_start(self, path: str) -> bytes:
        return self.load(path)[:_START_BYTES]

    def link(self, path: str) -> str | None:
        """Where a listed path points, if it is a symbolic link."""
        raise NotImplementedError

    def object_name(self, path: str) -> str | None:
        """git's name for a file's content, where that is known without reading it."""
        return None

    def make_source(self, path: str) -> Source:
        return Source(path, decode(self.read(path)))

    @contextmanager
    def recording(self) -> Iterator[Footprint]:
        """Give the footprint of one piece of work."""
        whole, self.footprint = self.footprint, Footprint.empty()
        try:
            yield self.footprint
        finally:
            whole.add(self.footprint)
            self.footprint = whole

    def ending(self, *endings: str) -> list[str]:
        """The files whose path ends in one of these ways, in order."""
        self.footprint.endings.update(endings)
        if endings not in self._with_ending:
            self._with_ending[endings] = sorted(path for path in self.files if path.endswith(endings))
        return self._with_ending[endings]

    def matching(self, pattern: str) -> list[str]:
        """The files in whose path a regular expression is found."""
        self.footprint.patterns.add(pattern)
        return list(filter(re.compile(pattern).search, self.files))

    @cached_property
    def links(self) -> dict[str, str]:
        """All symbolic links, with their targets. Asking leaves no footprint, and on disk it is slow."""
        return {path: target for path in self.files if (target := self.link(path)) is not None}

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {".": []}
        for path in self.files:
            while (folder := parent(path)) not in folders:
                folders[folder] = [path]
                path = folder
            folders[folder].append(path)
        return {folder: sorted(paths) for folder, paths in folders.items()}

    def resolve(self, path: str) -> str | None:
        """The path with its links followed, or None where it is missing or leads out of the root."""
        for _ in range(limits.SYMLINK_HOPS):
            self.footprint.asked.add(path)
            head, rest = path, ""
            while head not in self.files:
                if head in self._folders:
                    return None if rest else path
                # A link could take the place of any missing folder.
                self.footprint.asked.add(head)
                if "/" not in head:
                    return None
                head, _, name = head.rpartition("/")
                rest = f"{name}/{rest}"
            if (target := self.link(head)) is None:
                return None if rest else path
            self.footprint.read.add(head)
            if (followed := join(parent(head), posixpath.join(target, rest))) is None:
                return None
            path = followed
        return None

    def is_file(self, path: str) -> bool:
        return self.resolve(path) in self.files

    def is_folder(self, path: str) -> bool:
        return self.resolve(path) in self._folders

    def children(self, folder: str, *endings: str) -> list[str]:
        """The paths of a folder's files and folders, in name order. With `endings`, no other file is among them."""
        real = self.resolve(folder) or ""
        paths = self._folders.get(real, [])
        if not endings:
            self.footprint.listed.add(real)
            return paths
        self.footprint.endings.update(endings)
        return [path for path in paths if path.endswith(endings) or path in self._folders]

    def walk(self, folder: str, *endings: str) -> Iterator[str]:
        """Every file below a folder, in the order of `kubectl -R`, which enters no linked folder."""
        if not endings:
            self.footprint.walked.add(self.resolve(folder) or "")
        pending = self.children(folder, *endings)[::-1]
        while pending:
            if (path := pending.pop()) in self._folders:
                pending += self._folders[path][::-1]
            elif not endings or path.endswith(endings):
                yield path

    def glob(self, pattern: str) -> list[str]:
        """The files and folders that a shell would expand the pattern to."""
        found, parts = ["."], pattern.split("/")
        for depth, part in enumerate(parts):
            if any(sign in part for sign in "*?["):
                found = [path for folder in found for path in self._fitting(folder, parts[depth:])]
            else:
                found = [path for folder in found if (path := join(folder, part)) and self.resolve(path)]
        return list(dict.fromkeys(found))

    def _fitting(self, folder: str, parts: list[str]) -> Iterator[str]:
        """The entries of a folder that fit the first of a pattern's parts, and may hold the others."""
        real, (part, *others) = self.resolve(folder) or "", parts
        rest = "*" if ".." in parts else posixpath.normpath("/".join(parts))
        self.footprint.globs.add(f"{real}/".removeprefix("./").replace("[", "?") + rest)
        for path in self._folders.get(real, ()):
            is_deep_enough = not others or path in self._folders or self.link(path) is not None
            if fnmatchcase(name := path.rpartition("/")[2], part) and not _is_hidden(name, part) and is_deep_enough:
                yield path

    def read(self, path: str) -> bytes:
        """A file's bytes. Raises UnreadableError."""
        real = self._real(path)
        if (content := self._contents.get(real)) is None:
            try:
                content = self._contents[real] = self.load(real)
            except UnreadableError as error:
                self.unread[real] = str(error)
                raise
        return content

    def content(self, path: str) -> bytes:
        """A file's bytes, or nothing where it cannot be read."""
        try:
            return self.read(path)
        except UnreadableError:
            return b""

    def first_bytes(self, path: str) -> bytes:
        """Enough of a file to tell what it is, or nothing where it cannot be read."""
        if (real := self.resolve(path)) is None or real not in self.files:
            return b""
        self.footprint.read.add(real)
        return self.start_of(real)

    def is_script(self, path: str) -> bool:
        """Whether a listed file starts with a shell's shebang. The others stay out of the footprint."""
        head = self.start_of(path) if self.link(path) is None else self.first_bytes(path)
        return re.match(_SHEBANG, head) is not None

    def start_of(self, real: str) -> bytes:
        """The first bytes of a listed file that is no link. Asking leaves no footprint."""
        try:
            return self.load_start(real)
        except UnreadableError as error:
            # So large a file is no script.
            if str(error) != TOO_LARGE:
                self.unread[real] = str(error)
            return b""

    def source(self, path: str) -> Source:
        """A file's text, under its real path. Raises UnreadableError."""
        real = self._real(path)
        if (source := self._sources.get(real)) is None:
            source = self._sources[real] = self.make_source(real)
        return source

    def has_same(self, path: str, other: "Tree") -> bool:
        try:
            return self.read(path) == other.read(path)
        except UnreadableError:
            return (name := self.object_name(path)) is not None and name == other.object_name(path)

    def has_line(self, place: Location) -> bool:
        """Whether its version of a place's file has that place's line anywhere."""
        source = place.source
        lines = self.source(source.path).text.splitlines() if self.content(source.path) else []
        return source.line_text(place.line) in lines

    def _real(self, path: str) -> str:
        # Only a file that is no link is kept under its own path.
        real = path if path in self._contents else self.resolve(path)
        self.footprint.read.add(real or path)
        if real is None and path in self.files:
            raise UnreadableError("it is a link that leads nowhere in the repository")
        if real is None or real not in self.files:
            raise UnreadableError("there is no such file in the repository")
        return real


class FolderTree(Tree):
    """Files on disk."""

    def __init__(self, root: str, files: Iterable[str]) -> None:
        super().__init__(files)
        self.root = os.path.realpath(root)
        # True where the folder is a copy of the files that were deployed before.
        self.outdated = False
        # The path from the repository's root to such a copy, for reports.
        self.prefix = ""
        self._links: dict[str, str | None] = {}
        self._plain_folders: dict[str, bool] = {}

    def link(self, path: str) -> str | None:
        if path not in self._links:
            try:
                target = os.readlink(f"{self.root}/{path}")
                if os.path.isabs(target):
                    target = relative(target, f"{self.root}/{parent(path)}")
                self._links[path] = target.replace(os.sep, "/")
            except (OSError, ValueError):
                self._links[path] = None
        return self._links[path]

    def load(self, path: str, most: int | None = None) -> bytes:
        # git lists what its index holds, even where a link has since taken a folder's place.
        if (plain := self._plain_folders.get(folder := parent(path))) is None:
            expected = os.path.normpath(f"{self.root}/{folder}")
            plain = self._plain_folders[folder] = os.path.realpath(expected) == expected
        if not plain:
            raise UnreadableError("its folder is a link")
        try:
            status = os.stat(name := f"{self.root}/{path}")
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("it is not a regular file")
            if most is None and status.st_size > limits.FILE_BYTES:
                raise UnreadableError(TOO_LARGE)
            with open(name, "rb", buffering=0) as file:
                return file.read(most or -1)
        except OSError as error:
            raise UnreadableError(os.strerror(error.errno or errno.EIO).lower()) from None

    def load_start(self, path: str) -> bytes:
        return self.load(path, _START_BYTES)

    def make_source(self, path: str) -> Source:
        source = Source(path, decode(self.read(path)), editable=not self.outdated)
        source.outdated, source.prefix = self.outdated, self.prefix
        return source


class MemoryTree(Tree):
    """Files held in memory. They hide those of the same path in the tree `under`, if one is given."""

    def __init__(self, contents: dict[str, bytes], under: Tree | None = None) -> None:
        super().__init__([*contents, *(under.files if under else ())])
        self._own, self._under = contents, under
        self.footprint = under.footprint if under else self.footprint

    def link(self, path: str) -> str | None:
        return self._under.link(path) if self._under and path not in self._own else None

    def load(self, path: str) -> bytes:
        return self._under.read(path) if self._under and path not in self._own else self._own[path]

    def first_bytes(self, path: str) -> bytes:
        return self._under.first_bytes(path) if self._under and path not in self._own else super().first_bytes(path)

    def make_source(self, path: str) -> Source:
        if self._under and path not in self._own:
            return self._under.source(path)
        return Source(path, decode(self.read(path)), editable=True)


class TreeWithout(Tree):
    """Another tree, less some of its files."""

    def __init__(self, whole: Tree, hidden: set[str]) -> None:
        super().__init__(whole.files - hidden)
        self._whole, self.footprint = whole, whole.footprint

    def link(self, path: str) -> str | None:
        return self._whole.link(path)

    def load(self, path: str) -> bytes:
        return self._whole.read(path)

    def make_source(self, path: str) -> Source:
        return self._whole.source(path)


def submodules(tree: Tree) -> list[str]:
    """The folders whose files belong to other repositories, and are not checked out."""
    listing = tree.read(".gitmodules").decode(errors="replace") if tree.first_bytes(".gitmodules") else ""
    return [path for path in re.findall(r"(?m)^[ \t]*path[ \t]*=[ \t]*(\S+)", listing) if not tree.is_folder(path)]


def list_folder(root: str, folder: str = ".", closed: list[str] | None = None) -> Iterator[str]:
    """The files and links below a folder on disk. Pipes and devices are left out, and links are not entered.

    The folders that cannot be opened are added to `closed`.
    """
    pending = [folder]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as scan:
                listed = list(scan)
        except OSError:
            if closed is not None:
                closed.append(f"{folder}/")
            continue
        if folder != "." and any(entry.name == "pyvenv.cfg" for entry in listed):
            continue
        for entry in listed:
            path = entry.name if folder == "." else f"{folder}/{entry.name}"
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _NEVER_WALKED:
                    pending.append(path)
            elif entry.is_symlink() or entry.is_file():
                yield path
