"""Finds the names for which a word may be a slip, without comparing it with every one."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from applylint.grouping import grouped

# Up to this many names are all compared.
_FEW = 40
# On each side of a word, in each of the two orders.
_NEIGHBOURS = 10


class Spellings:
    def __init__(self, names: Iterable[str]) -> None:
        self._positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
        self._by_start = sorted(self._positions, key=str.lower)
        self._by_end = sorted(self._positions, key=_backwards)

    def around(self, word: str) -> list[str]:
        """The names that are worth comparing, in their first order. Any that is one typo away is among them."""
        if len(self._positions) <= _FEW:
            return list(self._positions)
        found = {name for shortened in _shortenings(word) for name in self._by_shortening.get(shortened, ())[:_FEW]}
        # One with a word more or less mostly sorts beside it, forwards or backwards.
        for names, key in ((self._by_start, str.lower), (self._by_end, _backwards)):
            middle = bisect_left(names, key(word), key=key)
            found.update(names[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS])
        return sorted(found, key=self._positions.__getitem__)

    @cached_property
    def _by_shortening(self) -> dict[str, list[str]]:
        return grouped((shortened, name) for name in self._positions for shortened in _shortenings(name))


def _shortenings(name: str) -> set[str]:
    """It, and it less any one letter. Two names share one of these if a letter is lost, added, wrong or swapped."""
    name = name.lower()[:253]
    return {name[:position] + name[position + 1 :] for position in range(len(name) + 1)}


def _backwards(name: str) -> str:
    return name.lower()[::-1]
