"""`if`, `case`, `&&` and `||`."""

import re
from fnmatch import fnmatchcase
from functools import partial

from applylint.discover.shell.branches import ReadArm, branch, doubt_output, empty_arm, key_of
from applylint.discover.shell.expansion import single
from applylint.discover.shell.forms import AndOr, Block, Case, Clause, If, Statement
from applylint.discover.shell.idle import is_idle
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import known, unknown_name
from applylint.discover.shell.values import certain, general
from applylint.specs.deploys import Step

# Under these conditions, these verbs are taken to run only where their object is missing.
_ONLY_IF_ABSENT = {Status.ABSENT: ("create", "apply"), Status.PROBED: ("create",)}


def _guarded(shell: Shell, condition: Status, read_arm: ReadArm) -> None:
    """Read an arm that runs where the condition holds."""
    first = len(shell.reading.steps)
    read_arm()

    def only_if_absent(step: Step) -> Step:
        if step.policy.verb not in _ONLY_IF_ABSENT[condition]:
            return step
        return step._replace(policy=step.policy._replace(only_if_absent=True))

    if condition in _ONLY_IF_ABSENT:
        shell.reading.amend(first, only_if_absent)


def _as_fallback(shell: Shell, read_arm: ReadArm) -> None:
    first = len(shell.reading.steps)
    read_arm()
    shell.reading.mark_as_fallback(first)


def if_statement(shell: Shell, statement: If) -> Status:
    _read_clauses(shell, statement.clauses, 0)
    return Status.LIKELY


def _read_clauses(shell: Shell, clauses: list[Clause], index: int) -> None:
    if index == len(clauses):
        return
    clause, first = clauses[index], len(shell.reading.steps)
    condition = shell.block(clause.condition) if clause.condition else Status.TRUE
    then: ReadArm = partial(shell.block, clause.body)
    otherwise: ReadArm = partial(_read_clauses, shell, clauses, index + 1)
    if len(shell.reading.steps) > first:
        shell.reading.tolerate(first)
        if condition is Status.LIKELY:
            otherwise = partial(_as_fallback, shell, otherwise)
        elif clause.is_negated:
            then = partial(_as_fallback, shell, then)
    if shell.state.ended:
        return
    with shell.budget.nested():
        if condition is Status.TRUE:
            then()
        elif condition is Status.FALSE:
            otherwise()
        elif clause is not clauses[-1] or not _only_complains(shell, clause):
            arms = [partial(_guarded, shell, condition, then), partial(_guarded, shell, condition.negated, otherwise)]
            branch(shell, key_of(shell, clause.span), arms)


def _only_complains(shell: Shell, arm: Clause) -> bool:
    """Whether an arm only prints, and perhaps exits. The script then goes on as if it were not there."""
    return not shell.is_heard and is_idle(arm.effects, shell.state.functions, may_exit=True)


def and_or_list(shell: Shell, statement: AndOr) -> Status:
    first = len(shell.reading.steps)
    status = shell.statement(statement.first)
    for is_and, right in statement.links:
        if shell.state.ended:
            break
        status = _and(shell, status, right, first) if is_and else _or(shell, status, right, first)
    return status


def _and(shell: Shell, left: Status, right: Statement, first: int) -> Status:
    """`first` is the position of the list's first step."""
    if left.is_decided:
        return shell.statement(right) if left is Status.TRUE else left
    left_sends = len(shell.reading.steps) > first
    if left is Status.LIKELY and (left_sends or not re.match(r"exit|return|break|continue", right.text)):
        status = shell.statement(right)
        return Status.LIKELY if status is Status.TRUE else status
    status = _read_where(shell, left, right)
    if status is Status.FALSE:
        return status
    if left.depends_on_cluster:
        return left
    return status if status.depends_on_cluster else Status.MAYBE


def _or(shell: Shell, left: Status, right: Statement, first: int) -> Status:
    if left.is_decided:
        return shell.statement(right) if left is Status.FALSE else left
    shell.reading.tolerate(first)
    if len(shell.reading.steps) > first and not left.depends_on_cluster:
        fallback = partial(_as_fallback, shell, partial(shell.statement, right))
        branch(shell, key_of(shell, right.span), [fallback, empty_arm], tagged=False)
        return Status.LIKELY
    status = _read_where(shell, left.negated, right)
    return status if status in (Status.TRUE, Status.LIKELY) or status.depends_on_cluster else Status.MAYBE


def _read_where(shell: Shell, condition: Status, statement: Statement) -> Status:
    """Read a statement that runs only where the condition holds."""
    if is_idle(statement.effects, shell.state.functions):
        # As in `|| true`, there is no state to merge.
        first, status = len(shell.stdout), shell.statement(statement)
        doubt_output(shell, first)
        return status
    status = Status.MAYBE

    def read() -> None:
        nonlocal status
        status = shell.statement(statement)

    # In `get || create` the step is in no arm: its policy's `only_if_absent` says when it runs.
    arms: list[ReadArm] = [partial(_guarded, shell, condition, read), empty_arm]
    branch(shell, key_of(shell, statement.span), arms, tagged=condition is not Status.ABSENT)
    return status


def case_statement(shell: Shell, statement: Case) -> Status:
    subject = single(shell, statement.subject)
    arms: list[ReadArm] = []
    for written, body in statement.items:
        patterns = [single(shell, pattern) for pattern in written]
        decided = certain(subject) and all(map(known, patterns))
        if decided and not any(fnmatchcase(subject, pattern) for pattern in patterns):
            continue
        arms.append(partial(_read_case_item, shell, subject, patterns, body))
        if decided or "*" in patterns:
            break
    else:
        arms.append(empty_arm)
    branch(shell, key_of(shell, statement.span), arms)
    return Status.LIKELY


def _read_case_item(shell: Shell, subject: str, patterns: list[str], body: Block) -> None:
    """Inside `prod)`, an unknown subject is `prod`, and so is each variable that holds it."""
    name = unknown_name(general(subject))
    if name is None or name == "?" or len(patterns) != 1 or not re.fullmatch(r"\w[\w.-]*", patterns[0]):
        shell.block(body)
        return
    value, outer = patterns[0], shell.reading.bindings
    holders = {holder: held for holder, held in shell.state.variables.items() if general(held) == general(subject)}
    shell.reading.bindings = {**outer, name: value}
    shell.state.variables.update(dict.fromkeys(holders, value))
    shell.block(body)
    shell.reading.bindings = outer
    shell.state.variables.update({holder: held for holder, held in holders.items() if shell.variable(holder) == value})
