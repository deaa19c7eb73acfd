"""Make's variables and functions. What cannot be worked out expands to an unknown."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial

from applylint.discover.commands import places
from applylint.discover.commands.shell import Shell
from applylint.discover.commands.syntax import standing_at
from applylint.discover.commands.values import UNKNOWN, known
from applylint.source import Location

_BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}


def _patsubst(old: str, new: str, text: str) -> str:
    before, _, after = old.partition("%")
    stems = ((word, word[len(before) : len(word) - len(after)]) for word in text.split())
    return " ".join(new.replace("%", stem) if word == old.replace("%", stem) else word for word, stem in stems)


# By name, the number of arguments and the result.
_FUNCTIONS: dict[str, tuple[int, Callable[..., str]]] = {
    "strip": (1, lambda text: " ".join(text.split())),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "dir": (1, lambda text: " ".join(f"{posixpath.dirname(word) or '.'}/" for word in text.split())),
    "notdir": (1, lambda text: " ".join(map(posixpath.basename, text.split()))),
    "basename": (1, lambda text: " ".join(posixpath.splitext(word)[0] for word in text.split())),
    "addprefix": (2, lambda prefix, text: " ".join(prefix.strip() + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix.strip() for word in text.split())),
    "subst": (3, lambda old, new, text: text.replace(old, new)),
    "patsubst": (3, _patsubst),
}


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Each outermost `$(…)`, `${…}` or `$x`."""
    position = 0
    while 0 <= (start := text.find("$", position)) < len(text) - 1:
        position, depth = start + 2, 1
        if brackets := _BRACKETS.get(text[start + 1]):
            for found in brackets.finditer(text, position):
                if not (depth := depth + (1 if found[0] in "({" else -1)):
                    break
            position = len(text) if depth else found.end()
        yield start, position


def outside_references(text: str) -> str:
    """The text with its references blanked, so that their `:` and `,` are not taken for the line's own."""
    pieces, position = [], 0
    for start, end in _spans(text):
        pieces += [text[position:start], "_" * (end - start)]
        position = end
    return "".join(pieces) + text[position:]


def _arguments(text: str) -> list[str]:
    cuts = [-1, *(found.start() for found in re.finditer(",", outside_references(text))), len(text)]
    return [text[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007


class Variables:
    site: Location

    def __init__(self, shell: Shell, overrides: dict[str, str]) -> None:
        self.shell = shell
        # What the command line sets also reaches recipes and further makes.
        inherited = {name[5:]: value for name, value in shell.state.variables.items() if name.startswith("make ")}
        self.overrides = inherited | overrides
        shell.state.export(overrides | {f"make {name}": value for name, value in overrides.items()})
        # Each is text to expand on use.
        self.values: dict[str, str] = {}
        self.automatic: dict[str, str] = {}
        self.exported: set[str] = set()
        self._open: list[str] = []

    def copy(self) -> "Variables":
        other = Variables(self.shell, {})
        self.shell.run.budget.spend(len(self.values))
        other.__dict__.update(vars(self), values=dict(self.values), exported=set(self.exported))
        return other

    def define(self, name: str, operator: str, text: str, export: bool = False, doubtful: bool = False) -> None:
        self.exported.update([name] if export else [])
        if operator == "?=" and (name in self.values or name in self.shell.state.variables):
            return
        if operator == "!=":
            text = f"$(shell {text})"
        elif operator == "+=":
            text = f"{self.values.get(name, '')} {text}".strip()
        elif operator[0] == ":" and ("$(shell" not in text or f"({name})" in text or "MAKEFILE_LIST" in text):
            # Commands are put off until a recipe needs them. Most never are.
            text = self.expand(text).replace("$", "$$")
        self.shell.run.budget.spend(len(text))
        differs = doubtful and self.values.get(name, text) != text
        self.values[name] = self.shell.run.unknown(name).replace("$", "$$") if differs else text

    def defined(self, name: str) -> str:
        return self.value(name) if name in self.values else ""

    def value(self, name: str) -> str:
        for given in (self.automatic, self.overrides):
            if name in given:
                return given[name]
        if name in self.values and name not in self._open:
            self._open.append(name)
            value = self.expand(self.values[name])
            self._open.pop()
            # Named, an unknown can stand for each folder that fits. An empty default asks for a value.
            unknown = value == UNKNOWN or (not value and re.search(r"(?i)env|name|stage|overlay|context", name))
            return self.shell.run.unknown(name) if unknown and re.fullmatch(r"\w+", name) else value
        if name in ("MAKE", "CURDIR"):
            return "make" if name == "MAKE" else self.shell.variable("PWD")
        return self.shell.variable(name) if re.fullmatch(r"[A-Za-z_]\w*", name) else UNKNOWN

    def environment(self) -> dict[str, str]:
        return {name: self.value(name) for name in self.values if name in self.exported or "*" in self.exported}

    def holds(self, test: str, text: str) -> bool | None:
        if test.endswith("def"):
            name = self.expand(text).strip()
            stated = name in self.values or name in self.overrides or name in self.shell.state.variables
            return bool(self.value(name)) == (test == "ifdef") if stated else None
        sides = _arguments(text[1:-1]) if text.startswith("(") else re.findall(r"[\"']([^\"']*)[\"']", text)
        values = [self.expand(side).strip() for side in sides]
        return (values[0] == values[1]) == (test == "ifeq") if len(values) == 2 and all(map(known, values)) else None

    def references(self, text: str) -> Iterator[tuple[int, int, str]]:
        for start, end in _spans(text):
            with self.shell.run.budget.nested():
                inner = text[start + 2 : end - 1] if text[start + 1] in "({" else text[start + 1]
                value = "$" if inner == "$" else self._reference(inner)
            self.shell.run.budget.spend(len(value) + len(inner) + 50)
            yield start, end, value

    def expand(self, text: str) -> str:
        pieces, position = [], 0
        for start, end, value in self.references(text):
            pieces += [text[position:start], value]
            position = end
        return "".join(pieces) + text[position:]

    def _reference(self, inner: str) -> str:
        if found := re.match(r"([a-z-]+)\s+", inner):
            return self._function(found[1], inner[found.end() :])
        name, colon, change = self.expand(inner).partition(":")
        if not colon:
            return self.value(name)
        old, _, new = change.partition("=")
        return self._apply(
            "patsubst", [old, new, self.value(name)] if "%" in old else [f"%{old}", f"%{new}", self.value(name)]
        )

    def _apply(self, name: str, arguments: list[str]) -> str:
        count, function = _FUNCTIONS[name]
        if len(arguments) != count or not all(map(known, arguments)):
            return UNKNOWN
        self.shell.run.budget.spend(len(arguments[-1]) * sum(map(len, arguments[:-1])) // 10)
        return function(*arguments)

    def _with(self, bound: dict[str, str], text: str) -> str:
        outer, self.automatic = self.automatic, self.automatic | bound
        value = self.expand(text)
        self.automatic = outer
        return value

    def _function(self, name: str, text: str) -> str:
        shell, written = self.shell, _arguments(text)
        if name in ("info", "warning", "error"):
            return ""
        if name == "shell":
            with shell.subshell():
                stream, _ = shell.output(partial(shell.execute, standing_at(self.expand(text), self.site)))
            return UNKNOWN if stream.text is None else " ".join(stream.text.split())
        if name == "eval":
            if setting := re.fullmatch(r"\s*(\w+)\s*([:?+]?=)\s*(.*)", text):
                self.define(*setting.groups())  # type: ignore[arg-type]
            return ""
        if name == "foreach" and len(written) > 2:
            body = ",".join(written[2:])
            return " ".join(self._with({written[0].strip(): word}, body) for word in self.expand(written[1]).split())
        if name == "if" and len(written) > 1:
            condition = self.expand(written[0]).strip()
            return self.expand(written[1] if condition else ",".join(written[2:])) if known(condition) else UNKNOWN
        arguments = list(map(self.expand, written))
        if name == "call":
            bound = {str(index): value for index, value in enumerate([*arguments, *[""] * 5])}
            return self._with(bound, self.values.get(arguments[0].strip(), "$" + UNKNOWN))
        if name == "or":
            return next((each for each in arguments if each.strip() and known(each)), UNKNOWN)
        if name in ("abspath", "realpath"):
            return " ".join(places.from_here(shell, word) for word in arguments[0].split())
        if name == "wildcard" and known(arguments[0]):
            # A plain name that is missing here may be made before make runs.
            found = [places.glob(shell, word) or ([] if "*" in word else [UNKNOWN]) for word in arguments[0].split()]
            return " ".join(path for paths in found for path in paths)
        return self._apply(name, arguments) if name in _FUNCTIONS else UNKNOWN
