"""What the finders of CI files in YAML share."""

from applylint.discover.shell.budget import ScriptLimitError
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.script import Script, yaml_string
from applylint.manifests.documents import Broken, Document, read
from applylint.paths import Json, Path, get
from applylint.specs.deploys import Skipped


def load(shell: Shell, path: str) -> Document | None:
    """A CI file's last document: GitLab puts a header before it."""
    if not (source := shell.reading.read(path)):
        return None
    last = None
    for document in read(source, "kustomize"):
        if isinstance(document, Broken):
            if document.limit:
                raise ScriptLimitError(document.reason)
            reason = f"it does not parse: {document.reason}"
            shell.reading.skipped.append(Skipped(path, reason, "command", document.location.line))
            shell.disk.doubt()
            return None
        last = document
    return last if last and isinstance(last.data, dict) else None


def script_at(document: Document, path: Path) -> Script:
    node, _ = document.trail(path)[-1]
    return yaml_string(scalar(get(document.data, *path)), document.place(node.start, node.end))


def scalar(value: Json) -> str:
    """A YAML scalar as a CI system hands it to a script."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
