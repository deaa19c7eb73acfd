"""Branches, loops and tests. An arm that may run is read, and what the arms disagree on becomes unknown."""

import posixpath
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from tree_sitter import Node

from applylint.discover.commands import places, words
from applylint.discover.commands.run import CREDENTIALS, Choice, State
from applylint.discover.commands.values import MARKER, UNKNOWN, Status, Stream, Value, assumed, certain, general, known
from applylint.specs.deploys import Step
from applylint.specs.inputs import Substituted, Text, unnested

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

Arm: TypeAlias = Callable[[], object]
_PROBES = (Status.EXISTS, Status.ABSENT, Status.PROBED)
# From the shortest reach to the longest.
_ENDINGS = ("continue", "break", "return", "exit")


def amend(shell: "Shell", first: int, change: Callable[[Step], Step]) -> None:
    shell.run.budget.spend(10 * (len(shell.run.steps) - first))
    shell.run.steps[first:] = map(change, shell.run.steps[first:])


def tolerate(shell: "Shell", first: int) -> None:
    amend(shell, first, lambda step: step._replace(tolerated=True))


def close(shell: "Shell", *endings: str) -> None:
    """The function or loop that these endings leave is over."""
    state = shell.state
    state.arms = tuple(arm for arm in state.arms if arm[2] not in endings)
    state.ended = "" if state.ended in endings else state.ended


def branch(shell: "Shell", key: str, arms: Sequence[Arm], tagged: bool = True) -> None:
    """Read arms of which one runs. `key` names the statement, so that a choice can settle it."""
    run, before, output = shell.run, shell.state, len(shell.stdout)
    if len(arms) == 1 or key in run.bindings:
        arms[min(int(run.bindings.get(key, 0)), len(arms) - 1)]()
        return
    statement, results = run.statement(), []
    for index, arm in enumerate(arms):
        run.budget.spend(2 * len(before.variables) + len(before.functions) + 10 * len(before.arms))
        shell.state, first = before.copy(), len(run.steps)
        shell.state.arms += ((statement, index, ""),) if tagged else ()
        arm()
        results.append((index, shell.state, range(first, len(run.steps))))
    alive = {index: state for index, state, _ in results if not state.ended}
    ended = [(state.ended, steps) for _, state, steps in results if state.ended]
    # What leaves only a function or loop still passes its variables on.
    passed = {index: state for index, state, _ in results if state.ended != "exit"}
    shell.state = _merge(shell, key, before, passed if not alive and passed else alive or {0: results[0][1]})
    shell.state.arms = before.arms if len(alive) != 1 else tuple(arm for arm in shell.state.arms if arm[0] != statement)
    shell.state.ended = "" if alive else min((ending for ending, _ in ended), key=_ENDINGS.index)
    if alive and tagged and (leaving := [(ending, steps) for ending, steps in ended if steps]):
        reach = min((ending for ending, _ in leaving), key=_ENDINGS.index)
        if len(alive) == 1:
            shell.state.arms += ((statement, min(alive), reach),)
        else:
            shell.state.arms += ((rest := run.statement(), 1, reach),)
            for position in (position for _, steps in leaving for position in steps):
                run.steps[position] = run.steps[position]._replace(branches=(*run.steps[position].branches, (rest, 0)))
    if any(stream.inputs for stream in shell.stdout[output:]):
        shell.stdout.append(Stream().doubted())


def _merge(shell: "Shell", key: str, before: State, states: dict[int, State]) -> State:
    merged, *others = states.values()
    for name in sorted({name for other in others for name, _ in merged.variables.items() ^ other.variables.items()}):
        values = {index: state.variables.get(name, f"${{{name}}}") for index, state in states.items()}
        stated = [value for value in values.values() if value and known(value)]
        marker = name.rpartition(" ")[2].upper() if " " in name else name
        shell.run.alternatives.pop(marker, None)
        if name == CREDENTIALS:
            merged.variables[name] = ""
        elif len(set(stated)) == 1 and not all(map(known, values.values())) and " " not in name and name != "PWD":
            # `[ -z "$X" ] && X=default`, or a default that an option may override.
            merged.variables[name] = shell.run.bindings.get(name) or assumed(stated[0], f"${{{name}}}")
        else:
            merged.variables[name] = shell.run.unknown(marker)
            if all(map(known, values.values())):
                labels = {index: posixpath.basename(value.rstrip("/")).lstrip(".") for index, value in values.items()}
                distinct = len(set(labels.values())) == len(labels) and all(labels.values())
                shell.run.alternatives[marker] = [
                    Choice(label if distinct else f"{label}#{index + 1}", {key: str(index)})
                    for index, label in labels.items()
                ]
    for other in others:
        for name in merged.arrays.keys() | other.arrays.keys():
            if merged.arrays.get(name) != other.arrays.get(name):
                merged.arrays[name] = (*before.arrays.get(name, ()), UNKNOWN)
        merged.functions.update(other.functions)
        merged.exported |= other.exported
        if other.arguments != merged.arguments:
            merged.arguments = None
    return merged


def _key(shell: "Shell", node: Node) -> str:
    return f"{shell.script.source.path} {shell.place(node).start}"


def _guarded(shell: "Shell", status: Status, action: Arm) -> None:
    """Read what runs where the status holds."""
    first = len(shell.run.steps)
    action()
    verbs = {Status.ABSENT: ("create", "apply"), Status.PROBED: ("create",)}.get(status, ())

    def once(step: Step) -> Step:
        return step._replace(policy=step.policy._replace(only_if_absent=True)) if step.policy.verb in verbs else step

    if verbs:
        amend(shell, first, once)


def _fall_back(shell: "Shell", action: Arm) -> None:
    first = len(shell.run.steps)
    action()
    amend(shell, first, lambda step: step._replace(fallback=True))


def _either(shell: "Shell", key: str, status: Status, then: Arm, otherwise: Arm) -> None:
    if status in (Status.TRUE, Status.FALSE):
        (then if status is Status.TRUE else otherwise)()
    else:
        arms = [partial(_guarded, shell, status, then), partial(_guarded, shell, status.negated(), otherwise)]
        branch(shell, key, arms)


def _if(shell: "Shell", node: Node) -> Status:
    clauses = [node, *(each for each in node.children if each.type in ("elif_clause", "else_clause"))]

    def read(index: int) -> None:
        if index == len(clauses):
            return
        children = [each for each in clauses[index].children if each.type not in ("elif_clause", "else_clause")]
        split = next((position for position, each in enumerate(children) if each.type == "then"), 0)
        first = len(shell.run.steps)
        status = shell.block(children[:split]) if split else Status.TRUE
        tolerate(shell, first)
        then: Arm = partial(shell.block, children[split:])
        otherwise: Arm = partial(read, index + 1)
        if len(shell.run.steps) > first and status is Status.LIKELY:
            otherwise = partial(_fall_back, shell, otherwise)
        elif len(shell.run.steps) > first and children[1].type == "negated_command":
            then = partial(_fall_back, shell, then)
        with shell.run.budget.nested():
            if not shell.state.ended:
                _either(shell, _key(shell, clauses[index]), status, then, otherwise)

    read(0)
    return Status.LIKELY


def _list(shell: "Shell", node: Node) -> Status:
    links = []
    while node.type == "list":
        left, *middle, right = node.children
        links.append((any(each.type == "&&" for each in middle), right))
        node = left
    first = len(shell.run.steps)
    status = shell.statement(node)
    for both, right in reversed(links):
        if shell.state.ended:
            break
        status = _link(shell, status, both, right, first)
    return status


def _link(shell: "Shell", status: Status, both: bool, right: Node, first: int) -> Status:
    if status is (Status.FALSE if both else Status.TRUE):
        return status
    if status in (Status.TRUE, Status.FALSE):
        return shell.statement(right)
    results = []

    def arm() -> None:
        results.append(shell.statement(right))

    sent = len(shell.run.steps) > first
    if (
        both
        and status is Status.LIKELY
        and (sent or not re.match(r"exit|return|break|continue", shell.syntax.of(right)))
    ):
        arm()
        return Status.LIKELY if results[0] is Status.TRUE else results[0]
    if not both:
        tolerate(shell, first)
    if not both and sent and status not in _PROBES:
        branch(shell, _key(shell, right), [partial(_fall_back, shell, arm), lambda: None], tagged=False)
        return Status.LIKELY
    # `get || create` is a step that always stands, and only_if_absent says the rest.
    holds = status if both else status.negated()
    branch(shell, _key(shell, right), [partial(_guarded, shell, holds, arm), lambda: None], holds is not Status.ABSENT)
    result = results[0] if results else Status.MAYBE
    if result is (Status.FALSE if both else Status.TRUE):
        return result
    if both and status in _PROBES:
        return status
    return result if result in _PROBES else Status.LIKELY if not both and result is Status.LIKELY else Status.MAYBE


def _case(shell: "Shell", node: Node) -> Status:
    subject = node.child_by_field_name("value")
    value = words.single(shell, subject) if subject else UNKNOWN
    name = MARKER.fullmatch(general(value))
    arms: list[Arm] = []

    def arm(body: list[Node], patterns: list[str]) -> None:
        # Inside `prod)`, the subject is `prod`.
        bound = name and name[1] != "?" and len(patterns) == 1 and re.fullmatch(r"\w[\w.-]*", patterns[0])
        outer = shell.run.bindings
        same = {each: held for each, held in shell.state.variables.items() if bound and general(held) == general(value)}
        if bound and name:
            shell.run.bindings = {**outer, name[1]: patterns[0]}
            shell.state.variables.update(dict.fromkeys(same, patterns[0]))
        shell.block(body)
        shell.run.bindings = outer
        shell.state.variables.update({each: held for each, held in same.items() if shell.variable(each) == patterns[0]})

    for item in (each for each in node.named_children if each.type == "case_item"):
        written = item.children_by_field_name("value")
        patterns = [words.single(shell, each) for each in written]
        body = item.named_children[len(written) :]
        sure = certain(value) and all(map(known, patterns))
        if sure and not any(fnmatchcase(value, pattern) for pattern in patterns):
            continue
        arms.append(partial(arm, body, patterns))
        if sure or "*" in patterns:
            break
    else:
        arms.append(lambda: None)
    branch(shell, _key(shell, node), arms)
    return Status.LIKELY


def _repeat(shell: "Shell", node: Node, rounds: Sequence[dict[str, str]]) -> Status:
    body = node.child_by_field_name("body")
    seen: set[str] = set()
    for variables in rounds:
        shell.run.budget.spend()
        for name, value in variables.items():
            shell.assign(name, value)
        first = len(shell.run.steps)
        shell.block(body.named_children if body else [])
        # A loop that retries sends the same thing again, which is no second step.
        sent = {identity(step): step for step in shell.run.steps[first:]}
        shell.run.steps[first:] = [step for step in shell.run.steps[first:] if identity(step) not in seen]
        seen.update(sent)
        close(shell, "continue")
        if shell.state.ended:
            break
    close(shell, "break")
    return Status.LIKELY


def identity(step: Step) -> str:
    inputs = [
        each.text if isinstance(each, Text) else each
        for each in unnested(step.inputs)
        if not isinstance(each, Substituted)
    ]
    return repr((step.location, step.policy, inputs, step.patch))


def _for(shell: "Shell", node: Node) -> Status:
    variable = node.child_by_field_name("variable")
    if not variable or node.children[0].type == "select":
        return _repeat(shell, node, [{shell.syntax.of(variable): UNKNOWN} if variable else {}])
    values = [each for word in node.children_by_field_name("value") for each in words.fields(shell, word)]
    if not any(each.type == "in" for each in node.children):
        values = [UNKNOWN] if shell.state.arguments is None else list(shell.state.arguments)
    name = shell.syntax.of(variable)
    return _repeat(shell, node, [{name: UNKNOWN if MARKER.fullmatch(value) else value} for value in values])


def _while(shell: "Shell", node: Node) -> Status:
    condition = [each for each in node.children_by_field_name("condition") if each.is_named]
    written = shell.syntax.of(condition[0])[:200] if condition else ""
    reads = re.fullmatch(r"(?:IFS=\S* )?read (?:-r )?(\w+)", written)
    if reads and shell.stdin and (text := shell.stdin.text) is not None:
        return _repeat(shell, node, [{reads[1]: line} for line in text.splitlines()])
    if re.search(r"\$#|\$\{?1|getopts", written):
        # One round would read only the first option. Unknown arguments reach every arm.
        given, shell.state.arguments = shell.state.arguments, None
        if given is not None and "getopts" not in written:
            shell.state.arguments = given
            return _options(shell, node, condition)
    first = len(shell.run.steps)
    status = shell.block(condition)
    tolerate(shell, first)
    if status is not (Status.FALSE if node.children[0].type == "while" else Status.TRUE):
        arms: list[Arm] = [partial(_repeat, shell, node, [{}]), *([] if status is Status.TRUE else [lambda: None])]
        branch(shell, _key(shell, node), arms, tagged=False)
    return Status.LIKELY


def _options(shell: "Shell", node: Node, condition: list[Node]) -> Status:
    """A loop that shifts known arguments away."""
    while (left := shell.state.arguments) and not shell.state.ended and shell.block(condition) is not Status.FALSE:
        _repeat(shell, node, [{}])
        if shell.state.arguments is not None and len(shell.state.arguments) >= len(left):
            break
    return Status.LIKELY


def _test_command(shell: "Shell", node: Node) -> Status:
    terms, pending, probes = [], node.children[-2:0:-1], shell.run.probes
    while pending:
        shell.run.budget.spend(20)
        if (each := pending.pop()).type.endswith("_expression"):
            pending += each.children[::-1]
        else:
            terms.append(words.single(shell, each))
    status = test(shell, terms) if node.children[0].type != "((" else Status.MAYBE
    asked = "$?" in shell.syntax.of(node) and shell.state.last in _PROBES
    probed = asked or shell.run.probes > probes or any(isinstance(term, Value) and term.probed for term in terms)
    return Status.PROBED if probed and status is Status.MAYBE else status


def test(shell: "Shell", terms: list[str]) -> Status:
    """What `[ TERMS ]` gives."""
    if len(terms) > 40 or "(" in terms:
        return Status.MAYBE
    for operators, decisive in ((("||", "-o"), Status.TRUE), (("&&", "-a"), Status.FALSE)):
        if cut := next((index for index, term in enumerate(terms) if index and term in operators), 0):
            sides = test(shell, terms[:cut]), test(shell, terms[cut + 1 :])
            return decisive if decisive in sides else Status.MAYBE if Status.MAYBE in sides else sides[0]
    result = None
    match terms:
        case ["!", *rest]:
            return test(shell, rest).negated()
        case ["-f" | "-e" | "-d" | "-s" | "-r" as operator, path]:
            paths, tree = places.options(shell, path), shell.run.tree
            shell.run.optional.update(paths)
            # What is missing here may be made before the script runs.
            present = any(tree.is_folder(each) if operator == "-d" else tree.is_file(each) for each in paths)
            result = True if present and certain(path) else None
        case ["-z" | "-n" as operator, value] if MARKER.sub("", general(value)) or certain(value):
            result = bool(value) == (operator == "-n")
        case [value] if certain(value):
            result = bool(value)
        case [left, "=" | "==" | "!=" as operator, right] if certain(left) and certain(right):
            result = (left == right or fnmatchcase(left, right)) == (operator != "!=")
        case [left, operator, right] if all(
            certain(each) and re.fullmatch(r"[0-9]{1,18}", each) for each in (left, right)
        ):
            holding = (
                "-eq -le -ge" if int(left) == int(right) else "-ne -lt -le" if int(left) < int(right) else "-ne -gt -ge"
            )
            result = operator in holding.split() if operator in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge") else None
    return Status.MAYBE if result is None else Status.TRUE if result else Status.FALSE


STATEMENTS: dict[str, Callable[["Shell", Node], Status]] = {
    "if_statement": _if,
    "list": _list,
    "case_statement": _case,
    "for_statement": _for,
    "c_style_for_statement": _for,
    "while_statement": _while,
    "test_command": _test_command,
}
