"""The tables of the rule API, from the docstrings of what `applylint.api` exports. Without one, a member is not API."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from typing import Any

from applylint import api
from applylint.views.causes import EXPLAINS

DECORATORS = ("rule", "deploy_rule", "suppression_rule", "unchecked_rule")
# The classes that most rules need. The others follow by name.
FIRST = ("Finding", "Severity", "Assumption", "Cause", "Change", "Field", "Command", "Deploy")


def _one_line(docstring: str) -> str:
    return " ".join(docstring.split())


def members_of(kind: type) -> dict[str, str]:
    """Each documented member as it is written, such as `field(*path)`, and its docstring."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    assert isinstance(definition, ast.ClassDef)
    members = {}
    for node, following in pairwise([*definition.body, None]):
        if isinstance(node, ast.FunctionDef) and (docstring := ast.get_docstring(node)):
            member = inspect.getattr_static(kind, node.name)
            members[node.name + (_parameters(member) if inspect.isfunction(member) else "")] = docstring
        elif isinstance(node, ast.AnnAssign | ast.Assign) and isinstance(following, ast.Expr):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            members[ast.unparse(target)] = ast.literal_eval(following.value)
    return {name: _one_line(docstring) for name, docstring in members.items() if not name.startswith("_")}


def _parameters(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters if parameter.name != "self"]
    return str(inspect.Signature(bare))


def documented() -> tuple[dict[str, Any], dict[str, dict[str, str]]]:
    """The functions that have docstrings, and the members of each class that has any."""
    exported = {name: getattr(api, name) for name in (*FIRST, *sorted(api.__all__))}
    functions = {name: value for name, value in exported.items() if inspect.isfunction(value) and value.__doc__}
    classes = {name: members_of(value) for name, value in exported.items() if _is_our_class(value)}
    return functions, {name: members for name, members in classes.items() if members}


def _is_our_class(value: Any) -> bool:
    return inspect.isclass(value) and value.__module__.startswith("applylint.")


def _table(header: str, rows: dict[str, str]) -> Iterator[str]:
    yield from ("", f"| {header} | Meaning |", "| --- | --- |")
    yield from (f"| `{name}` | {meaning} |" for name, meaning in rows.items())


def _decorator(name: str) -> Iterator[str]:
    summary, _, options = inspect.cleandoc(getattr(api, name).__doc__).partition("\n\n")
    yield from ("", f"`@{name}(...)`: {summary}")
    if options:
        yield from _table("Keyword", dict(line.split(": ", 1) for line in options.splitlines()))


def _explained_by(cause: Enum) -> str:
    names = sorted(f"`{other.name}`" for other in EXPLAINS.get(cause, ()))
    return f" Explains {api.listing(names, len(names))}." if names else ""


def api_tables() -> str:
    functions, classes = documented()
    lines = ["", "### Decorators", *(line for name in DECORATORS for line in _decorator(name))]
    for name, members in classes.items():
        kind = getattr(api, name)
        if kind is api.Cause:
            members = {member: meaning + _explained_by(kind[member]) for member, meaning in members.items()}
        lines += ["", f"### {name}", "", _one_line(kind.__doc__), *_table("Member", members)]
    helpers = {
        name + _parameters(function): _one_line(function.__doc__)
        for name, function in functions.items()
        if name not in DECORATORS
    }
    lines += ["", "### Functions", "", "`Json` and `Path` are type aliases, for plain data and for a field's steps."]
    return "\n".join([*lines, *_table("Function", helpers)]) + "\n"
