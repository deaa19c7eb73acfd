"""Arithmetic is not worked out, but the variables that it sets must not keep their old values."""

import re

_CHANGE = (
    r"(?:\+\+|--)\s*([A-Za-z_]\w*)|"
    r"\b([A-Za-z_]\w*+)(?:\[[^\]]{0,80}\])?\s*(?:\+\+|--|(?:[-+*/%|&^]|<<|>>)?=(?!=))"
)


def set_by_arithmetic(text: str) -> tuple[str, ...]:
    """The variables that `(( TEXT ))` or `let TEXT` changes."""
    return tuple(before or after for before, after in re.findall(_CHANGE, text))
