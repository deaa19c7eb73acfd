"""Walks a script as a shell would run it, taking every arm that cannot be ruled out."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from tree_sitter import Node

from applylint.discover.commands import control, places, programs, words
from applylint.discover.commands.run import CONTEXT, CREDENTIALS, NAMESPACE, Run, State
from applylint.discover.commands.syntax import Script, Syntax, parse, whole_file
from applylint.discover.commands.values import UNKNOWN, Status, Stream, Value, captured, chain, concatenate, printed
from applylint.source import Location

_REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")
_KUBECONFIG = (CONTEXT, NAMESPACE, CREDENTIALS)


class Shell:
    script: Script
    syntax: Syntax

    def __init__(self, run: Run) -> None:
        self.run: Run = run
        self.state: State = State()
        self.stdin: Stream | None = None
        self.stdout: list[Stream] = []
        # The commands that are under way, the outermost first.
        self.sites: list[Location] = []
        # For each function that is under way, what its `local` variables hide.
        self.hidden: list[dict[str, str | None]] = []
        # The grammar hangs a redirect on a whole list or pipeline. It belongs to the last command.
        self._redirects: dict[int, list[Node]] = {}

    def variable(self, name: str) -> str:
        value = self.state.variables.get(name)
        return self.run.unknown(name) if value is None else value

    def assign(self, name: str, value: str) -> None:
        if value == UNKNOWN:
            # Named, it can stand for each folder that fits.
            named = Value(self.run.unknown(name))
            named.__dict__.update(getattr(value, "__dict__", {}))
            value = named
        self.state.variables[name] = value
        self.state.arrays.pop(name, None)

    @contextmanager
    def reading(self, script: Script) -> Iterator[None]:
        outer = vars(self).get("script"), vars(self).get("syntax")
        self.script, self.syntax = script, parse(script)
        yield
        if outer[0] and outer[1]:
            self.script, self.syntax = outer[0], outer[1]

    def execute(self, script: Script) -> Status:
        self.run.budget.spend(len(script.text))
        with self.reading(script):
            root = self.syntax.root
            return self.statement(root) if root.is_error else self.block(root.named_children)

    def execute_file(self, path: str) -> Status:
        if path in self.run.active or not (source := self.run.read(path)):
            return Status.LIKELY
        if "script" not in source.parsed:
            source.parsed["script"] = whole_file(source)
        self.run.active.append(path)
        status = self.execute(source.parsed["script"])
        self.run.active.pop()
        return status

    @contextmanager
    def subshell(self, process: bool = False) -> Iterator[None]:
        """Nothing that happens inside outlasts it, but for the choice of cluster, which is kept in a file."""
        outer, hidden = self.state, self.hidden
        self.run.budget.spend(len(outer.variables) + len(outer.functions))
        self.state, self.hidden = outer.copy(), []
        if process:
            self.state.variables = {name: each for name, each in outer.variables.items() if name in outer.exported}
            self.state.arrays, self.state.functions, self.state.shifted = {}, dict(outer.functions), 0
        yield
        outer.variables.update(
            {name: self.state.variables[name] for name in _KUBECONFIG if name in self.state.variables}
        )
        self.state, self.hidden = outer, hidden

    def output(self, action: Callable[[], Status]) -> tuple[Stream, Status]:
        outer, self.stdout = self.stdout, []
        status = action()
        streams, self.stdout = self.stdout, outer
        stream = chain(streams)
        self.run.budget.spend(10 * (len(stream.inputs) + len(stream.rewrites)))
        return stream, status

    def capture(self, node: Node) -> Value:
        probes = self.run.probes
        with self.subshell():
            stream, _ = self.output(partial(self.block, node.named_children))
        return captured(stream, self.run.probes > probes)

    def block(self, nodes: Sequence[Node]) -> Status:
        status = Status.LIKELY
        for node in nodes:
            if self.state.ended:
                break
            if node.is_named and node.type != "comment":
                status = self.statement(node)
                self.state.last = status
        return status

    def statement(self, node: Node) -> Status:
        with self.run.budget.nested():
            redirects = self._redirects.pop(node.id, [])
            if node.type == "redirected_statement":
                redirects = [each for each in node.children if each.type in _REDIRECTS] + redirects
                if body := node.child_by_field_name("body"):
                    self._redirects[body.id] = redirects
                    return self.statement(body)
            elif redirects and node.type in ("list", "pipeline", "negated_command"):
                self._redirects[node.named_children[-1].id], redirects = redirects, []
            if node.type == "command":
                return self._command(node, redirects)
            handler = _STATEMENTS.get(node.type) or control.STATEMENTS.get(node.type)
            return self._redirected(redirects, partial(handler, self, node) if handler else lambda: Status.MAYBE)

    def _redirected(self, redirects: list[Node], action: Callable[[], Status]) -> Status:
        outer, target, append = self.stdin, None, False
        for node in redirects:
            operator = re.match(r"(\d*)(<<<|[<>&|]*)", self.syntax.of(node))
            word = next((each for each in node.named_children if each.type != "file_descriptor"), None)
            if body := self.syntax.heredocs.get(node.start_byte + len(operator[1] if operator else "")):
                self.stdin = words.heredoc(self, body)
            elif not word or not operator or node.type == "heredoc_redirect":
                continue
            elif operator[2] == "<<<":
                self.stdin = programs.echoed(words.single(self, word), self.place(word))
            elif operator[2] == "<":
                self.stdin = places.read(self, words.single(self, word))
            elif operator[1] in ("", "1"):
                target, append = "/dev/null" if operator[2] == ">&" else words.single(self, word), ">>" in operator[2]
        if target is None:
            status = action()
        else:
            stream, status = self.output(action)
            places.write(self, target, stream, append)
        self.stdin = outer if redirects else self.stdin
        return status

    def place(self, node: Node) -> Location:
        return self.script.place(node.start_byte, node.end_byte)

    def _command(self, node: Node, redirects: list[Node]) -> Status:
        self.run.budget.spend()
        redirects = [each for each in node.children if each.type in _REDIRECTS] + redirects
        settings = [each for each in node.children if each.type == "variable_assignment"]
        written = [each for each in node.children if each.type not in (*_REDIRECTS, "variable_assignment", "comment")]
        # Arguments after a redirect are parsed as further targets of it.
        written += [each for redirect in redirects for each in redirect.children_by_field_name("destination")[1:]]
        probes = self.run.probes
        arguments = [field for word in written for field in words.fields(self, word)]
        if not arguments:
            return self.block(settings)
        if node.has_error and programs.mentions_deploy(self.syntax.of(node)):
            return _unparsed(self, node)
        hidden = {name: self.state.variables.get(name) for name in map(self._assigned_name, settings)}
        exported = self.state.exported & hidden.keys()
        self.block(settings)
        self.state.exported.update(hidden)
        self.sites.append(self.script.place(written[0].start_byte, max(each.end_byte for each in written)))
        status = self._redirected(redirects, partial(programs.call, self, arguments))
        self.sites.pop()
        self.restore(hidden)
        self.state.exported -= hidden.keys() - exported
        return Status.PROBED if status is Status.MAYBE and self.run.probes > probes else status

    def restore(self, hidden: dict[str, str | None]) -> None:
        for name, value in hidden.items():
            if value is None:
                self.state.variables.pop(name, None)
            else:
                self.state.variables[name] = value

    def _assigned_name(self, node: Node) -> str:
        return re.split(r"[+=[]", self.syntax.of(node), maxsplit=1)[0]

    def call_function(self, name: str, arguments: Sequence[str] | None) -> Status:
        script, body = self.state.functions[name]
        if self.run.active.count(("function", name)) > 1:
            return Status.LIKELY
        outer = self.state.arguments, self.state.shifted
        self.state.arguments, self.state.shifted = None if arguments is None else tuple(arguments), 0
        self.run.active.append(("function", name))
        self.hidden.append({})
        arms = len(self.state.arms)
        with self.reading(script):
            status = self.statement(body)
        self.restore(self.hidden.pop())
        self.run.active.pop()
        self.state.arguments, self.state.shifted = outer
        # It may also have returned early, with another status.
        early = (
            len(self.state.arms) > arms
            or self.state.ended == "return"
            or "return" in script.text[body.start_byte : body.end_byte]
        )
        control.close(self, "return")
        return Status.MAYBE if early and status in (Status.TRUE, Status.FALSE) else status

    def _assignment(self, node: Node) -> Status:
        name, value = self._assigned_name(node), node.child_by_field_name("value")
        operator = self.syntax.of(node)[len(name) : len(name) + 1]
        probes = self.run.probes
        if operator == "[":
            self.state.arrays[name] = (UNKNOWN,)
        elif value and value.type == "array":
            entries = [
                each for word in value.named_children if word.type != "comment" for each in words.fields(self, word)
            ]
            self.state.arrays[name] = (*(self.state.arrays.get(name, ()) if operator == "+" else ()), *entries)
            self.run.budget.spend(len(self.state.arrays[name]))
        else:
            text = words.single(self, value) if value else ""
            self.assign(name, concatenate([self.variable(name), text]) if operator == "+" else text)
            self.run.budget.spend(len(self.variable(name)))
        return Status.EXISTS if self.run.probes > probes else Status.LIKELY

    def _declaration(self, node: Node) -> Status:
        keyword = node.children[0].type
        for each in node.named_children:
            if each.type == "variable_assignment":
                name, value = self._assigned_name(each), None
            else:
                name, equals, text = words.single(self, each).partition("=")
                value = text if equals else "" if keyword in ("local", "unset") else None
            if keyword in ("local", "declare", "typeset") and self.hidden:
                self.hidden[-1].setdefault(name, self.state.variables.get(name))
            if each.type == "variable_assignment":
                self._assignment(each)
            elif value is not None:
                self.assign(name, value)
            if keyword == "export":
                self.state.exported.add(name)
        return Status.LIKELY

    def _definition(self, node: Node) -> Status:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            self.state.functions[self.syntax.of(name)] = self.script, body
        return Status.LIKELY

    def _pipeline(self, node: Node) -> Status:
        outer, probes = self.stdin, self.run.probes
        *feeders, last = [each for each in node.named_children if each.type != "comment"]
        for stage in feeders:
            with self.subshell():
                self.stdin, _ = self.output(partial(self.statement, stage))
        with self.subshell():
            status = self.statement(last)
        self.stdin = outer
        if feeders and feeders[0].type == "negated_command":
            return Status.ABSENT if self.run.probes > probes else status.negated()
        return Status.EXISTS if self.run.probes > probes else status

    def _subshell(self, node: Node) -> Status:
        with self.subshell():
            return self.block(node.named_children)

    def _file_content(self, node: Node) -> Status:
        """`$(<file)`."""
        return self._redirected([node], partial(programs.call, self, ["cat"]))

    def say(self, text: str) -> Status:
        self.run.budget.spend(len(text))
        self.stdout.append(printed(text, self.sites[-1]))
        return Status.LIKELY


def _unparsed(shell: Shell, node: Node) -> Status:
    if found := programs.mentions_deploy(shell.syntax.of(node)):
        start = node.start_byte + found.start()
        shell.run.skip(shell.script.place(start, start), "the shell syntax around this command was not understood")
    return Status.MAYBE


_STATEMENTS: dict[str, Callable[[Shell, Node], Status]] = {
    "variable_assignment": Shell._assignment,
    "variable_assignments": lambda shell, node: shell.block(node.named_children),
    "declaration_command": Shell._declaration,
    "unset_command": Shell._declaration,
    "function_definition": Shell._definition,
    "pipeline": Shell._pipeline,
    "subshell": Shell._subshell,
    "compound_statement": lambda shell, node: (
        shell.block(node.named_children) if node.children[0].type == "{" else Status.MAYBE
    ),
    "negated_command": lambda shell, node: shell.block(node.named_children).negated(),
    "file_redirect": Shell._file_content,
    "ERROR": _unparsed,
}
