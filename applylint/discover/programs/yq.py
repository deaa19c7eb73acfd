"""yq. Its expression is read only to learn which fields it may change."""

import re

from applylint.discover.programs.filters import rewrite
from applylint.discover.programs.flags import Flags
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.places import MANIFEST_SUFFIXES
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import lost
from applylint.discover.shell.unknowns import known
from applylint.unknown import EVERYTHING, Rewrite

_SHORT = {"i": "inplace", "o": "output-format", "I": "indent", "n": "null-input"}
_PATH = r"(?:\.[\w-]*|\.?\"[^\"]*\"|\[[^\]]*\])++"
_CHANGE = re.compile(rf"\(?\s*+(?P<assigned>{_PATH})\s*+\)?\s*+[|+]?=(?!=)|del\((?P<deleted>{_PATH})\)$")
_SELECT = re.compile(r"\|?\s?select\((?:[^()]|\([^()]*+\))*+\)\s*+\|?\s*+")


def run(shell: Shell, call: Call) -> Status:
    flags = Flags(call.arguments, _SHORT, ("output-format", "indent"))
    operands = flags.operands
    if operands and operands[0] in ("e", "eval", "ea", "eval-all"):
        operands = operands[1:]
    in_place = flags.on("inplace") or flags.on("in-place")
    match operands:
        case ["w" | "write" | "d" | "delete", file, field, *_]:  # Version 3.
            return rewrite(shell, [file], _rewrites(f".{field} = 0"), in_place)
    if not operands or flags.on("null-input"):
        return shell.emit(lost("it reads the output of `yq`"))
    if "arg" in flags.values or "argjson" in flags.values:
        return rewrite(shell, [word for word in operands if word.endswith(MANIFEST_SUFFIXES)], [EVERYTHING], in_place)
    expression, *paths = operands
    return rewrite(shell, paths, _rewrites(expression), in_place)


def _rewrites(expression: str) -> list[Rewrite]:
    return [_rewrite_of(stage) for stage in _stages(expression[:10_000]) if stage != "."]


def _stages(expression: str) -> list[str]:
    """The parts between the pipes that stand outside parentheses and strings."""
    stages, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*+"|\|=|[^"|()]+|.', expression):
        if token == "|" and not depth:
            stages.append("")
            continue
        stages[-1] += token
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
    return [stage.strip() for stage in stages]


def _rewrite_of(stage: str) -> Rewrite:
    """The field that an assignment or `del` names. Anything else may reshape the whole document."""
    if stage.startswith("("):
        stage = _SELECT.sub("", stage)  # A `select` inside the target only narrows it.
    change = _CHANGE.match(stage)
    if not change or not known(path := change["assigned"] or change["deleted"]):
        return EVERYTHING
    return Rewrite(keys=tuple(quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|\.([\w-]+)', path)))
