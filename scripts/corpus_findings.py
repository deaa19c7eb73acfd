"""Compares the errors and warnings on a folder of repositories with the reviewed list.

    python scripts/corpus_findings.py CORPUS [--update]

After `--update`, read each new line against its source and replace `unreviewed` with `true` or `false`.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REVIEWED = Path(__file__).parent.parent / "tests/corpus-findings.tsv"
HEADER = "# Findings on eight public repositories. The verdicts are model-labelled. See scripts/corpus_findings.py.\n"


def findings_of(repository: Path) -> list[str]:
    command = [sys.executable, "-m", "applylint", "check", "--no-base", "--format", "json"]
    run = subprocess.run(command, cwd=repository, text=True, capture_output=True)
    if run.returncode not in (0, 1):
        sys.exit(f"{repository.name}: {run.stderr}")
    loud = (finding for finding in json.loads(run.stdout)["findings"] if finding["severity"] != "note")
    return [
        f"{finding['severity']}\t{finding['rule']}\t{repository.name}/{finding['path']}:{finding['line']}"
        for finding in loud
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--update", action="store_true")
    options = parser.parse_args()
    repositories = sorted(path for path in options.corpus.iterdir() if path.is_dir())
    with ThreadPoolExecutor(2) as pool:
        found = [line for lines in pool.map(findings_of, repositories) for line in lines]
    rows = (line.partition("\t") for line in REVIEWED.read_text().splitlines() if not line.startswith("#"))
    verdicts = {finding: verdict for verdict, _, finding in rows}
    if options.update:
        REVIEWED.write_text(HEADER + "".join(f"{verdicts.get(line, 'unreviewed')}\t{line}\n" for line in found))
    problems = [f"new: {line}" for line in found if line not in verdicts]
    problems += [f"gone: {line}" for line in verdicts if line not in found]
    problems += [f"{verdict}: {line}" for line, verdict in verdicts.items() if verdict == "unreviewed"]
    problems += [
        f"false error: {line}" for line, verdict in verdicts.items() if verdict == "false" and line.startswith("error")
    ]
    warnings = [verdict for line, verdict in verdicts.items() if line.startswith("warning")]
    if warnings.count("true") < 0.9 * len(warnings):
        problems.append("fewer than nine warnings in ten are true")
    print(*problems, f"{len(found)} findings in {len(repositories)} repositories, {len(problems)} to look at", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
