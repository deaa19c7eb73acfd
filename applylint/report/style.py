"""Colour and wrapping."""

import re
from typing import NamedTuple

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33", "blue": "1;34", "cyan": "1;36"}
SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
WIDEST = 110


class Style(NamedTuple):
    coloured: bool = False
    width: int = WIDEST

    def __call__(self, text: str, colour: str) -> str:
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if self.coloured and text else text

    def wrap(self, text: str, indent: int) -> str:
        """Break a paragraph between words, but never inside a command that someone will copy."""
        lines = [""]
        for word in re.findall(r"(?:`[^`]*`|\S)+", text):
            # A line that starts with `::` would be a command to GitHub's runner.
            if lines[-1] and indent + len(lines[-1]) + len(word) >= self.width and not word.startswith("::"):
                lines.append(word)
            else:
                lines[-1] += f" {word}" if lines[-1] else word
        return ("\n" + " " * indent).join(lines)
