"""Programs that put content into files unchanged: tee, cp and mv."""

import posixpath

from applylint.discover.programs.flags import Flags
from applylint.discover.shell import files, places
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import lost


def tee(shell: Shell, call: Call) -> Status:
    flags, stream = Flags(call.arguments, {"a": "append"}, ()), files.read(shell, "-")
    for path in flags.operands:
        files.write(shell, path, stream, flags.on("append"))
    return shell.emit(stream)


def copy(shell: Shell, call: Call) -> Status:
    *sources, target = Flags(call.arguments, {}, ()).operands or [""]
    is_committed_folder = any(map(shell.tree.is_folder, places.candidates(shell, target)))
    into_folder = len(sources) > 1 or target.endswith(("/", ".")) or is_committed_folder
    for source in sources:
        name = f"{target}/{posixpath.basename(source.rstrip('/'))}" if into_folder else target
        followed = _copy_one(shell, source, name)
        if is_committed_folder and not followed:
            shell.disk.doubt()
    return Status.LIKELY


def _copy_one(shell: Shell, source: str, target: str) -> bool:
    """Returns whether it is known what the target now holds."""
    tree = shell.tree
    original = next(filter(tree.resolve, places.candidates(shell, source)), None)
    is_written = any(name in shell.disk.written for name in places.disk_names(shell, source))
    if original and tree.is_folder(original) and not is_written:
        copies = places.disk_names(shell, target)
        if any(map(tree.resolve, copies)):
            return False
        shell.disk.copies.update(dict.fromkeys(copies, original))
        return True
    if original or is_written:
        files.write(shell, target, files.read(shell, source))
        return True
    files.write(shell, target, lost("it reads a file that is copied from elsewhere"))
    return False
