"""For `--new-from` in a large repository: the deploys and files where a new finding could arise."""

from collections.abc import Iterator
from typing import NamedTuple

from applylint.discover.repository import Repository
from applylint.files.git import CommitTree
from applylint.model.schema import kind_of
from applylint.paths import mapping, text
from applylint.specs.deploys import DeploySpec
from applylint.specs.inputs import Files
from applylint.tools.registry import ANNOTATION_PREFIXES

# With no more manifest files than this, everything is read, and so every old finding is counted.
NARROW_FROM = 200
# What objects anywhere in a deploy depend on, whatever their names.
_SHARED = ("Namespace", *ANNOTATION_PREFIXES)


class Narrowed(NamedTuple):
    deploys: set[str]
    files: frozenset[str]


def _mentions(repository: Repository, paths: list[str]) -> Iterator[str]:
    """The names by which these files' autoscalers and CRDs reach objects elsewhere."""
    reaching = [
        path
        for path in paths
        if any(word in repository.index.text(path) for word in ("scaleTargetRef", "openAPIV3Schema"))
    ]
    for manifest in repository.index.manifests_in(reaching):
        yield text(manifest.data, "spec", "scaleTargetRef", "name") or text(manifest.data, "spec", "names", "kind")


def narrow(new: Repository, old: Repository, tree: CommitTree) -> Narrowed:
    both = (new, old)
    changed = {path for each in both for path in (*each.index.yaml_files, *each._readers) if not tree.unchanged(path)}
    changed &= new.tree.files | old.tree.files
    whole = {name for each in both for name, deploy in each.deploys.items() if _is_touched_whole(each, deploy, changed)}
    whole |= new.deploys.keys() ^ old.deploys.keys()
    files = changed | {path for each in both for name in whole & each.deploys.keys() for path in each.inputs(name)}
    words = {word for each in both for word in _mentions(each, sorted(files))}
    for manifest in (manifest for each in both for manifest in each.index.manifests_in(sorted(changed))):
        words.add(manifest.name)
        words.update(map(str, mapping(manifest.data, "spec", "selector", "matchLabels").values()))
        words.add("" if kind_of(manifest.api_version, manifest.kind).built_in else manifest.kind)
    files.update(path for each in both for path in each.index.files_with(*words - {""}))
    deploys = whole | {name for each in both for path in files for name in each._readers.get(path, ())}
    return Narrowed(deploys, frozenset(files.union(*(each.index.files_with(*_SHARED) for each in both))))


def _is_touched_whole(repository: Repository, deploy: DeploySpec, changed: set[str]) -> bool:
    """Whether a change may bear on any object of the deploy, and not only on those that it names."""
    if not (touched := changed & repository.inputs(deploy.name)):
        return False
    plain = all(isinstance(each, Files) for step in deploy.steps for each in step.inputs)
    if not plain or any(step.policy.prune or step.policy.verb == "delete" for step in deploy.steps):
        return True
    sent = {path for step in deploy.steps for path in repository.index.renderers.reads(step.inputs)}
    return any(path not in sent or any(word in repository.index.text(path) for word in _SHARED) for path in touched)
