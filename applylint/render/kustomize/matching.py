"""Matches names as kustomize does, with regular expressions, and charges the work to the build's budget."""

import re

from applylint.model import regexes
from applylint.render.kustomize.state import BuildBudget, FaultError, UnsupportedError

_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
_INSTRUCTIONS_PER_STEP = 2_000
# RE2 may work for a while before it finds a pattern too large.
_STEPS_FOR_GIVING_UP = 5_000


def is_literal(pattern: str) -> bool:
    return not _SPECIAL.search(pattern)


def matches(budget: BuildBudget, pattern: str, text: str) -> bool:
    """Whether the pattern matches all of the text. An empty pattern matches anything."""
    if is_literal(pattern):
        return not pattern or pattern == text
    return _search(budget, f"^(?:{pattern})$", text)


def finds(budget: BuildBudget, pattern: str, text: str) -> bool:
    """Whether the pattern occurs anywhere in the text."""
    return pattern in text if is_literal(pattern) else _search(budget, pattern, text)


def _search(budget: BuildBudget, pattern: str, text: str) -> bool:
    try:
        found = regexes.search(pattern, text)
    except regexes.InvalidRegexError as error:
        raise FaultError(f"a regular expression is not valid: {error}") from None
    except regexes.UnsupportedRegexError as error:
        budget.spend(_STEPS_FOR_GIVING_UP)
        raise UnsupportedError(str(error)) from None
    budget.spend(regexes.cost(pattern, text) // _INSTRUCTIONS_PER_STEP)
    return found
