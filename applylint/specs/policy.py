"""How objects are sent."""

from typing import Literal, NamedTuple, TypeAlias

from applylint.paths import Json

Verb: TypeAlias = Literal["apply", "create", "replace", "patch", "delete"]
# The verbs that send a whole manifest.
SENDING_VERBS = frozenset({"apply", "create", "replace"})


class Ignored(NamedTuple):
    """A JSON pointer, in which `*` is each entry, or the fields of a manager. Empty selectors match every object."""

    pointer: str = ""
    manager: str = ""
    group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""


class Policy(NamedTuple):
    """The flags and options under which a tool sends an object."""

    verb: Verb = "apply"
    # The name of one of `tools.TOOLS`.
    tool: str = "kubectl"
    server_side: bool = False
    # Empty for the verb's default.
    field_manager: str = ""
    # `--force`: delete and create, always for `replace`, and for `apply` when the update is refused.
    force: bool = False
    force_conflicts: bool = False
    save_config: bool = False
    # False with `--validate=false`, `warn` or `ignore`: unknown fields are dropped, not refused.
    validate: bool = True
    # False with `delete --cascade=orphan`.
    cascade: bool = True
    namespace: str = ""
    # `--context`, `--kubeconfig` or whatever else chose the cluster. Only equal contexts share objects.
    context: str = ""
    selector: str = ""
    # `--all`.
    everything: bool = False
    prune: bool = False
    # `--prune-allowlist` entries as typed: `core/v1/ConfigMap`.
    prune_kinds: tuple[str, ...] = ()
    applyset: str = ""
    # Fields that the tool leaves as the cluster has them.
    ignored: tuple[Ignored, ...] = ()
    # Argo CD's `CreateNamespace=true`.
    creates_namespace: bool = False
    # The object is made once and never updated: Flux's `ssa: IfNotPresent`, or `get || create`.
    only_if_absent: bool = False
    # Flux takes the fields of kubectl's managers for its own.
    takes_over: bool = False
    # Helm keeps the last manifest in its release, and writes no last-applied annotation.
    remembers_manifest: bool = False
    # A Helm or Argo CD hook, which is made anew each time.
    hook: bool = False
    # `namespace` only fills in a missing one, as a context's does. kubectl's `-n` also refuses any other.
    default_namespace_only: bool = False


class Patch(NamedTuple):
    """What `patch`, `scale` or `set` sends. `body` is None where it cannot be known.

    A container named `*` in a strategic patch stands for each container, and `$podSpec` as a top-level key stands for
    the pod spec wherever the kind keeps it.
    """

    type: Literal["strategic", "merge", "json"]
    body: Json
    subresource: str = ""
