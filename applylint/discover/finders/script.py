"""Shell scripts."""

from collections.abc import Iterator
from functools import partial

from applylint.discover.finders.interface import Entry
from applylint.discover.shell import places
from applylint.discover.shell.interface import Shell
from applylint.files.tree import parent


def find(shell: Shell, path: str) -> Iterator[Entry]:
    yield Entry(path, partial(_read, path))


def _read(path: str, shell: Shell) -> None:
    shell.reading.starts = list(dict.fromkeys([parent(path), "."]))
    shell.state.variables["0"] = places.absolute(path)
    shell.execute_file(path)
