"""Runs a rule on a repository that is held in memory."""

from collections.abc import Mapping
from typing import Any

from applylint.discover.repository import Guidance, discover
from applylint.engine.judge import judge
from applylint.engine.reported import merge
from applylint.files.tree import MemoryTree
from applylint.plan.planner import Knowledge, Planner
from applylint.report.json import finding_json
from applylint.rule import Rule
from applylint.snapshot.read import Snapshot
from applylint.source import Source


def run_in_memory(
    rule: Rule, files: Mapping[str, str], base: Mapping[str, str] | None, snapshot: str | None
) -> list[dict[str, Any]]:
    def planner(texts: Mapping[str, str], knowledge: Knowledge) -> Planner:
        tree = MemoryTree({path: content.encode() for path, content in texts.items()})
        return Planner(discover(tree, Guidance()), knowledge)

    saved = None if snapshot is None else Snapshot([Source("snapshot.yaml", snapshot)])
    now = planner(files, Knowledge(None if base is None else planner(base, Knowledge()), snapshot_for=lambda _: saved))
    verdict = judge(now, list(now.repository.deploys), [rule])
    if verdict.faults:
        raise verdict.faults[0].error
    return [finding_json(each, lambda path: path) for each in merge(verdict.findings)]
