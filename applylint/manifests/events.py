"""libyaml's parser, through PyYAML, as a source of events. Composing with it would crash on deep nesting."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from yaml import YAMLError
from yaml._yaml import CParser

from applylint.manifests.faults import TOO_DEEP, YamlError

NextEvent: TypeAlias = Callable[[], Any]
T = TypeVar("T")

_REASONS = {
    "found character that cannot start any token": "a tab, `@`, `%` or a backtick cannot start a value or indent one",
    "mapping values are not allowed in this context": "a `: ` where none can be: check the indentation, or add quotes",
    "did not find expected key": "this line's indentation fits no key above it",
    "did not find expected '-' indicator": "this line's indentation fits no list above it",
    "could not find expected ':'": "a key lacks its `:`",
    "found invalid Unicode character escape code": "YAML has no escapes for surrogates; use \\U and 8 digits",
    "found unexpected end of stream": "a quote is never closed",
}


def consume(text: str, build: Callable[[NextEvent], T], *, slash_escape: bool = True) -> T:
    """Feed the text's events to `build`. kubectl lacks the `slash_escape`, `\\/`. Raises YamlError."""
    try:
        next_event: NextEvent = CParser(text).get_event
        if not slash_escape and "\\/" in text:
            next_event = _without_slash_escapes(next_event, text)
        return build(next_event)
    except YAMLError as error:
        raise _translate(error, text) from None


def has_sound_syntax(content: bytes) -> bool:
    """Whether the parser takes it. That makes no events, and so is several times quicker than reading it."""
    try:
        CParser(content).raw_parse()
    except YAMLError:
        return False
    return True


def _without_slash_escapes(next_event: NextEvent, text: str) -> NextEvent:
    def checked() -> Any:
        if getattr(event := next_event(), "style", None) == '"':
            for escape in re.compile(r"\\.").finditer(text, event.start_mark.index, event.end_mark.index):
                if escape[0] == "\\/":
                    raise YamlError("kubectl knows no escape `\\/` in YAML; write `/`", escape.start())
        return event

    return checked


def within_flow(next_event: NextEvent) -> NextEvent:
    """The events inside `[]` or `{}`. kubectl's parser is an older libyaml's, which refuses `[http://a/b?c=1]`."""

    def checked() -> Any:
        event = next_event()
        if "?" in getattr(event, "value", "") and not event.style:
            raise YamlError("inside `[]` or `{}`, a value with `?` needs quotes", event.start_mark.index)
        return event

    return checked


def _translate(error: Any, text: str) -> YamlError:
    if not hasattr(error, "problem_mark"):
        found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        if found and found[0] == "\0" and text.count("\0") > len(text) // 4:
            return YamlError("it looks like UTF-16 without a byte order mark, which kubectl cannot read", 0)
        return YamlError("control characters are not allowed", found.start() if found else 0)
    problem = error.problem or "the syntax is wrong"
    if "nesting depth" in problem:
        return YamlError(TOO_DEEP, error.problem_mark.index, limit=True)
    starts_earlier = problem in ("could not find expected ':'", "found unexpected end of stream") or (
        "flow" in (error.context or "") or "quoted" in (error.context or "")
    )
    mark = error.context_mark if starts_earlier and error.context_mark else error.problem_mark
    reason = _REASONS.get(problem) or re.sub(r",? but (found|got) .*", "", problem)
    return YamlError(reason, min(mark.index if mark else 0, max(len(text.rstrip()) - 1, 0)))
