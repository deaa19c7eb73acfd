"""The builtins that change the shell's own state."""

import re

from applylint.discover.programs.flags import Flags
from applylint.discover.shell import conditions, places
from applylint.discover.shell.arithmetic import set_by_arithmetic
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import UNKNOWN, UNKNOWN_ARGUMENTS, known


def ignore(shell: Shell, call: Call) -> Status:
    """A command that prints nothing and changes nothing that matters here."""
    return Status.LIKELY


def constant(shell: Shell, call: Call) -> Status:
    return Status.FALSE if call.name == "false" else Status.TRUE


def test(shell: Shell, call: Call) -> Status:
    return conditions.evaluate(shell, call.arguments[:-1] if call.name == "[" else call.arguments)


def cd(shell: Shell, call: Call) -> Status:
    target = next((word for word in call.arguments if word == "-" or not word.startswith("-")), "~")
    here = shell.variable("PWD")
    folder = shell.variable("OLDPWD") if target == "-" else places.from_here(shell, target)
    shell.state.variables.update(PWD=folder.rstrip("/").removesuffix("/.") or "/", OLDPWD=here)
    shell.budget.spend(len(folder))
    return Status.LIKELY


def pushd(shell: Shell, call: Call) -> Status:
    shell.state.folders += (shell.variable("PWD"),)
    return cd(shell, call)


def popd(shell: Shell, call: Call) -> Status:
    *rest, last = shell.state.folders or (UNKNOWN,)
    shell.state.variables["PWD"], shell.state.folders = last, tuple(rest)
    return Status.LIKELY


def leave(shell: Shell, call: Call) -> Status:
    shell.state.ended = call.name
    shell.jumps.add(call.name)
    return Status.LIKELY if call.arguments in ([], ["0"]) else Status.MAYBE


def let(shell: Shell, call: Call) -> Status:
    return shell.forget(set_by_arithmetic(" ".join(call.arguments)))


def shift(shell: Shell, call: Call) -> Status:
    count = int(call.arguments[0]) if call.arguments and re.fullmatch("[0-9]{1,3}", call.arguments[0]) else 1
    if shell.state.arguments is None:
        shell.state.shifted += count
    elif UNKNOWN_ARGUMENTS not in shell.state.arguments[:count]:
        shell.state.arguments = shell.state.arguments[count:]
    return Status.LIKELY


def set_arguments(shell: Shell, call: Call) -> Status:
    if call.arguments[:1] == ["--"]:
        shell.state.arguments = tuple(call.arguments[1:])
    return Status.LIKELY


def read(shell: Shell, call: Call) -> Status:
    """Each variable that it names becomes unknown, but for the array of `read -a LIST <<< "$KNOWN"`."""
    flags = Flags(call.arguments, {}, tuple("pdnNtu"))
    for name in [*flags.operands, "OPTARG"]:
        shell.assign(name, UNKNOWN)
    line = re.fullmatch(r"([^\n\\]*)\n", shell.stdin.text or "") if shell.stdin and not shell.stdin.is_assumed else None
    separator = shell.state.variables.get("IFS", " ")
    splits_line = call.name == "read" and flags.values.keys() - {"r"} == {"a"} and len(flags.operands) == 1
    if splits_line and line and known(line[1]) and len(separator) == 1:
        entries = line[1].split() if separator == " " else line[1].removesuffix(separator).split(separator)
        shell.state.set_array(flags.operands[0], tuple(entries) if line[1] else ())
    return Status.MAYBE
