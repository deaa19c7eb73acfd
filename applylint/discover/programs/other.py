"""A program that has no reader. It prints something unknown, and may edit files unless it is known not to."""

import re

from applylint.discover.masking import MASK, is_masked
from applylint.discover.programs.harmless import may_edit_manifests
from applylint.discover.programs.registry import search_deploy
from applylint.discover.shell import places
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import Stream, lost
from applylint.discover.shell.unknowns import known

# Programs that are run for their status, and so are not expected to succeed.
_TESTS = ("grep", "diff", "cmp", "type", "hash", "pgrep")
_FILE_ENDING = re.compile(r"\.(?<=\w\.)\w+$")
_PRINTERS = r"(?i)log|info|warn|err|echo|print|debug|msg|say|die|fail|fatal|usage|help|note|success"


def run(shell: Shell, call: Call, output: Stream | None = None) -> Status:
    """`output` is what the program prints, where the caller knows better."""
    name = call.name
    _report_hidden_deploy(shell, call)
    if may_edit_manifests(call):
        shell.disk.doubt()
    if output:
        shell.emit(output)
    elif shell.stdin and shell.stdin.inputs:
        shell.emit(shell.stdin.doubted())
    elif shell.is_heard:
        shown = MASK if is_masked(name, shell.site.source.line_text(shell.site.line)) else name[:60]
        stream = shell.stdin or lost(f"it reads the output of `{shown}`")
        named = _files_named(shell, call)
        shell.emit(stream._replace(made_from=stream.made_from + named) if named else stream)
    return Status.MAYBE if name in _TESTS or not known(name) else Status.LIKELY


def _files_named(shell: Shell, call: Call) -> tuple[str, ...]:
    words = (word.rpartition("=")[2] for word in call.arguments[:50] if _FILE_ENDING.search(word[-20:]))
    paths = (path for word in words if known(word) for path in places.candidates(shell, word))
    return tuple(filter(shell.tree.is_file, paths))


def _report_hidden_deploy(shell: Shell, call: Call) -> None:
    name, arguments = call
    found = search_deploy(" ".join([*arguments, ""])[:2000])
    if found and not re.search(_PRINTERS, name) and name not in _TESTS:
        shell.reading.skip(
            shell.site,
            f"{'kubectl' if 'helm ' not in found[0] else 'helm'} is run through `{name[:60]}`, which is not followed",
        )
    elif not known(name) and arguments[:1] in (["apply"], ["replace"]) and {"-f", "-k"} & set(arguments):
        shell.reading.skip(shell.site, f"the program `{name[:60]}` is not known")
