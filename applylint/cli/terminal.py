"""What the terminal can show, and the progress bar."""

import os
import sys
import time
from typing import TextIO

from applylint.report.style import WIDEST, Style

_NARROWEST = 40


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def style_for(stream: TextIO) -> Style:
    is_forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
    coloured = not os.environ.get("NO_COLOR") and (_is_terminal(stream) or is_forced)
    columns = os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0
    return Style(coloured, max(min(columns or WIDEST, WIDEST), _NARROWEST))


class ProgressBar:
    """A bar on standard error, once a run on a terminal has taken a second."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 1 if _is_terminal(sys.stderr) else None
        self._shown = False

    def show(self, done: int, total: int) -> None:
        if self._next is not None and (now := time.monotonic()) >= self._next:
            self._next, self._shown = now + 0.1, True
            filled = 24 * done // max(total, 1)
            sys.stderr.write(f"\r\x1b[K[{'#' * filled:24}] {done}/{total}")
            sys.stderr.flush()

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            sys.stderr.write("\r\x1b[K")
