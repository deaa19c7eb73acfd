"""GitLab CI jobs, with their local includes, `extends`, `!reference` and variables."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from applylint.discover.commands import clusters, control, words
from applylint.discover.commands.pipelines import load, scalar, script_at
from applylint.discover.commands.run import ROOT
from applylint.discover.commands.shell import Shell
from applylint.discover.commands.syntax import Script, joined
from applylint.manifests.documents import Document
from applylint.paths import Json, Path, get, has, mapping, text

_MAIN = ".gitlab-ci.yml"
_NOT_JOBS = {"default", "include", "stages", "variables", "workflow", "spec", "image", "services", "cache"}


class _Field(NamedTuple):
    document: Document
    path: Path

    @property
    def value(self) -> Json:
        return get(self.document.data, *self.path)

    def inner(self, *path: str | int) -> "_Field":
        return _Field(self.document, (*self.path, *path))


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


class _Pipeline:
    def __init__(self, shell: Shell, path: str) -> None:
        self.shell = shell
        # The including file comes first, and wins.
        self.documents: dict[str, Document] = {}
        self._include(path)
        if _MAIN in shell.run.formats:
            self._include(_MAIN)

    def _include(self, path: str) -> None:
        if path in self.documents or not (document := load(self.shell, path)):
            return
        self.documents[path] = document
        for entry in reversed(_listed(get(document.data, "include"))):
            pattern = entry if isinstance(entry, str) else text(entry, "local")
            for each in filter(self.shell.run.tree.is_file, self.shell.run.tree.glob(pattern.lstrip("/"))):
                with self.shell.run.budget.nested():
                    self._include(each)

    def named(self, name: str) -> list[_Field]:
        return [_Field(document, (name,)) for document in self.documents.values() if has(document.data, name)]

    def layers(self, name: str) -> list[_Field]:
        """A job and what it extends, the strongest first."""
        found, pending, seen = [], [name], set()
        while pending:
            self.shell.run.budget.spend(10)
            if (name := pending.pop()) not in seen:
                seen.add(name)
                found += (own := self.named(name))
                pending += [each for field in own for each in map(scalar, _listed(get(field.value, "extends")))]
        return found

    def lines(self, field: _Field | None) -> Iterator[Script]:
        if field is None:
            return
        with self.shell.run.budget.nested():
            node = field.document.trail(field.path)[-1][0]
            if isinstance(field.value, str):
                self.shell.run.budget.spend(len(field.value))
                yield script_at(field.document, field.path)
            elif isinstance(field.value, list) and field.document.text.startswith("!reference", node.start):
                name, *keys = map(scalar, field.value or [""])
                yield from self.lines(_first(self.layers(name), *keys))
            elif isinstance(field.value, list):
                for index in range(len(field.value)):
                    yield from self.lines(field.inner(index))


def _first(layers: list[_Field], *keys: str) -> _Field | None:
    return next((each.inner(*keys) for each in layers if has(each.value, *keys)), None)


def _job(path: str, name: str, shell: Shell) -> None:
    pipeline = _Pipeline(shell, path)
    layers, defaults = pipeline.layers(name), pipeline.named("default")
    defaults += [_Field(document, ()) for document in pipeline.documents.values()]
    shell.state.export({"PWD": ROOT, "CI_PROJECT_DIR": ROOT, "CI": "true", "CI_JOB_NAME": name})
    shell.state.arguments = ()
    variables: dict[str, Json] = {}
    for layer in reversed(layers + defaults):
        variables |= mapping(layer.value, "variables")
    for layer in reversed(layers):
        environment = get(layer.value, "environment")
        if stated := environment if isinstance(environment, str) else text(environment, "name"):
            variables["CI_ENVIRONMENT_NAME"] = stated
    # What a rule or a matrix sets depends on the pipeline.
    for layer in layers:
        varied = [mapping(rule, "variables") for rule in _listed(get(layer.value, "rules"))]
        varied += map(mapping, _listed(get(layer.value, "parallel", "matrix")))
        variables = {key: value for key, value in variables.items() if not any(key in each for each in varied)}
    # Twice, since a variable may name one that is defined further down.
    for key, value in [*variables.items()] * 2:
        shell.state.variables.pop(key, None)
        shell.state.export({key: words.interpolate(shell, scalar(get(value, "value") or value))})
    if (cluster := _first(layers, "environment", "kubernetes", "agent")) is not None:
        clusters.choose(shell, scalar(cluster.value))
    first = len(shell.run.steps)
    lines = [*pipeline.lines(_first(layers + defaults, "before_script")), *pipeline.lines(_first(layers, "script"))]
    # The lines are one script, and an `if` may span several.
    runs: list[list[Script]] = []
    for line in lines:
        if runs and runs[-1][0].source is line.source:
            runs[-1].append(line)
        else:
            runs.append([line])
    for each in runs:
        shell.execute(joined(each))
    shell.state.ended = ""
    shell.state.variables["PWD"] = ROOT
    for line in pipeline.lines(_first(layers + defaults, "after_script")):
        shell.execute(line)
    if (allowed := _first(layers, "allow_failure")) and allowed.value is True:
        control.tolerate(shell, first)


def entries(listing: Shell, path: str) -> Iterator[tuple[str, Callable[[Shell], object]]]:
    pipeline = _Pipeline(listing, path)
    main = _Pipeline(listing, _MAIN).documents if _MAIN in listing.run.formats else {}
    # An included file's jobs are the main pipeline's.
    if path != _MAIN and path in main:
        return
    owners = (
        pipeline.documents if path == _MAIN else {key: each for key, each in pipeline.documents.items() if key == path}
    )
    for name in {name: None for document in owners.values() for name in document.data}:
        if name not in _NOT_JOBS and not name.startswith(".") and _first(pipeline.layers(name), "script"):
            yield f"{path}:{name}", partial(_job, path, name)
