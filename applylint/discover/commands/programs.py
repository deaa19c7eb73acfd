"""What each builtin and program means for a deploy. One that is not listed prints something unknown."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from applylint.discover.commands import clusters, control, filters, kubectl, places
from applylint.discover.commands.flags import Flags
from applylint.discover.commands.run import ROOT, START
from applylint.discover.commands.syntax import standing_at
from applylint.discover.commands.values import MARKER, UNKNOWN, Status, Stream, Value, certain, known, lost, printed
from applylint.discover.commands.words import unescape
from applylint.source import Location

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

Program: TypeAlias = Callable[["Shell", list[str]], Status]

_DEPLOY = re.compile(rf"(?im)^(?![ \t]*#).{{0,200}}?(?:kubectl|\boc\b).{{0,200}}?\s(?:{'|'.join(kubectl.VERBS)})\s")
_KUBECTL = re.compile(r"(?i)(?:microk8s\.)?kubectl(?:\.exe|\.sh|[-_.]?v?[\d.]+)?|oc|\$\{(?:\w*kubectl\w*|oc|kc)\}")
_TOOL_VARIABLE = re.compile(r"(?i)\$\{(kustomize|helm|kind|yq|sed|make|envsubst|k3d|minikube)(?:_?(?:bin|cmd|path))?\}")
# Programs that run the rest of their line: the letters of their flags that take a value, and their own operands.
_WRAPPERS = {
    "sudo": ("ugChp", 0),
    "env": ("uC", 0),
    "time": ("fo", 0),
    "timeout": ("sk", 1),
    "nohup": ("", 0),
    "nice": ("n", 0),
    "exec": ("a", 0),
    "command": ("", 0),
    "builtin": ("", 0),
}
_SILENT = ("mkdir", "rm", "chmod", "sleep", "trap", "wait", "touch", "shopt", "umask")
_TESTS = ("grep", "diff", "cmp", "type", "hash", "pgrep")
_PRINTERS = re.compile(r"(?i)log|info|warn|err|echo|print|debug|msg|say|die|fail|fatal|usage|help|note|success")


def mentions_deploy(text: str) -> re.Match[str] | None:
    return _DEPLOY.search(text)


def call(shell: "Shell", words: list[str], functions: bool = True) -> Status:
    if not words:
        return Status.LIKELY
    with shell.run.budget.nested():
        command, arguments = words[0], words[1:]
        if command in ("true", "false") and not certain(command):
            return Status.MAYBE
        if functions and command in shell.state.functions:
            return shell.call_function(command, arguments)
        name = command.rpartition("/")[2]
        if tool := _TOOL_VARIABLE.fullmatch(name):
            name = tool[1].lower()
        name = re.sub(r"-v\d[\d.]*$", "", name)
        if _KUBECTL.fullmatch(name):
            return kubectl.call(shell, arguments)
        if name in ("microk8s", "minikube", "k3s", "k0s") and arguments[:1] == ["kubectl"]:
            return kubectl.call(shell, arguments[2:] if arguments[1:2] == ["--"] else arguments[1:])
        if ("/" in command or name.endswith(".sh")) and (path := _script(shell, command)):
            return _run_script(shell, path, arguments)
        if name in _WRAPPERS:
            return _wrapped(shell, name, arguments)
        if program := _PROGRAMS.get(name) or filters.PROGRAMS.get(name):
            return program(shell, arguments)
        clusters.notice(shell, name, arguments)
        return _other(shell, name, arguments)


def _other(shell: "Shell", name: str, arguments: list[str]) -> Status:
    if name in _SILENT:
        return Status.LIKELY
    if name in ("${1}", "${@}") and not shell.hidden and shell.state.functions:
        # The script's argument names the function to run.
        arms = [partial(shell.call_function, each, None) for each in shell.state.functions]
        shell.state.shifted += 1
        control.branch(shell, f"{shell.sites[-1]}", arms)
        return Status.LIKELY
    if MARKER.fullmatch(name) and arguments and _KUBECTL.fullmatch(arguments[0]):
        return call(shell, arguments)  # As in `$SUDO kubectl`.
    if not _PRINTERS.search(name) and name not in _TESTS and mentions_deploy(" ".join([*arguments, ""])[:2000]):
        shell.run.skip(shell.sites[-1], f"kubectl is run through `{name[:60]}`, which is not followed")
    elif not known(name) and arguments[:1] in (["apply"], ["replace"]) and {"-f", "-k"} & set(arguments):
        shell.run.skip(shell.sites[-1], f"the program `{name[:60]}` is not known")
    if name == "helm":
        shell.stdout.append(lost("it reads a Helm chart, which is not rendered"))
    elif name in ("curl", "wget"):
        flags = Flags(arguments, {}, ("o", "output") if name == "curl" else ("O",))
        if target := flags.get("o") or flags.get("output") or (flags.get("O") if name == "wget" else ""):
            places.write(shell, target, lost("it reads a download"))
        shell.stdout.append(lost("it reads a URL"))
    elif shell.stdin and shell.stdin.inputs:
        shell.stdout.append(shell.stdin.doubted())
    else:
        shell.stdout.append(shell.stdin or lost(f"it reads the output of `{name[:60]}`"))
    return Status.MAYBE if name in _TESTS or not known(name) else Status.LIKELY


def _wrapped(shell: "Shell", name: str, arguments: list[str]) -> Status:
    if name == "command" and arguments[:1] in (["-v"], ["-V"]):
        return _which(shell, arguments[1:])
    letters, operands = _WRAPPERS[name]
    start = 0
    while start < len(arguments) and arguments[start].startswith("-"):
        start += 2 if len(arguments[start]) == 2 and arguments[start][1] in letters else 1
    start += operands
    settings = {}
    while start < len(arguments) and (setting := re.fullmatch(r"(?s)(\w+)=(.*)", arguments[start])):
        settings[setting[1]], start = setting[2], start + 1
    with shell.subshell():
        shell.state.export(settings)
        status = call(shell, arguments[start:], functions=name == "time")
    if name == "exec" and arguments:
        shell.state.ended = "exit"
    return status


def _script(shell: "Shell", word: str) -> str | None:
    return places.find(shell, word, lambda path: shell.run.formats.get(path) == "shell")


def _run_script(shell: "Shell", path: str, arguments: list[str]) -> Status:
    shell.run.called.add(path)
    with shell.subshell(process=True):
        shell.state.variables["0"], shell.state.arguments = places.absolute(path), tuple(arguments)
        shell.execute_file(path)
    return Status.LIKELY


def _interpreter(shell: "Shell", arguments: list[str]) -> Status:
    start = 0
    while start < len(arguments) and arguments[start].startswith(("-", "+")):
        start += 2 if re.fullmatch(r"[-+]\w*o", arguments[start]) else 1
    letters = "".join(each for each in arguments[:start] if re.fullmatch(r"-\w+", each))
    if "n" in letters:
        return Status.LIKELY
    if "c" in letters and arguments[start:]:
        with shell.subshell(process=True):
            shell.state.arguments = tuple(arguments[start + 2 :])
            return _eval(shell, arguments[start : start + 1])
    if arguments[start:] and (path := _script(shell, arguments[start])):
        return _run_script(shell, path, arguments[start + 1 :])
    if not arguments[start:] and shell.stdin and (text := shell.stdin.text):
        with shell.subshell(process=True):
            return _eval(shell, [text])
    return _other(shell, "sh", arguments)


def _eval(shell: "Shell", arguments: list[str]) -> Status:
    return shell.execute(standing_at(" ".join(arguments), shell.sites[-1]))


def _source(shell: "Shell", arguments: list[str]) -> Status:
    if arguments and (path := places.find(shell, arguments[0], shell.run.tree.is_file)):
        shell.run.called.add(path)
        outer = shell.state.arguments
        shell.state.arguments = tuple(arguments[1:]) or outer
        shell.execute_file(path)
        shell.state.arguments = outer
        control.close(shell, "return")
    return Status.LIKELY


def _cd(shell: "Shell", arguments: list[str]) -> Status:
    target = next((each for each in arguments if each == "-" or not each.startswith("-")), "~")
    here = shell.variable("PWD")
    folder = shell.variable("OLDPWD") if target == "-" else places.from_here(shell, target)
    shell.state.variables.update(PWD=folder.rstrip("/").removesuffix("/.") or "/", OLDPWD=here)
    shell.run.budget.spend(len(folder))
    return Status.LIKELY


def _pushd(shell: "Shell", arguments: list[str]) -> Status:
    shell.state.folders += (shell.variable("PWD"),)
    return _cd(shell, arguments)


def _popd(shell: "Shell", _: list[str]) -> Status:
    *rest, last = shell.state.folders or (UNKNOWN,)
    shell.state.variables["PWD"], shell.state.folders = last, tuple(rest)
    return Status.LIKELY


def _end(ending: str, shell: "Shell", arguments: list[str]) -> Status:
    shell.state.ended = ending
    return Status.LIKELY if arguments in ([], ["0"]) else Status.MAYBE


def _shift(shell: "Shell", arguments: list[str]) -> Status:
    count = int(arguments[0]) if arguments and re.fullmatch("[0-9]{1,3}", arguments[0]) else 1
    if shell.state.arguments is None:
        shell.state.shifted += count
    elif "${@}" not in shell.state.arguments[:count]:
        shell.state.arguments = shell.state.arguments[count:]
    return Status.LIKELY


def _set(shell: "Shell", arguments: list[str]) -> Status:
    if arguments[:1] == ["--"]:
        shell.state.arguments = tuple(arguments[1:])
    return Status.LIKELY


def _read(shell: "Shell", arguments: list[str]) -> Status:
    for name in [*Flags(arguments, {}, tuple("pdnNtu")).operands, "OPTARG"]:
        shell.assign(name, UNKNOWN)
    return Status.MAYBE


def echoed(word: str, location: Location) -> Stream:
    """A word and a line break. What `$(…)` captured goes on as it was."""
    if isinstance(word, Value) and word.stream and (word.stream.text is None or word.stream.text.endswith("\n")):
        return word.stream
    return printed(word + "\n", location)


def _echo(shell: "Shell", arguments: list[str]) -> Status:
    letters = arguments[0] if arguments and re.fullmatch("-[neE]+", arguments[0]) else ""
    arguments = arguments[bool(letters) :]
    if len(arguments) == 1 and isinstance(arguments[0], Value) and arguments[0].stream:
        shell.stdout.append(echoed(arguments[0], shell.sites[-1]))
        return Status.LIKELY
    text = " ".join(arguments)
    return shell.say((unescape(text) if "e" in letters else text) + ("" if "n" in letters else "\n"))


def _printf(shell: "Shell", arguments: list[str]) -> Status:
    if arguments[:1] == ["-v"]:
        return _read(shell, arguments[1:2])
    form, *values = arguments[arguments[:1] == ["--"] :] or [""]
    if form in ("%s", "%s\\n") and len(values) == 1 and isinstance(values[0], Value):
        return _echo(shell, values)
    slots = max(len(re.findall("%[sdb]", form)), 1)
    for start in range(0, len(values) or 1, slots):
        parts = re.split("%[sdb]", unescape(form))
        filled = [*values[start : start + len(parts) - 1], *[""] * len(parts)]
        shell.say("".join(part + value for part, value in zip(parts, filled, strict=False)))
    return Status.LIKELY


def _answer(shell: "Shell", text: str, *inputs: str) -> Status:
    return shell.say(f"{text if all(map(known, inputs)) else UNKNOWN}\n")


def _dirname(shell: "Shell", arguments: list[str]) -> Status:
    path = arguments[-1].rstrip("/") if arguments else ""
    climbs = path in (ROOT, START) or path.endswith(("/..", "/."))
    return _answer(shell, f"{path}/.." if climbs else posixpath.dirname(path) or ".", path.rpartition("/")[2])


def _basename(shell: "Shell", arguments: list[str]) -> Status:
    path, suffix, *_ = [*arguments, "", ""]
    name = posixpath.basename(path.rstrip("/"))
    unnamed = f"/{name}" in (ROOT, START) or name in (".", "..") or path.startswith("-")
    return _answer(shell, UNKNOWN if unnamed else name.removesuffix(suffix), name, suffix)


def _realpath(shell: "Shell", arguments: list[str]) -> Status:
    return shell.say(places.from_here(shell, arguments[-1] if arguments else ".") + "\n")


def _which(shell: "Shell", arguments: list[str]) -> Status:
    shell.say(" ".join(arguments[:1]) + "\n")
    return Status.TRUE if arguments[:1] == ["kubectl"] else Status.MAYBE


def _git(shell: "Shell", arguments: list[str]) -> Status:
    if "--show-toplevel" in arguments:
        return shell.say(ROOT + "\n")
    shell.stdout.append(lost("it reads the output of `git`"))
    return Status.LIKELY


def _ls(shell: "Shell", arguments: list[str]) -> Status:
    flags, tree = Flags(arguments, {}, ()), shell.run.tree
    paths = [places.find(shell, each, tree.resolve) for each in flags.operands or ["."]]
    if set(flags.values) - {"1", "d"} or not all(paths):
        return _other(shell, "ls", [])
    for word, path in zip(flags.operands or ["."], filter(None, paths), strict=True):
        inside = [name for child in tree.children(path) if (name := posixpath.basename(child))[0] != "."]
        shell.say("\n".join([word] if flags.on("d") or not tree.is_folder(path) else inside) + "\n")
    return Status.LIKELY


def _find(shell: "Shell", arguments: list[str]) -> Status:
    cut = arguments.index("-exec") if "-exec" in arguments else len(arguments)
    word, *tests = [each for each in arguments[:cut] if each not in ("-print", "-print0")] or ["."]
    pairs = list(zip(tests[::2], tests[1::2], strict=False))
    names = [value for test, value in pairs if test == "-name"]
    folder = places.find(shell, word, shell.run.tree.is_folder)
    plain = folder and len(tests) % 2 == 0 and all(each[0] == "-name" or each == ("-type", "f") for each in pairs)
    if plain and folder and pairs:
        files = list(shell.run.tree.walk(folder))
        shell.run.budget.spend(10 * len(files))
        files = [path for path in files if all(fnmatchcase(posixpath.basename(path), name) for name in names)]
        found = [posixpath.join(word, path.removeprefix(f"{folder}/")) for path in files]
    else:
        found = [UNKNOWN]
    if cut == len(arguments):
        return shell.say("".join(f"{each}\n" for each in found))
    for path in found:
        call(shell, [each.replace("{}", path) for each in arguments[cut + 1 : -1]], functions=False)
    return Status.LIKELY


def _xargs(shell: "Shell", arguments: list[str]) -> Status:
    start = 0
    while start < len(arguments) and arguments[start].startswith("-"):
        start += 2 if arguments[start] in ("-I", "-n", "-P", "-L", "-d") else 1
    flags, command = Flags(arguments[:start], {}, tuple("InPLd")), arguments[start:] or ["echo"]
    text, outer = shell.stdin.text if shell.stdin else None, shell.stdin
    items, shell.stdin = [UNKNOWN] if text is None else text.split(), None
    if slot := flags.get("I"):
        lines = [[each.replace(slot, item) for each in command] for item in items]
    else:
        lines = [[*command, item] for item in items] if "1" in (flags.get("n"), flags.get("L")) else [command + items]
    for line in lines:
        call(shell, line, functions=False)
    shell.stdin = outer
    return Status.LIKELY


def _make(shell: "Shell", arguments: list[str]) -> Status:
    from applylint.discover.commands import make

    return make.call(shell, arguments)


_PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "ksh"), _interpreter),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("read", "getopts", "mapfile", "readarray"), _read),
    **dict.fromkeys(("realpath", "readlink", "greadlink"), _realpath),
    **dict.fromkeys(("make", "gmake"), _make),
    **dict.fromkeys(("true", ":"), lambda *_: Status.TRUE),
    **{ending: partial(_end, ending) for ending in ("exit", "return", "break", "continue")},
    "false": lambda *_: Status.FALSE,
    "test": control.test,
    "[": lambda shell, arguments: control.test(shell, arguments[:-1]),
    "eval": _eval,
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "pwd": lambda shell, _: shell.say(shell.variable("PWD") + "\n"),
    "mktemp": lambda shell, _: shell.say(f"/tmp/${{tmp{shell.run.statement()}}}\n"),
    "shift": _shift,
    "set": _set,
    "echo": _echo,
    "printf": _printf,
    "dirname": _dirname,
    "basename": _basename,
    "which": _which,
    "git": _git,
    "ls": _ls,
    "find": _find,
    "xargs": _xargs,
}
