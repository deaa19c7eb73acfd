"""The table of programs. A reader is imported when a script first calls its program."""

import re
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple


class Program(NamedTuple):
    # Its names, with spaces between them.
    names: str
    # `file.function` in this package. The function takes a `Shell` and a `Call`, and returns a `Status`.
    reader: str
    # A regular expression for its other names.
    pattern: str = ""
    # Only for a program that deploys: regular expressions, of which a file must hold one, in lower case, to be read.
    signs: tuple[str, ...] = ()
    # Only for a program that deploys: a regular expression for a command that must not be passed over in silence.
    command: str = ""

    def load(self) -> Any:
        return _reader_named(self.reader)


@cache
def _reader_named(name: str) -> Any:
    file, _, function = name.rpartition(".")
    return getattr(import_module(f"{__package__}.{file}"), function)


PROGRAMS = (
    Program(
        "kubectl oc",
        "kubectl.command.run",
        pattern=r"(?i)(?:microk8s\.)?kubectl(?:\.exe|\.sh|[-_.]?v?[\d.]+)?|oc|\$\{(?:\w*kubectl\w*|oc|kc)\}",
        signs=(
            r"kubectl(?! +(?:get|describe|logs|top|wait|version|cluster-info|port-forward|rollout +status)\b)",
            r"oc(?<![a-z0-9]oc)\s+(?:-|apply|create|replace|delete|patch|scale|set|run|expose|autoscale)",
        ),
        command=r"(?:kubectl|\boc\b).{0,200}?\s(?:apply|create|replace|delete|patch|scale|set|run|expose|autoscale)\s",
    ),
    Program(
        "helm helm3",
        "helm.run",
        signs=(r"helm[\w}\")]*\s+(?:-|upgrade|install|uninstall|delete|secrets)",),
        command=r"\bhelm\s+(?:upgrade|install)\s",
    ),
    Program("kustomize", "kustomize.run"),
    Program("gke-deploy", "gke_deploy.run", signs=("gke-deploy",)),
    Program("make gmake", "make.run"),
    Program("task go-task", "task.run"),
    Program("just", "just.run"),
    # Programs that print, change or copy manifests.
    Program("sed gsed", "sed.run"),
    Program("yq", "yq.run"),
    Program("envsubst", "filters.envsubst"),
    Program("j2 jinja2 jinjanate gomplate erb mustache kexpand", "templates.fill_in"),
    Program("perl", "filters.perl"),
    Program("cat", "filters.cat"),
    Program("tee sponge", "copying.tee"),
    Program("cp mv", "copying.copy"),
    Program("curl wget", "downloads.run"),
    Program("docker podman buildah nerdctl", "images.run"),
    # Programs that choose or make a cluster.
    Program("gcloud aws az doctl eksctl ibmcloud tsh kubectx", "clusters.log_in"),
    Program("kubens", "clusters.kubens"),
    Program("kind k3d ctlptl kwokctl", "clusters.create"),
    Program("minikube microk8s k3s k0s", "clusters.distribution"),
    # Programs that run other commands.
    Program("sudo env time timeout nohup nice exec command builtin", "wrappers.run"),
    Program("xargs", "wrappers.xargs"),
    Program("sh bash zsh dash ksh", "shells.run"),
    Program("source .", "shells.source"),
    Program("eval", "shells.evaluate"),
    # Programs that print paths.
    Program("find", "listing.find"),
    Program("ls", "listing.ls"),
    Program("dirname", "paths.dirname"),
    Program("basename", "paths.basename"),
    Program("realpath readlink greadlink", "paths.realpath"),
    Program("pwd", "paths.pwd"),
    Program("mktemp", "paths.mktemp"),
    Program("which", "paths.which"),
    Program("git", "paths.git"),
    # The shell's builtins.
    Program("echo", "printing.echo"),
    Program("printf", "printing.printf"),
    Program("cd", "builtins.cd"),
    Program("pushd", "builtins.pushd"),
    Program("popd", "builtins.popd"),
    Program("true : false", "builtins.constant"),
    Program("test [", "builtins.test"),
    Program("exit return break continue", "builtins.leave"),
    Program("read getopts mapfile readarray", "builtins.read"),
    Program("set", "builtins.set_arguments"),
    Program("let", "builtins.let"),
    Program("shift", "builtins.shift"),
    Program("mkdir rm chmod sleep trap wait touch shopt umask", "builtins.ignore"),
)

DEPLOY_SIGNS = tuple(sign for program in PROGRAMS for sign in program.signs)
_BY_NAME = {name: program for program in PROGRAMS for name in program.names.split()}
_WITH_PATTERN = [program for program in PROGRAMS if program.pattern]
_COMMANDS = "|".join(program.command for program in PROGRAMS if program.command)
_SENDERS = [name for program in PROGRAMS if program.command for name in program.names.split()]


def program_named(name: str) -> Program | None:
    return _BY_NAME.get(name) or next((row for row in _WITH_PATTERN if re.fullmatch(row.pattern, name)), None)


def search_deploy(text: str) -> re.Match[str] | None:
    """Find the first line that looks like a deploy command and is no comment."""
    # The pattern is slow, and most text names none of its programs.
    if not any(map(text.lower().__contains__, _SENDERS)):
        return None
    return re.search(rf"(?im)^(?![ \t]*#).{{0,200}}?(?:{_COMMANDS})", text)
