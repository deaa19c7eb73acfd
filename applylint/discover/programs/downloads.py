"""curl and wget."""

from applylint.discover.programs import other
from applylint.discover.programs.flags import Flags
from applylint.discover.shell import files
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import lost


def run(shell: Shell, call: Call) -> Status:
    if call.name == "curl":
        target = Flags(call.arguments, {"o": "output"}, ("output",)).get("output")
    else:
        target = Flags(call.arguments, {}, ("O",)).get("O")
    if target:
        files.write(shell, target, lost("it reads a download"))
    return other.run(shell, call, lost("it reads a URL"))
