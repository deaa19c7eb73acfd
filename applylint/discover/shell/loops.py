"""`for`, `while` and `until`. A loop is read once for each value that is known, and otherwise once."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from applylint import limits
from applylint.discover.shell import words
from applylint.discover.shell.arithmetic import set_by_arithmetic
from applylint.discover.shell.branches import ReadArm, branch, empty_arm, key_of
from applylint.discover.shell.forms import Block, For, While
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.state import State
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import MARKER, UNKNOWN, known
from applylint.specs.deploys import Step
from applylint.specs.inputs import Named, Substituted, Text, unnested
from applylint.unknown import is_unknown

_FILE_TEST = r"""(?:\[|\btest) +(?:! +)?-[defrs] +\S*\$"""


def for_statement(shell: Shell, loop: For) -> Status:
    if not loop.name:
        shell.forget(set_by_arithmetic(loop.text.partition("))")[0]))
        return _repeat(shell, loop.body, [{}])
    if loop.values is not None:
        values = words.fields(shell, loop.values)
    else:
        values = [UNKNOWN] if shell.state.arguments is None else list(shell.state.arguments)
    _repeat(
        shell, loop.body, [{loop.name: UNKNOWN if MARKER.fullmatch(value) else value} for value in values], loop.text
    )
    if all(map(MARKER.fullmatch, values)):
        shell.state.ended = ""  # There may be no round at all.
    return Status.LIKELY


def while_statement(shell: Shell, loop: While) -> Status:
    conditions = loop.condition.statements
    written = conditions[0].text[:200] if conditions else ""
    reads = re.fullmatch(r"(?:IFS=\S* )?read (?:-r )?(\w+)", written)
    if reads and shell.stdin and (text := shell.stdin.text) is not None:
        rounds = [{reads[1]: line} for line in text.splitlines()]
        return _repeat(shell, loop.body, rounds, loop.text)
    if "getopts" in written:
        # One round would read only the first option. Unknown arguments reach every arm.
        shell.state.arguments = None
    elif re.search(r"\$#|\$\{?1", written) and shell.state.arguments is not None:
        return _shift_through_arguments(shell, loop)
    first = len(shell.reading.steps)
    status = shell.block(loop.condition)
    shell.reading.tolerate(first)
    if status is not (Status.TRUE if loop.is_until else Status.FALSE):
        arms: list[ReadArm] = [partial(_repeat, shell, loop.body, [{}])]
        if status is not Status.TRUE:
            arms.append(empty_arm)
        branch(shell, key_of(shell, loop.span), arms, tagged=False)
    return Status.LIKELY


def _shift_through_arguments(shell: Shell, loop: While) -> Status:
    while (left := shell.state.arguments) and not shell.state.ended and shell.block(loop.condition) is not Status.FALSE:
        _repeat(shell, loop.body, [{}])
        if shell.state.arguments is not None and len(shell.state.arguments) >= len(left):
            break
    return Status.LIKELY


def _repeat(shell: Shell, body: Block, rounds: Sequence[dict[str, str]], text: str = "") -> Status:
    """Read a loop's body once for each round, with that round's variables. `text` is all of the loop."""
    steps = shell.reading.steps
    seen: set[str] = set()
    # A loop that looks for files may find its first one in any round.
    takes_every_round = len(rounds) <= 3 or re.search(_FILE_TEST, text)
    with shell.left_by("break"):
        for variables in rounds if takes_every_round else _until_fruitless(shell, rounds):
            shell.budget.spend()
            for name, value in variables.items():
                shell.assign(name, value)
            first = len(steps)
            with shell.left_by("continue"):
                shell.block(body)
            # A loop that retries sends the same thing again, which is no second step.
            if len(rounds) > 1:
                sent = [(_fingerprint(step), step) for step in steps[first:]]
                steps[first:] = [step for fingerprint, step in sent if fingerprint not in seen]
                seen.update(fingerprint for fingerprint, _ in sent)
            if shell.state.ended:
                break
    return Status.LIKELY


def _until_fruitless(shell: Shell, rounds: Sequence[dict[str, str]]) -> Iterator[dict[str, str]]:
    """Once a loop has long waited, or swept a cluster, one round with an unknown stands for all that are left."""
    reading, since = shell.reading, shell.reading.commands

    def traces() -> list[int]:
        disk = shell.disk
        return [len(disk.written), len(disk.edits), len(disk.copies), len(reading.pushes), len(reading.restarts)]

    for number, variables in enumerate(rounds):
        if reading.commands - since > limits.SHELL_FRUITLESS and 1 < number < len(rounds) - 1:
            yield dict.fromkeys(variables, UNKNOWN)
            return
        first, before, state = len(reading.steps), traces(), shell.state.copy()
        yield variables
        if traces() != before or any(map(_is_definite, reading.steps[first:])) or _has_grown(shell.state, state):
            since = reading.commands


def _has_grown(now: State, before: State) -> bool:
    """Whether something known was added to a list, as by `FLAGS="$FLAGS -f $file"`."""
    pairs = [(now.variables.get(name, ""), old) for name, old in before.variables.items()]
    pairs += [(" ".join(now.arrays.get(name, ())), " ".join(old)) for name, old in before.arrays.items()]
    return any(old and new != old and new.startswith(old) and known(new[len(old) :]) for new, old in pairs)


def _is_definite(step: Step) -> bool:
    return any(not isinstance(part, Named) or (part.name and not is_unknown(part.name)) for part in step.inputs)


def _fingerprint(step: Step) -> str:
    sent = [
        part.text if isinstance(part, Text) else part
        for part in unnested(step.inputs)
        if not isinstance(part, Substituted)
    ]
    return repr((step.location, step.policy, sent, step.patch))
