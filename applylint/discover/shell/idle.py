"""Tells the statements that only print, wait or look. Most of a script is such, and need not be followed."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from applylint.discover.shell.forms import Effects
from applylint.discover.shell.state import Function
from applylint.discover.shell.syntax import Syntax, language

_LOG = r"""["']?(?:/dev/\w+|\$\{?(?:GITHUB_STEP_SUMMARY|(?:\w+_)?LOG_?(?:FILE|PATH)?)\}?)["']?"""
_IDLE_COMMAND = re.compile(
    r"(?:timeout +\w+ +)?(?:echo|printf(?! +-v)|sleep|date|true|false|:|mkdir|chmod|rm|touch|set +[-+]\w+(?: +pipefail)?$|command +-v"
    rf"|tee(?: +-a)? +{_LOG}$|ls|cat|grep|jq|wc|head|tail|tr|cut|uniq|column|base64|basename|seq|dig|nslookup"
    r"|kubectl +(?:get|describe|logs|top|version|cluster-info|api-resources|wait|rollout +status))(?:\s|$)"
)
_IDLE_REDIRECT = re.compile(rf"\d*<.*|\d*>&[\d-]|[\d&]*>>? *{_LOG}", re.DOTALL)
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
# The commands whose effect ends with a statement around them.
_JUMPS = {"break": _LOOPS, "continue": _LOOPS, "return": ("function_definition",)}
_EVERYWHERE = -1
_ACTIVE = Effects(is_active=True)


@cache
def _query() -> Query:
    kinds = "command variable_assignment declaration_command unset_command function_definition file_redirect"
    return Query(language(), f"[({') ('.join(kinds.split())}) (test_operator) (ERROR)] @act")


def _around(node: Node, kinds: tuple[str, ...]) -> int:
    while node.parent and node.type not in kinds:
        node = node.parent
    return node.start_byte if node.type in kinds else _EVERYWHERE


def _acts_in(syntax: Syntax) -> Iterator[tuple[int, int, str]]:
    """What may have an effect: its offset, where the statement starts that bounds it, and a command's name."""
    for found in re.finditer(r"\$\{\w+:?=", syntax.text):
        yield found.start(), _EVERYWHERE, ""
    for node in QueryCursor(_query()).captures(syntax.root).get("act", ()):
        kind, start, text = node.type, node.start_byte, syntax.of(node)
        if kind == "command":
            name = text.split(None, 1)[0] if text.strip() else ""
            if _IDLE_COMMAND.match(text):
                yield start, start, name
            else:
                yield start, _around(node, _JUMPS[name]) if text == name and name in _JUMPS else _EVERYWHERE, name
        elif (kind == "file_redirect" and _IDLE_REDIRECT.fullmatch(text)) or (
            kind == "test_operator" and text not in ("-f", "-e", "-d", "-s", "-r")
        ):
            continue
        elif syntax.of(node.parent if kind == "variable_assignment" and node.parent else node).startswith("local "):
            yield start, _around(node, ("function_definition",)), ""
        else:
            yield start, _EVERYWHERE, ""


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


def is_idle(effects: Effects, functions: Mapping[str, Function], depth: int = 0) -> bool:
    """Whether a statement changes nothing but the output and the status."""
    is_active, idle, others = effects
    if is_active:
        return False
    for name in others:
        if name not in functions or depth > 2 or not is_idle(functions[name].body.effects, functions, depth + 1):
            return False
    for name in idle:
        if name in functions and (depth > 2 or not is_idle(functions[name].body.effects, functions, depth + 1)):
            return False
    return True
