"""The `sh` steps of a Jenkinsfile. Groovy is only scanned, for strings, blocks and plain assignments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from applylint import limits
from applylint.discover.finders.interface import Entry
from applylint.discover.shell import places
from applylint.discover.shell.budget import TOO_DEEP, ScriptLimitError
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.kubeconfig import use_context
from applylint.discover.shell.script import Script, whole_file
from applylint.discover.shell.state import CONTEXT, NAMESPACE, ROOT, START
from applylint.discover.shell.unknowns import MARKER, UNKNOWN, blanks_as_unknowns
from applylint.files.tree import parent
from applylint.specs.deploys import Step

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
# Keywords, directives and steps that plainly edit no manifest. Any other step that is not followed may.
_HARMLESS_STEPS = frozenset(
    re.findall(
        r"\S+",
        """
        assert case catch def else for if in return switch throw while
        agent allOf anyOf booleanParam branch buildDiscarder changeset choice cloud container credentials cron
        defaultContainer disableConcurrentBuilds environment equals expression file image inheritFrom jdk label
        logRotator maven node nodejs parameters password pollSCM properties skipDefaultCheckout stage string tag text
        timestamps tool usernamePassword yaml yamlFile args containerTemplate podTemplate
        ansiColor archiveArtifacts build catchError checkout cleanWs deleteDir dir echo emailext error fileExists git
        input junit kubeconfig lock mail milestone parallel print println readFile readJSON readYaml retry slackSend
        sleep sshagent stash timeout withAWS withCredentials withDockerRegistry withEnv withKubeConfig
        withKubeCredentials
        """,
    )
)


def find(shell: Shell, path: str) -> Iterator[Entry]:
    yield Entry(path, partial(_read, path))


def _read(path: str, shell: Shell) -> None:
    if source := shell.reading.read(path):
        # One in a subfolder may be a whole project's, kept here as a part.
        shell.reading.starts = list(dict.fromkeys([".", parent(path)]))
        shell.state.export({"WORKSPACE": ROOT})
        _Scanner(shell, whole_file(source)).scan()


@dataclass
class _Block:
    """What stands between a pair of braces."""

    folder: str
    # The position of its first step in the reading.
    first: int
    # The arm that it is, once that is known: a stage's `when` stands inside the stage.
    arm: tuple[int, int] | None = None
    # The kubeconfig's variables as they were before it.
    saved: dict[str, str | None] = field(default_factory=dict)
    is_function: bool = False


class _Scanner:
    def __init__(self, shell: Shell, script: Script) -> None:
        self._shell, self._script = shell, script
        self._tokens = [token for token in _TOKEN.finditer(script.text) if not token["comment"]]
        # Groovy's conditions are not evaluated, so any two conditional blocks count as arms of this statement.
        self._statement = shell.reading.new_number()
        self._blocks = [_Block(START, len(shell.reading.steps))]
        # Each variable's first value.
        self._assigned: dict[str, str] = {}
        # The tokens since the last brace, with `"` for each string, and those strings by the word before them.
        self._head: list[str] = []
        self._strings: dict[str, str] = {}
        # The `sh` steps so far whose script was no literal string.
        self._unread_scripts = 0
        # The positions of the steps that stand in functions.
        self._steps_in_functions: list[int] = []

    def scan(self) -> None:
        for index, token in enumerate(self._tokens):
            word, following = token[0], self._word(index + 1)
            if token["string"]:
                self._read_string(token, following)
            elif word == "sh":
                self._unread_scripts += 1
            elif self._is_unknown_step(index):
                self._shell.disk.doubt()
            if plugin := _PLUGINS.fullmatch(word):
                reason = f"what the plugin step `{plugin[1]}` deploys is not followed"
                self._shell.reading.skip(self._script.place(*token.span()), reason)
            if len(self._head) > 1 and self._head[-1] == "=":
                self._assign(self._head[-2], token, following)
            self._follow_blocks(word, following, (self._statement, index))
            if word in ("{", "}"):
                self._head, self._strings = [], {}
            else:
                self._head.append('"' if token["string"] else word)
        # A function runs where it is called, which may be after a step that stands below it.
        if self._shell.disk.may_be_edited or self._unread_scripts:
            steps = self._shell.reading.steps
            for position in self._steps_in_functions:
                steps[position] = steps[position]._replace(may_be_edited=True)

    def _word(self, index: int) -> str:
        return self._tokens[index][0] if 0 <= index < len(self._tokens) else ""

    def _is_unknown_step(self, index: int) -> bool:
        """A call is a name before a parenthesis, a string or a named argument, all on one line."""
        name, following = self._word(index), self._word(index + 1)
        if not name[0].isalpha() or name in _HARMLESS_STEPS or name.startswith(("docker.", "env.", "params.")):
            return False
        has_named_argument = following.isidentifier() and self._word(index + 2) == ":"
        if not (following.startswith(("(", "'", '"')) or has_named_argument) or self._word(index - 1) == "def":
            return False
        return "\n" not in self._script.text[self._tokens[index].end() : self._tokens[index + 1].start()]

    def _read_string(self, token: re.Match[str], following: str) -> None:
        string = self._interpolated(token)
        if _SH.search(" ".join(self._head[-20:])):
            end = len(string.text)
            self._run(string.replace([(end, end, UNKNOWN)]) if following == "+" else string)
        # Jenkins itself fills in variables in some strings that Groovy leaves alone.
        self._strings[self._head[-2] if len(self._head) > 1 else ""] = blanks_as_unknowns(string.text)

    def _interpolated(self, token: re.Match[str]) -> Script:
        def replacement(found: re.Match[str]) -> str:
            if found["escaped"]:
                return _ESCAPES.get(found["escaped"], found["escaped"])
            name = re.sub(r"^(?:env|params)\.", "", found[0].strip("${} "))
            value = self._shell.variable(name) if re.fullmatch(r"\w+", name) else UNKNOWN
            self._shell.budget.spend(len(value))
            return value

        pattern = r"(?s)\\(?P<escaped>.)"
        if token[0].startswith('"'):
            pattern += r"|\$\{[^}]{0,200}\}|\$(?:env\.|params\.)?[A-Za-z_]\w*"
        quotes = 3 if token[0].startswith(("'''", '"""')) else 1
        return self._script.part(token.start() + quotes, token.end() - quotes).substitute(pattern, replacement)

    def _run(self, script: Script) -> None:
        shell = self._shell
        if MARKER.fullmatch(script.text):
            return
        self._unread_scripts = max(self._unread_scripts - 1, 0)
        if self._unread_scripts:
            shell.disk.doubt()
        with shell.subshell(process=True):
            shell.state.variables["PWD"], shell.state.arguments = self._blocks[-1].folder, ()
            shell.execute(script)

    def _assign(self, target: str, token: re.Match[str], following: str) -> None:
        name = target.removeprefix("env.")
        is_literal = token["string"] and following != "+" and not following.startswith(".")
        value = self._strings[target] if is_literal else UNKNOWN
        # A variable that gets two values depends on a condition.
        self._shell.assign(name, value if self._assigned.setdefault(name, value) == value else UNKNOWN)
        self._shell.state.exported |= {name}

    def _follow_blocks(self, word: str, following: str, arm: tuple[int, int]) -> None:
        if word == "{":
            if len(self._blocks) > limits.SHELL_NESTING:
                raise ScriptLimitError(TOO_DEEP)
            self._blocks.append(self._open(arm))
        elif word == "}" and len(self._blocks) > 1:
            self._close(self._blocks.pop())
        elif word == "case" or (word == "default" and following == ":"):
            block = self._blocks[-1]
            self._close(block)
            block.first, block.arm = len(self._shell.reading.steps), arm

    def _open(self, arm: tuple[int, int]) -> _Block:
        shell, outer, strings = self._shell, self._blocks[-1], self._strings
        last, caller = self._head[-1] if self._head else "", set(self._caller())
        block = _Block(outer.folder, len(shell.reading.steps), is_function=bool(caller & {"def", "void"}))
        if self._head[-4:-1] == ["dir", "(", '"']:
            shell.state.variables["PWD"] = outer.folder
            block.folder = places.from_here(shell, strings["dir"])
        elif last == "when":
            outer.arm = arm
        elif {"if", "else", "catch", "def"} & {last, *caller} or last in ("failure", "aborted"):
            block.arm = arm
        elif {"withKubeConfig", "withKubeCredentials", "kubeconfig"} & caller:
            block.saved = {name: shell.state.variables.get(name) for name in (CONTEXT, NAMESPACE)}
            context = strings.get("contextName") or strings.get("credentialsId", "")
            use_context(shell, context, strings.get("namespace", ""))
        return block

    def _caller(self) -> list[str]:
        """The two words before the parentheses that a block follows: `if`, or `def name`."""
        if self._head[-1:] != [")"]:
            return []
        depth = 0
        for index, word in reversed(list(enumerate(self._head))):
            depth += {")": 1, "(": -1}.get(word, 0)
            if not depth:
                return self._head[max(index - 2, 0) : index]
        return []

    def _close(self, block: _Block) -> None:
        reading = self._shell.reading
        self._shell.state.restore(block.saved)
        if block.is_function:
            self._steps_in_functions += range(block.first, len(reading.steps))
        if block.arm:
            reading.amend(block.first, partial(_in_arm, block.arm))


def _in_arm(arm: tuple[int, int], step: Step) -> Step:
    statement, _ = arm
    # An inner block's arm already tells its steps from the others.
    return step if statement in dict(step.branches) else step._replace(branches=(arm, *step.branches))
