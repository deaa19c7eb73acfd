"""The `sh` steps of a Jenkinsfile. Groovy is only scanned, for strings, blocks and plain assignments."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from applylint import limits
from applylint.discover.commands import clusters, control, places
from applylint.discover.commands.run import CONTEXT, NAMESPACE, ROOT, START, LimitError
from applylint.discover.commands.shell import Shell
from applylint.discover.commands.syntax import Script, whole_file
from applylint.discover.commands.values import MARKER, UNKNOWN
from applylint.files.tree import parent

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<string>'''(?:\\.|[^\\])*?(?:'''|\Z)|\"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z)|'(?:\\.|[^'\\\n])*+'?
        |"(?:\\.|\$\{[^}\n]{0,200}\}|[^"\\\n])*+"?)
    |[\w.]+|[=!]=|\S""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPES = {"\n": "", "n": "\n", "t": "\t"}
_PLUGINS = re.compile(r"['\"]?(kubernetesDeploy|KubernetesEngineBuilder)['\"]?")
_SH = re.compile(r"(?:^| )sh(?: \()?(?:(?: \w+ : \S+ ,)* script :)?$")


class _Block:
    def __init__(self, shell: Shell, folder: str) -> None:
        self.folder, self.first = folder, len(shell.run.steps)
        # The arm that it is, once that is known: a stage's `when` stands inside the stage.
        self.arm: tuple[int, int] | None = None
        self.cluster: dict[str, str | None] = {}


def _string(shell: Shell, script: Script, token: re.Match[str]) -> Script:
    def replacement(found: re.Match[str]) -> str:
        if found[0][0] == "\\":
            return _ESCAPES.get(found[0][1], found[0][1])
        name = re.sub(r"^(?:env|params)\.", "", found[0].strip("${} "))
        value = shell.variable(name) if re.fullmatch(r"\w+", name) else UNKNOWN
        shell.run.budget.spend(len(value))
        return value

    quote = 3 if token[0][:3] in ("'''", '"""') else 1
    pattern = r"(?s)\\." + (r"|\$\{[^}]{0,200}\}|\$(?:env\.|params\.)?[A-Za-z_]\w*" if token[0][0] == '"' else "")
    return script.part(token.start() + quote, token.end() - quote).substitute(pattern, replacement)


def _read(path: str, shell: Shell) -> None:
    if not (source := shell.run.read(path)):
        return
    script = whole_file(source)
    # One in a subfolder may be a whole project's, kept here as a part.
    shell.run.starts = list(dict.fromkeys([".", parent(path)]))
    shell.state.export({"WORKSPACE": ROOT})
    tokens = [each for each in _TOKEN.finditer(script.text) if not each["comment"]]
    # Groovy's conditions are not evaluated, so any two conditional blocks may exclude each other.
    statement, blocks = shell.run.statement(), [_Block(shell, START)]
    assigned: dict[str, str] = {}
    # The tokens since the last brace, with `"` for each string, and those strings by the word before them.
    head: list[str] = []
    strings: dict[str, str] = {}
    for index, token in enumerate(tokens):
        following = tokens[index + 1][0] if index + 1 < len(tokens) else ""
        if token["string"]:
            text = _string(shell, script, token)
            if _SH.search(" ".join(head[-20:])):
                _sh(
                    shell,
                    blocks[-1].folder,
                    text if following != "+" else text.replace([(len(text.text), len(text.text), UNKNOWN)]),
                )
            strings["".join(head[-2:-1])] = text.text
        if plugin := _PLUGINS.fullmatch(token[0]):
            shell.run.skip(script.place(*token.span()), f"what the plugin step `{plugin[1]}` deploys is not followed")
        if head[-1:] == ["="] and len(head) > 1:
            name = head[-2].removeprefix("env.")
            plain = token["string"] and following != "+" and following[:1] != "."
            value = strings[head[-2]] if plain else UNKNOWN
            # Set twice, it depends on a condition.
            shell.assign(name, value if assigned.setdefault(name, value) == value else UNKNOWN)
            shell.state.exported.add(name)
        if token[0] == "{":
            if len(blocks) > limits.SHELL_NESTING:
                raise LimitError(f"it is nested deeper than the limit of {limits.SHELL_NESTING}")
            blocks.append(_open(shell, blocks[-1], head, strings, (statement, index)))
        elif token[0] == "}" and len(blocks) > 1:
            _close(shell, blocks.pop())
        elif token[0] == "case" or (token[0] == "default" and following == ":"):
            _close(shell, blocks[-1])
            blocks[-1].first, blocks[-1].arm = len(shell.run.steps), (statement, index)
        if token[0] in ("{", "}"):
            head, strings = [], {}
        else:
            head.append('"' if token["string"] else token[0])


def _open(shell: Shell, outer: _Block, head: list[str], strings: dict[str, str], arm: tuple[int, int]) -> _Block:
    block = _Block(shell, outer.folder)
    if head[-4:-1] == ["dir", "(", '"']:
        shell.state.variables["PWD"] = outer.folder
        block.folder = places.from_here(shell, strings["dir"])
    elif head[-1:] == ["when"]:
        outer.arm = arm
    elif {"if", "else", "catch", "def"} & {*head[-1:], *_caller(head)} or head[-1:] in (["failure"], ["aborted"]):
        block.arm = arm
    elif {"withKubeConfig", "withKubeCredentials", "kubeconfig"} & {*_caller(head)}:
        block.cluster = {name: shell.state.variables.get(name) for name in (CONTEXT, NAMESPACE)}
        clusters.choose(shell, strings.get("contextName") or strings.get("credentialsId", ""))
        shell.state.variables[NAMESPACE] = strings.get("namespace", "")
    return block


def _caller(head: list[str]) -> list[str]:
    """The two words before the parentheses that a block follows: `if`, or `def name`."""
    depth = 0
    for index in reversed(range(len(head) if head[-1:] == [")"] else 0)):
        if not (depth := depth + (head[index] == ")") - (head[index] == "(")):
            return head[max(index - 2, 0) : index]
    return []


def _close(shell: Shell, block: _Block) -> None:
    shell.restore(block.cluster)
    if arm := block.arm:
        # An inner block's arm already tells its steps from the others.
        control.amend(
            shell,
            block.first,
            lambda step: step if arm[0] in dict(step.branches) else step._replace(branches=(arm, *step.branches)),
        )


def _sh(shell: Shell, folder: str, script: Script) -> None:
    if not MARKER.fullmatch(script.text):
        with shell.subshell(process=True):
            shell.state.variables["PWD"], shell.state.arguments = folder, ()
            shell.execute(script)


def entries(_: Shell, path: str) -> Iterator[tuple[str, Callable[[Shell], object]]]:
    yield path, partial(_read, path)
