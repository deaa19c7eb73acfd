"""kustomize's `build` and `edit`."""

from applylint.discover.programs.flags import Flags
from applylint.discover.shell import files
from applylint.discover.shell.interface import Call, Shell
from applylint.discover.shell.status import Status
from applylint.discover.shell.streams import Stream, chain, lost
from applylint.unknown import Rewrite

# For each thing that `edit set` and `edit add` take, the fields that it changes in the built objects.
_EDITED_FIELDS = {
    "image": ["image"],
    "replicas": ["replicas"],
    "namespace": ["namespace"],
    "annotation": ["annotations"],
    "label": ["labels", "selector"],
}
_OUTPUT = lost("it reads the output of `kustomize`")


def run(shell: Shell, call: Call) -> Status:
    match call.arguments:
        case ["build", *arguments]:
            return build(shell, arguments)
        case ["edit", "set" | "add", field, *_] if field in _EDITED_FIELDS:
            _edit(shell, Stream(rewrites=tuple(Rewrite(keys=(key,)) for key in _EDITED_FIELDS[field])))
        case ["edit", "fix", *_]:
            pass
        case ["edit", *_]:
            _edit(shell, Stream().doubted())
        case ["create" | "init", *_]:
            files.write(shell, "kustomization.yaml", _OUTPUT)
        case ["cfg" | "fn", *_]:
            shell.disk.doubt()
            shell.emit(_OUTPUT)
        case _:
            shell.emit(_OUTPUT)
    return Status.LIKELY


def _edit(shell: Shell, change: Stream) -> None:
    shell.disk.kustomize_edits = chain([shell.disk.kustomize_edits, change])


def build(shell: Shell, arguments: list[str]) -> Status:
    flags = Flags(arguments, {"o": "output"}, ("output", "load-restrictor", "reorder", "helm-command"))
    unrestricted = flags.get("load-restrictor").lower() in ("loadrestrictionsnone", "none")
    stream = files.build(shell, flags.operands[0] if flags.operands else ".", unrestricted)
    if not flags.get("output"):
        return shell.emit(stream)
    files.write(shell, flags.get("output"), stream)
    return Status.LIKELY
