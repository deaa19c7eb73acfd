"""Statements that set variables."""

from collections.abc import Iterator
from contextlib import contextmanager

from applylint.discover.shell import words
from applylint.discover.shell.expansion import single
from applylint.discover.shell.forms import Assignment, Declaration
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import UNKNOWN
from applylint.discover.shell.values import concatenate


def assignment(shell: Shell, written: Assignment) -> Status:
    name, value, appends, is_entry = written
    probes = shell.reading.probes
    if is_entry:
        shell.state.set_array(name, (UNKNOWN,))
    elif isinstance(value, list):
        entries = words.fields(shell, value)
        earlier = shell.state.arrays.get(name, ()) if appends else ()
        shell.state.set_array(name, (*earlier, *entries))
        shell.budget.spend(len(earlier) + len(entries) + len(shell.state.arrays))
    else:
        text = single(shell, value)
        text = concatenate([shell.variable(name), text]) if appends else text
        shell.assign(name, text)
        shell.budget.spend(len(text))
    return Status.EXISTS if shell.reading.probes > probes else Status.LIKELY


def in_turn(shell: Shell, settings: list[Assignment]) -> Status:
    status = Status.LIKELY
    for setting in settings:
        status = assignment(shell, setting)
    return status


def declaration(shell: Shell, written: Declaration) -> Status:
    keyword = written.keyword

    def hide(name: str) -> None:
        if keyword in ("local", "declare", "typeset") and shell.hidden:
            shell.hidden[-1].setdefault(name, shell.state.variables.get(name))

    for operand in written.operands:
        if isinstance(operand, Assignment):
            name = operand.name
            hide(name)
            assignment(shell, operand)
        else:
            name, equals, value = single(shell, operand).partition("=")
            hide(name)
            if equals or keyword in ("local", "unset"):
                shell.assign(name, value)
        if keyword == "export":
            shell.budget.spend(len(shell.state.exported))
            shell.state.exported |= {name}
    return Status.LIKELY


@contextmanager
def for_one_command(shell: Shell, settings: list[Assignment]) -> Iterator[None]:
    """The assignments before a command's name, as in `ENV=prod ./deploy.sh`."""
    names = {setting.name for setting in settings}
    saved = {name: shell.state.variables.get(name) for name in names}
    newly_exported = names - shell.state.exported
    in_turn(shell, settings)
    shell.state.exported |= names
    yield
    shell.state.restore(saved)
    shell.state.exported -= newly_exported
