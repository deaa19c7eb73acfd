"""Reads a Makefile's variables and rules, and hands each recipe line to the shell reader."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from applylint.discover.commands import control, places
from applylint.discover.commands.flags import Flags
from applylint.discover.commands.make_variables import Variables, outside_references
from applylint.discover.commands.shell import Shell
from applylint.discover.commands.syntax import Script, whole_file
from applylint.discover.commands.values import Status, known, lost
from applylint.files.tree import parent

_LINE = re.compile(r"(?:[^\\\n]|\\.)++", re.DOTALL)
_ASSIGNMENT = re.compile(r"((?:(?:export|override)\s+)*)([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)", re.DOTALL)
_CONDITION = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\b\s*(.*)")
# kubectl itself, a script with a computed name, or a make whose Makefile or target is not evident.
_SIGN = r"(?im)kubectl|\boc\b|[)}*]\.sh|make[)}]?\s(?:.{0,200}?\s)?(?:-[Cf]|--dir|[\w-]{0,80}\$)|\bcd\s.{0,200}make"
_NAMES = ("GNUmakefile", "makefile", "Makefile")


class _Rule(NamedTuple):
    path: str
    needs: list[str]
    # Each line with the undecided conditions around it, as (statement, arm).
    recipe: list[tuple[Script, tuple[tuple[int, int], ...]]]
    settings: list[re.Match[str]]


class _Condition(NamedTuple):
    """`holds` is None where it cannot be decided, and `settled` says that an earlier arm was taken."""

    statement: int
    arm: int
    holds: bool | None
    settled: bool | None


class _Makefile:
    def __init__(self, shell: Shell, path: str, overrides: dict[str, str]) -> None:
        self.shell, self.path = shell, path
        self.variables = Variables(shell, overrides)
        self.rules: dict[str, _Rule] = {}
        self.done: set[str] = set()
        self._read(path)

    def _read(self, path: str) -> None:
        run, variables = self.shell.run, self.variables
        if ("include", path) in run.active or not (source := run.read(path)):
            return
        run.active.append(("include", path))
        variables.define("MAKEFILE_LIST", "+=", places.absolute(path))
        script = whole_file(source)
        current: list[_Rule] = []
        conditions: list[_Condition] = []
        lines = _LINE.finditer(script.text)
        for found in lines:
            run.budget.spend(len(found[0]) // 10 + 10 * len(conditions) + 5)
            live = all(each.holds is not False for each in conditions)
            arms = tuple((each.statement, each.arm) for each in conditions if each.holds is None)
            if found[0][0] == "\t" and current:
                for rule in current if live else []:
                    rule.recipe.append((script.part(found.start() + 1, found.end()), arms))
                continue
            line = re.split(r"(?<!\\)#", re.sub(r"\\\n\s*", " ", found[0]), maxsplit=1)[0].strip()
            variables.site = script.place(*found.span())
            if not line or self._conditional(line, conditions):
                continue
            if block := re.match(r"(?:export\s+)?define\s+([\w.-]+)", line):
                body = list(iter(partial(_block_line, lines), None))
                if live:
                    variables.define(block[1], "=", "\n".join(body), doubtful=bool(arms))
            elif not live:
                continue
            elif setting := _ASSIGNMENT.fullmatch(line):
                variables.define(setting[2], setting[3], setting[4], "export" in setting[1], doubtful=bool(arms))
                current = []
            elif included := re.match(r"[-s]?include\s+(.*)", line):
                for word in variables.expand(included[1]).split():
                    for each in places.glob(self.shell, word) if "*" in word else [word]:
                        if known(each) and (file := places.find(self.shell, each, run.tree.is_file)):
                            with run.budget.nested():
                                self._read(file)
            elif line.split()[0] in ("export", ".EXPORT_ALL_VARIABLES:"):
                variables.exported.update(line.split()[1:] or ["*"])
            elif ":" in outside_references(line):
                current = self._rule(path, line, script.part(*found.span()))
        run.active.pop()

    def _conditional(self, line: str, conditions: list[_Condition]) -> bool:
        found = _CONDITION.fullmatch(line)
        if found and not found[1]:
            holds = self.variables.holds(found[2], found[3])
            conditions.append(_Condition(self.shell.run.statement(), 0, holds, holds))
        elif (found or line == "else") and conditions:
            last = conditions.pop()
            own = self.variables.holds(found[2], found[3]) if found else True
            holds = False if last.settled or own is False else None if last.settled is None else own
            conditions.append(
                _Condition(
                    last.statement, last.arm + 1, holds, last.settled or own or (holds if own is None else last.settled)
                )
            )
        elif line == "endif" and conditions:
            conditions.pop()
        else:
            return False
        return True

    def _rule(self, path: str, line: str, script: Script) -> list[_Rule]:
        colon = outside_references(line).index(":")
        names, rest = self.variables.expand(line[:colon]).split(), line[colon:].lstrip(":").strip()
        rules = [self.rules.setdefault(name, _Rule(path, [], [], [])) for name in names]
        setting = _ASSIGNMENT.fullmatch(rest)
        needs, semicolon, _ = rest.partition(";")
        for rule in rules:
            if setting:
                rule.settings.append(setting)
                continue
            rule.needs.extend(self.variables.expand(needs.rpartition(":")[2]).replace("|", " ").split())
            if semicolon:
                rule.recipe.append((script.part(script.text.index(";") + 1, len(script.text)), ()))
        return rules

    def build(self, target: str) -> None:
        shell, (name, stem) = self.shell, self._match(target)
        if target in self.done or name is None:
            return
        self.done.add(target)
        shell.run.called.add(f"{self.path}:{name}")
        rule, outer = self.rules[name], self.variables
        own = self.rules.get(target, rule)
        needs = [each.replace("%", stem) for each in (rule.needs if own is rule else rule.needs + own.needs)]
        self.variables = variables = outer.copy()
        for setting in rule.settings if own is rule else rule.settings + own.settings:
            variables.define(setting[2], setting[3], setting[4], "export" in setting[1])
        with shell.run.budget.nested():
            for need in needs:
                self.build(need)
        variables.automatic = {"@": target, "*": stem, "<": "".join(needs[:1]), "^": " ".join(needs)}
        with shell.subshell():
            shell.state.export(variables.environment() if rule.recipe else {})
            for line, arms in rule.recipe:
                self._run(line, arms)
        self.variables = outer

    def _match(self, target: str) -> tuple[str | None, str]:
        if target in self.rules and self.rules[target].recipe:
            return target, ""
        self.shell.run.budget.spend(len(self.rules))
        for name, rule in self.rules.items():
            before, percent, after = name.partition("%")
            if percent and name != "%" and rule.recipe and target.startswith(before) and target.endswith(after):
                return name, target[len(before) : len(target) - len(after)]
        return target if target in self.rules else None, ""

    def _run(self, line: Script, arms: tuple[tuple[int, int], ...]) -> None:
        shell, first = self.shell, len(self.shell.run.steps)
        self.variables.site = line.place(0, len(line.text))
        line = line.replace(self.variables.references(line.text))
        ignored = re.match(r"[\s@+]*-", line.text)
        line = line.substitute(r"(?<!\\\n)(?<![^\n])[ \t]*[@+-][@+ \t-]*|(?<=\\\n)\t", lambda _: "")
        if ".ONESHELL" in self.rules:
            shell.execute(line)
        else:
            with shell.subshell():
                shell.execute(line)
        control.amend(shell, first, lambda step: step._replace(branches=(*step.branches, *arms)))
        if ignored:
            control.tolerate(shell, first)


def _block_line(lines: Iterator[re.Match[str]]) -> str | None:
    found = next(lines, None)
    return found[0] if found and found[0].strip() != "endef" else None


def call(shell: Shell, arguments: list[str]) -> Status:
    flags = Flags(arguments, {"C": "directory", "f": "file", "n": "dry-run"}, ("directory", "file"))
    overrides = dict(each.split("=", 1) for each in flags.operands if "=" in each)
    targets = [each for each in flags.operands if "=" not in each and not each.isdecimal()]
    with shell.subshell(process=True):
        for folder in flags.each("directory"):
            shell.state.variables["PWD"] = places.from_here(shell, folder)
        found = (places.find(shell, name, shell.run.tree.is_file) for name in flags.each("file") or _NAMES)
        path = next(filter(None, found), None)
        if not path or flags.on("dry-run"):
            shell.stdout.append(lost("it reads the output of `make`"))
        elif (key := (path, *targets, *overrides.items())) not in shell.run.active:
            shell.run.active.append(key)
            if not flags.each("file"):
                shell.state.variables["PWD"] = places.absolute(parent(path))
            makefile = _Makefile(shell, path, overrides)
            default = makefile.variables.defined(".DEFAULT_GOAL")
            for target in targets or default.split() or [each for each in makefile.rules if each[0] != "."][:1]:
                makefile.build(target)
            shell.run.active.pop()
    return Status.LIKELY


def entries(listing: Shell, path: str) -> Iterator[tuple[str, Callable[[Shell], object]]]:
    def load(shell: Shell) -> _Makefile:
        if posixpath.basename(path) in _NAMES:
            shell.state.variables["PWD"] = places.absolute(parent(path))
        else:
            shell.run.starts = list(dict.fromkeys([parent(path), "."]))
        return _Makefile(shell, path, {})

    def read(target: str, shell: Shell) -> None:
        load(shell).build(target.replace("%", shell.run.unknown("STEM")) if "%" in target else target)

    # A fragment is read with the Makefile that includes it, which sets its variables.
    if path.endswith(".mk") and _is_included(listing, path):
        return
    makefile = load(listing)
    for target in _worth_reading(makefile):
        yield f"{path}:{target}", partial(read, target)


def _is_included(listing: Shell, path: str) -> bool:
    name = re.escape(posixpath.basename(path))
    makefiles = (each for each, kind in listing.run.formats.items() if kind == "make" and each != path)
    sources = (listing.run.read(each, any_length=True) for each in makefiles)
    return any(source and re.search(rf"(?m)^[-s]?include\s.*(?:{name}|\*\.mk)", source.text) for source in sources)


def _worth_reading(makefile: _Makefile) -> list[str]:
    """The targets that may reach kubectl, judged by the names of variables, targets and scripts in their text."""
    texts = [*makefile.variables.values.items()]
    for name, rule in makefile.rules.items():
        lines = [*rule.needs, *(line.text for line, _ in rule.recipe), *(setting[4] for setting in rule.settings)]
        texts.append((name, "\n".join(lines)))
    prefixes = [name.partition("%")[0] for name in makefile.rules if "%" in name][:100]
    users: dict[str, list[str]] = {}
    pending = list(makefile.shell.run.leads)
    for name, text in texts:
        pending += [name] if re.search(_SIGN, text) else []
        for word in {*re.findall(r"[\w.-]+", text), *text.split()}:
            for each in [word, *(f"{prefix}%" for prefix in prefixes if word.startswith(prefix))]:
                users.setdefault(each, []).append(name)
    reached = set()
    while pending:
        reached.add(name := pending.pop())
        pending += users.pop(name[: name.index("%") + 1] if "%" in name else name, [])
    return [
        name for name in makefile.rules if name in reached and known(name) and not re.fullmatch(r"\.[A-Z_]+|%", name)
    ]
