"""The values of `$NAME`, `${NAME[INDEX]}`, `${NAME:-default}` and their like."""

import re
from fnmatch import fnmatchcase

from applylint.discover.shell import places
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.unknowns import MARKER, UNKNOWN, UNKNOWN_ARGUMENTS, known, unknown_name
from applylint.discover.shell.values import assumed, certain, stream_of


def look_up(shell: Shell, name: str, index: str | None) -> list[str]:
    """A parameter's values, of which only `$@` and an array have other than one."""
    state, arguments = shell.state, shell.state.arguments
    if index is None and name in state.variables and name not in state.arrays:
        return [state.variables[name]]
    if name in ("@", "*"):
        return [shell.reading.unknown("@")] if arguments is None else list(arguments)
    if name == "#":
        return [UNKNOWN if arguments is None or UNKNOWN_ARGUMENTS in arguments else str(len(arguments))]
    if name == "BASH_SOURCE":
        return [places.absolute(shell.script.source.path)]
    if name.isdecimal() and (number := int(name)):
        if arguments is None or UNKNOWN_ARGUMENTS in arguments[:number]:
            return [shell.reading.unknown(str(number + shell.state.shifted))]
        return [_entry(arguments, number - 1)]
    if (array := shell.state.arrays.get(name)) is not None:
        if index in ("@", "*"):
            return list(array)
        return [_entry(array, int(index or 0)) if re.fullmatch(r"[0-9]{0,6}", index or "") else UNKNOWN]
    if index not in (None, "@", "*", "0") or name in "?$!-":
        return [UNKNOWN]
    return [shell.variable(name)]


def _entry(values: tuple[str, ...], position: int) -> str:
    return values[position] if position < len(values) else ""


def expand(shell: Shell, name: str, index: str | None, operator: str, operand: str) -> list[str]:
    """`${NAME[INDEX] OPERATOR OPERAND}`. The operator comes without its colon."""
    values = look_up(shell, name, index)
    gives_default = operator in ("-", "=")
    if operator in ("", "?") or (gives_default and len(values) > 1):
        return values
    value = values[0] if len(values) == 1 else " ".join(values)
    if gives_default:
        if not name.isdecimal() and unknown_name(value) == name:
            shell.reading.default(name, operand)
        value = _with_default(value, operand)
        if operator == "=":
            shell.state.variables[name] = value
        return [value]
    if operator == "+":
        if MARKER.fullmatch(value):
            return [assumed("", UNKNOWN)]
        return [operand if value else ""]
    shell.budget.spend(len(value) * (len(operand) + 50))
    edited = _edited(value, operator, operand) if known(value) and known(operand) else UNKNOWN
    return [edited if certain(value) or not known(edited) else assumed(edited, UNKNOWN)]


def _with_default(value: str, default: str) -> str:
    if not value:
        return default
    # An empty default only guards against `set -u`.
    if default and MARKER.fullmatch(value) and not stream_of(value):
        return assumed(default, value)
    return value


def _edited(value: str, operator: str, operand: str) -> str:
    if operator == ",,":
        return value.lower()
    if operator == "^^":
        return value.upper()
    if operator in ("/", "//"):
        old, _, new = operand.partition("/")
        if not old or re.search(r"[*?[]|^[#%]", old) or len(new) >= 1000:
            return UNKNOWN
        return value.replace(old, new) if operator == "//" else value.replace(old, new, 1)
    return _trimmed(value, operator, operand) if len(value) <= 1000 else UNKNOWN


def _trimmed(value: str, operator: str, pattern: str) -> str:
    """`#` and `%` remove the shortest start or end that fits the pattern, and `##` and `%%` the longest."""
    cuts = list(range(len(value) + 1))
    if operator in ("##", "%"):
        cuts.reverse()
    for cut in cuts:
        start, end = value[:cut], value[cut:]
        removed, kept = (start, end) if operator.startswith("#") else (end, start)
        if fnmatchcase(removed, pattern):
            return kept
    return value
