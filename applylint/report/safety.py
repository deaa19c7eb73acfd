"""Keeps users' text from acting on a terminal or a CI log, and Secrets' values out of source excerpts."""

import re

from applylint.discover.masking import mask
from applylint.model import MASK
from applylint.source import Source

# GitHub's runner obeys `##[` anywhere, and `::` at the start of a line.
_ACTIVE = "[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]|(?<=##)\\[|(?<![^ ])::(?=[a-z])"
_SECRET_SIGN = (
    r"""(?i)\bkind\W{0,20}(?:Sealed)?Secret(?:s|List|Generator)?\b|\bkind\W{0,20}Config\b|secre?t?Gen|"""
    r"""(?<![\w.-])stringData\b|path["']?\s*:\s*["']?/data\b"""
)
# With these, it is a Secret whose `kind` is missing or misspelt, unless it is evidently something else.
_DATA_SIGN = r"""(?m)(?:^|[{,])[ \t]*+(?:- )?["']?(?:data|literals)["']?(?:[ \t]*:|\r?$)"""
_OTHER_SIGN = r"""(?i)kind\W{1,9}configmap|configMapGenerator|apiVersion\W{1,9}(?!kustomize)[\w.]+/"""
_HARMLESS_LINE = (
    r"(?:apiVersion: v1|kind: \w*Secret\w*|type: (?:Opaque|kubernetes\.io/[\w-]+)|immutable: true)\s*|---\s*|"
    r"\s*#\s*applylint:.*|\s*(?:metadata|data|stringData):\s*"
)
_KEY = r"""[ \t]*(?:- )?["']?[\w./-]+["']?:(?=\s|$)"""


def plain(text: str) -> str:
    """The text on one line, with control characters spelled out."""
    if text.isprintable() and "##[" not in text and "::" not in text:
        return text
    return re.sub(_ACTIVE, lambda match: f"\\{match[0]}" if match[0].isprintable() else ascii(match[0])[1:-1], text)


def holds_secret(source: Source, offset: int) -> bool:
    """Whether the document around this offset may hold a Secret's values."""
    start, end = source.document_span(offset)
    # One document may have a thousand findings.
    if (key := (holds_secret, start, end)) not in source.parsed:
        spans = {start, _start_of_object(source, start, end)}
        source.parsed[key] = any(_may_be_secret(source.text[first:end].replace("\0", "")) for first in spans)
    return bool(source.parsed[key])


def _start_of_object(source: Source, start: int, end: int) -> int:
    """A `---` within a value, as of a PEM key, leaves the rest of the value in a document of its own."""
    kind = max(source.text.rfind(spelling, 0, end) for spelling in ("kind:", 'kind"', "kind ", "kind'"))
    start = min(start, source.document_span(max(kind, 0))[0])
    # The rest of a block may have a `kind` too, but hardly an `apiVersion` at the start of a line.
    earlier, _ = source.document_span(source.text.rfind("\napiVersion", 0, end) + 1)
    return earlier if re.compile(r":\s+[|>]").search(source.text, earlier, start) else start


def _may_be_secret(document: str) -> bool:
    if re.search(_SECRET_SIGN, document):
        return True
    # A chart's values have no `kind`, and say by a key what their data is for.
    is_for_config_map = "kind:" not in document and re.search(r"(?im)^[^#\n]*configmap", document)
    return bool(re.search(_DATA_SIGN, document)) and not (is_for_config_map or re.search(_OTHER_SIGN, document))


def safe_line(source: Source, line: int, *, secret: bool = False, broken: bool = False) -> str | None:
    """A source line that may be shown, with any value masked, or None. In `broken` text a key may be a value."""
    content = source.line_text(line)
    if content.strip() in source.secrets:
        return None
    if any(value in content for value in source.secrets):
        secret, broken = True, broken or "{" in content
    if not secret and not holds_secret(source, source.line_starts[line - 1]):
        return mask(content) if "-" in content or "=" in content else content
    if re.fullmatch(_HARMLESS_LINE, content):
        return content
    if "kubectl " in content and not source.path.endswith((".yaml", ".yml", ".json")) and "Secret" not in content:
        return mask(content)
    if broken or line in _inner_lines(source) or (key := re.match(_KEY, content)) is None:
        return None
    return key[0] + (f" {MASK}" if content[key.end() :].strip() else "")


def _inner_lines(source: Source) -> set[int]:
    """The lines that may lie inside a value, and only look like keys."""
    if _inner_lines not in source.parsed:
        inner: set[int] = set()
        # Each line that the next may lie under: its depth, and whether it or one above it has begun a value.
        above: list[tuple[int, bool]] = []
        is_quoted = False
        for number in range(1, len(source.line_starts) + 1):
            if not (content := source.line_text(number)).strip():
                continue
            depth = len(content) - len(content.lstrip())
            while above and above[-1][0] >= depth:
                above.pop()
            if (is_inner := bool(above) and above[-1][1]) or is_quoted:
                inner.add(number)
            has_value = re.search(r":\s+[^\s#]", content) and not re.match(r"\s*- [^|>]*$", content)
            above.append((depth, is_inner or bool(has_value)))
            is_quoted |= re.search(r""":\s+(?:"[^"]*|'[^']*)$""", content) is not None
            if content.startswith("---"):
                above, is_quoted = [], False
        source.parsed[_inner_lines] = inner
    lines: set[int] = source.parsed[_inner_lines]
    return lines
