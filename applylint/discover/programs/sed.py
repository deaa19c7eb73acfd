"""sed. Its script is read only to learn which lines it may change."""

import re

from applylint.discover.programs.filters import rewrite
from applylint.discover.programs.flags import Flags
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.unknowns import shown
from applylint.unknown import EVERYTHING, Rewrite

_SHORT = {"e": "expression", "f": "file", "r": "E", "n": "quiet"}
_REGEX = r"(?:\\.|[^/\\])*+"
_COMMAND = re.compile(
    rf"[\s;]*+(?:(?:\d+|\$|/(?P<address>{_REGEX})/I?)(?P<range>,\+?(?:\d+|\$|/{_REGEX}/I?))?)?"
    r"\s*+(?P<negated>!?)(?P<letter>.?)",
    re.DOTALL,
)
# A variable, a bracket expression, a count, an escape, or one character.
_REGEX_TOKEN = re.compile(r"\$\{[^${}]*\}|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\?\{[\d,]+\\?\}|\\.|.", re.DOTALL)


def run(shell: Shell, call: Call) -> Status:
    in_place, arguments = False, []
    for word in call.arguments:
        if re.match(r"-[Ernsu]*i|--in-place", word):
            # What follows the `i` is a backup's suffix, and no further flags.
            in_place, word = True, word.partition("i")[0].rstrip("-")
        if word:
            arguments.append(word)
    flags = Flags(arguments, _SHORT, ("expression", "file"))
    # BSD's `-i` takes the suffix as a word of its own.
    operands = [word for word in flags.operands if not (in_place and word in (".bak", ".orig"))]
    scripts = flags.all("expression")
    if not scripts and not flags.get("file"):
        scripts, operands = operands[:1], operands[1:]
    if flags.on("quiet") or flags.get("file") or flags.on("z"):
        return rewrite(shell, operands, [EVERYTHING], in_place)
    extended = flags.on("E") or flags.on("regexp-extended")
    return rewrite(shell, operands, _rewrites(shown("\n".join(scripts)), extended), in_place)


def _rewrites(script: str, extended: bool) -> list[Rewrite]:
    rewrites, position = [], 0
    while (command := _COMMAND.match(script, position)) and command["letter"]:
        position, letter = command.end(), command["letter"]
        if letter == "s" and (delimiter := re.escape(script[position : position + 1])):
            part = rf"((?:\\.|[^{delimiter}\\])*+){delimiter}"
            substitution = re.compile(rf"{delimiter}{part}{part}([gIi\d]*)", re.DOTALL).match(script, position)
            if not substitution:
                return [EVERYTHING]
            old, new, options = substitution.groups()
            if re.search(r"\\n|\n", new):
                return [EVERYTHING]
            lines = _lines_matching(old, extended, any_case="i" in options.lower())
            rewrites.append(lines or _lines_matching(command["address"], extended) or EVERYTHING)
            position = substitution.end()
        elif letter == "d" and not command["range"] and not command["negated"]:
            rewrites.append(_lines_matching(command["address"], extended) or EVERYTHING)
        elif letter not in "{}n":
            return [EVERYTHING]
    return rewrites


def _lines_matching(pattern: str | None, extended: bool, any_case: bool = False) -> Rewrite | None:
    """The lines with the longest text that every match holds. The pattern itself is never run: it may backtrack."""
    if not pattern or len(pattern) > 1000:
        return None
    literals, after_group = [""], False
    for token in _REGEX_TOKEN.findall(pattern):
        bare = token.removeprefix("\\") or token
        escaped = bare != token
        # These are operators when bare in an extended expression, and when escaped in a basic one.
        is_operator = bare[0] in "(){|+?" and bare != "{" and escaped != extended
        repeats = token == "*" or (is_operator and bare[0] in "?{+")
        if (is_operator and bare == "|") or (repeats and after_group):
            return None
        after_group = is_operator and bare == ")"
        if repeats:
            # The character before it need not be there.
            literals[-1] = literals[-1][:-1]
            literals.append("")
        elif is_operator or len(bare) > 1 or token in ".^$" or (escaped and (bare.isalnum() or bare in "<>")):
            literals.append("")
        else:
            literals[-1] += bare
    longest = max((literal.strip() for literal in literals), key=len)
    return Rewrite(re.compile(re.escape(longest), re.IGNORECASE if any_case else 0)) if longest else None
