"""`--diff`: the fixes as a unified diff. A line that may hold a Secret's value is masked, and then does not apply."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from applylint.report.safety import plain, safe_line
from applylint.report.style import Style
from applylint.run.session import Session
from applylint.source import Source, decode


class _Matcher(SequenceMatcher[str]):
    """Fixes move no line, so the lines that stand once in each version cut the search into small pieces."""

    def __init__(self, olds: list[str], news: list[str]) -> None:
        super().__init__()
        self._olds, self._news = olds, news

    def get_opcodes(self) -> list[Any]:
        counts, positions = Counter(self._olds + self._news), {line: index for index, line in enumerate(self._news)}
        shared = [
            (index, positions[line]) for index, line in enumerate(self._olds) if counts[line] == 2 and line in positions
        ]
        codes: list[Any] = []
        old_start = new_start = 0
        for old_end, new_end in [*shared, (len(self._olds), len(self._news))]:
            if new_end < new_start:
                continue
            piece = SequenceMatcher(None, self._olds[old_start:old_end], self._news[new_start:new_end], autojunk=False)
            for tag, *ends in piece.get_opcodes():
                first, last, new_first, new_last = (
                    end + start for end, start in zip(ends, (old_start, old_start, new_start, new_start), strict=True)
                )
                if tag == "equal" and codes and codes[-1][0] == "equal":
                    _, first, _, new_first, _ = codes.pop()
                codes.append((tag, first, last, new_first, new_last))
            old_start, new_start = old_end, new_end
        return codes


def diff_lines(session: Session, edited: dict[str, bytes], style: Style) -> Iterator[str]:
    for path, content in sorted(edited.items()):
        old, new = session.workspace.tree.source(path), Source(path, decode(content))
        olds, news = (each.text.removesuffix("\n").split("\n") for each in (old, new))
        name = plain(session.workspace.shown(path))
        yield from (style(f"--- a/{name}", "bold"), style(f"+++ b/{name}", "bold"))
        for hunk in _Matcher(olds, news).get_grouped_opcodes():
            (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
            yield style(f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@", "cyan")
            for tag, *ends in hunk:
                sides = [(" ", old, ends[:2])] if tag == "equal" else [("-", old, ends[:2]), ("+", new, ends[2:])]
                for sign, source, (first, last) in sides:
                    for number in range(first + 1, last + 1):
                        line = safe_line(source, number)
                        line = sign + "\t".join(map(plain, ("***" if line is None else line).split("\t")))
                        line += "\r" if (olds if source is old else news)[number - 1].endswith("\r") else ""
                        yield line if sign == " " else style(line, "red" if sign == "-" else "green")
                        if number == len(source.line_starts):
                            yield "\\ No newline at end of file"
