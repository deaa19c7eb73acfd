"""Twice the size takes about twice the calls, in each function. The benchmark measures the time."""

import cProfile
import json
from collections import Counter

import growing
import pytest
import yaml
from conftest import Project
from test_shortcuts import difference, run

SMALL = 10
CHECK, PLAN, MARKDOWN = ("check",), ("plan",), ("plan", "--format", "markdown")
WITH_SNAPSHOT = (*CHECK, "--snapshot", "../live.json")
# What grows, the command, and what its output must hold.
AXES = [
    (growing.make_variables, CHECK, "immutable-field"),
    (growing.make_calls, CHECK, "immutable-field"),
    (growing.task_targets, CHECK, "immutable-field"),
    (growing.github_matrix, CHECK, "immutable-field"),
    (growing.gitlab_jobs, CHECK, "immutable-field"),
    (growing.scripts, CHECK, "immutable-field"),
    (growing.scripts_to_one_place, CHECK, "immutable-field"),
    (growing.commands, CHECK, "immutable-field"),
    (growing.applications, CHECK, "immutable-field"),
    (growing.applications_one_folder, CHECK, "immutable-field"),
    (growing.deleted_applications, CHECK, "notes"),
    (growing.flux_kustomizations, WITH_SNAPSHOT, "immutable-field"),
    (growing.variables, PLAN, "env[V9].value"),
    (growing.variables, MARKDOWN, "env[V0].value"),
    (growing.variables, WITH_SNAPSHOT, "has 1 of 1"),
    (growing.removed_variables, PLAN, "env[VFalse9]"),
    (growing.containers_with_variables, CHECK, "env-replaced"),
    (growing.findings_of_one_object, CHECK, "yaml-trap"),
    (growing.patched_variables, CHECK, "env[V9]"),
    (growing.accept_comments, CHECK, "notes"),
    (growing.comments_of_one_object, CHECK, "yaml-trap"),
    (growing.lost_keys, CHECK, "missing-reference"),
    (growing.secret_references, CHECK, "missing-reference"),
    (growing.volumes, CHECK, "Checked"),
    (growing.ports, CHECK, "service-selector"),
    (growing.numbered_services, CHECK, "service-selector"),
    (growing.workloads_of_one_service, CHECK, "service-selector"),
    (growing.pruned_objects, CHECK, "unsafe-prune"),
    (growing.removed_from_build, CHECK, "unsafe-prune"),
    (growing.moved_files, PLAN, "unchanged"),
    (growing.unmatched_images, CHECK, "ignored-override"),
    (growing.unmatched_targets, CHECK, "ignored-override"),
    (growing.misspelt_references, CHECK, "missing-reference"),
    (growing.misspelt_selectors, CHECK, "service-selector"),
    (growing.repeated_keys, CHECK, "duplicate-merge-key"),
]


def calls(folder, make, count, words, expected):
    """How often each of the project's functions is called, where a change of this size meets its base."""
    old, new = make(count, new=False), make(count, new=True)
    project = Project(folder / str(count) / "project")
    project.commit(old)
    if words == WITH_SNAPSHOT:
        items = [data for path in old if path.endswith(".yaml") for data in yaml.safe_load_all(old[path])]
        project.write({"../live.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": items})})
    project.write(difference(old, new))
    with cProfile.Profile() as profile:
        assert expected in run(project, *words, "--base", "HEAD")
    codes = (entry for entry in profile.getstats() if not isinstance(entry.code, str))
    return Counter({entry.code: entry.callcount for entry in codes if "site-packages" not in entry.code.co_filename})


@pytest.mark.parametrize(("make", "words", "expected"), AXES, ids=[f"{row[0].__name__}-{row[1][-1]}" for row in AXES])
def test_no_function_is_called_for_each_pair(tmp_path, make, words, expected):
    small, large = (calls(tmp_path, make, count, words, expected) for count in (SMALL, 2 * SMALL))
    # A square grows fourfold.
    assert {code: (small[code], count) for code, count in large.items() if count > 3 * small[code] + 4 * SMALL} == {}
