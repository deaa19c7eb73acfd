"""Reads each arm of a branch, and merges the states that they leave. What the arms disagree on becomes unknown."""

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from applylint.discover.shell.forms import Span
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.reading import Choice
from applylint.discover.shell.state import CREDENTIALS, Arm, State
from applylint.discover.shell.streams import Stream
from applylint.discover.shell.unknowns import UNKNOWN, known, unknown
from applylint.discover.shell.values import assumed

ReadArm: TypeAlias = Callable[[], object]
# From the shortest reach to the longest.
_ENDINGS = ("continue", "break", "return", "exit")
_DOUBTED = Stream().doubted()


class _ArmResult(NamedTuple):
    state: State
    # The keyword with which it left, if it did.
    ending: str
    # The positions of its steps in the reading.
    steps: range


def empty_arm() -> None:
    pass


def key_of(shell: Shell, span: Span) -> str:
    """A statement's name, which is the same in every reading."""
    return f"{shell.script.source.path} {shell.script.place(*span).start}"


def branch(shell: Shell, key: str, arms: Sequence[ReadArm], tagged: bool = True) -> None:
    """Read arms of which one runs. A choice can settle which by `key`. If `tagged`, each step notes its arm."""
    reading, before, printed_before = shell.reading, shell.state, len(shell.stdout)
    if len(arms) == 1 or key in reading.bindings:
        chosen = int(reading.bindings.get(key, 0))
        arms[min(chosen, len(arms) - 1)]()
        return
    statement = reading.new_number()
    results = []
    shell.budget.spend(len(arms) * (2 * len(before.variables) + 10 * len(before.arms)))
    for number, read_arm in enumerate(arms):
        shell.state, first = before.copy(), len(reading.steps)
        if tagged:
            shell.state.arms += (Arm(statement, number),)
        read_arm()
        results.append(_ArmResult(shell.state, shell.state.ended, range(first, len(reading.steps))))

    going_on = {number: result.state for number, result in enumerate(results) if not result.ending}
    # An arm that leaves only a function or loop still passes its variables on.
    passing_on = going_on or {number: result.state for number, result in enumerate(results) if result.ending != "exit"}
    shell.state = _merge(shell, key, before, passing_on or {0: results[0].state})
    for result in results:
        shell.state.set_on_leaving |= result.state.set_on_leaving
        if going_on and result.ending not in ("", "exit"):
            changed = result.state.variables.items() - before.variables.items()
            shell.state.set_on_leaving |= {(result.ending, name) for name, _ in changed}
    if len(going_on) == 1:
        shell.state.arms = tuple(arm for arm in shell.state.arms if arm.statement != statement)
    else:
        shell.state.arms = before.arms
    shell.state.ended = "" if going_on else _nearest_ending(results)
    leaving = [result for result in results if result.ending and result.steps]
    if going_on and tagged and leaving:
        _set_apart_from_rest(shell, statement, list(going_on), leaving)
    doubt_output(shell, printed_before)


def doubt_output(shell: Shell, first: int) -> None:
    """What was printed from this position on may not be, since its arm may not run."""
    if shell.is_heard and any(stream.inputs for stream in shell.stdout[first:]):
        shell.emit(_DOUBTED)


def _nearest_ending(results: list[_ArmResult]) -> str:
    return min((result.ending for result in results), key=_ENDINGS.index)


def _set_apart_from_rest(shell: Shell, statement: int, going_on: list[int], leaving: list[_ArmResult]) -> None:
    """Note that the steps of arms which leave early never run together with the steps after the statement."""
    ending = _nearest_ending(leaving)
    if len(going_on) == 1:
        shell.state.arms += (Arm(statement, going_on[0], ending),)
        return
    steps, rest = shell.reading.steps, shell.reading.new_number()
    shell.state.arms += (Arm(rest, 1, ending),)
    for result in leaving:
        for position in result.steps:
            steps[position] = steps[position]._replace(branches=(*steps[position].branches, (rest, 0)))


def _merge(shell: Shell, key: str, before: State, states: dict[int, State]) -> State:
    merged, *others = states.values()
    differing = {
        name
        for other in others
        if other.variables != merged.variables
        for name, _ in merged.variables.items() ^ other.variables.items()
    }
    for name in sorted(differing):
        values = {number: state.variables.get(name, unknown(name)) for number, state in states.items()}
        merged.variables[name] = _merge_variable(shell, key, name, values)
    for other in others:
        if other.arrays is not merged.arrays:
            for name in merged.arrays.keys() | other.arrays.keys():
                if merged.arrays.get(name) != other.arrays.get(name):
                    merged.set_array(name, (*before.arrays.get(name, ()), UNKNOWN))
        if other.functions is not merged.functions:
            merged.functions = {**merged.functions, **other.functions}
        if other.exported is not merged.exported:
            merged.exported |= other.exported
        if other.arguments != merged.arguments:
            merged.arguments = None
    return merged


def _merge_variable(shell: Shell, key: str, name: str, values: dict[int, str]) -> str:
    """`values` are by the number of the arm."""
    reading = shell.reading
    is_internal = " " in name
    shown_name = name.rpartition(" ")[2].upper() if is_internal else name
    reading.alternatives.pop(shown_name, None)
    if name == CREDENTIALS:
        return ""
    stated = [value for value in values.values() if value and known(value)]
    if all(map(known, values.values())):
        reading.alternatives[shown_name] = _choices_of_arms(key, values)
    elif len(set(stated)) == 1 and not is_internal and name != "PWD":
        # `[ -z "$X" ] && X=default`, or a default that an option may override.
        return reading.bindings.get(name) or assumed(stated[0], unknown(name))
    return reading.unknown(shown_name)


def _choices_of_arms(key: str, values: dict[int, str]) -> list[Choice]:
    labels = {number: posixpath.basename(value.rstrip("/")).lstrip(".") for number, value in values.items()}
    distinct = len(set(labels.values())) == len(labels) and all(labels.values())
    return [
        Choice(label if distinct else f"{label}#{number + 1}", {key: str(number)}) for number, label in labels.items()
    ]
