"""Turns the grammar's tree into the records of `forms.py`, a block at a time."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import zip_longest

from tree_sitter import Node

from applylint.discover.shell import forms
from applylint.discover.shell.arithmetic import set_by_arithmetic
from applylint.discover.shell.forms import Block, Form, Heredoc, Redirect, Span, Statement, Word
from applylint.discover.shell.idle import Acts
from applylint.discover.shell.script import Script
from applylint.discover.shell.syntax import Syntax
from applylint.discover.shell.unknowns import UNKNOWN
from applylint.discover.shell.word_parser import WordParser, literal, unquoted_text

_SIMPLE = re.compile(r"[\w./:=@%+,-]+")
_OPENING = re.compile(r"(\d*)(<<<|[<>&|]*)")
_ASSIGNED_NAME = re.compile(r"[^+=[]*")
_REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")
_LATER_CLAUSES = ("elif_clause", "else_clause")
# The statements whose status does not depend on what is in them.
_ALWAYS_LIKELY = ("if_statement", "case_statement", "for_statement", "while_statement")


def parse(script: Script) -> Block:
    key, parsed = ("shell", script.text), script.source.parsed
    if key not in parsed:
        syntax = Syntax(script.text)
        root = syntax.root
        parsed[key] = _Parser(syntax).block([root] if root.is_error else root.named_children)
    block: Block = parsed[key]
    return block


def _span(node: Node) -> Span:
    return node.start_byte, node.end_byte


def _named(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


class _Parser:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax, self._acts = syntax, Acts(syntax)
        # By their text, which most of a script's words share with others.
        self._words: dict[str, Word] = {}

    def block(self, nodes: Sequence[Node], redirects: Sequence[Node] = ()) -> Block:
        return Block(partial(self._statements, nodes, redirects))

    def _statements(self, nodes: Sequence[Node], redirects: Sequence[Node]) -> list[Statement]:
        nodes = [node for node in nodes if node.is_named and node.type != "comment"]
        statements = [self._statement(node, redirects) for node in nodes]
        for node, statement, following in zip_longest(nodes, statements, statements[1:]):
            is_status_unused = following is not None and "$?" not in following.text
            is_echo = statement.text.startswith("echo ") and node.type == "command"
            statement.may_be_passed_over = is_status_unused or is_echo or node.type in _ALWAYS_LIKELY
        return statements

    def _statement(self, node: Node, redirects: Sequence[Node] = (), outer: Node | None = None) -> Statement:
        """The grammar hangs `redirects` on a whole list or pipeline. An effect that ends with `outer` is none."""
        start, end = span = _span(node)
        last = max(end, redirects[-1].end_byte) if redirects else end
        effects = self._acts.between(start, last, outer.start_byte if outer else start)
        return Statement(span, self._syntax.of(node), effects, partial(self._form, node, redirects))

    def _form(self, node: Node, redirects: Sequence[Node]) -> Form:
        kind = node.type
        if kind == "redirected_statement":
            redirects = [*(child for child in node.children if child.type in _REDIRECTS), *redirects]
            if body := node.child_by_field_name("body"):
                return self._form(body, redirects)
            return forms.Redirected(forms.Opaque(), self._redirects(redirects))
        if passing_on := _TAKING_REDIRECTS.get(kind):
            return passing_on(self, node, redirects)
        if redirects:
            return forms.Redirected(self._form(node, ()), self._redirects(redirects))
        return _OTHERS[kind](self, node) if kind in _OTHERS else forms.Opaque()

    def _word(self, node: Node) -> Word:
        start, end = _span(node)
        written = self._syntax.text[start:end]
        if word := self._words.get(written):
            return word
        if _SIMPLE.fullmatch(written):
            word = literal(written)
        else:
            word = WordParser(self._syntax.text, start, end, partial(self._substitution_at, node)).word()
        # The commands of a substitution have places of their own.
        if "(" not in written and "`" not in written:
            self._words[written] = word
        return word

    def _all_words(self, nodes: Iterable[Node]) -> list[Word]:
        return list(map(self._word, nodes))

    def _substitution_at(self, word: Node, offset: int) -> tuple[Block, int] | None:
        opening = word.descendant_for_byte_range(offset, offset + 1)
        node = opening and opening.parent
        if not node or node.type not in ("command_substitution", "process_substitution"):
            return None
        return self.block(node.named_children), node.end_byte

    def _redirects(self, nodes: Sequence[Node]) -> list[Redirect | Heredoc]:
        return [redirect for redirect in map(self._redirect, nodes) if redirect]

    def _redirect(self, node: Node) -> Redirect | Heredoc | None:
        """None for one that touches neither the input nor the output."""
        opening = _OPENING.match(self._syntax.of(node))
        descriptor, operator = opening.groups() if opening else ("", "")
        if body := self._syntax.heredocs.get(node.start_byte + len(descriptor)):
            text = self._syntax.text[body.start : body.end]
            text = re.sub(r"(?m)^\t+", "", text) if body.strips_tabs else text
            return Heredoc(literal(text) if body.quoted else unquoted_text(text, keeps_lines=True), body.start)
        is_input = operator in ("<", "<<<")
        if node.type == "heredoc_redirect" or not (is_input or descriptor in ("", "1")):
            return None
        if not (target := next((child for child in node.named_children if child.type != "file_descriptor"), None)):
            return None
        word = literal("/dev/null") if operator == ">&" else self._word(target)
        return Redirect(operator if is_input else ">>" if ">>" in operator else ">", word, _span(target))

    def command(self, node: Node, later_redirects: Sequence[Node]) -> Form:
        redirects, settings, written = [], [], []
        for child in node.children:
            if (kind := child.type) in _REDIRECTS:
                redirects.append(child)
            elif kind == "variable_assignment":
                settings.append(self.assignment(child))
            elif kind != "comment":
                written.append(child)
        redirects += later_redirects
        # Arguments after a redirect are parsed as further targets of it.
        written += [word for redirect in redirects for word in redirect.children_by_field_name("destination")[1:]]
        span = (written[0].start_byte, written[-1].end_byte) if written else _span(node)
        flawed = self.unparsed(node) if node.has_error else None
        return forms.Command(settings, self._all_words(written), self._redirects(redirects), span, flawed)

    def lone_redirect(self, node: Node, redirects: Sequence[Node]) -> Form:
        """As in `$(<file)`."""
        return forms.Command([], [literal("cat")], self._redirects([node, *redirects]), _span(node))

    def pipeline(self, node: Node, redirects: Sequence[Node]) -> Form:
        *feeders, last = _named(node)
        members = [*map(self._statement, feeders), self._statement(last, redirects)]
        # The grammar hangs a `!` on the first command, but it negates the whole pipeline.
        return forms.Pipeline(members, is_negated=bool(feeders) and feeders[0].type == "negated_command")

    def and_or(self, node: Node, redirects: Sequence[Node]) -> Form:
        links = []
        while node.type == "list":
            node, *middle, right = node.children
            links.append((any(child.type == "&&" for child in middle), self._statement(right, redirects)))
            redirects = ()
        return forms.AndOr(self._statement(node), links[::-1])

    def negation(self, node: Node, redirects: Sequence[Node]) -> Form:
        return forms.Group(self.block(node.named_children, redirects), is_negated=True)

    def unparsed(self, node: Node) -> forms.Unparsed:
        return forms.Unparsed(self._syntax.of(node), node.start_byte)

    def assignment(self, node: Node) -> forms.Assignment:
        text, value = self._syntax.of(node), node.child_by_field_name("value")
        end = found.end() if (found := _ASSIGNED_NAME.match(text)) else 0
        words: Word | list[Word] = literal("")
        if value:
            words = self._all_words(_named(value)) if value.type == "array" else self._word(value)
        return forms.Assignment(text[:end], words, text.startswith("+", end), text.startswith("[", end))

    def declaration(self, node: Node) -> Form:
        operands = [
            self.assignment(child) if child.type == "variable_assignment" else self._word(child)
            for child in node.named_children
        ]
        return forms.Declaration(node.children[0].type, operands)

    def definition(self, node: Node) -> Form:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if not name or not body:
            return forms.Group(self.block([]))
        # A function's own variables and its `return` end with the call.
        return forms.Definition(self._syntax.of(name), self._statement(body, outer=node))

    def group(self, node: Node) -> Form:
        """The grammar gives arithmetic in `(( … ))` the type of `{ …; }`."""
        if node.children[0].type == "((":
            return forms.Opaque(set_by_arithmetic(self._syntax.of(node)))
        return forms.Group(self.block(node.named_children), is_subshell=node.type == "subshell")

    def if_statement(self, node: Node) -> Form:
        later = (child for child in node.children if child.type in _LATER_CLAUSES)
        return forms.If(list(map(self._clause, [node, *later])))

    def _clause(self, node: Node) -> forms.Clause:
        children = [child for child in node.children if child.type not in _LATER_CLAUSES]
        then = next((position for position, child in enumerate(children) if child.type == "then"), 0)
        condition = self.block(children[:then]) if then else None
        is_negated = then > 0 and children[1].type == "negated_command"
        start, end = children[then].start_byte, children[-1].end_byte
        effects = self._acts.between(start, end, start)
        return forms.Clause(condition, is_negated, self.block(children[then:]), effects, _span(node))

    def case(self, node: Node) -> Form:
        subject, items = node.child_by_field_name("value"), []
        for item in node.named_children:
            if item.type == "case_item":
                patterns = self._all_words(item.children_by_field_name("value"))
                items.append((patterns, self.block(item.named_children[len(patterns) :])))
        return forms.Case(self._word(subject) if subject else literal(UNKNOWN), items, _span(node))

    def for_loop(self, node: Node) -> Form:
        variable, values = node.child_by_field_name("variable"), None
        if node.children[0].type == "select":
            values = [literal(UNKNOWN)]
        elif any(child.type == "in" for child in node.children):
            values = self._all_words(node.children_by_field_name("value"))
        return forms.For(self._syntax.of(variable) if variable else "", values, self._body(node), self._syntax.of(node))

    def while_loop(self, node: Node) -> Form:
        condition = self.block(node.children_by_field_name("condition"))
        return forms.While(
            node.children[0].type != "while", condition, self._body(node), _span(node), self._syntax.of(node)
        )

    def _body(self, loop: Node) -> Block:
        body = loop.child_by_field_name("body")
        return self.block(body.named_children if body else [])

    def test(self, node: Node) -> Form:
        terms, pending = [], node.children[-2:0:-1]
        while pending:
            if (child := pending.pop()).type.endswith("_expression"):
                pending += reversed(child.children)
            else:
                terms.append(self._word(child))
        return forms.Test(terms, node.children[0].type == "((", "$?" in self._syntax.of(node))


# These give the redirects to their last command.
_TAKING_REDIRECTS: dict[str, Callable[[_Parser, Node, Sequence[Node]], Form]] = {
    "command": _Parser.command,
    "file_redirect": _Parser.lone_redirect,
    "pipeline": _Parser.pipeline,
    "list": _Parser.and_or,
    "negated_command": _Parser.negation,
}
_OTHERS: dict[str, Callable[[_Parser, Node], Form]] = {
    "ERROR": _Parser.unparsed,
    "variable_assignment": _Parser.assignment,
    "variable_assignments": _Parser.group,
    "declaration_command": _Parser.declaration,
    "unset_command": _Parser.declaration,
    "function_definition": _Parser.definition,
    "subshell": _Parser.group,
    "compound_statement": _Parser.group,
    "if_statement": _Parser.if_statement,
    "case_statement": _Parser.case,
    "for_statement": _Parser.for_loop,
    "c_style_for_statement": _Parser.for_loop,
    "while_statement": _Parser.while_loop,
    "test_command": _Parser.test,
}
