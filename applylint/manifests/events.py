"""ruamel.yaml's parsers as sources of events. Composing with the C parser would crash on deep nesting."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from applylint.manifests.faults import YamlError

try:
    from _ruamel_yaml import CParser  # type: ignore[import-not-found, import-untyped, unused-ignore]
except ImportError:
    CParser = None

NextEvent: TypeAlias = Callable[[], Any]
T = TypeVar("T")

# The pure parser refuses a tab after a colon, which kubectl accepts.
_TAB_AFTER_COLON = r"(?m)^([ -]*[\w./\"'-]+:)( *\t[ \t]*)"
_INNER_COLON = r"""(?<![\s"'\[\]{},]):(?=[^\s,\[\]{}])"""
_REASONS = {
    "found character that cannot start any token": "a tab, `@`, `%` or a backtick cannot start a value or indent one",
    "mapping values are not allowed in this context": "a `: ` where none can be: check the indentation, or add quotes",
    "did not find expected key": "this line's indentation fits no key above it",
    "did not find expected '-' indicator": "this line's indentation fits no list above it",
    "could not find expected ':'": "a key lacks its `:`",
    "found unexpected end of stream": "a quote is never closed",
}


def consume(text: str, build: Callable[[NextEvent], T], *, slash_escape: bool = True) -> T:
    """Feed the text's events to `build`. kubectl lacks the `slash_escape`, `\\/`. Raises YamlError."""
    try:
        try:
            return build(_checked(_events(text), text) if not slash_escape and "\\/" in text else _events(text))
        except YAMLError as error:
            if getattr(error, "problem", "") != "found unexpected ':'":
                raise
        # The C parser refuses `[nginx:1.2]`, which kubectl accepts, so such colons get a stand-in.
        stand_in = next(sign for sign in map(chr, range(0xF0000, 0x10FFFE)) if sign not in text)
        next_event = _events(re.sub(_INNER_COLON, stand_in, text))
        return build(_restored(next_event if slash_escape else _checked(next_event, text), stand_in))
    except YAMLError as error:
        raise _translate(error, text) from None


def has_sound_syntax(content: bytes) -> bool:
    """Whether the C parser takes it. That makes no events, and so is several times quicker than reading it."""
    if CParser is None:
        return False
    try:
        CParser(content).raw_parse()
    except YAMLError:
        return False
    return True


def _events(text: str) -> NextEvent:
    next_event: NextEvent
    if CParser is not None:
        next_event = CParser(text).get_event
    else:
        spaced = re.sub(_TAB_AFTER_COLON, lambda match: match[1] + " " * len(match[2]), text)
        next_event = iter(YAML(typ="safe", pure=True).parse(spaced)).__next__
    return next_event


def _restored(next_event: NextEvent, stand_in: str) -> NextEvent:
    def restored() -> Any:
        if hasattr(event := next_event(), "value"):
            event.value = event.value.replace(stand_in, ":")
        return event

    return restored


def _checked(next_event: NextEvent, text: str) -> NextEvent:
    def checked() -> Any:
        if getattr(event := next_event(), "style", None) == '"':
            for escape in re.compile(r"\\.").finditer(text, event.start_mark.index, event.end_mark.index):
                if escape[0] == "\\/":
                    raise YamlError("kubectl knows no escape `\\/` in YAML; write `/`", escape.start())
        return event

    return checked


def _translate(error: Any, text: str) -> YamlError:
    if not hasattr(error, "problem_mark"):
        found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        if found and found[0] == "\0" and text.count("\0") > len(text) // 4:
            return YamlError("it looks like UTF-16 without a byte order mark, which kubectl cannot read", 0)
        return YamlError("control characters are not allowed", found.start() if found else 0)
    problem = error.problem or "the syntax is wrong"
    starts_earlier = problem in ("could not find expected ':'", "found unexpected end of stream") or (
        "flow" in (error.context or "") or "quoted" in (error.context or "")
    )
    mark = error.context_mark if starts_earlier and error.context_mark else error.problem_mark
    reason = _REASONS.get(problem) or re.sub(r",? but (found|got) .*", "", problem)
    return YamlError(reason, min(mark.index if mark else 0, max(len(text.rstrip()) - 1, 0)))
