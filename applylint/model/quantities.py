"""Quantities such as `500m` and `1.5Gi`: their amounts, and the spelling that the server stores."""

import re
from functools import lru_cache
from typing import NamedTuple

from applylint.paths import Json

_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_SYNTAX = r"([+-]?)([0-9]{0,99})(?:\.([0-9]{0,99}))?([KMGTPE]i|[numkMGTPE]?|[eE][+-]?[0-9]{1,3})"
_ONE = 10**9


def _written(value: Json) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip() if type(value) in (str, int, float) else ""


class _Parsed(NamedTuple):
    billionths: int
    suffix: str
    # The server takes the spelling for canonical, and stores it as it is.
    canonical: bool


@lru_cache(maxsize=4096)
def _parse(written: str) -> _Parsed | None:
    match = re.fullmatch(_SYNTAX, written) if written else None
    if not match:
        return None
    sign, whole, fraction, suffix = match.groups("")
    digits = (whole.lstrip("0") or "0") + fraction
    if suffix.endswith("i"):
        amount, scale = int(digits) * 1024 ** _BINARY.index(suffix), -len(fraction)
        kept = not fraction and int(digits) % 8 != 0 and len(digits) + 3 * _BINARY.index(suffix) < 15
    else:
        exponent = _DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])
        amount, scale = int(digits), exponent - len(fraction)
        kept = scale % 3 == 0 and scale >= -9 and len(digits) <= 18 and digits[0] != "0" and not digits.endswith("000")
    # Anything finer than a billionth is rounded up.
    amount = amount * 10 ** (scale + 9) if scale >= -9 else -(-amount // 10 ** (-9 - scale))
    if suffix.endswith("i"):
        amount = min(amount, (2**63 - 1) * _ONE)
    return _Parsed(-amount if sign == "-" else amount, suffix, kept)


def parse_quantity(value: Json) -> int | None:
    """The amount in billionths, so that it compares exactly. None where the value is no quantity."""
    parsed = _parse(_written(value))
    return parsed.billionths if parsed else None


def canonical_quantity(value: Json, whole_millis: bool = False) -> Json:
    """The server's spelling, or the value itself if it is no quantity. Resource lists round up to `whole_millis`."""
    written = _written(value)
    parsed = _parse(written)
    if not parsed:
        return value
    amount, suffix, kept = parsed
    sign, amount = "-" if amount < 0 else "", abs(amount)
    if whole_millis and amount % 10**6:
        amount += -amount % 10**6
    elif kept:
        return written
    if not amount:
        return "0"
    if suffix.endswith("i") and amount >= 1024 * _ONE and not amount % _ONE:
        amount, power = amount // _ONE, 0
        while not amount % 1024:
            amount, power = amount // 1024, power + 1
        return f"{sign}{amount}{_BINARY[power]}"
    scale = -9
    while not amount % 1000:
        amount, scale = amount // 1000, scale + 3
    if suffix in _DECIMAL or suffix in _BINARY:
        return f"{sign}{amount}" + next((name for name, exponent in _DECIMAL.items() if exponent == scale), "")
    return f"{sign}{amount}" + (f"e{scale}" if scale else "")
