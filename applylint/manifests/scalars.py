"""What an unquoted scalar means. kubectl reads YAML 1.1 and passes it through JSON; kustomize is nearer to 1.2."""

import math
import re
import struct
from base64 import b64decode
from functools import lru_cache
from typing import Literal, TypeAlias

from applylint.paths import Json

# Kustomize reads objects in its own way. Its `settings` (kustomizations, JSON patches) have kubectl's scalars.
Dialect: TypeAlias = Literal["kubectl", "kustomize", "settings"]


def _spellings(value: Json, *words: str) -> dict[str, Json]:
    return {spelling: value for word in words for spelling in (word, word.title(), word.upper())}


_COMMON = _spellings(None, "", "~", "null") | _spellings(True, "true") | _spellings(False, "false")
WORDS: dict[Dialect, dict[str, Json]] = {
    "kubectl": _COMMON | _spellings(True, "y", "yes", "on") | _spellings(False, "n", "no", "off"),
    "kustomize": _COMMON,
}
WORDS["settings"] = WORDS["kubectl"]
NUMBER_STARTS = frozenset("0123456789+-.")
# With those of `.inf` and `.nan`. Quantities such as `100m` and `64Mi` end otherwise.
_NUMBER_ENDS = frozenset("0123456789abcdefABCDEF._nN")
# Nearly every number is one of these.
_SMALL_DECIMAL = re.compile(r"[1-9][0-9]{0,17}")
_INTEGER = re.compile(r"([-+]?)(?:0[xX]([0-9a-fA-F]+)|0[bB]([01]+)|0[oO]?([0-7]+)|(0|[1-9][0-9]*))")
_RADIXES = {2: 16, 3: 2, 4: 8, 5: 10}
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_TAG_PREFIX = "tag:yaml.org,2002:"
_TAG_TYPES: dict[str, tuple[type, ...]] = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}


def plain(text: str, dialect: Dialect) -> Json:
    """The value of an unquoted scalar. Raises ValueError for one that JSON cannot hold."""
    if text in WORDS[dialect]:
        return WORDS[dialect][text]
    return number(text) if text[0] in NUMBER_STARTS else text


@lru_cache(maxsize=1024)
def number(text: str) -> Json:
    """The number that the text spells, or else the text."""
    if text[-1] not in _NUMBER_ENDS:
        return text
    if _SMALL_DECIMAL.fullmatch(text):
        return int(text)
    digits = text.replace("_", "")
    if len(digits) <= 66 and (match := _INTEGER.fullmatch(digits)) and match.lastindex:
        value = int(match[1] + match[match.lastindex], _RADIXES[match.lastindex])
        if -(2**63) <= value < 2**64:
            return value if value < 2**63 else float(value)
    if _FLOAT.fullmatch(digits):
        return whole(real) if math.isfinite(real := float(digits)) else text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError("JSON has no infinity or NaN; quote the value")
    return text


def whole(value: float) -> int | float:
    """JSON forgets that `2.0` was written as a float."""
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def tagged(text: str, tag: str, dialect: Dialect) -> Json:
    """The value of a scalar with a tag. An unknown tag is dropped and leaves a string."""
    name = tag.removeprefix(_TAG_PREFIX)
    if name == "binary":
        return b64decode(text).decode(errors="replace")
    if name not in _TAG_TYPES:
        return text
    if type(value := plain(text, dialect)) not in _TAG_TYPES[name]:
        raise ValueError(f"the value is no !!{name}")
    return value


def key_text(value: Json) -> str:
    """JSON's keys are strings, so `on:` becomes `true` and `0644:` becomes `420`."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        if abs(value) > 3.4e38:
            return ".inf" if value > 0 else "-.inf"
        single = struct.pack("f", value)
        return next(text for size in range(1, 18) if struct.pack("f", float(text := f"{value:.{size}g}")) == single)
    raise ValueError("a key must be a string, a number or a boolean")
