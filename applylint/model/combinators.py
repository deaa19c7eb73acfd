"""The keywords of a CRD's schema that combine others, checked by jsonschema. Importing this is slow."""

from typing import Any

from jsonschema import Draft4Validator, ValidationError
from jsonschema.validators import extend

from applylint.model.regexes import matches
from applylint.paths import Json, Object

_COMPLAINTS = {
    "oneOf": "must fit exactly one of its schema's alternatives",
    "anyOf": "fits none of its schema's alternatives",
    "not": "has what its schema rules out",
}


class _UnsureError(Exception):
    """Inside `not` or `oneOf`, guessing either way could refuse a valid object."""


def _pattern(_validator: Any, pattern: str, value: Json, _schema: Any) -> list[ValidationError]:
    if not isinstance(value, str):
        return []
    if (found := matches(pattern, value)) is None:
        raise _UnsureError
    return [] if found else [ValidationError("")]


def _unsure(*_: Any) -> list[ValidationError]:
    raise _UnsureError


# A reference would be fetched, and Python's own patterns can hang.
_Validator = extend(  # type: ignore[no-untyped-call]
    Draft4Validator,
    {"pattern": _pattern} | dict.fromkeys(("$ref", "format", "patternProperties", "additionalProperties"), _unsure),
)


def complaint(value: Json, keywords: Object) -> str | None:
    """Why the value fails these keywords. The answer never quotes the value."""
    # A `$schema` would have jsonschema switch to a validator without our guards.
    if "$schema" in str(keywords):
        return None
    try:
        error = next(_Validator(keywords).iter_errors(value), None)
    except Exception:  # The schema is untrusted input, and may be malformed in any way.
        return None
    return None if error is None else _COMPLAINTS.get(error.validator, f"fails its schema's `{error.validator}`")
