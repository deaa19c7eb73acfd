#!/usr/bin/env python3
"""Judge `applylint check` against real upgrades, across the last version bumps of published charts.

    KUBE_BIN=DIR bumps.py [--helm PROGRAM] [--packages DIR] GIT_DIR:CHART_FOLDER[:KEY=VALUE,...]...

Each version is packaged from the commit that first gave it to Chart.yaml, and served on loopback.
The values go to `--set`: use them to switch off an APIService, which has no backend here.
The exit status is 1 for a false error, and for a bump that was not judged.
"""

import argparse
import contextlib
import functools
import http.server
import itertools
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from cluster import cluster

APPLYLINT = [sys.executable, "-m", "applylint"]
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
FAILURES = ("false error", "unchecked", "crash", "not installed")
Json = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    name: str
    versions: list[str]
    values: str

    def upgrade(self, version: str, url: str) -> list[str]:
        command = ["helm", "upgrade", "--install", self.name, self.name, "--repo", url, "--version", version]
        return [*command, "-n", self.name, *(["--set", self.values] if self.values else [])]


@dataclass(frozen=True)
class Bench:
    """A chart repository and an API server, with the environment that reaches them."""

    url: str
    env: dict[str, str]
    helm_version: str

    def run(self, *command: str, cwd: Path | None = None, check: bool = False) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=cwd, env=self.env, check=check, capture_output=True, text=True)

    def deploy(self, chart: Chart, version: str) -> str | None:
        """Return why Helm failed, if it did. Hooks would wait for ever, since no pod runs."""
        done = self.run(*chart.upgrade(version, self.url), "--no-hooks", "--create-namespace")
        return " ".join(done.stderr.rpartition("Error: ")[2].split()) if done.returncode else None

    def uninstall(self, chart: Chart) -> None:
        self.run("helm", "uninstall", chart.name, "-n", chart.name, "--no-hooks", "--ignore-not-found", check=True)

    def released(self, chart: Chart) -> set[str]:
        manifest = self.run("helm", "get", "manifest", chart.name, "-n", chart.name, check=True).stdout
        documents = yaml.load_all(manifest, yaml.BaseLoader)
        return {label(document["metadata"] | {"kind": document["kind"]}, chart) for document in documents if document}


class CheckError(Exception):
    """applylint gave no report."""


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextlib.contextmanager
def serve(folder: Path) -> Iterator[str]:
    handler = functools.partial(QuietHandler, directory=str(folder))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def git_output(git_dir: str, *arguments: str) -> bytes:
    return subprocess.run(["git", f"--git-dir={git_dir}", *arguments], check=True, capture_output=True).stdout


def last_releases(git_dir: str, folder: str, count: int) -> tuple[str, dict[str, str]]:
    """Return the chart's name, and the first commit of each version, oldest first. Pre-releases are left out."""
    path, names, commits = f"{folder}/Chart.yaml", [], {}
    for commit in git_output(git_dir, "log", "--first-parent", "--format=%H", "--", path).decode().split():
        metadata = yaml.load(git_output(git_dir, "show", f"{commit}:{path}"), yaml.BaseLoader)
        version = metadata["version"]
        if not re.fullmatch(r"\d+\.\d+\.\d+", version):
            continue
        if version not in commits and len(commits) == count:
            break
        names.append(metadata["name"])
        commits[version] = commit
    if len(commits) < count:
        sys.exit(f"{git_dir}:{folder} has only {len(commits)} versions")
    return names[0], dict(reversed(commits.items()))


def package(source: str, count: int, packages: Path, bench: Bench) -> Chart:
    git_dir, folder, *values = source.split(":", 2)
    name, commits = last_releases(git_dir, folder, count)
    for version, commit in commits.items():
        if (packages / f"{name}-{version}.tgz").exists():
            continue
        with tempfile.TemporaryDirectory() as scratch:
            archive = git_output(git_dir, "archive", f"{commit}:{folder}")
            subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
            # Helm follows links, and fetches what a schema refers to.
            for path in Path(scratch).rglob("*"):
                is_schema = path.name == "values.schema.json"
                if path.is_symlink() or (is_schema and re.search(r'"\$ref"\s*:\s*"[^#]', path.read_text())):
                    sys.exit(f"{name} {version}: {path.name} may lead out of the chart")
            bench.run("helm", "package", scratch, "--destination", str(packages), check=True)
    return Chart(name, list(commits), "".join(values))


def predict(chart: Chart, old: str, new: str, bench: Bench) -> tuple[Json, list[Json]]:
    """Return the report of `check` and the objects of `plan`, for a one-line bump."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch)
        script = repository / "deploy.sh"
        script.write_text(f"#!/bin/sh\n{shlex.join(chart.upgrade(old, bench.url))}\n")
        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Deploy"]):
            bench.run(*GIT, *arguments, cwd=repository, check=True)
        script.write_text(f"#!/bin/sh\n{shlex.join(chart.upgrade(new, bench.url))}\n")
        fetched = bench.run(*APPLYLINT, "fetch", cwd=repository)
        if fetched.returncode:
            raise CheckError(fetched.stdout + fetched.stderr)
        reports = []
        for command in ("check", "plan"):
            done = bench.run(*APPLYLINT, command, "--format=json", "--helm-version", bench.helm_version, cwd=repository)
            if done.returncode not in (0, 1) or not done.stdout:
                raise CheckError(done.stderr)
            reports.append(json.loads(done.stdout))
    report, plan = reports
    return report, plan["objects"]


def label(subject: Json | None, chart: Chart) -> str:
    """Name an object. Its namespace is shown only where it is not the release's."""
    if subject is None:
        return ""
    name, namespace = f"{subject['kind']}/{subject['name']}", subject.get("namespace") or chart.name
    return name if namespace == chart.name else f"{name} in {namespace}"


def verdict_of(chart: Chart, report: Json, planned: list[Json], refusal: str | None, deleted: set[str]) -> str:
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    if report["unchecked"] or not (planned or errors):
        return "unchecked"
    if refusal:
        return "caught" if errors else "miss"
    if any(label(error["object"], chart) not in deleted for error in errors):
        return "false error"
    return "caught" if errors else "pass"


def judge(chart: Chart, old: str, new: str, bench: Bench) -> tuple[str, list[str]]:
    """Upgrade the release, which is at `old`. Return the verdict, and details for a reader to judge."""
    before = bench.released(chart)
    refusal = bench.deploy(chart, new)
    deleted = set() if refusal else before - bench.released(chart)
    details = [f"helm refused: {refusal[:600]}"] if refusal else []
    details += [f"helm deleted {name}" for name in sorted(deleted)]
    if refusal:
        bench.uninstall(chart)
    try:
        report, planned = predict(chart, old, new, bench)
    except CheckError as error:
        return "crash", [*details, str(error)]
    actions = Counter(change["action"] for change in planned)
    details.append("plan: " + ", ".join(f"{count} {action}" for action, count in sorted(actions.items())))
    planned_deletions = {label(change, chart) for change in planned if change["action"] == "delete"}
    if not refusal:
        details += [f"plan and helm differ on deleting {name}" for name in sorted(planned_deletions ^ deleted)]
    details += [f"{found['severity']}[{found['rule']}] {found['message']}" for found in report["findings"]]
    details += [f"unchecked: {part['reason']}" for part in report["unchecked"]]
    details += [f"skipped: {part['reason']}" for part in report["skipped"]]
    details += [f"run warning: {warning}" for warning in report["warnings"]]
    return verdict_of(chart, report, planned, refusal, deleted), details


def bump_all(chart: Chart, bench: Bench) -> Iterator[str]:
    for old, new in itertools.pairwise(chart.versions):
        installed = bench.run("helm", "status", chart.name, "-n", chart.name).returncode == 0
        if not installed and (refusal := bench.deploy(chart, old)):
            bench.uninstall(chart)
            verdict, details = "not installed", [refusal]
        else:
            verdict, details = judge(chart, old, new, bench)
        print(f"{chart.name} {old} -> {new}: {verdict}", *details, sep="\n    ", flush=True)
        yield verdict
    bench.uninstall(chart)


def scratch_environment(env: dict[str, str], helm: str | None, home: Path) -> dict[str, str]:
    """Put the chosen helm first on the path, and keep every cache and setting away from the user's own."""
    program = shutil.which(helm or "helm", path=env["PATH"])
    if program is None:
        sys.exit(f"{helm or 'helm'} was not found")
    (home / "helm").symlink_to(Path(program).resolve())
    folders = ("XDG_CACHE_HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME")
    inherited = {name: value for name, value in env.items() if not name.startswith("HELM_")}
    return inherited | {name: str(home / name.lower()) for name in folders} | {"PATH": f"{home}:{env['PATH']}"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("charts", nargs="+", metavar="GIT_DIR:CHART_FOLDER[:KEY=VALUE,...]")
    parser.add_argument("--helm", metavar="PROGRAM", help="by default, the one in KUBE_BIN or on the path")
    parser.add_argument("--packages", type=Path, metavar="DIR", help="keep the packaged charts here, and reuse them")
    parser.add_argument("--bumps", type=int, default=10, metavar="N", help="for each chart; 10 by default")
    options = parser.parse_args()
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, cluster() as cluster_env:
        env = scratch_environment(cluster_env, options.helm, Path(scratch))
        packages = options.packages or Path(scratch, "packages")
        packages.mkdir(parents=True, exist_ok=True)
        version = subprocess.check_output(["helm", "version", "--short"], env=env, text=True).strip()
        with serve(packages) as url:
            bench = Bench(url, env, helm_version=version.removeprefix("v")[0])
            charts = [package(source, options.bumps + 1, packages, bench) for source in options.charts]
            bench.run("helm", "repo", "index", str(packages), check=True)
            for chart in charts:
                verdicts.update(bump_all(chart, bench))
    totals = ", ".join(f"{verdicts[name]} {name}" for name in ("pass", "caught", "miss", *FAILURES))
    print(f"{verdicts.total()} bumps under Helm {version}: {totals}")
    return 1 if any(verdicts[name] for name in FAILURES) else 0


if __name__ == "__main__":
    sys.exit(main())
