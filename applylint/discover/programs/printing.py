"""echo and printf."""

import re
from itertools import zip_longest

from applylint.discover.programs import builtins
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.values import Value, echoed, stream_of
from applylint.discover.shell.word_parser import unescape


def echo(shell: Shell, call: Call) -> Status:
    letters, words = "", call.arguments
    if words and re.fullmatch("-[neE]+", words[0]):
        letters, *words = words
    if len(words) == 1 and stream_of(words[0]):
        return shell.emit(echoed(words[0], shell.site))
    text = " ".join(words)
    if "e" in letters:
        text = unescape(text)
    return shell.say(text if "n" in letters else text + "\n")


def printf(shell: Shell, call: Call) -> Status:
    words = call.arguments
    if words[:1] == ["-v"]:
        return builtins.read(shell, Call("read", words[1:2]))
    if words[:1] == ["--"]:
        words = words[1:]
    template, *values = words or [""]
    if template in ("%s", "%s\\n") and len(values) == 1 and isinstance(values[0], Value):
        return echo(shell, Call("echo", values))
    parts = re.split("%[sdb]", unescape(template))
    slots = len(parts) - 1
    # The template is used again until no value is left.
    for start in range(0, len(values) or 1, slots or 1):
        filled = zip_longest(parts, values[start : start + slots], fillvalue="")
        shell.say("".join(part + value for part, value in filled))
    return Status.LIKELY
