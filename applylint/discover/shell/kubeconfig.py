"""Records which cluster the commands that follow go to."""

import re

from applylint.discover.shell.interface import Shell
from applylint.discover.shell.reading import ThrowawayCluster
from applylint.discover.shell.state import CONTEXT, CREDENTIALS, NAMESPACE
from applylint.discover.shell.unknowns import known
from applylint.source import Location

LOCAL_CONTEXT = re.compile(r"kind-|k3d-|minikube$")


def use_context(shell: Shell, context: str, namespace: str = "") -> None:
    is_real = known(context[:1]) and not LOCAL_CONTEXT.match(context)
    shell.state.variables.update({CONTEXT: context, NAMESPACE: namespace, CREDENTIALS: "yes" if is_real else ""})


def use_throwaway_cluster(shell: Shell, tool: str, location: Location) -> None:
    shell.reading.throwaway_clusters.append(ThrowawayCluster(tool, location, shell.state.branches))
    shell.state.variables[CREDENTIALS] = ""
