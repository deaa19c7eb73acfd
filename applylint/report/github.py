"""GitHub's annotations and step summary, within their limits."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from applylint.engine.reported import Reported
from applylint.report import summary, text
from applylint.report.plan import plan_count, planned
from applylint.report.safety import plain
from applylint.report.style import Style
from applylint.rule import Severity
from applylint.run.check import Result
from applylint.run.session import Session

_A_LEVEL, _MESSAGE_SIZE, _SUMMARY_BYTES = 10, 4000, 1_000_000
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def _data(value: str) -> str:
    return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(value: object) -> str:
    """A path keeps its line breaks, escaped, so that it still names its file."""
    kept = "".join(part if part in "\r\n:" else plain(part) for part in re.split("([\r\n:])", str(value)))
    return _data(kept).replace(":", "%3A").replace(",", "%2C")


def _paragraphs(finding: Reported) -> list[str]:
    related = [f"{text.place_text(place, str)}: {label}" for label, place in finding.related]
    first = finding.message + (f" ({finding.label})" if finding.label else "")
    return [plain(each) for each in (first, *related, f"help: {finding.help}", text.accept_line(finding)) if each]


def _annotation(finding: Reported) -> str:
    place = finding.location
    properties: dict[str, object] = {"file": place.path, "line": place.line, "col": place.column}
    # Columns are valid only on one line.
    properties["endColumn"] = place.column + len(place.text.partition("\n")[0].rstrip())
    properties["title"] = f"applylint: {finding.rule.name}"
    listed = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
    return f"::{_LEVELS[finding.severity]} {listed}::{_data(chr(10).join(_paragraphs(finding))[:_MESSAGE_SIZE])}"


def github_lines(session: Session, result: Result, style: Style) -> Iterator[str]:
    warnings = list(dict.fromkeys(session.warnings))
    yield from (f"::warning title=applylint::{_data(plain(each))}" for each in warnings[:_A_LEVEL])
    used = Counter({Severity.WARNING: len(warnings)})
    overflow = []
    for finding in result.findings:
        if finding.severity > Severity.NOTE or session.options.verbose:
            used[finding.severity] += 1
            if used[finding.severity] <= _A_LEVEL:
                yield _annotation(finding)
            else:
                overflow.append(finding)
    if overflow:
        yield (
            f"GitHub shows {_A_LEVEL} annotations of a level. The other {len(overflow)} follow, and are in the "
            "step summary."
        )
        for each in overflow:
            yield f"{each.severity}[{each.rule.name}] {text.place_text(each.location, str)}: {plain(each.message)}"
    yield from text.closing_lines(session, result, style)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with suppress(OSError), open(path, "a", encoding="utf-8") as file:
            file.write(_step_summary(session, result, _SUMMARY_BYTES - file.tell()))


def _markdown(value: str) -> str:
    """Backticks become code, and nothing else keeps a meaning."""
    parts = plain(value).split("`")
    escaped = [
        re.sub(r"[!-/:-@\[-`{-~]", lambda sign: sign[0] if sign[0] in ",./-'" else f"&#{ord(sign[0])};", part)
        for part in parts
    ]
    return "".join(f"<code>{part}</code>" if index % 2 else part for index, part in enumerate(escaped))


def _step_summary(session: Session, result: Result, room: int) -> str:
    lines = ["## applylint", "", f"**{_markdown(summary.tally(result, notes_shown=True))}**", ""]
    facts = [
        *summary.assumptions(session, result.deploys, result.skipped, "Checked", result.narrowed),
        *session.warnings,
    ]
    if not result.faults:
        facts.insert(0, plan_count([each for deploy in result.deploys for each in planned(deploy)]))
    lines += [f"- {_markdown(each)}" for each in facts]
    lines += ["", "| Severity | Rule | Place | Finding |", "| --- | --- | --- | --- |"] if result.findings else []
    room -= sum(len(line.encode()) + 1 for line in lines) + 200
    for index, each in enumerate(result.findings):
        cells = (
            str(each.severity),
            each.rule.name,
            _markdown(text.place_text(each.location, str)),
            "<br>".join(map(_markdown, _paragraphs(each))),
        )
        if (room := room - len((row := f"| {' | '.join(cells)} |").encode()) - 1) < 0:
            lines += [
                "",
                f"{len(result.findings) - index} more do not fit in a step summary; `--format json` has them all.",
            ]
            break
        lines.append(row)
    return "\n".join(lines) + "\n\n"
