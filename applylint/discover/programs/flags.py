"""Splits a command's arguments into flags and operands, as Go's pflag and getopt do."""

from collections.abc import Container, Iterator, Mapping, Sequence

from applylint.discover.shell.values import assumed, general


class Flags:
    """`short` gives the long name of each letter. Only the flags in `valued` take the next word as their value."""

    def __init__(self, arguments: Sequence[str], short: Mapping[str, str], valued: Container[str]) -> None:
        self._short, self._valued = short, valued
        self.operands: list[str] = []
        # What follows `--`.
        self.rest: list[str] = []
        self.values: dict[str, list[str]] = {}
        words = iter(arguments)
        for word in words:
            if word == "--":
                self.rest = list(words)
            elif word.startswith("--"):
                self._read_long(word, words)
            elif word.startswith("-") and word != "-":
                self._read_letters(word, words)
            else:
                self.operands.append(word)

    def _read_long(self, word: str, following: Iterator[str]) -> None:
        flag, equals, _ = word.partition("=")
        name = flag.removeprefix("--").replace("_", "-")
        if equals:
            self._add(name, _tail(word, len(flag) + 1))
        else:
            self._add(name, next(following, "") if name in self._valued else "true")

    def _read_letters(self, word: str, following: Iterator[str]) -> None:
        for end, letter in enumerate(word[1:], 2):
            name = self._short.get(letter, letter)
            if word.startswith("=", end):
                self._add(name, _tail(word, end + 1))
                return
            if name in self._valued:
                self._add(name, _tail(word, end) if word[end:] else next(following, ""))
                return
            self._add(name, "true")

    def _add(self, name: str, value: str) -> None:
        self.values.setdefault(name, []).append(value)

    def get(self, name: str, default: str = "") -> str:
        """The flag's last value."""
        return self.values.get(name, [default])[-1]

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def listed(self, name: str) -> list[str]:
        """The values of a flag that also takes several between commas."""
        parts: list[str] = []
        for value in self.all(name):
            # Splitting would lose the default that a value rests on.
            parts += value.split(",") if "," in value else [value]
        return parts

    def on(self, name: str) -> bool:
        return self.get(name).lower() in ("true", "t", "1")


def _tail(word: str, start: int) -> str:
    """The end of a word, with the default that it rests on."""
    wider = general(word)
    if wider != word and wider[:start] == word[:start]:
        return assumed(word[start:], wider[start:])
    return word[start:]
