"""The syntax of names, labels and other short values."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from applylint.paths import Json
from applylint.unknown import is_unknown

# What is wrong with a value, as the words that follow the field's name, or None.
Format: TypeAlias = Callable[[Json], str | None]

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"


def _syntax(pattern: str, limit: int, description: str) -> Format:
    @lru_cache(maxsize=4096)
    def complaint(value: str) -> str | None:
        if len(value) > limit:
            return f"is longer than {limit} characters"
        return None if re.fullmatch(pattern, value, re.ASCII) else f"must be {description}, which {value!r} is not"

    # An Unknown must not reach the cache, which would take it for an equal plain string.
    return lambda value: complaint(value) if type(value) is str else None


def between(low: int, high: int | None = None) -> Format:
    complaint = f"must be at least {low}" if high is None else f"must be between {low} and {high}"
    top = 2**63 if high is None else high
    return lambda value: complaint if type(value) in (int, float) and not low <= value <= top else None


def one_of(*words: str) -> Format:
    complaint = f"must be {' or '.join(words)}"
    return lambda value: None if not isinstance(value, str) or value in words or is_unknown(value) else complaint


DNS_LABEL = _syntax(_LABEL, 63, "lower-case letters and digits, with `-` only inside")
SERVICE_NAME = _syntax(
    rf"(?=[a-z]){_LABEL}", 63, "a lower-case letter and then letters and digits, with `-` only inside"
)
SUBDOMAIN = _syntax(_SUBDOMAIN, 253, "lower-case letters and digits, with `-` and `.` only inside")
HOST = _syntax(rf"(?:\*\.)?{_SUBDOMAIN}", 253, "a lower-case host name, perhaps after `*.`")
EXTERNAL_NAME = _syntax(rf"{_SUBDOMAIN}\.?", 254, "a lower-case host name")
CRON_JOB_NAME = _syntax(_SUBDOMAIN, 52, "lower-case letters and digits, with `-` and `.` only inside")
PATH_SEGMENT = _syntax(r"(?!\.\.?$)[^/%]*", 2**20, "free of `/` and `%`")
LABEL_KEY = _syntax(
    rf"(?:{_SUBDOMAIN}/)?{_WORD}", 317, "a name of up to 63 letters, digits, `-`, `_` and `.`, perhaps after `domain/`"
)
LABEL_VALUE = _syntax(rf"(?:{_WORD})?", 63, "letters and digits, with `-`, `_` and `.` only inside")
DATA_KEY = _syntax(r"(?!\.$|\.\.)[-\w.]+", 253, "letters, digits, `-`, `_` and `.`")
ENV_NAME = _syntax(r"[ -<>-~]+", 2**20, "printable ASCII without `=`")
HEADER_NAME = _syntax(r"[-A-Za-z0-9]+", 2**20, "letters, digits and `-`")
PORT_NAME = _syntax(
    rf"(?=.*[a-z])(?!.*--){_LABEL}", 15, "a port's name: lower-case letters and digits, with single `-` only inside"
)
RELATIVE_PATH = _syntax(r"(?s)(?!/)(?!(?:.*/)?\.\.(?:/|$)).*", 2**20, "a relative path without `..`")
RESOURCE_NAME = _syntax(
    r"cpu|memory|ephemeral-storage|hugepages-.+|.+/.+",
    317,
    "cpu, memory, ephemeral-storage, hugepages-* or domain/name",
)
ABSOLUTE_PATH = _syntax(r"(?s)/.*", 2**20, "an absolute path")
WEBHOOK_NAME = _syntax(rf"{_LABEL}(?:\.{_LABEL}){{2,}}", 253, "a lower-case domain name of at least three parts")
POD_FIELD = _syntax(
    r"metadata\.(?:name|namespace|uid|(?:labels|annotations)(?:\['.+'\])?)|spec\.(?:nodeName|host|serviceAccountName)"
    r"|status\.(?:hostIP|podIP)s?",
    2**20,
    "a field that a pod can be told, such as metadata.name",
)
_PERCENT = _syntax(r"[0-9]+%", 2**20, "a number or a percentage")
PORT = between(1, 65535)
COUNT = between(0)
POSITIVE = between(1)
FILE_MODE = between(0, 0o777)
USER_ID = between(0, 2**31 - 1)


def port_or_name(value: Json) -> str | None:
    return PORT_NAME(value) or PORT(value)


def count_or_percent(value: Json) -> str | None:
    return _PERCENT(value) or COUNT(value)


def share(value: Json) -> str | None:
    """A count, or a percentage of at most 100."""
    digits = value[:-1].lstrip("0") if isinstance(value, str) else ""
    too_much = digits.isdecimal() and len(digits) > 2 and digits != "100"
    return count_or_percent(value) or ("cannot pass 100%" if too_much else None)


def cidr(value: Json) -> str | None:
    if not isinstance(value, str) or is_unknown(value):
        return None
    address, _, bits = value.strip().partition("/")
    widest = 128 if ":" in address else 32
    fits = not ip_address(address) and bits.isdecimal() and len(bits) < 9 and int(bits) <= widest
    return None if fits else f"must be a range such as 10.0.0.0/8, which {value!r} is not"


def ip_address(value: Json) -> str | None:
    if not isinstance(value, str) or is_unknown(value) or re.fullmatch(r"[0-9a-fA-F.]*:[0-9a-fA-F:.]+", value):
        return None
    fits = re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){3}", value) and all(int(part) < 256 for part in value.split("."))
    return None if fits else f"must be an IP address, which {value!r} is not"


def schedule(value: Json) -> str | None:
    if not isinstance(value, str) or is_unknown(value) or value.startswith("@") or "TZ=" in value:
        return None
    parts = value.split()
    if len(parts) != 5:
        return f"must have 5 fields, and has {len(parts)}"
    for part, (low, high) in zip(parts, ((0, 59), (0, 23), (1, 31), (1, 12), (0, 6)), strict=True):
        numbers = re.findall(r"(?<![/0-9])[0-9]{1,9}", part)
        if not part.startswith(("*", "?")) and any(not low <= int(number) <= high for number in numbers):
            return f"has {part!r} where numbers run from {low} to {high}"
    return None
