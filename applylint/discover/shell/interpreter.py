"""Walks a script as a shell would run it, taking every arm that cannot be ruled out."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from applylint.discover.shell import assignments, conditions, control, files, forms, loops, words
from applylint.discover.shell.budget import COMMAND_COST
from applylint.discover.shell.expansion import single
from applylint.discover.shell.forms import Form, Heredoc, Redirect, Statement
from applylint.discover.shell.idle import is_idle
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.parser import parse
from applylint.discover.shell.reading import Reading
from applylint.discover.shell.script import Script, whole_file
from applylint.discover.shell.state import Function
from applylint.discover.shell.status import Status
from applylint.discover.shell.values import echoed


class Programs(NamedTuple):
    """What the interpreter is told about programs, of which it knows none itself."""

    call: Callable[[Shell, list[str]], Status]
    # Searches text for something that looks like a deploy command.
    search_deploy: Callable[[str], re.Match[str] | None]


class Interpreter(Shell):
    def __init__(self, reading: Reading, programs: Programs) -> None:
        super().__init__(reading)
        self._programs = programs

    def execute(self, script: Script) -> Status:
        self.budget.spend(len(script.text))
        outer, self.script = self.script, script
        status = self.block(parse(script))
        self.script = outer
        return status

    def execute_file(self, path: str) -> Status:
        if path in self.reading.active or not (source := self.reading.read(path)):
            return Status.LIKELY
        if "script" not in source.parsed:
            source.parsed["script"] = whole_file(source)
        with self.reading.inside(path):
            return self.execute(source.parsed["script"])

    def call(self, words: list[str], functions: bool = True) -> Status:
        if not words:
            return Status.LIKELY
        if functions and words[0] in self.state.functions:
            return self.call_function(words[0], words[1:])
        return self._programs.call(self, words)

    def call_function(self, name: str, arguments: Sequence[str] | None) -> Status:
        script, body = self.state.functions[name]
        if self.reading.active.count(("function", name)) > 1:
            return Status.LIKELY
        outer = self.state.arguments, self.state.shifted
        self.state.arguments = None if arguments is None else tuple(arguments)
        self.state.shifted = 0
        self.hidden.append({})
        arms_before = len(self.state.arms)
        with self.left_by("return"), self.reading.inside(("function", name)):
            caller, self.script = self.script, script
            status = self.statement(body)
            self.script = caller
            self.state.restore(self.hidden.pop())
            self.state.arguments, self.state.shifted = outer
            may_return_early = (
                len(self.state.arms) > arms_before or self.state.ended == "return" or "return" in body.text
            )
        return Status.MAYBE if may_return_early and status.is_decided else status

    def statement(self, statement: Statement) -> Status:
        form = statement.form
        with self.budget:
            return _FORMS[type(form)](self, form)

    def command(self, command: forms.Command) -> Status:
        settings, written, redirects, (start, end), flawed = command
        reading = self.reading
        self.budget.spend(COMMAND_COST + end - start)
        reading.commands += 1
        probes = reading.probes
        arguments = words.fields(self, written)
        if not arguments:
            return assignments.in_turn(self, settings)
        if flawed and self._programs.search_deploy(flawed.text):
            return self.unparsed(flawed)
        self.sites.append(self.script.place(start, end))
        if settings:
            with assignments.for_one_command(self, settings):
                status = self.redirected(redirects, partial(self.call, arguments))
        else:
            status = self.redirected(redirects, partial(self.call, arguments)) if redirects else self.call(arguments)
        self.sites.pop()
        return Status.PROBED if reading.probes > probes and status is Status.MAYBE else status

    def redirected(self, redirects: list[Redirect | Heredoc], action: Callable[[], Status]) -> Status:
        outer, target, append = self.stdin, None, False
        for redirect in redirects:
            if isinstance(redirect, Heredoc):
                self.stdin = words.heredoc(self, redirect)
            elif redirect.operator == "<<<":
                self.stdin = echoed(single(self, redirect.word), self.script.place(*redirect.span))
            elif redirect.operator == "<":
                self.stdin = files.read(self, single(self, redirect.word))
            else:
                target, append = single(self, redirect.word), redirect.operator == ">>"
        if target is None:
            status = action()
        else:
            stream, status = self.output(action, is_heard=not target.startswith("/dev/"))
            files.write(self, target, stream, append)
        self.stdin = outer
        return status

    def unparsed(self, part: forms.Unparsed) -> Status:
        self.disk.doubt()
        if found := self._programs.search_deploy(part.text):
            start = part.start + found.start()
            reason = "the shell syntax around this command was not understood"
            self.reading.skip(self.script.place(start, start), reason)
        return Status.MAYBE


def _redirected(shell: Interpreter, statement: forms.Redirected) -> Status:
    body: Form = statement.body
    return shell.redirected(statement.redirects, partial(_FORMS[type(body)], shell, body))


def _definition(shell: Shell, definition: forms.Definition) -> Status:
    shell.budget.spend(len(shell.state.functions))
    shell.state.functions = {**shell.state.functions, definition.name: Function(shell.script, definition.body)}
    return Status.LIKELY


def _pipeline(shell: Shell, pipeline: forms.Pipeline) -> Status:
    outer, probes, functions = shell.stdin, shell.reading.probes, shell.state.functions
    *feeders, last = pipeline.members
    is_heard = shell.is_heard or not all(is_idle(member.effects, functions) for member in pipeline.members[1:])
    for feeder in feeders:
        with shell.subshell():
            shell.stdin, _ = shell.output(partial(shell.statement, feeder), is_heard)
    with shell.subshell():
        status = shell.statement(last)
    shell.stdin = outer
    if shell.reading.probes > probes:
        status = Status.EXISTS
    return status.negated if pipeline.is_negated else status


def _group(shell: Shell, group: forms.Group) -> Status:
    if group.is_subshell:
        with shell.subshell():
            return shell.block(group.body)
    status = shell.block(group.body)
    return status.negated if group.is_negated else status


_FORMS: dict[type, Callable[[Interpreter, Any], Status]] = {
    forms.Command: Interpreter.command,
    forms.Unparsed: Interpreter.unparsed,
    forms.Opaque: lambda shell, opaque: shell.forget(opaque.names),
    forms.Redirected: _redirected,
    forms.Definition: _definition,
    forms.Pipeline: _pipeline,
    forms.Group: _group,
    forms.Assignment: assignments.assignment,
    forms.Declaration: assignments.declaration,
    forms.If: control.if_statement,
    forms.AndOr: control.and_or_list,
    forms.Case: control.case_statement,
    forms.For: loops.for_statement,
    forms.While: loops.while_statement,
    forms.Test: conditions.test_command,
}
