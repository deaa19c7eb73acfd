"""Starts the program."""

import gc
import os
import sys

from applylint.cli import INTERRUPTED
from applylint.cli.terminal import Stop, take_over_streams
from applylint.run.options import Options


def main() -> None:
    # CPython maps a new piece of stack whenever a call passes the end of the last, and unmaps it on return, which
    # makes deep work a third slower. One oversized frame leaves room for all the others.
    _run.__code__ = _run.__code__.replace(co_stacksize=1 << 16)
    _run()


def _run() -> None:
    # A run keeps nearly all that it makes, imports included, so collecting garbage would only walk it again and again.
    gc.disable()
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 3000))
    take_over_streams()
    try:
        if options := _plain_check(sys.argv[1:]):
            from applylint.cli.actions import check
            from applylint.cli.failures import guarded

            sys.exit(guarded(lambda: check(options)))
        from applylint.cli.commands import app

        app(prog_name="applylint")
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)
    except Stop as stop:
        sys.exit(stop.status)
    finally:
        gc.freeze()


def _plain_check(words: list[str]) -> Options | None:
    """`check [--hook] [PATH]...` is most runs, and typer would be a quarter of a short one."""
    paths = tuple(word for word in words[1:] if word != "--hook")
    # On Windows, typer expands wildcards.
    if words[:1] != ["check"] or any(path.startswith("-") for path in paths) or (paths and os.name == "nt"):
        return None
    return Options(paths=paths, hook="--hook" in words)
