"""Finds the names for which a word may be a slip, without comparing it with every one."""

from bisect import bisect_left
from collections.abc import Iterable

# On each side of a word, in each of the two orders.
_NEIGHBOURS = 10


class Spellings:
    """A slip leaves the start or the end of a name intact. So it sorts beside that name, forwards or backwards."""

    def __init__(self, names: Iterable[str]) -> None:
        self._positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
        self._by_start = sorted(self._positions, key=str.lower)
        self._by_end = sorted(self._positions, key=_backwards)

    def around(self, word: str) -> list[str]:
        """The names that are worth comparing, in their first order."""
        if len(self._positions) <= 4 * _NEIGHBOURS:
            return list(self._positions)
        found = set()
        for names, key in ((self._by_start, str.lower), (self._by_end, _backwards)):
            middle = bisect_left(names, key(word), key=key)
            found.update(names[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS])
        return sorted(found, key=self._positions.__getitem__)


def _backwards(name: str) -> str:
    return name.lower()[::-1]
