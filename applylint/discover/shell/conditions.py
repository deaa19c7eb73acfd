"""`[ … ]`, `[[ … ]]` and `test`."""

import operator
import re
from fnmatch import fnmatchcase

from applylint.discover.shell import places
from applylint.discover.shell.expansion import single
from applylint.discover.shell.forms import Test
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import MARKER
from applylint.discover.shell.values import Value, certain, general

_COMPARISONS = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
# From the loosest to the tightest, each with the status of one side that decides the whole.
_CONNECTIVES = ((("||", "-o"), Status.TRUE), (("&&", "-a"), Status.FALSE))
_ANY_CONNECTIVE = frozenset(spelling for spellings, _ in _CONNECTIVES for spelling in spellings)
# As in `^(dev|prod)$`.
_LISTED_WORDS = re.compile(r"\^\(([\w|-]+)\)\$")


def test_command(shell: Shell, test: Test) -> Status:
    shell.budget.spend(20 * len(test.terms))
    probes = shell.reading.probes
    terms = [single(shell, term) for term in test.terms]
    status = Status.MAYBE if test.is_arithmetic else evaluate(shell, terms)
    if status is not Status.MAYBE:
        return status
    is_probed = (
        (test.asks_last_status and shell.state.last_probed)
        or shell.reading.probes > probes
        or any(isinstance(term, Value) and term.probed for term in terms)
    )
    return Status.PROBED if is_probed else status


def evaluate(shell: Shell, terms: list[str]) -> Status:
    """What `[ TERMS ]` gives."""
    if len(terms) > 40 or "(" in terms:
        return Status.MAYBE
    if not _ANY_CONNECTIVE.isdisjoint(terms):
        for spellings, decisive in _CONNECTIVES:
            if cut := next((index for index, term in enumerate(terms) if index and term in spellings), 0):
                left, right = evaluate(shell, terms[:cut]), evaluate(shell, terms[cut + 1 :])
                if decisive in (left, right):
                    return decisive
                return Status.MAYBE if Status.MAYBE in (left, right) else left
    if terms[:1] == ["!"]:
        return evaluate(shell, terms[1:]).negated
    holds = _holds(shell, terms)
    if holds is None:
        return Status.MAYBE
    return Status.TRUE if holds else Status.FALSE


def _holds(shell: Shell, terms: list[str]) -> bool | None:
    match terms:
        case ["-f" | "-e" | "-d" | "-s" | "-r" as test, word]:
            paths = places.candidates(shell, word)
            shell.disk.optional.update(paths)
            present = any(map(shell.tree.is_folder if test == "-d" else shell.tree.is_file, paths))
            # What is missing here may be made before the script runs.
            return True if present and certain(word) else None
        case ["-z" | "-n" as test, value] if MARKER.sub("", general(value)) or certain(value):
            return bool(value) if test == "-n" else not value
        case [value] if certain(value):
            return bool(value)
        case [left, "=" | "==" | "!=" as test, right] if certain(left) and certain(right):
            equal = left == right or fnmatchcase(left, right)
            return not equal if test == "!=" else equal
        # Quoted or not, a pattern of plain words is searched for as it stands.
        case [left, "=~", right] if certain(left) and certain(right) and re.fullmatch(r"[\w ,-]+", right):
            return right in left
        case [left, "=~", right] if certain(left) and certain(right) and (listed := _LISTED_WORDS.fullmatch(right)):
            # Quotes would spoil a match, and `nocasematch` may make one.
            return None if left.lower() in listed[1].lower().split("|") else False
        case [left, comparison, right] if comparison in _COMPARISONS and _is_number(left) and _is_number(right):
            return bool(_COMPARISONS[comparison](int(left), int(right)))
    return None


def _is_number(word: str) -> bool:
    return certain(word) and re.fullmatch(r"[0-9]{1,18}", word) is not None
