"""Small helpers for messages."""

from collections.abc import Iterable


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 pod`, `2 pods`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 4) -> str:
    """`a, b and c`, or `a, b, c, d and 5 more`."""
    words = list(dict.fromkeys(map(str, items)))
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that was most likely meant."""
    from difflib import get_close_matches

    lowered = {choice.lower(): choice for choice in choices}
    return next((lowered[match] for match in get_close_matches(word.lower()[:100], lowered, 1, cutoff)), None)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    return f"; did you mean `{found}`?" if (found := nearest(word, choices, 0.4)) else ""
