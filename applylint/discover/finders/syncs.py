"""What the finders of GitOps tools share. A sync is an object that has a tool deploy a folder of a repository."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from applylint.discover.finders.interface import Search
from applylint.files.tree import join
from applylint.manifests.manifest import Manifest
from applylint.paths import Json, Path
from applylint.specs.deploys import DeploySpec, Skipped, Step
from applylint.specs.inputs import Input, Overlaid, substituted
from applylint.unknown import Rewrite, is_unknown

NOT_HERE = "its source is not in this repository"
# The part of an unknown string that is filled in.
_BLANK = r"\$\{[^{}]*\}|\{\{[^{}]*\}\}"


class Sync(NamedTuple):
    manifest: Manifest
    steps: list[Step]
    # Why some of its sources are not followed.
    reasons: list[str]


def results_of(tool: str, syncs: Iterable[Sync]) -> Iterator[DeploySpec | Skipped]:
    deploys = []
    for manifest, steps, reasons in syncs:
        place = manifest.at()
        for reason in reasons:
            content = json.dumps(manifest.data.get("spec"), sort_keys=True)
            yield Skipped(
                place.path, f"{manifest.kind}/{manifest.name}: {reason}", "command", place.line, content=content
            )
        if steps:
            patches = (version.edit.locate(("spec",)).path for version in manifest.history() if version.edit)
            files = tuple(dict.fromkeys((place.path, *patches)))
            deploys.append(
                DeploySpec(f"{tool}/{manifest.name}", tuple(steps), files=files, partial=bool(reasons), is_object=True)
            )
    # Each cluster's folder often has its own `apps`.
    uses = Counter(deploy.name for deploy in deploys)
    for deploy in deploys:
        yield deploy._replace(name=f"{deploy.name}@{deploy.files[-1]}") if uses[deploy.name] > 1 else deploy


def local_folder(search: Search, path: str, url: str) -> str | None:
    """The folder that a source means, if it is here. Every repository has a `.`, so that needs a matching URL."""
    folder = join(".", path.lstrip("/") or ".")
    if folder is None or not search.index.tree.is_folder(folder):
        return None
    is_placeholder = is_unknown(url) or "<" in url or "$" in url
    if url and search.remotes and not is_placeholder:
        # Only the last part counts, so that a fork and a mirror are this repository too.
        return folder if _repository_name(url) in map(_repository_name, search.remotes) else None
    return None if folder == "." and url else folder


def _repository_name(url: str) -> str:
    return re.split("[/:]", url.rstrip("/").removesuffix(".git"))[-1].lower()


def overlaid(
    inputs: tuple[Input, ...], folder: str, sync: Manifest, options: dict[str, tuple[Json, Path]]
) -> tuple[Input, ...]:
    """The inputs under a sync's kustomize options, each of which comes with its path in the sync."""
    if not options:
        return inputs
    # A build joins and parses strings, which loses their marks. So an option's blanks are marked again afterwards.
    blanks = sorted({blank for value, _ in options.values() for blank in _blanks_in(value)})
    rewrites = tuple(Rewrite(re.compile(re.escape(blank))) for blank in blanks)
    return substituted((Overlaid(inputs, folder, sync, options),), rewrites)


def _blanks_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _blanks_in([*value, *value.values()])
    elif isinstance(value, list):
        for entry in value:
            yield from _blanks_in(entry)
    elif is_unknown(value):
        yield from re.findall(_BLANK, value) or [value]
