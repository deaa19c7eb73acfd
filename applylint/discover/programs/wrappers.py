"""Programs that run the rest of their line, such as sudo and xargs."""

import re

from applylint.discover.programs import paths
from applylint.discover.programs.flags import Flags
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import UNKNOWN

# The letters of the flags that take a value.
_VALUED = {"sudo": "ugChp", "env": "uC", "time": "fo", "timeout": "sk", "nice": "n", "exec": "a", "xargs": "InPLd"}


def _end_of_flags(call: Call) -> int:
    end = 0
    while end < len(call.arguments) and (flag := call.arguments[end]).startswith("-"):
        end += 2 if len(flag) == 2 and flag[1] in _VALUED.get(call.name, "") else 1
    return end


def run(shell: Shell, call: Call) -> Status:
    name, arguments = call
    if name == "command" and arguments[:1] in (["-v"], ["-V"]):
        return paths.which(shell, Call("which", arguments[1:]))
    start = _end_of_flags(call)
    if name == "timeout":
        start += 1  # The duration.
    settings = {}
    while start < len(arguments) and (setting := re.fullmatch(r"(?s)(\w+)=(.*)", arguments[start])):
        settings[setting[1]] = setting[2]
        start += 1
    with shell.subshell():
        shell.state.export(settings)
        status = shell.call(arguments[start:], functions=name == "time")
    if name == "exec" and arguments:
        shell.state.ended = "exit"
    return status


def xargs(shell: Shell, call: Call) -> Status:
    start = _end_of_flags(call)
    flags = Flags(call.arguments[:start], {}, tuple(_VALUED["xargs"]))
    command = call.arguments[start:] or ["echo"]
    stdin, shell.stdin = shell.stdin, None
    items = stdin.text.split() if stdin and stdin.text is not None else [UNKNOWN]
    if slot := flags.get("I"):
        lines = [[word.replace(slot, item) for word in command] for item in items]
    elif "1" in (flags.get("n"), flags.get("L")):
        lines = [[*command, item] for item in items]
    else:
        lines = [command + items]
    for line in lines:
        shell.call(line, functions=False)
    shell.stdin = stdin
    return Status.LIKELY
