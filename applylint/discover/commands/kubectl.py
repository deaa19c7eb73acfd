"""Turns one kubectl command into a step."""

import re
from typing import TYPE_CHECKING, Literal

from applylint.discover.commands import clusters, filters, imperative, patches, places
from applylint.discover.commands.flags import Flags
from applylint.discover.commands.masking import mask
from applylint.discover.commands.run import CONTEXT, CREDENTIALS, NAMESPACE, ROOT, START
from applylint.discover.commands.values import MARKER, Status, Stream, chain, known, lost, with_unknowns
from applylint.source import Location
from applylint.specs.deploys import Step
from applylint.specs.inputs import Input, Named, Text, substituted
from applylint.specs.policy import Policy

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

# What each command does to an object, and its field manager where that is not the verb's.
VERBS: dict[str, tuple[Literal["apply", "create", "replace", "patch", "delete"], str]] = {
    "apply": ("apply", ""),
    "create": ("create", ""),
    "replace": ("replace", ""),
    "delete": ("delete", ""),
    "patch": ("patch", "kubectl-patch"),
    "scale": ("patch", "kubectl"),
    "set": ("patch", "kubectl-set"),
    "run": ("create", "kubectl-run"),
    "expose": ("create", "kubectl-expose"),
    "autoscale": ("create", "kubectl-autoscale"),
}
_SHORT = {
    "f": "filename",
    "k": "kustomize",
    "n": "namespace",
    "l": "selector",
    "o": "output",
    "R": "recursive",
    "p": "patch",
    "c": "containers",
    "e": "env",
    "s": "server",
    "r": "replicas",
    "A": "all-namespaces",
    "h": "help",
}
_VALUED = frozenset(
    re.split(
        r"\s+",
        """filename kustomize namespace selector output patch containers env server v context kubeconfig cluster user
        token username password as as-group as-uid cache-dir certificate-authority client-certificate client-key
        request-timeout tls-server-name field-manager field-selector grace-period timeout prune-allowlist
        prune-whitelist applyset raw template subresource type patch-file replicas current-replicas resource-version
        image port target-port protocol name labels annotations overrides restart image-pull-policy min max
        cpu-percent cpu memory from from-literal from-file from-env-file docker-server docker-username docker-password
        docker-email cert key schedule tcp clusterip cluster-ip external-name external-ip load-balancer-ip node-port
        session-affinity role clusterrole serviceaccount group verb resource resource-name rule class annotation hard
        scopes min-available max-unavailable value description limits requests keys prefix duration audience
        load-restrictor pod-running-timeout""",
    )
)


def call(shell: "Shell", arguments: list[str]) -> Status:
    flags = Flags(arguments, _SHORT, _VALUED)
    # An unknown word before the command stands for flags, as in `kubectl $KUBECTL_FLAGS apply`.
    skipped = next((index for index, word in enumerate(flags.operands) if not MARKER.fullmatch(word)), 0)
    command, *operands = flags.operands[skipped:] or [""]
    if command == "kustomize":
        return filters.build(shell, arguments[arguments.index(command) + 1 :])
    if command not in VERBS or flags.on("help") or flags.get("raw") or "last-applied" in "".join(operands[:1]):
        return _other(shell, command, operands, flags)
    if command == "create" and operands[:1] == ["token"]:
        return _other(shell, command, operands, flags)
    dry = flags.get("dry-run", "none") not in ("none", "false") or flags.on("local")
    stream, patch = _files(shell, flags), None
    if command == "set":
        field, *operands = operands or [""]
        targets = [each for each in operands if "=" not in each and not each.endswith("-")]
        targets = targets[:-1] if field in ("serviceaccount", "sa") else targets
        if flags.on("list"):
            return _other(shell, command, operands, flags)
        patch = patches.of_set(field, [each for each in operands if each not in targets], flags)
        operands = targets
    elif command == "scale":
        patch = patches.of_scale(flags)
    elif command == "patch":
        patch = patches.of_patch(shell, operands, flags)
    if command in ("run", "expose", "autoscale") or (command == "create" and stream is None):
        stream = imperative.made(shell, command, operands, flags)
    elif stream is None:
        stream = _named(operands if command not in ("apply", "replace") else [], flags)
    if dry:
        if not known(flags.get("dry-run")):
            shell.run.skip(shell.sites[-1], "whether it is a dry run is not known")
        changes = command not in ("apply", "create", "run", "expose", "autoscale")
        image = command == "set" and "image" in flags.operands
        shell.stdout.append(stream.rewritten([patches.IMAGE]) if image else stream.doubted() if changes else stream)
        return Status.LIKELY
    if command == "run" and flags.on("rm"):
        return Status.LIKELY  # The pod is gone when the command ends.
    location = _site(shell, command)
    stream = _documents(stream)
    if skipped or (command in ("apply", "replace") and operands):
        if all(map(known, operands)) and not skipped:
            stream = lost("kubectl refuses a path without its own `-f`, as when a pattern fits several files")
        elif any(word != "${@}" for word in [*flags.operands[:skipped], *operands]):
            stream = stream._replace(lost=(*stream.lost, "some of its arguments are not known"))
    for reason in stream.lost:
        shell.run.skip(location, reason)
    policy = _policy(shell, command, flags)
    if stream.inputs or stream.lost:
        text = mask(" ".join(re.sub(r"\\\r?\n", " ", location.text).split()))
        partial = stream.partial or bool(stream.lost)
        rewrites = tuple(dict.fromkeys(stream.rewrites))
        inputs = substituted(tuple(map(_with_unknowns, stream.inputs)), rewrites)
        patch = patch and patch._replace(body=with_unknowns(patch.body))
        shell.run.steps.append(Step(policy, inputs, location, text, patch, shell.state.branches, partial=partial))
        shell.run.budget.spend(10 * (len(rewrites) + len(shell.state.arms)) + len(text) + 400)
        if shell.state.variables.get(CREDENTIALS):
            shell.run.credentialed.add(location)
    shell.stdout.append(lost("it reads the output of `kubectl`"))
    return Status.LIKELY


def _with_unknowns(sent: Input) -> Input:
    if isinstance(sent, Named):
        return Named(sent.kind, with_unknowns(sent.name), with_unknowns(sent.body))
    if isinstance(sent, Text):
        return sent._replace(blanks=frozenset(found[0] for found in MARKER.finditer(sent.text)))
    return sent


def _other(shell: "Shell", command: str, operands: list[str], flags: Flags) -> Status:
    match [command, *operands]:
        case ["config", "use-context" | "use", context]:
            namespace = shell.state.variables.get(f"{NAMESPACE} of {context}", "")
            clusters.choose(shell, context)
            shell.state.variables[NAMESPACE] = namespace
        case ["config", "set-context", *names] if flags.get("namespace"):
            current = not names or not known(names[0]) or names[0] == shell.state.variables.get(CONTEXT)
            for name in [f"{NAMESPACE} of {each}" for each in names] + [NAMESPACE] * current:
                shell.state.variables[name] = flags.get("namespace")
        case ["project" | "new-project", name, *_]:
            shell.state.variables[NAMESPACE] = name
        case ["login", *servers]:
            clusters.choose(shell, re.sub(r"//[^/]*@", "//", flags.get("server") or "".join(servers[:1])))
        case ["label" | "annotate", *_] if flags.on("local") or flags.get("dry-run", "none") != "none":
            field = patches.LABELS if command == "label" else patches.ANNOTATIONS
            shell.stdout.append((_files(shell, flags) or lost("it reads the cluster")).rewritten([field]))
            return Status.LIKELY
        case _ if not known(command) and (flags.get("filename") or flags.get("kustomize")):
            if choices := shell.run.alternatives.get(command[2:-1]):
                shell.run.offer(choices)
            shell.run.skip(shell.sites[-1], "what kubectl is asked to do is not known")
    shell.stdout.append(lost("it reads what kubectl prints from the cluster"))
    if command in ("get", "describe"):
        shell.run.probes += 1
        return Status.EXISTS
    return Status.MAYBE if command == "diff" else Status.LIKELY


def _site(shell: "Shell", command: str) -> Location:
    """Where the command is spelled out, which for a wrapper that passes `"$@"` on is its caller."""
    if not re.search(r"\$\{?[@*1]", shell.sites[-1].text):
        return shell.sites[-1]
    return next((site for site in reversed(shell.sites) if re.search(rf"\b{command}\s", site.text)), shell.sites[-1])


def _files(shell: "Shell", flags: Flags) -> Stream | None:
    streams = [places.read(shell, word, flags.on("recursive")) for word in flags.listed("filename")]
    streams += [places.build(shell, word) for word in flags.each("kustomize")[-1:]]
    return chain(streams) if streams else None


def _named(operands: list[str], flags: Flags) -> Stream:
    if not operands or MARKER.fullmatch(operands[0]) or flags.get("field-selector") or flags.on("all-namespaces"):
        return lost("the objects that it concerns are not known")
    if "/" in operands[0]:
        return Stream(tuple(Named(kind, name) for kind, _, name in (each.partition("/") for each in operands) if name))
    names = operands[1:] or ([""] if flags.on("all") or flags.get("selector") else [])
    return Stream(tuple(Named(kind, name) for kind in operands[0].split(",") for name in names))


def _documents(stream: Stream) -> Stream:
    """Join text that was printed bit by bit, and set aside lines that are nothing but an unknown."""
    groups: list[list[Input]] = []
    for each in stream.inputs:
        last = groups[-1][-1] if groups else None
        if isinstance(each, Text) and isinstance(last, Text) and not _separated(last.text, each.text):
            groups[-1].append(each)
        else:
            groups.append([each])
    inputs: list[Input] = []
    for first, *rest in groups:
        if not isinstance(first, Text):
            inputs.append(first)
            continue
        text = "".join(each.text for each in (first, *rest) if isinstance(each, Text))
        text, unknowns = re.subn(r"(?m)^[ \t]*+\$\{[^${}]*\}[ \t]*$", "", text)
        empty = not re.search(r"(?m)^(?!---)[ \t]*+[^\s#]", text)
        if empty and unknowns:
            stream = stream._replace(lost=(*stream.lost, "it reads text that is not known"))
        elif unknowns or (not empty and inputs and not isinstance(inputs[-1], Text) and not text.startswith("---")):
            stream = stream.doubted()
        if not empty:
            place = first.placer(0, len(first.text))
            inputs.append(Text(text, (lambda *_, place=place: place) if rest else first.placer))
    return stream._replace(inputs=tuple(inputs))


def _separated(before: str, after: str) -> bool:
    return after.startswith("---") or before.rstrip().endswith("---")


def _policy(shell: "Shell", command: str, flags: Flags) -> Policy:
    verb, manager = VERBS[command]
    if command == "create" and not (flags.get("filename") or flags.get("kustomize")):
        manager = "kubectl-create"
    variables = shell.state.variables
    config = flags.get("kubeconfig") or variables.get("KUBECONFIG", "")
    config = "" if config in ("~/.kube/config", "${HOME}/.kube/config") else config
    config = config.removeprefix(f"{ROOT}/").removeprefix(f"{START}/")
    context = flags.get("context") or flags.get("cluster") or flags.get("server")
    chosen = variables.get(
        f"{NAMESPACE} of {context}" if context not in ("", variables.get(CONTEXT)) else NAMESPACE, ""
    )
    return Policy(
        verb,
        server_side=flags.on("server-side"),
        field_manager=str(flags.get("field-manager", manager)),
        force=flags.on("force") and verb in ("apply", "replace"),
        force_conflicts=flags.on("force-conflicts"),
        save_config=flags.on("save-config"),
        validate=flags.get("validate", "true").lower() in ("true", "strict"),
        cascade=flags.get("cascade") not in ("orphan", "false"),
        namespace=with_unknowns(str(flags.get("namespace") or chosen)),
        context=mask(":".join(filter(None, [config, context or variables.get(CONTEXT, "")]))),
        default_namespace_only=bool(chosen) and not flags.get("namespace"),
        selector=str(flags.get("selector")) if verb != "create" or flags.get("filename") else "",
        everything=flags.on("all"),
        prune=flags.on("prune"),
        prune_kinds=tuple(map(str, flags.listed("prune-allowlist") + flags.listed("prune-whitelist"))),
        applyset=str(flags.get("applyset")),
    )
