"""Plans against real Helm upgrades on a real server, for seeded random edits of a chart. See tools/charts.py.

Each object is compared on whether Helm names it as refused, whether it is there afterwards, and all that is stored.
Each upgrade is planned from the base, from a snapshot, and from both.

Left out, and why:
- The plan from the base alone, where another writer has changed the cluster: git cannot show that.
- The plan from a snapshot alone, where a client-side upgrade drops a `replicas` that another writer has scaled. Helm
  resets it since its last manifest had it, which a snapshot no longer shows. The plan from both is compared.
- A Secret's values, which a plan masks. Its keys are compared.
- What the server makes up (see `comparable`): status, bookkeeping, and new addresses, ports and uids.
- Hooks that are Jobs, and `--wait`: no controller runs, so Helm would wait in vain.
- Custom resources, `crds/`, subcharts, `--force` and `--reuse-values`, which the generator does not make.
"""

import os

import pytest
from tools.charts import HELMS, Trial

pytestmark = pytest.mark.real

SEEDS = {"3": range(3), "4": range(3), "3-then-4": range(1)}


@pytest.fixture
def trial(server, tmp_path):
    def make(helm, seed):
        if "3" in HELMS[helm] and not os.environ.get("HELM3"):
            pytest.skip("set HELM3 to the path of Helm 3's `helm`; .ci/run installs one in .tools/helm3")
        return Trial(tmp_path, server.env, helm, seed)

    return make


@pytest.mark.parametrize(("helm", "seed"), [(helm, seed) for helm, seeds in SEEDS.items() for seed in seeds])
def test_the_plan_agrees_with_a_real_upgrade(trial, helm, seed):
    assert trial(helm, seed).run() == []


def installed(trial, hook):
    """The trial, with every object of its chart installed, and with its hook on these events."""
    for name in trial.chart.templates:
        trial.chart.values[name]["enabled"] = True
    trial.chart.templates["hook"]["metadata"]["annotations"]["helm.sh/hook"] = hook
    trial.install()
    return trial


def test_an_object_that_the_release_does_not_own_stops_the_whole_upgrade(trial):
    release = installed(trial("3", "foreign"), "pre-install,pre-upgrade")
    release.chart.values["level"] = "debug"
    release.chart.templates["kept"]["metadata"]["name"] = "theirs"
    assert release.upgrade("create configmap theirs") == []
    assert release.figures["refusals"] == 1


def test_a_refused_create_stops_the_upgrade(trial):
    release = installed(trial("4", "create"), "post-install,post-upgrade")
    release.chart.values["level"] = "debug"
    release.chart.templates["front"]["metadata"]["name"] = "front-new"
    release.chart.values["front"]["port"] = 70000
    assert release.upgrade() == []
    assert (release.figures["refusals"], release.figures["deletions"]) == (1, 0)


def test_an_upgrade_does_not_run_a_new_install_hook(trial):
    release = installed(trial("4", "hook"), "pre-install")
    release.chart.templates["hook"]["metadata"]["name"] = "hook-new"
    assert release.upgrade() == []


def test_a_claim_keeps_the_finalizer_that_the_server_gave_it(trial):
    release = installed(trial("3", "finalizer"), "pre-upgrade")
    release.chart.values["files"]["size"] = "4Gi"
    assert release.upgrade() == []
