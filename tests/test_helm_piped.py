"""`helm template | applylint check -`, with the real helm, and the upgrade on a real server."""

import pytest
from conftest import autoscaler, deployment

pytestmark = pytest.mark.real

LABELS = deployment(image="example.com/web:{{ .Values.tag }}").replace("app: web", "app: {{ .Values.app }}")
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 0.1.0\n",
    "chart/values.yaml": "app: web\ntag: one\n",
    "chart/templates/web.yaml": LABELS,
}


@pytest.fixture
def live(live):
    return live.write(CHART)


def test_a_finding_names_the_template_that_it_came_from(live):
    live.write({"chart/templates/web.yaml": deployment(replicas="{{ 2 }}"), "chart/templates/hpa.yaml": autoscaler()})
    (finding,) = live.json("check", "-", input=live.shell("helm template shop chart"))["findings"]
    assert (finding["rule"], finding["severity"]) == ("replicas-with-hpa", "error")
    assert finding["path"] == "shop/templates/web.yaml"
    assert "shop/templates/hpa.yaml" in [place["path"] for place in finding["related"]]


def test_the_previous_render_tells_which_upgrade_will_be_refused(live):
    live.shell("helm template shop chart > ../previous.yaml; helm install shop chart")

    def rules(values):
        rendered = live.shell(f"helm template shop chart --set {values}")
        return [line.split()[:2] for line in live.findings("-", "--base", "../previous.yaml", input=rendered)]

    assert rules("app=store") == [["error", "immutable-field"]]
    assert "field is immutable" in live.shell("helm upgrade shop chart --set app=store", succeeds=False)
    assert rules("tag=two") == []
    live.shell("helm upgrade shop chart --set tag=two")
