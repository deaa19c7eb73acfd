"""Programs that choose a cluster, or make a throwaway one."""

import re
from typing import NamedTuple

from applylint.discover.programs import other
from applylint.discover.programs.flags import Flags
from applylint.discover.programs.kubectl import command as kubectl
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.kubeconfig import use_context, use_throwaway_cluster
from applylint.discover.shell.state import NAMESPACE
from applylint.discover.shell.status import Status


class _Login(NamedTuple):
    # A regular expression for the words that start the command.
    opening: str
    # The flags that tell one cluster from another.
    flags: tuple[str, ...] = ()


_LOGINS = {
    "gcloud": _Login(
        r"(?:alpha |beta )?container (?:clusters|fleet memberships) get-credentials",
        ("project", "zone", "region", "location"),
    ),
    "aws": _Login(r"eks update-kubeconfig", ("name", "region", "profile")),
    "az": _Login(r"aks get-credentials", ("name", "resource-group", "subscription")),
    "doctl": _Login(r"(?:kubernetes|k8s) cluster kubeconfig save"),
    "eksctl": _Login(r"utils write-kubeconfig", ("cluster", "name", "region")),
    "ibmcloud": _Login(r"ks cluster config", ("cluster",)),
    "tsh": _Login(r"kube login"),
    "kubectx": _Login(r"(?=.)"),
}
# The commands that show that a script works with a throwaway cluster.
_THROWAWAY = {
    "kind": r"create cluster|load |export kubeconfig",
    "k3d": r"cluster create|create|image import",
    "minikube": r"start|image load",
    "ctlptl": r"create cluster|apply",
    "kwokctl": r"create cluster",
}
_SHORT = {"n": "name", "g": "resource-group", "z": "zone", "c": "cluster", "p": "profile"}
_VALUED = {"alias", "role-arn", "kubeconfig", "file", "expiry-seconds", "account", "access-token"}


def log_in(shell: Shell, call: Call) -> Status:
    login = _LOGINS[call.name]
    flags = Flags(call.arguments, _SHORT, {*login.flags, *_VALUED})
    line = " ".join(flags.operands)
    if found := re.match(login.opening, line):
        parts = [line[found.end() :].strip(), *map(flags.get, login.flags)]
        use_context(shell, flags.get("alias") or "/".join(filter(None, parts)))
    return other.run(shell, call)


def kubens(shell: Shell, call: Call) -> Status:
    if call.arguments:
        shell.state.variables[NAMESPACE] = call.arguments[0]
    return other.run(shell, call)


def create(shell: Shell, call: Call) -> Status:
    line = " ".join(Flags(call.arguments, _SHORT, ("profile", "name")).operands)
    if call.name in _THROWAWAY and re.match(_THROWAWAY[call.name], line):
        use_throwaway_cluster(shell, call.name, shell.site)
    return other.run(shell, call)


def distribution(shell: Shell, call: Call) -> Status:
    """A program that makes clusters and brings its own kubectl."""
    match call.arguments:
        case ["kubectl", "--", *arguments] | ["kubectl", *arguments]:
            return kubectl.run(shell, Call("kubectl", arguments))
    return create(shell, call)
