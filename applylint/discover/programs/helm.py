"""helm, whose charts are not rendered."""

from applylint.discover.programs import other
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import lost


def run(shell: Shell, call: Call) -> Status:
    return other.run(shell, call, lost("it reads a Helm chart, which is not rendered"))
