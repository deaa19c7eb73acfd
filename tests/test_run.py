"""A run takes all that it knows from its Request."""

import gc
import os

from conftest import ENV, deployment

from applylint.engine.plugins import find_rules
from applylint.model.schema import Type
from applylint.report.json import check_json
from applylint.run.options import Options
from applylint.run.pipeline import run
from applylint.run.request import Request

RULES = find_rules([])
BUCKET = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Bucket, plural: buckets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}
---
{apiVersion: example.com/v1, kind: Bucket, metadata: {name: logs}, size: large}
"""


def check(folder, environment=ENV, piped=None, **flags):
    return check_json(run(Request("check", Options(**flags), str(folder), environment, piped, RULES)))


def test_it_needs_neither_the_working_folder_nor_the_environment(project, monkeypatch, tmp_path):
    first = project.commit({"k8s/web.yaml": deployment(replicas=3), "k8s/rules.yaml": "ignore: [yaml-trap]\n"})
    project.commit({"k8s/web.yaml": deployment()})
    expected = project.json(
        "check", "web.yaml", "--config", "rules.yaml", cwd="k8s", env={"CI_COMMIT_BEFORE_SHA": first}
    )
    assert [finding["rule"] for finding in expected["findings"]] == ["replicas-removed"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_BASE_REF", "no-such-branch")
    monkeypatch.setenv("GIT_DIR", os.devnull)
    flags = {"paths": ("web.yaml",), "config": "rules.yaml"}
    assert check(project.path / "k8s", ENV | {"CI_COMMIT_BEFORE_SHA": first}, **flags) == expected
    assert check(project.path / "k8s", **flags)["findings"] == []


def test_standard_input_is_part_of_the_request(tmp_path):
    [finding] = check(tmp_path, piped=BUCKET.encode(), paths=("-",), mode="client", select=("invalid-field",))[
        "findings"
    ]
    assert (finding["path"], finding["object"]["kind"]) == ("<stdin>", "Bucket")


def test_nothing_of_one_run_is_kept_for_the_next(project):
    def schemas_after_a_run():
        assert check(project.path)["findings"]
        gc.collect()
        return sum(isinstance(value, Type) for value in gc.get_objects())

    project.write({"bucket.yaml": BUCKET})
    assert schemas_after_a_run() == schemas_after_a_run()
