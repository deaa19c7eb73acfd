"""The flags that kubectl refuses before it sends anything. The tests put each row to a real kubectl."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from applylint.discover.programs.flags import Flags
from applylint.discover.programs.kubectl.options import DRY_RUNS, dry_run_of, parse_flags
from applylint.discover.shell.unknowns import known
from applylint.discover.shell.values import general


class Refused(NamedTuple):
    # Each field holds words with spaces between them. A flag may name its value, as `dry-run=client` does.
    subcommands: str
    together: str
    # Any one of these makes the command valid.
    unless: str = ""


REFUSED = (
    Refused("apply", "force server-side"),
    Refused("apply", "force-conflicts", unless="server-side"),
    Refused("apply", "subresource", unless="server-side"),
    Refused("apply", "dry-run=client server-side"),
    Refused("apply", "dry-run=server force"),
    Refused("apply", "force prune"),
    Refused("apply", "prune", unless="selector all applyset"),
    Refused("apply", "prune server-side", unless="applyset"),
    Refused("apply", "applyset", unless="prune"),
    Refused("apply", "applyset all"),
    Refused("apply", "applyset selector"),
    Refused("apply", "applyset prune-allowlist"),
    Refused("apply delete", "all selector"),
    Refused("apply create replace delete", "filename kustomize"),
    Refused("apply create replace delete", "recursive kustomize"),
    Refused("replace", "grace-period", unless="force"),
    Refused("replace", "timeout", unless="force"),
    Refused("replace", "dry-run=client force"),
    Refused("replace", "dry-run=server force"),
    Refused("create", "from-env-file from-file"),
    Refused("create", "from-env-file from-literal"),
    Refused("delete", "all field-selector"),
    Refused("delete", "now grace-period"),
    Refused("patch", "patch patch-file"),
    Refused("patch", "dry-run=server local"),
    # Flags that only another subcommand has.
    Refused("create replace delete patch", "server-side"),
    Refused("create replace delete patch", "force-conflicts"),
    Refused("create replace delete patch", "prune"),
    Refused("create replace", "overwrite"),
    Refused("create patch", "force"),
    Refused("apply", "save-config"),
    # Helm's flag.
    Refused("apply create", "create-namespace"),
    Refused("apply create replace", "ignore-not-found"),
)
# A flag with one of these values is as good as absent.
_OFF = ("", "false", "False", "FALSE", "f", "F")
_DEFAULTS = {"grace-period": ("-1",), "timeout": ("0", "0s")}
# Flags that take a value only after `=`, and the words that are evidently meant as one.
_OPTIONAL_VALUES = {
    "--dry-run": ("client", "server", "none", "true", "false"),
    "--validate": ("strict", "warn", "ignore", "true", "false"),
    "--server-side": ("true", "false"),
    "--force": ("true", "false"),
}


def refusal_of(subcommand: str, arguments: list[str]) -> str:
    """Why kubectl refuses the command, or nothing where it may not."""
    # A word that rests on a default, or on one arm of an `if`, may well be another.
    arguments = list(map(general, arguments))
    flags = parse_flags(arguments)
    if known(flags.get("dry-run")) and dry_run_of(flags) not in DRY_RUNS:
        return "`--dry-run` must be `none`, `client` or `server`"
    # The other subcommands take the word for a name, or pass over it.
    if subcommand in ("apply", "create"):
        for flag, following in pairwise(arguments):
            if following in _OPTIONAL_VALUES.get(flag, ()) and (flags.get("filename") or len(flags.operands) > 3):
                return f"`{flag}` takes its value only as `{flag}={following}`"
    # An unknown word may stand for the flag that is missing.
    is_complete = all(map(known, flags.operands)) and all(map(known, flags.values))
    for row in _rows_for(subcommand, frozenset(flags.values)):
        together, unless = row.together.split(), row.unless.split()
        if not all(_is_set(flags, flag) for flag in together):
            continue
        if not unless or (is_complete and all(flags.get(flag) in _OFF for flag in unless)):
            return _reason(subcommand, together, unless)
    return ""


@lru_cache(maxsize=256)
def _rows_for(subcommand: str, given: frozenset[str]) -> list[Refused]:
    rows = (row for row in REFUSED if subcommand in row.subcommands.split())
    return [row for row in rows if given.issuperset(flag.partition("=")[0] for flag in row.together.split())]


def _is_set(flags: Flags, flag: str) -> bool:
    name, _, wanted = flag.partition("=")
    if wanted:
        return dry_run_of(flags) == wanted
    value = flags.get(name)
    # An unknown may be empty, or false. A path that is partly known is neither.
    is_stated = known(value) or (name in ("filename", "kustomize") and "/" in value)
    return is_stated and value not in (*_OFF, *_DEFAULTS.get(name, ())) and (value != "0" or name == "grace-period")


def _reason(subcommand: str, together: list[str], unless: list[str]) -> str:
    given = " with ".join(f"`--{flag}`" for flag in together)
    if unless:
        return f"{given} needs {' or '.join(f'`--{flag}`' for flag in unless)}"
    return f"it does not take {given}" if len(together) > 1 else f"`{subcommand}` has no flag {given}"
