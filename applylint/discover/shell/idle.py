"""Tells the statements that only print, wait or look. Most of a script is such, and need not be followed."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping

from applylint.discover.shell.arithmetic import set_by_arithmetic
from applylint.discover.shell.forms import Effects
from applylint.discover.shell.state import Function
from applylint.discover.shell.syntax import Syntax

_LOG = r"""["']?(?:/dev/\w+|\$\{?(?:GITHUB_STEP_SUMMARY|(?:\w+_)?LOG_?(?:FILE|PATH)?)\}?)["']?"""
_IDLE_COMMAND = re.compile(
    r"(?:timeout +\w+ +)?(?:echo|printf(?! +-v)|sleep|date|true|false|:|mkdir|chmod|rm|touch"
    r"|set +[-+]\w+(?: +pipefail)?$|command +-v"
    rf"|tee(?: +-a)? +{_LOG}$|ls|cat|grep|jq|wc|head|tail|tr|cut|uniq|column|base64|basename|seq|dig|nslookup"
    r"|kubectl +(?:get|describe|logs|top|version|cluster-info|api-resources|wait|rollout +status))(?:\s|$)"
)
_IDLE_REDIRECT = re.compile(rf"\d*<.*|\d*>&[\d-]|[\d&]*>>? *{_LOG}", re.DOTALL)
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_SIMPLE = frozenset(("command", "variable_assignment", "declaration_command", "unset_command", "file_redirect"))
_ACTING = _SIMPLE | {"function_definition", "test_operator", "ERROR"}
_INNER_COMMAND_OR_REDIRECT = re.compile(r"[$<]\(|[`>]")
_EVERYWHERE = -1
_ACTIVE = Effects(is_active=True)


def _acts_in(syntax: Syntax) -> Iterator[tuple[int, int, str]]:
    """What may have an effect: its offset, where the statement starts that bounds it, and a command's name."""
    for found in re.finditer(r"\$\{\w+:?=", syntax.text):
        yield found.start(), _EVERYWHERE, ""
    for found in re.finditer(r"(?s)\(\(.{0,200}?\)\)", syntax.text):
        if set_by_arithmetic(found[0]):
            yield found.start(), _EVERYWHERE, ""
    # Each node with the starts of the loop and the function around it.
    pending = [(syntax.root, _EVERYWHERE, _EVERYWHERE)]
    while pending:
        node, loop, function = pending.pop()
        kind, start = node.type, node.start_byte
        if kind in _ACTING:
            text = syntax.of(node)
            if act := _act(kind, text, start, loop, function):
                yield start, *act
            if kind in _SIMPLE and not _INNER_COMMAND_OR_REDIRECT.search(text) and not node.has_error:
                continue
        elif kind == "for_statement" and syntax.text.startswith("select", start):
            yield start, _EVERYWHERE, ""
        loop = start if kind in _LOOPS else loop
        function = start if kind == "function_definition" else function
        inner = node.named_children
        if kind == "declaration_command":
            # Its assignments are no acts of their own.
            inner = [part for operand in inner for part in operand.named_children]
        for child in inner:
            pending.append((child, loop, function))


def _act(kind: str, text: str, start: int, loop: int, function: int) -> tuple[int, str] | None:
    if kind == "command":
        name = text.split(None, 1)[0] if text.strip() else ""
        if _IDLE_COMMAND.match(text):
            return start, name
        return {"break": loop, "continue": loop, "return": function}.get(text, _EVERYWHERE), name
    if kind == "file_redirect" and _IDLE_REDIRECT.fullmatch(text):
        return None
    if kind == "test_operator" and text not in ("-f", "-e", "-d", "-s", "-r"):
        return None
    return function if text.startswith("local ") else _EVERYWHERE, ""


class Acts:
    def __init__(self, syntax: Syntax) -> None:
        self._acts = sorted(_acts_in(syntax))
        self._offsets = [offset for offset, _, _ in self._acts]

    def between(self, start: int, end: int, outer: int) -> Effects:
        """The effects of some text. One that ends with a statement which starts at `outer` or later is none."""
        idle, others = set(), set()
        for _, reach, name in self._acts[bisect_left(self._offsets, start) : bisect_left(self._offsets, end)]:
            if reach >= outer:
                idle.add(name)
            elif name:
                others.add(name)
            else:
                return _ACTIVE
        return Effects(False, frozenset(idle), frozenset(others))


def is_idle(effects: Effects, functions: Mapping[str, Function], may_exit: bool = False, depth: int = 0) -> bool:
    """Whether a statement changes nothing but the output and the status. If it `may_exit`, that is no change."""
    if effects.is_active:
        return False
    for name in (*effects.other_commands, *effects.idle_commands):
        if name in functions:
            if depth > 2 or not is_idle(functions[name].body.effects, functions, may_exit, depth + 1):
                return False
        elif name in effects.other_commands and not (may_exit and name == "exit"):
            return False
    return True
