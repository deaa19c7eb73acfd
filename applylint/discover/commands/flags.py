"""Splits a command's arguments into flags and operands, as Go's pflag and getopt do."""

from collections.abc import Container, Mapping, Sequence

from applylint.discover.commands.values import assumed, general


class Flags:
    """`short` gives the long name of each letter. Only the flags in `valued` take the next word as their value."""

    def __init__(self, arguments: Sequence[str], short: Mapping[str, str], valued: Container[str]) -> None:
        self.operands: list[str] = []
        # What follows `--`.
        self.rest: list[str] = []
        self.values: dict[str, list[str]] = {}
        words = iter(arguments)
        for word in words:
            if word == "--":
                self.rest = list(words)
            elif word.startswith("--"):
                name, equals, _ = word[2:].partition("=")
                name, value = name.replace("_", "-"), _tail(word, len(name) + 3)
                self._add(name, value if equals else next(words, "") if name in valued else "true")
            elif word.startswith("-") and word != "-":
                for end, letter in enumerate(word[1:], 2):
                    name, joined = short.get(letter, letter), word[end : end + 1] == "="
                    if name in valued or joined:
                        self._add(name, _tail(word, end + joined) if word[end:] else next(words, ""))
                        break
                    self._add(name, "true")
            else:
                self.operands.append(word)

    def _add(self, name: str, value: str) -> None:
        self.values.setdefault(name, []).append(value)

    def get(self, name: str, default: str = "") -> str:
        return self.values.get(name, [default])[-1]

    def each(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def listed(self, name: str) -> list[str]:
        """The values of a flag that also takes several between commas."""
        return [part for value in self.each(name) for part in (value.split(",") if "," in value else [value])]

    def on(self, name: str) -> bool:
        return self.get(name).lower() in ("true", "t", "1")


def _tail(word: str, start: int) -> str:
    wider = general(word)
    return assumed(word[start:], wider[start:]) if wider != word and wider[:start] == word[:start] else word[start:]
