"""Brings the remote charts that the base and the work tree need into the cache."""

from applylint.errors import UsageError
from applylint.render.helm.cache import cache_folder
from applylint.render.helm.program import HelmError, find_helm
from applylint.render.helm.pulling import Puller
from applylint.run.context import Context, gather
from applylint.run.request import Request
from applylint.run.result import Fetch, Result
from applylint.run.workspace import Workspace
from applylint.specs.charts import Remote


def fetch(request: Request, workspace: Workspace) -> Result:
    """A fetched chart may name further ones, so this looks again until nothing new turns up."""
    outcomes: dict[Remote, str] = {}
    while True:
        missing: list[Remote] = []
        context = gather(request, workspace, on_missing_chart=missing.append)
        planned = context.plan(context.versions.work)
        if (base := context.versions.base) is not None:
            for name in filter(base.deploys.__contains__, (deploy.name for deploy in planned.deploys)):
                base.rendered(name)
        wanted = sorted(set(missing) - outcomes.keys())
        if not wanted:
            return context.result(planned)._replace(fetch=[Fetch(*outcome) for outcome in outcomes.items()])
        puller = _puller(context)
        for remote in wanted:
            outcomes[remote] = _failure_of(puller, remote)
            request.on_fetched(Fetch(remote, outcomes[remote]))


def _puller(context: Context) -> Puller:
    environment, root = context.request.environment, context.workspace.root
    if (program := find_helm(environment, root)) is None:
        raise UsageError("helm is not on PATH; install Helm 3 or 4: https://helm.sh/docs/intro/install/")
    if (folder := cache_folder(environment, root, "charts")) is None:
        raise UsageError("there is no place for the cache; set XDG_CACHE_HOME to a folder outside the repository")
    return Puller(program, folder, context.options.mirrors)


def _failure_of(puller: Puller, remote: Remote) -> str:
    try:
        puller.pull(remote)
    except HelmError as error:
        return str(error)
    return ""
