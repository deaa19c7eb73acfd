"""Works out which program or script a command names, and hands the command to its reader."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from applylint.discover.programs import other, shells
from applylint.discover.programs.registry import Program, program_named
from applylint.discover.shell.branches import branch
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import shown, unknown_name
from applylint.discover.shell.values import certain

# Variables that are taken to hold the program of their name, as `$KUSTOMIZE_BIN` does.
_TOOL_VARIABLE = r"(?i)(kustomize|helm|kind|yq|sed|make|envsubst|k3d|minikube)(?:_?(?:bin|cmd|path))?"


def call(shell: Shell, words: list[str]) -> Status:
    command, *arguments = words
    if command in ("true", "false") and not certain(command):
        return Status.MAYBE
    name, program, may_be_script = _looked_up(command)
    if may_be_script and (path := shells.find_script(shell, command)):
        return shells.run_script(shell, path, arguments)
    if program:
        read: Callable[[Shell, Call], Status] = program.load()
        return read(shell, Call(name, arguments))
    variable = unknown_name(name)
    if variable in ("1", "@") and not shell.hidden and shell.state.functions:
        return _call_any_function(shell)
    if variable is not None and arguments and (wrapped := program_named(shown(arguments[0]))) and wrapped.signs:
        return shell.call(arguments)  # As in `$SUDO kubectl`.
    return other.run(shell, Call(name, arguments))


@lru_cache(maxsize=512)
def _looked_up(command: str) -> tuple[str, Program | None, bool]:
    """A command's name, its program, and whether it may be a script of the repository instead."""
    name = _program_name(command)
    program = program_named(shown(name))
    # No script stands in for a program that deploys, though it may be called `kubectl.sh`.
    return name, program, ("/" in command or name.endswith(".sh")) and not (program and program.signs)


def _program_name(command: str) -> str:
    """The name without a folder or a version."""
    name = command.rpartition("/")[2]
    if tool := re.fullmatch(_TOOL_VARIABLE, unknown_name(name) or ""):
        return tool[1].lower()
    return re.sub(r"-v\d[\d.]*$", "", name)


def _call_any_function(shell: Shell) -> Status:
    """The script's argument names the function to run, so each function is an arm."""
    arms = [partial(shell.call_function, name, None) for name in shell.state.functions]
    shell.state.shifted += 1
    branch(shell, str(shell.site), arms)
    return Status.LIKELY
