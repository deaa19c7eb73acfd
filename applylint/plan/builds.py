"""Tells which failures of a kustomization a change has brought about."""

import posixpath
import re
from fnmatch import fnmatchcase

from applylint.discover.repository import Repository
from applylint.files.sourceignore import git_ignores
from applylint.files.tree import Tree, lies_under, submodules
from applylint.plan.folders import MissingFile, missing_files
from applylint.plan.listing import StepWrites
from applylint.render.interface import Failure
from applylint.render.kustomize import kustomization_in
from applylint.specs.inputs import Kustomize, unnested
from applylint.unknown import EVERYTHING

_CODE = (".py", ".rb", ".js", ".ts", ".go", ".tf", ".ps1")
# The name in `> "$service.env"`.
_COMPUTED_TARGET = r"""> *["']?(?:\S{0,200}/)?([\w.-]*\$[^\s/"']{0,200}\.\w+)"""
_MAKES_FOLDER = r"(?i)clone|dir|path|folder|\bout|\b(?:cp|mv|ln|tar|unzip|rsync|pull)\b| -o |>"


def new_failures(step: StepWrites, now: Repository, base: Repository) -> list[Failure]:
    builds = [input for input in unnested(step.step.inputs) if isinstance(input, Kustomize)]
    if not builds or not step.rendered.failures or EVERYTHING in step.step.rewrites:
        return []
    if not all(kustomization_in(base.tree, build.folder) for build in builds):
        return []
    before = base.index.renderers.render(builds)
    old_reasons = {reason for reason, _ in before.failures}
    failures = [failure for failure in step.rendered.failures if failure[0] not in old_reasons]
    if failures and (missing := list(missing_files(step.step, now, base))):
        # Any other failure may follow from a file that is made at deploy time.
        names = [posixpath.basename(file.path) for file in missing if not _may_be_made(file, step, now)]
        return [failure for failure in failures if any(f"{name}` does not exist" in failure[0] for name in names)]
    # A patch may be meant for a part that was not read.
    return [] if old_reasons or step.rendered.skipped or step.rendered.unchecked else failures


def _may_be_made(file: MissingFile, step: StepWrites, now: Repository) -> bool:
    tree, name = now.tree, posixpath.basename(file.path)
    if file.held_secrets or git_ignores(tree, file.path) or any(lies_under(file.path, sub) for sub in submodules(tree)):
        return True
    # As `settings.env.example` is the source of `settings.env`.
    if any(path.startswith(f"{file.path}.") and not path.endswith((".yaml", ".yml")) for path in tree.files):
        return True
    targets = re.findall(_COMPUTED_TARGET, step.step.location.source.text) if step.step.location else []
    if any(fnmatchcase(name, re.sub(r"\$(?:\{[^}]*\}|\w+)", "*", target)) for target in targets):
        return True
    texts = map(now.index.text, [*(now.found.scripts.formats if now.found else ()), *tree.ending(*_CODE)])
    return any(_may_make(line, name, tree) for text in texts if name in text for line in text.splitlines())


def _may_make(line: str, name: str, tree: Tree) -> bool:
    """`my-web.yaml` is another file than `web.yaml`, and `import redis` says nothing of a folder."""
    words = re.findall(rf"(?<![\w./-])(?:[\w.-]*/)*{re.escape(name)}(?![\w-])", line) if name in line else []
    return any(
        not tree.is_file(word.removeprefix("./")) and ("." in name or "/" in word or re.search(_MAKES_FOLDER, line))
        for word in words
    )
