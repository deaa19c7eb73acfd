"""Deploys and rules share objects, so a view hands out copies. What one rule does to them reaches no other."""

from applylint.paths import Json


def copied(value: Json) -> Json:
    if type(value) is dict:
        return {name: copied(inner) for name, inner in value.items()}
    return [copied(entry) for entry in value] if type(value) is list else value


def copied_together(value: Json, copies: dict[int, Json]) -> Json:
    """For versions of an object that share most of their parts, and whose copies may too. `copies` is by id."""
    if type(value) is not dict and type(value) is not list:
        return value
    if id(value) not in copies:
        if type(value) is dict:
            copies[id(value)] = {name: copied_together(inner, copies) for name, inner in value.items()}
        else:
            copies[id(value)] = [copied_together(entry, copies) for entry in value]
    return copies[id(value)]


class ReadOnly:
    """A view's attributes are set once, through `vars`. Frozen dataclasses would add a tenth to the start-up."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a rule cannot set `{name}`: views are read-only")
