"""Runs a rule on a repository that is held in memory."""

from collections.abc import Mapping
from typing import Any

from applylint.discover.repository import Guidance, Repository, discover
from applylint.engine.judge import Judge
from applylint.engine.merging import merge
from applylint.engine.suppressions import Suppressions
from applylint.files.tree import MemoryTree
from applylint.plan.catalog import Catalog, Thinning
from applylint.plan.cluster import Cluster, contested_claims, no_snapshot
from applylint.plan.planner import Planner
from applylint.report.json import finding_json
from applylint.snapshot.read import Snapshot
from applylint.source import Source
from applylint.views.deploy import Views
from applylint.views.rule import Rule


def run_in_memory(
    rule: Rule, files: Mapping[str, str], base: Mapping[str, str] | None, snapshot: str | None
) -> list[dict[str, Any]]:
    saved = None if snapshot is None else Snapshot([Source("snapshot.yaml", snapshot)])
    cluster = Cluster(lambda _: saved)
    catalog = Catalog(_repository_of(files), cluster.snapshot_for, Thinning())
    names = list(catalog.repository.deploys)
    contested = contested_claims(cluster, (write for name in names for write in catalog.deploy(name).writes))
    old = None if base is None else Planner(Catalog(_repository_of(base), no_snapshot, Thinning()), Cluster())
    views = Views(Planner(catalog, cluster._replace(contested=frozenset(contested)), old))

    judge, deploys = Judge([rule]), [views.deploy(name) for name in names]
    judge.judge_deploys(deploys, lambda done, total: None)
    for suppression, change in Suppressions(views.planner, [rule.name], ()).review(deploys):
        judge.judge_other(suppression, change)
    if judge.crashes:
        raise judge.crashes[0].error
    return [finding_json(finding, str) for finding in merge(judge.findings)]


def _repository_of(texts: Mapping[str, str]) -> Repository:
    return discover(MemoryTree({path: content.encode() for path, content in texts.items()}), Guidance())
