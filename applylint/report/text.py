"""Findings for people."""

import unicodedata
from collections.abc import Callable, Iterator

from applylint.engine.reported import Reported
from applylint.report import summary
from applylint.report.safety import plain, safe_line
from applylint.report.style import SEVERITY_COLOURS, Style
from applylint.rule import Severity
from applylint.run.check import Result
from applylint.run.session import Session
from applylint.source import Location

_LONGEST_LINE = 120


def accept_line(finding: Reported) -> str:
    """How to let an intended change through."""
    if not finding.of_change or f"accept[{finding.rule.name}]" in finding.help:
        return ""
    holder = "command that deploys it" if finding.location.source.outdated else "object" if finding.change else "line"
    return f"to let this change through, add `# applylint: accept[{finding.rule.name}] <reason>` to the {holder}"


def place_text(place: Location, shown: Callable[[str], str], *, column: bool = False) -> str:
    where = f"{plain(shown(place.path))}:{place.line}" + (f":{place.column}" if column else "")
    return where + (" (in the base)" if place.source.outdated else "")


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(each) else 2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text
    )


def _excerpt(finding: Reported, style: Style, margin: str) -> Iterator[str]:
    place, colour = finding.location, SEVERITY_COLOURS[str(finding.severity)]
    about_secret = finding.change is not None and finding.change.secret
    secret = about_secret and finding.change is not None and place != finding.change.step.location
    line = (
        safe_line(place.source, place.line, secret=secret, broken=finding.change is None or finding.field == ("",))
        if place.source.text
        else None
    )
    if not line:
        yield from [f"{margin} {style('=', 'blue')} {plain(finding.label)}"] if finding.label else []
        return
    start = min(place.column - 1, len(line))
    first = 0 if start < _LONGEST_LINE - 20 else start - 20
    parts = (
        line[first:start],
        line[start : start + max(place.end - place.start, 1)],
        line[start + max(place.end - place.start, 1) :],
    )
    before, marked, after = (plain(part[:_LONGEST_LINE].replace("\t", "    ")) for part in parts)
    before = ("…" if first else "") + before
    whole = before + marked + after
    whole = whole if len(whole) <= _LONGEST_LINE else whole[: _LONGEST_LINE - 1] + "…"
    carets = "^" * max(_width(whole[len(before) : len(before + marked.rstrip())]), 1)
    bar = style("|", "blue")
    yield f"{margin} {bar}"
    yield f"{style(str(place.line).rjust(len(margin)), 'blue')} {bar} {whole}"
    yield f"{margin} {bar} {' ' * _width(before)}{style(f'{carets} {plain(finding.label)}'.rstrip(), colour)}"


def finding_lines(finding: Reported, shown: Callable[[str], str], style: Style) -> Iterator[str]:
    word = str(finding.severity)
    margin = " " * max(len(str(finding.location.line)), 2)
    yield style(f"{word}[{finding.rule.name}]", SEVERITY_COLOURS[word]) + style(f": {plain(finding.message)}", "bold")
    yield f"{margin}{style('-->', 'blue')} {place_text(finding.location, shown, column=True)}"
    yield from _excerpt(finding, style, margin)
    for label, place in finding.related:
        yield f"{margin}{style(':::', 'blue')} {place_text(place, shown)}: {plain(label)}"
    hints = {
        "help": finding.help,
        "note": accept_line(finding),
        " fix": f"--fix will {finding.fix.title}" if finding.fix else "",
    }
    for title, hint in hints.items():
        if hint:
            yield f"{margin}{style(f'{title}:', 'cyan')} {style.wrap(plain(hint), len(margin) + 6)}"
    yield ""


def closing_lines(session: Session, result: Result, style: Style) -> Iterator[str]:
    verbose = session.options.verbose
    if verbose and result.skipped:
        yield from (style(f"skipped {plain(line)}", "dim") for line in summary.skipped_lines(session, result.skipped))
        yield ""
    yield style(summary.tally(result, notes_shown=verbose), "bold")
    for line in summary.assumptions(session, result.deploys, result.skipped, "Checked", result.narrowed):
        yield style(plain(line), "dim")


def check_lines(session: Session, result: Result, style: Style) -> Iterator[str]:
    for finding in result.findings:
        if finding.severity > Severity.NOTE or session.options.verbose:
            yield from finding_lines(finding, session.workspace.shown, style)
    yield from closing_lines(session, result, style)
