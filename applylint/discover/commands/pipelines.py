"""What the readers of CI files share."""

from applylint.discover.commands.run import LimitError
from applylint.discover.commands.shell import Shell
from applylint.discover.commands.syntax import Script, aligned
from applylint.manifests.documents import Broken, Document, read
from applylint.paths import Json, Path, get
from applylint.specs.deploys import Skipped


def load(shell: Shell, path: str) -> Document | None:
    """A CI file's last document: GitLab puts a header before it."""
    source = shell.run.read(path)
    documents = read(source, "kustomize") if source else []
    for each in documents:
        if isinstance(each, Broken):
            if each.limit:
                raise LimitError(each.reason)
            shell.run.skipped.append(Skipped(path, f"it does not parse: {each.reason}", "command", each.location.line))
            return None
    last = documents[-1] if documents else None
    return last if isinstance(last, Document) and isinstance(last.data, dict) else None


def script_at(document: Document, path: Path) -> Script:
    node = document.trail(path)[-1][0]
    location = document.place(node.start, node.end)
    return aligned(scalar(get(document.data, *path)), location)


def scalar(value: Json) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
