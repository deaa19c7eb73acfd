"""Checks values against each chart's `values.schema.json`. Importing this is slow."""

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft7Validator, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry

from applylint.model.regexes import matches
from applylint.paths import Json, Object, Path, entries, get, mapping, spell, text
from applylint.render.helm.staging import StagedChart
from applylint.source import decode
from applylint.unknown import holds_unknown


def violations(chart: StagedChart, values: Object, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each value that Helm refuses, and why. No reason quotes a value."""
    for error in _errors(chart.files.get("values.schema.json"), values):
        if not holds_unknown(error.instance):
            where: Path = (*path, *error.absolute_path)
            yield where, f"{f'`{spell(where)}`' if where else 'the values'} {_predicate(error)}"
    for name, subchart in chart.subcharts.items():
        if _is_surely_enabled(chart, name, values):
            yield from violations(
                subchart,
                mapping(values, name) | {"global": mapping(values, name, "global") | mapping(values, "global")},
                (*path, name),
            )


def _is_surely_enabled(chart: StagedChart, name: str, values: Object) -> bool:
    for entry in entries(chart.metadata, "dependencies"):
        if name in (text(entry, "alias"), text(entry, "name")) and (entry.get("condition") or entry.get("tags")):
            return get(values, *text(entry, "condition").split(",")[0].strip().split(".")) is True
    return True


def _errors(content: bytes | None, values: Object) -> list[Any]:
    if content is None:
        return []
    try:
        schema = json.loads(decode(content))
        validator = extend(validator_for(schema, Draft7Validator), _GUARDED)  # type: ignore[no-untyped-call]
        # An empty registry fetches nothing, so a remote reference ends the check.
        return list(validator(_without_dialects(schema), registry=Registry()).iter_errors(values))
    except Exception:  # The schema is untrusted input, and may be malformed in any way.
        return []


def _without_dialects(schema: Json) -> Json:
    """A `$schema` would have jsonschema switch to a validator without our guards."""
    if isinstance(schema, list):
        return [_without_dialects(entry) for entry in schema]
    if isinstance(schema, dict):
        return {name: _without_dialects(inner) for name, inner in schema.items() if name != "$schema"}
    return schema


def _predicate(error: Any) -> str:
    if error.validator == "required":
        return f"must have `{next(name for name in error.validator_value if name not in error.instance)}`"
    if error.validator == "type":
        return f"must be of type {error.validator_value}"
    if error.validator == "additionalProperties":
        return f"may not have `{error.message}`"
    return f"fails the schema's `{error.validator}`"


# Python's own regular expressions can hang on a stranger's pattern, so these keywords use RE2.


def _pattern(_validator: Any, pattern: str, value: Json, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and matches(pattern, value) is False:
        yield ValidationError("")


def _pattern_properties(validator: Any, patterns: Object, value: Json, _schema: Any) -> Iterator[ValidationError]:
    for pattern, inner in patterns.items():
        for name in mapping(value):
            if matches(pattern, name):
                yield from validator.descend(value[name], inner, path=name)


def _additional_properties(validator: Any, inner: Json, value: Json, schema: Object) -> Iterator[ValidationError]:
    patterns = mapping(schema, "patternProperties")
    for name in mapping(value).keys() - mapping(schema, "properties").keys():
        if all(matches(pattern, name) is False for pattern in patterns):
            yield from [ValidationError(name)] if inner is False else validator.descend(value[name], inner, path=name)


def _unchecked(*_: Any) -> tuple[()]:
    return ()


_GUARDED = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unchecked,
}
