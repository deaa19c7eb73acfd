"""Programs that print, copy or change manifests. What they may change is marked unknown, never computed."""

import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from applylint.discover.commands import places
from applylint.discover.commands.flags import Flags
from applylint.discover.commands.values import MARKER, Status, Stream, chain, known, lost
from applylint.unknown import EVERYTHING, Rewrite

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

_SED_ADDRESS = r"(?:\d+|\$|/((?:\\.|[^/\\])*+)/I?)"
_SED_COMMAND = re.compile(rf"[\s;]*+(?:{_SED_ADDRESS}(,\+?{_SED_ADDRESS})?)?\s*+(!?)(.?)", re.DOTALL)
_REGEX_TOKEN = re.compile(r"\$\{[^${}]*\}|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\?\{[\d,]+\\?\}|\\.|.", re.DOTALL)
_YQ_PATH = r"(?:\.[\w-]*|\.?\"[^\"]*\"|\[[^\]]*\])++"
_KUSTOMIZE_FIELDS = {
    "image": ["image"],
    "replicas": ["replicas"],
    "namespace": ["namespace"],
    "annotation": ["annotations"],
    "label": ["labels", "selector"],
}


def _filter(shell: "Shell", files: list[str], rewrites: list[Rewrite], in_place: bool = False) -> Status:
    partial = EVERYTHING in rewrites
    if in_place:
        for file in files:
            places.edit(shell, file, rewrites, partial)
    else:
        shell.stdout.append(chain([places.read(shell, file) for file in files or ["-"]]).rewritten(rewrites, partial))
    return Status.LIKELY


def _sed(shell: "Shell", arguments: list[str]) -> Status:
    in_place = [each for each in arguments if re.match(r"-[Ernsu]*i|--in-place", each)]
    plain = [each.partition("i")[0].rstrip("-") if each in in_place else each for each in arguments]
    short = {"e": "expression", "f": "file", "r": "E", "n": "quiet"}
    flags = Flags([each for each in plain if each], short, ("expression", "file"))
    # BSD's `-i` takes the suffix as a word of its own.
    operands = [each for each in flags.operands if not (in_place and each in (".bak", ".orig"))]
    scripts = flags.each("expression") or ([] if flags.get("file") else [operands.pop(0)] if operands else [])
    extended = flags.on("E") or flags.on("regexp-extended")
    whole = flags.on("quiet") or flags.get("file") or flags.on("z")
    return _filter(
        shell, operands, [EVERYTHING] if whole else _sed_rewrites("\n".join(scripts), extended), bool(in_place)
    )


def _sed_rewrites(script: str, extended: bool) -> list[Rewrite]:
    rewrites, position = [], 0
    while (found := _SED_COMMAND.match(script, position)) and found[5]:
        position, command = found.end(), found[5]
        if command == "s" and (sign := re.escape(script[position : position + 1])):
            part = rf"((?:\\.|[^{sign}\\])*+){sign}"
            parts = re.compile(rf"{sign}{part}{part}([gIi\d]*)", re.DOTALL).match(script, position)
            if not parts or re.search(r"\\n|\n", parts[2]):
                return [EVERYTHING]
            rewrites.append(
                _lines_matching(parts[1], extended, "i" in parts[3].lower()) or _lines_matching(found[1], extended)
            )
            position = parts.end()
        elif command == "d" and not found[2] and not found[4]:
            rewrites.append(_lines_matching(found[1], extended))
        elif command not in "{}n":
            return [EVERYTHING]
    return [each or EVERYTHING for each in rewrites]


def _lines_matching(pattern: str | None, extended: bool, any_case: bool = False) -> Rewrite | None:
    """Lines with the longest text that each match must hold. The script's own regex is never run: it may backtrack."""
    if len(pattern or "") > 1000:
        return None
    runs, closed = [""], False
    for token in _REGEX_TOKEN.findall(pattern or ""):
        sign = token.removeprefix("\\")
        special = sign[0] in "(){|+?" and (token == sign) == extended and (len(sign) > 1 or sign != "{")
        repeats = token == "*" or (special and sign[0] in "?{+")
        if (special and sign == "|") or (repeats and closed):
            return None
        closed = special and sign == ")"
        if repeats:
            runs[-1:] = [runs[-1][:-1], ""]
        elif special or len(sign) > 1 or token in ".^$" or (token != sign and (sign.isalnum() or sign in "<>")):
            runs.append("")
        else:
            runs[-1] += sign
    longest = max((run.strip() for run in runs), key=len)
    return Rewrite(re.compile(re.escape(longest), re.IGNORECASE if any_case else 0)) if longest else None


def _yq(shell: "Shell", arguments: list[str]) -> Status:
    short = {"i": "inplace", "o": "output-format", "I": "indent", "n": "null-input"}
    flags = Flags(arguments, short, ("output-format", "indent"))
    operands = flags.operands[flags.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) :]
    in_place = flags.on("inplace") or flags.on("in-place")
    if operands[:1] in (["w"], ["write"], ["d"], ["delete"]) and len(operands) > 2:
        return _filter(shell, operands[1:2], _yq_rewrites(f".{operands[2]} = 0"), in_place)
    if not operands or flags.on("null-input"):
        shell.stdout.append(lost("it reads the output of `yq`"))
        return Status.LIKELY
    if "arg" in flags.values or "argjson" in flags.values:
        return _filter(
            shell, [each for each in operands if each.endswith(places.MANIFEST_SUFFIXES)], [EVERYTHING], in_place
        )
    return _filter(shell, operands[1:], _yq_rewrites(operands[0]), in_place)


def _yq_rewrites(expression: str) -> list[Rewrite]:
    """The fields that assignments and `del` name. Anything else may reshape the whole document."""
    parts, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*+"|\|=|[^"|()]+|.', expression[:10_000]):
        depth += (token == "(") - (token == ")")
        parts[-1:] = [parts[-1], ""] if token == "|" and not depth else [parts[-1] + token]
    rewrites = []
    for part in filter(lambda part: part != ".", map(str.strip, parts)):
        # A `select` inside the target only narrows it.
        part = re.sub(r"\|?\s?select\((?:[^()]|\([^()]*+\))*+\)\s*+\|?\s*+", "", part) if part[:1] == "(" else part
        found = re.match(rf"\(?\s*+({_YQ_PATH})\s*+\)?\s*+[|+]?=(?!=)|del\(({_YQ_PATH})\)$", part)
        path = found and (found[1] or found[2])
        names = re.findall(r'"([^"]*)"|\.([\w-]+)', path) if path and known(path) else []
        rewrites.append(Rewrite(keys=tuple(quoted or bare for quoted, bare in names)))
    return rewrites


def _envsubst(shell: "Shell", arguments: list[str]) -> Status:
    flags = Flags(arguments, {}, ("i",))
    return _filter(shell, flags.each("i"), [Rewrite(re.compile(r"\$\{?[A-Za-z_]"))])


def _perl(shell: "Shell", arguments: list[str]) -> Status:
    in_place = any(re.match(r"-\w*i", each) for each in arguments)
    files = [each for each in arguments if each.endswith(places.MANIFEST_SUFFIXES) or MARKER.fullmatch(each)]
    return _filter(shell, files, [EVERYTHING], in_place)


def _tee(shell: "Shell", arguments: list[str]) -> Status:
    flags, stream = Flags(arguments, {"a": "append"}, ()), places.read(shell, "-")
    for file in flags.operands:
        places.write(shell, file, stream, flags.on("append"))
    shell.stdout.append(stream)
    return Status.LIKELY


def _copy(shell: "Shell", arguments: list[str]) -> Status:
    run = shell.run
    *sources, target = Flags(arguments, {}, ()).operands or [""]
    into = (
        len(sources) > 1 or target.endswith(("/", ".")) or any(map(run.tree.is_folder, places.options(shell, target)))
    )
    for source in sources:
        paths = [path for path in places.options(shell, source) if run.tree.resolve(path)]
        written = any(name in run.written for name in places.keys(shell, source))
        name = f"{target}/{posixpath.basename(source.rstrip('/'))}" if into else target
        if paths and run.tree.is_folder(paths[0]) and not written:
            if not any(map(run.tree.resolve, copies := places.keys(shell, name))):
                run.copies.update(dict.fromkeys(copies, paths[0]))
        elif paths or written:
            places.write(shell, name, places.read(shell, source))
        else:
            places.write(shell, name, lost("it reads a file that is copied from elsewhere"))
    return Status.LIKELY


def build(shell: "Shell", arguments: list[str]) -> Status:
    flags = Flags(arguments, {"o": "output"}, ("output", "load-restrictor", "reorder", "helm-command"))
    unrestricted = flags.get("load-restrictor").lower() in ("loadrestrictionsnone", "none")
    stream = places.build(shell, (flags.operands or ["."])[0], unrestricted)
    if flags.get("output"):
        places.write(shell, flags.get("output"), stream)
    else:
        shell.stdout.append(stream)
    return Status.LIKELY


def _kustomize(shell: "Shell", arguments: list[str]) -> Status:
    match arguments:
        case ["build", *rest]:
            return build(shell, rest)
        case ["edit", "set" | "add", field, *_] if field in _KUSTOMIZE_FIELDS:
            change = Stream(rewrites=tuple(Rewrite(keys=(key,)) for key in _KUSTOMIZE_FIELDS[field]))
        case ["edit", "fix", *_]:
            return Status.LIKELY
        case ["edit", *_]:
            change = Stream().doubted()
        case ["create" | "init", *_]:
            places.write(shell, "kustomization.yaml", lost("it reads the output of `kustomize`"))
            return Status.LIKELY
        case _:
            shell.stdout.append(lost("it reads the output of `kustomize`"))
            return Status.LIKELY
    shell.run.kustomize_edits = chain([shell.run.kustomize_edits, change])
    return Status.LIKELY


PROGRAMS: dict[str, Callable[["Shell", list[str]], Status]] = {
    "cat": lambda shell, arguments: _filter(shell, Flags(arguments, {}, ()).operands, []),
    "sed": _sed,
    "gsed": _sed,
    "yq": _yq,
    "envsubst": _envsubst,
    "perl": _perl,
    "tee": _tee,
    "sponge": _tee,
    "cp": _copy,
    "mv": _copy,
    "kustomize": _kustomize,
}
