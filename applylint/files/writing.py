"""Writes files whole or not at all."""

import os
import stat
from contextlib import suppress

from applylint.errors import UsageError
from applylint.files.tree import FolderTree


def write_back(tree: FolderTree, contents: dict[str, bytes]) -> None:
    """Give files of the work tree new contents, unless they have changed since they were read."""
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
