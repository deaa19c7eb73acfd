"""make, as a script or another Makefile calls it."""

from applylint.discover.make.makefile import DEFAULT_NAMES, Makefile
from applylint.discover.programs.flags import Flags
from applylint.discover.shell import places
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import lost
from applylint.files.tree import parent


def run(shell: Shell, call: Call) -> Status:
    flags = Flags(call.arguments, {"C": "directory", "f": "file", "n": "dry-run"}, ("directory", "file"))
    overrides = dict(word.split("=", 1) for word in flags.operands if "=" in word)
    # A number is the value of `-j`.
    targets = [word for word in flags.operands if "=" not in word and not word.isdecimal()]
    with shell.subshell(process=True):
        for folder in flags.all("directory"):
            shell.state.variables["PWD"] = places.from_here(shell, folder)
        found = (places.find(shell, name, shell.tree.is_file) for name in flags.all("file") or DEFAULT_NAMES)
        path = next(filter(None, found), None)
        if not path:
            shell.disk.doubt()
        if not path or flags.on("dry-run"):
            return shell.emit(lost("it reads the output of `make`"))
        key = (path, *targets, *overrides.items())
        if key in shell.reading.active:
            return Status.LIKELY
        if not flags.all("file"):
            shell.state.variables["PWD"] = places.absolute(parent(path))
        with shell.reading.inside(key):
            makefile = Makefile(shell, path, overrides)
            for target in targets or makefile.default_targets():
                makefile.build(target)
    return Status.LIKELY
