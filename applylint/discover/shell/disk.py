"""How the files differ from the repository's at one point of a script."""

from applylint.discover.shell.streams import Stream
from applylint.unknown import Rewrite


class Disk:
    def __init__(self) -> None:
        # Files that the script writes, by path.
        self.written: dict[str, Stream] = {}
        # For each of those, the arms in which it was last written.
        self.written_in: dict[str, object] = {}
        # For each folder that the script copies, the original.
        self.copies: dict[str, str] = {}
        # Changes in place, in order.
        self.edits: dict[Rewrite, None] = {}
        self.kustomize_edits = Stream()
        # Paths whose presence the script tests, and so does not count on.
        self.optional: set[str] = set()
        self.may_be_edited = False
        self._written_since_doubt: set[str] = set()

    def doubt(self) -> None:
        """Note that something ran which was not followed, and which may have edited any file."""
        self.may_be_edited = True
        self._written_since_doubt.clear()

    def store(self, path: str, stream: Stream) -> None:
        self.written[path] = stream
        self._written_since_doubt.add(path)

    def load(self, path: str) -> Stream:
        stream = self.written[path]
        return stream if path in self._written_since_doubt else stream._replace(may_be_edited=True)
