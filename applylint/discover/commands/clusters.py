"""Commands that choose a cluster, or make a throwaway one."""

import re
from typing import TYPE_CHECKING

from applylint.discover.commands.flags import Flags
from applylint.discover.commands.run import CONTEXT, CREDENTIALS, NAMESPACE
from applylint.source import Location

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

LOCAL_CONTEXT = re.compile(r"kind-|k3d-|minikube$")
_THROWAWAY = {
    "kind": r"create cluster|load |export kubeconfig",
    "k3d": r"cluster create|create|image import",
    "minikube": r"start|image load",
    "ctlptl": r"create cluster|apply",
    "kwokctl": r"create cluster",
}
# The words that start a login, and the flags that tell one cluster from another.
_LOGINS = {
    "gcloud": (
        r"(?:alpha |beta )?container (?:clusters|fleet memberships) get-credentials",
        "project zone region location",
    ),
    "aws": (r"eks update-kubeconfig", "name region profile"),
    "az": (r"aks get-credentials", "name resource-group subscription"),
    "doctl": (r"(?:kubernetes|k8s) cluster kubeconfig save", ""),
    "eksctl": (r"utils write-kubeconfig", "cluster name region"),
    "ibmcloud": (r"ks cluster config", "cluster"),
    "tsh": (r"kube login", ""),
    "kubectx": (r"(?=.)", ""),
}
_SHORT = {"n": "name", "g": "resource-group", "z": "zone", "c": "cluster", "p": "profile"}
_VALUED = {"alias", "role-arn", "kubeconfig", "file", "expiry-seconds", "account", "access-token"}


def notice(shell: "Shell", program: str, arguments: list[str]) -> None:
    if program in _THROWAWAY:
        if re.match(_THROWAWAY[program], " ".join(Flags(arguments, _SHORT, ("profile", "name")).operands)):
            throwaway(shell, program, shell.sites[-1])
    elif program in _LOGINS:
        opening, names = _LOGINS[program]
        flags = Flags(arguments, _SHORT, {*names.split(), *_VALUED})
        if found := re.match(opening, line := " ".join(flags.operands)):
            parts = [line[found.end() :].strip(), *map(flags.get, names.split())]
            choose(shell, flags.get("alias") or "/".join(filter(None, parts)))
    elif program == "kubens" and arguments:
        shell.state.variables[NAMESPACE] = arguments[0]


def choose(shell: "Shell", context: str) -> None:
    real = "${" not in context[:2] and not LOCAL_CONTEXT.match(context)
    shell.state.variables.update({CONTEXT: context, NAMESPACE: "", CREDENTIALS: "yes" if real else ""})


def throwaway(shell: "Shell", tool: str, location: Location) -> None:
    shell.run.throwaway.append((tool, location, shell.state.branches))
    shell.state.variables[CREDENTIALS] = ""
