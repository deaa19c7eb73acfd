"""Users' regular expressions. Go matches in linear time and Python does not, so costly ones are refused."""

import re
import warnings
from functools import lru_cache

from applylint import limits
from applylint.render.kustomize.state import BuildBudget, FaultError, UnsupportedError

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\((?:\?[a-zA-Z]*:|\?P?<\w+>)?|(?:[*+?]|\{\d+,?\d*\})\??|.", re.S)
_NOT_IN_GO = re.compile(r"(?<!\\)(?:\(\?<?[=!]|\\[1-9])")
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
_ONLY_IN_GO = re.compile(r"\[:\^?[a-z]+:\]|\\[pPQzC]|\(\?[a-zU-]+\)|\(\?<\w|\\x\{")
_TOO_COSTLY = "a regular expression could take too long to match"


def is_literal(pattern: str) -> bool:
    return not _SPECIAL.search(pattern)


def matches(budget: BuildBudget, pattern: str, text: str) -> bool:
    """Whether the pattern matches all of the text. An empty one matches anything."""
    if not pattern or is_literal(pattern):
        return not pattern or pattern == text
    return _afford(budget, pattern, text).fullmatch(text) is not None


def finds(budget: BuildBudget, pattern: str, text: str) -> bool:
    if is_literal(pattern):
        return pattern in text
    _compiled(pattern)
    return _afford(budget, f"(?s:.*)(?:{pattern})", text).match(text) is not None


def _afford(budget: BuildBudget, pattern: str, text: str) -> re.Pattern[str]:
    compiled = _compiled(pattern)
    if (ways := _ways(pattern, len(text) // 16 * 16 + 16)) > limits.KUSTOMIZE_REGEX_WAYS:
        raise UnsupportedError(_TOO_COSTLY)
    budget.spend(int(ways) // 50_000)
    return compiled


@lru_cache(maxsize=16384)
def _compiled(pattern: str) -> re.Pattern[str]:
    if _NOT_IN_GO.search(pattern):
        raise FaultError("Go's regular expressions have no lookaround and no back references")
    if len(pattern) > limits.KUSTOMIZE_REGEX_LENGTH:
        raise UnsupportedError(_TOO_COSTLY)
    try:
        with warnings.catch_warnings(action="error"):
            return re.compile(pattern, re.ASCII)
    except (re.error, Warning, OverflowError, RecursionError, ValueError) as error:
        if isinstance(error, re.error) and not _ONLY_IN_GO.search(pattern):
            raise FaultError("a regular expression is not valid") from None
        raise UnsupportedError("a regular expression uses syntax that only Go has") from None


@lru_cache(maxsize=16384)
def _ways(pattern: str, length: int) -> float:
    """A bound on the ways in which the pattern can be laid over a text, each of which Python may try."""
    # For each open group: its finished alternatives, the present one up to its last item, and that item.
    groups = [[0.0, 1.0, 1.0]]
    for token in _TOKEN.findall(pattern):
        done, earlier, last = group = groups[-1]
        if token[0] == "(":
            group[1:] = earlier * last, 1.0
            groups.append([0.0, 1.0, 1.0])
        elif token == ")" and len(groups) > 1:
            groups.pop()
            groups[-1][2] = done + earlier * last
        elif token == "|":
            group[:] = done + earlier * last, 1.0, 1.0
        elif token[0] == "?":
            group[2] = last + 1
        elif token[0] in "*+" or (token[0] == "{" and len(token) > 1):
            group[2] = length if last == 1 and len(token) < 10 else float("inf")
        else:
            group[1:] = earlier * last, 1.0
    return sum(done + earlier * last for done, earlier, last in groups)
