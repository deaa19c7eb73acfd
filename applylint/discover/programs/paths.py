"""Programs that print one path, as scripts use them to find their own folder."""

import posixpath

from applylint.discover.programs.harmless import may_edit_manifests
from applylint.discover.shell import places
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.state import ROOT, START
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import lost
from applylint.discover.shell.unknowns import UNKNOWN, known, unknown


def _print_line(shell: Shell, text: str) -> Status:
    return shell.say(text + "\n")


def dirname(shell: Shell, call: Call) -> Status:
    path = call.arguments[-1].rstrip("/") if call.arguments else ""
    if not known(posixpath.basename(path)):
        return _print_line(shell, UNKNOWN)
    if path in (ROOT, START) or path.endswith(("/..", "/.")):
        return _print_line(shell, f"{path}/..")
    return _print_line(shell, posixpath.dirname(path) or ".")


def basename(shell: Shell, call: Call) -> Status:
    path, suffix, *_ = [*call.arguments, "", ""]
    name = posixpath.basename(path.rstrip("/"))
    if f"/{name}" in (ROOT, START) or name in (".", "..") or path.startswith("-") or not known(name + suffix):
        return _print_line(shell, UNKNOWN)
    return _print_line(shell, name.removesuffix(suffix))


def realpath(shell: Shell, call: Call) -> Status:
    return _print_line(shell, places.from_here(shell, call.arguments[-1] if call.arguments else "."))


def pwd(shell: Shell, call: Call) -> Status:
    return _print_line(shell, shell.variable("PWD"))


def mktemp(shell: Shell, call: Call) -> Status:
    return _print_line(shell, "/tmp/" + unknown(f"tmp{shell.reading.new_number()}"))


def which(shell: Shell, call: Call) -> Status:
    """The program's name stands for its path. Only kubectl is sure to be installed."""
    program = call.arguments[0] if call.arguments else ""
    _print_line(shell, program)
    return Status.TRUE if program == "kubectl" else Status.MAYBE


def git(shell: Shell, call: Call) -> Status:
    if "--show-toplevel" in call.arguments:
        return _print_line(shell, ROOT)
    if may_edit_manifests(call):
        shell.disk.doubt()
    return shell.emit(lost("it reads the output of `git`"))
