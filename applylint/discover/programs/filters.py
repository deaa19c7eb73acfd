"""Programs that print or change manifests. What they may change is marked unknown, and never worked out."""

import re

from applylint.discover.programs.flags import Flags
from applylint.discover.shell import files
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.places import MANIFEST_SUFFIXES
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import chain
from applylint.discover.shell.unknowns import MARKER
from applylint.unknown import EVERYTHING, Rewrite


def rewrite(shell: Shell, paths: list[str], rewrites: list[Rewrite], in_place: bool = False) -> Status:
    """Change these files, or print them changed. With no file, it is standard input that is printed."""
    partial = EVERYTHING in rewrites
    if not in_place:
        return shell.emit(chain([files.read(shell, path) for path in paths or ["-"]]).rewritten(rewrites, partial))
    for path in paths:
        files.edit(shell, path, rewrites, partial)
    return Status.LIKELY


def cat(shell: Shell, call: Call) -> Status:
    return rewrite(shell, Flags(call.arguments, {}, ()).operands, [])


def envsubst(shell: Shell, call: Call) -> Status:
    flags = Flags(call.arguments, {}, ("i",))
    if "o" in flags.values:
        shell.disk.doubt()
    return rewrite(shell, flags.all("i"), [Rewrite(re.compile(r"\$\{?[A-Za-z_]"))])


def perl(shell: Shell, call: Call) -> Status:
    in_place = any(re.match(r"-\w*i", word) for word in call.arguments)
    paths = [word for word in call.arguments if word.endswith(MANIFEST_SUFFIXES) or MARKER.fullmatch(word)]
    is_filter = any(re.match(r"-\w*[pn]", word) for word in call.arguments)
    if not is_filter or (in_place and not paths):
        shell.disk.doubt()
    return rewrite(shell, paths, [EVERYTHING], in_place)
