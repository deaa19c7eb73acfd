"""Write the rules' pages and the rule API's tables from their docstrings, and the README's picture from a real run.

    python scripts/write_docs.py [--check]

With `--check` nothing is written: it names the stale files and exits 1.
"""

import argparse
import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from api_tables import api_tables

from applylint.engine.plugins import BUILT_IN, find_rules

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- scripts/write_docs.py writes this file from {}. -->\n"
INDEX = """# Rules

`applylint rules` prints this list, and `applylint explain RULE` prints a rule's page. The severity is the usual one: a
finding is lowered where it rests on a guess, and raised where harm is certain.

In the examples, a block's first line names its file, and a diff shows a change against the base. `live.yaml` is a
snapshot, `# ...` stands for the rest of a workload, and without a `deploy.sh` the deploy is `kubectl apply -f k8s/`.
"Good" shows only the files that differ from "Bad".

| Rule | Severity | What it finds |
| --- | --- | --- |
"""
# By the escape codes that applylint prints.
COLOURS = {"2": "#8b949e", "31": "#ff7b72", "32": "#7ee787", "33": "#e3b341", "34": "#79c0ff", "36": "#56d4dd"}
CELL_WIDTH, LINE_HEIGHT, MARGIN = 8.4, 20, 18


def rule_pages() -> dict[str, str]:
    pages = {"docs/rules.md": NOTICE.format("the docstrings in rules/") + INDEX}
    for name, rule in find_rules([]).items():
        package, _, module = rule.check.__module__.partition(".")
        if package == BUILT_IN:
            pages["docs/rules.md"] += f"| [`{name}`](rules/{name}.md) | {rule.severity!s} | {rule.summary} |\n"
            pages[f"docs/rules/{name}.md"] = (
                f"{NOTICE.format(f'rules/{module}.py')}# {name}\n\n{rule.page}\n\n"
                f"Usual severity: {rule.severity!s}. [All rules, and how to read their examples](../rules.md).\n"
            )
    return pages


def coloured_output() -> list[str]:
    """A check of the first example as a repository of its own. A fixed author and date fix the commit's name."""
    env = {name: value for name, value in os.environ.items() if name in ("PATH", "SYSTEMROOT")}
    env |= {"FORCE_COLOR": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = {"NAME": "example", "EMAIL": "example@example.com", "DATE": "2026-01-01T00:00:00Z"}
    env |= {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in author.items()}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples/replicas-with-hpa", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for words in ("init -q -b main", "add deploy.sh k8s/web.yaml", "commit -q -m deployed"):
            subprocess.run(["git", *words.split()], cwd=folder, env=env, check=True)
        command = [sys.executable, "-m", "applylint", "check", "k8s/"]
        run = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    if run.returncode != 1:
        sys.exit(f"the example gave no error:\n{run.stdout}{run.stderr}")
    return ["\x1b[32m$\x1b[0m applylint check k8s/", *run.stdout.splitlines()]


def picture(lines: list[str]) -> str:
    rows, widest = [], 0
    for number, line in enumerate(lines):
        spans, column = [], 0
        for codes, text in re.findall(r"(?:\x1b\[([\d;]*)m)?([^\x1b]*)", line):
            style = "".join(f' fill="{COLOURS[code]}"' for code in codes.split(";") if code in COLOURS)
            style += ' font-weight="bold"' if "1" in codes.split(";") else ""
            # Viewers disagree on how to keep spaces, and none collapses a no-break one.
            shown = html.escape(text, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
            if text:
                spans.append(f"<tspan{style}>{shown}</tspan>")
            column += len(text)
        widest = max(widest, column)
        rows += [f'<text x="{MARGIN}" y="{MARGIN + 14 + number * LINE_HEIGHT}">{"".join(spans)}</text>\n']
    width, height = round(widest * CELL_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14" fill="#e6edf3">\n'
        f'<rect width="{width}" height="{height}" rx="8" fill="#0d1117"/>\n{"".join(rows)}</svg>\n'
    )


def main() -> int:
    parser = argparse.ArgumentParser(description="Write the generated pages and the README's picture.")
    parser.add_argument("--check", action="store_true", help="only name the stale files")
    only_check = parser.parse_args().check
    wanted = {ROOT / path: text for path, text in rule_pages().items()}
    notice = NOTICE.format("the docstrings in applylint/").replace("this file", "the rest of this file")
    prose = (ROOT / "docs/writing-a-rule.md").read_text(encoding="utf-8").partition(notice)[0]
    wanted[ROOT / "docs/writing-a-rule.md"] = prose + notice + api_tables()
    wanted[ROOT / "docs/finding.svg"] = picture(coloured_output())
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_bytes() != text.encode()]
    stale += [path for path in ROOT.glob("docs/rules/*.md") if path not in wanted]
    for path in stale:
        print(f"{'stale' if only_check else 'updated'}: {path.relative_to(ROOT)}")
        if only_check:
            continue
        path.parent.mkdir(exist_ok=True)
        if path in wanted:
            path.write_bytes(wanted[path].encode())
        else:
            path.unlink()
    return int(only_check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
