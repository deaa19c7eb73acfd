"""A file's name lowers a finding only where it plainly says so."""

import pytest
from conftest import deployment

NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\ndata: {password: ZGVtbw==}\n"


def severities(project, rule):
    return [finding["severity"] for finding in project.json("check")["findings"] if finding["rule"] == rule]


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        *((name, "note") for name in ("reset.sh", "reset-cluster.sh", "dev_teardown.sh", "run-e2e.sh", "tests/up.sh")),
        *((name, "warning") for name in ("password-reset.sh", "reset-password.sh", "preset.sh", "cleanup-worker.sh")),
        *((name, "warning") for name in ("deploy-cleanup-job.sh", "contest/deploy.sh", "resetter.sh")),
    ],
)
def test_a_script_that_starts_from_nothing(project, script, severity):
    project.write({"k8s/namespace.yaml": NAMESPACE, script: "kubectl delete -f k8s/\nkubectl apply -f k8s/\n"})
    assert severities(project, "force-recreate") == [severity]


@pytest.mark.parametrize(
    ("name", "content", "severity"),
    [
        ("login.yaml", SECRET, "warning"),
        ("secretary.yaml", deployment(), "error"),
        ("external-secrets.yaml", deployment(), "error"),
    ],
)
def test_a_deleted_file_that_is_still_sent(project, name, content, severity):
    project.commit({name: content, "deploy.sh": f"kubectl apply -f {name}\n"})
    assert severities(project.write({name: None}), "skipped-file") == [severity]


@pytest.mark.parametrize(
    ("name", "severity"),
    [(".env", "note"), ("prod.env", "note"), ("secrets.txt", "note"), ("app.envoy", "error"), ("secretary", "error")],
)
def test_a_deleted_file_of_a_generator(project, name, severity):
    kustomization = f"secretGenerator: [{{name: login, envs: [{name}]}}]\n"
    project.commit(
        {f"k8s/{name}": "A=1\n", "k8s/kustomization.yaml": kustomization, "deploy.sh": "kubectl apply -k k8s\n"}
    )
    assert severities(project.write({f"k8s/{name}": None}), "broken-kustomization") == [severity]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((path, []) for path in ("examples/web.yaml", "old/web.yaml", "jobs/web.example.yaml")),
        *((path, ["warning"]) for path in ("jobs/db-backup.yaml", "sites/api-docs.yaml", "load-test/web.yaml")),
    ],
)
def test_a_file_in_a_subfolder(project, path, expected):
    project.write(
        {"k8s/namespace.yaml": NAMESPACE, f"k8s/{path}": deployment(), "deploy.sh": "kubectl apply -f k8s/\n"}
    )
    assert severities(project, "skipped-file") == expected
