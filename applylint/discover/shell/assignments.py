"""Statements that set variables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from applylint.discover.shell import words
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import UNKNOWN
from applylint.discover.shell.values import concatenate


def _assigned_name(shell: Shell, node: Node) -> str:
    return re.split(r"[+=[]", shell.syntax.of(node), maxsplit=1)[0]


def assignment(shell: Shell, node: Node) -> Status:
    name, value = _assigned_name(shell, node), node.child_by_field_name("value")
    after_name = shell.syntax.of(node).removeprefix(name)
    appends, probes = after_name.startswith("+"), shell.reading.probes
    if after_name.startswith("["):
        shell.state.arrays[name] = (UNKNOWN,)
    elif value and value.type == "array":
        written = [word for word in value.named_children if word.type != "comment"]
        entries = [field for word in written for field in words.fields(shell, word)]
        earlier = shell.state.arrays.get(name, ()) if appends else ()
        shell.state.arrays[name] = (*earlier, *entries)
        shell.budget.spend(len(earlier) + len(entries))
    else:
        text = words.single(shell, value) if value else ""
        shell.assign(name, concatenate([shell.variable(name), text]) if appends else text)
        shell.budget.spend(len(shell.variable(name)))
    return Status.EXISTS if shell.reading.probes > probes else Status.LIKELY


def declaration(shell: Shell, node: Node) -> Status:
    """`export`, `local`, `declare`, `unset` and the like."""
    keyword = node.children[0].type

    def hide(name: str) -> None:
        if keyword in ("local", "declare", "typeset") and shell.hidden:
            shell.hidden[-1].setdefault(name, shell.state.variables.get(name))

    for operand in node.named_children:
        if operand.type == "variable_assignment":
            name = _assigned_name(shell, operand)
            hide(name)
            assignment(shell, operand)
        else:
            name, equals, value = words.single(shell, operand).partition("=")
            hide(name)
            if equals or keyword in ("local", "unset"):
                shell.assign(name, value)
        if keyword == "export":
            shell.state.exported.add(name)
    return Status.LIKELY


@contextmanager
def for_one_command(shell: Shell, settings: list[Node]) -> Iterator[None]:
    """The assignments before a command's name, as in `ENV=prod ./deploy.sh`."""
    names = {_assigned_name(shell, setting) for setting in settings}
    saved = {name: shell.state.variables.get(name) for name in names}
    newly_exported = names - shell.state.exported
    shell.block(settings)
    shell.state.exported |= names
    yield
    shell.state.restore(saved)
    shell.state.exported -= newly_exported
