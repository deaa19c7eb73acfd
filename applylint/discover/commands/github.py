"""GitHub workflows and composite actions."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from applylint.discover.commands import clusters, control, places
from applylint.discover.commands.pipelines import load, scalar, script_at
from applylint.discover.commands.run import NAMESPACE, ROOT, Choice
from applylint.discover.commands.shell import Shell
from applylint.discover.commands.values import MARKER, UNKNOWN, Stream, known
from applylint.files.tree import join
from applylint.manifests.documents import Document
from applylint.paths import Json, Object, Path, get, mapping, text
from applylint.paths import entries as maps
from applylint.specs.inputs import Text

_EXPRESSION = r"\$\{\{((?:[^}$]|\}(?!\})|\$(?!\{\{))*+)\}\}"
_THROWAWAY = re.compile(r"(?i)(?<![a-z])(kind|k3d|k3s|k0s|minikube|microk8s)(?![a-z])")
# Actions that choose a cluster, and the inputs that name it.
_LOGINS = {
    "google-github-actions/get-gke-credentials": ("cluster_name", "project_id", "location"),
    "azure/aks-set-context": ("cluster-name", "resource-group"),
    "azure/k8s-set-context": ("context", "k8s-url", "kubeconfig"),
    "redhat-actions/oc-login": ("openshift_server_url",),
}
_FILES = {"GITHUB_ENV": "/github/env", "GITHUB_OUTPUT": "/github/output"}


class _Job:
    """The steps of a job or a composite action. `values` holds what expressions can name, such as `inputs.env`."""

    def __init__(self, shell: Shell, document: Document, values: dict[str, str]) -> None:
        self.shell, self.document, self.values = shell, document, values
        self.folder = ""
        # Steps that compare one value with different texts exclude each other.
        self.switches: dict[str, tuple[int, list[str]]] = {}

    def evaluate(self, expression: str) -> str:
        first, *defaults = (each.strip() for each in expression.split("||"))
        name = first.replace("github.event.inputs.", "inputs.")
        if re.fullmatch(r"'[^']*'", name):
            return name[1:-1]
        if not re.fullmatch(r"[\w.-]+", name):
            return UNKNOWN
        if name.startswith("env."):
            value = self.shell.variable(re.sub(r"\W", "_", name[4:]))
        else:
            value = self.values.get(name, ROOT if name == "github.workspace" else self.shell.run.unknown(_marker(name)))
        return self.evaluate(defaults[-1]) if defaults and not value else value

    def expand(self, value: Json) -> str:
        expanded = re.sub(_EXPRESSION, lambda found: self.evaluate(found[1]), scalar(value))
        self.shell.run.budget.spend(len(expanded) + 20)
        return expanded

    def export(self, holder: Json) -> None:
        for name, value in mapping(holder, "env").items():
            self.shell.assign(name, self.expand(value))
            self.shell.state.exported.add(name)

    def run_steps(self, *path: str) -> None:
        steps = get(self.document.data, *path)
        for index, step in enumerate(steps if isinstance(steps, list) else []):
            if not isinstance(step, dict) or (arms := self._arms(scalar(step.get("if", "")))) is None:
                continue
            shell, first = self.shell, len(self.shell.run.steps)
            with shell.subshell(process=True):
                shell.state.arms += arms
                self.export(step)
                if "run" in step:
                    self._run(step, (*path, index, "run"))
                else:
                    self._use(step, (*path, index, "uses"))
            shell.state.export(self._written("GITHUB_ENV", bool(step.get("if"))))
            for name, value in self._written("GITHUB_OUTPUT", False).items():
                self.values[f"steps.{step.get('id')}.outputs.{name}"] = value
            if step.get("continue-on-error"):
                control.tolerate(shell, first)
            if "failure()" in scalar(step.get("if")):
                control.amend(shell, first, lambda each: each._replace(fallback=True))

    def _arms(self, condition: str) -> tuple[tuple[int, int, str], ...] | None:
        """The arms that a step's `if` puts it in, or None where it never runs."""
        condition = condition.strip().removeprefix("${{").removesuffix("}}").strip()
        if condition in ("", "true", "always()", "success()", "false"):
            return None if condition == "false" else ()
        found = re.fullmatch(r"([\w.-]+)\s*([=!]=)\s*'([^']*)'", condition)
        if found and known(value := self.evaluate(found[1])):
            return () if (value.lower() == found[3].lower()) == (found[2] == "==") else None
        # Two conditions that are not understood may well exclude each other, so all count as arms of one statement.
        statement, seen = self.switches.setdefault(found[1] if found else "", (self.shell.run.statement(), []))
        seen += [] if condition in seen else [condition]
        return ((statement, seen.index(condition), ""),)

    def _written(self, file: str, conditional: bool) -> dict[str, str]:
        stream = self.shell.run.written.pop(_FILES[file], Stream())
        lines = "".join(each.text for each in stream.inputs if isinstance(each, Text))
        found: dict[str, str] = {}
        for name, value in re.findall(r"(?m)^([\w-]+)=(.*)", lines):
            doubtful = conditional or value == UNKNOWN or found.get(name, value) != value
            found[name] = self.shell.run.unknown(_marker(name)) if doubtful else value
        return found

    def _run(self, step: Object, path: Path) -> None:
        if not re.match(r"(?:\S*/)?(?:ba|z)?sh\b|pwsh|$", text(step, "shell")):
            return
        shell = self.shell
        shell.state.variables["PWD"], shell.state.arguments = ROOT, ()
        if folder := self.expand(step.get("working-directory", self.folder)):
            shell.state.variables["PWD"] = places.from_here(shell, folder)
        shell.execute(script_at(self.document, path).substitute(_EXPRESSION, lambda found: self.expand(found[0])))

    def _use(self, step: Object, path: Path) -> None:
        shell, action = self.shell, text(step, "uses").partition("@")[0]
        given = {name: self.expand(value) for name, value in mapping(step, "with").items()}
        if action.startswith("./"):
            files = (join(action, name) for name in ("action.yml", "action.yaml"))
            if file := next((each for each in files if each and shell.run.tree.is_file(each)), None):
                _action(file, given, shell)
        elif (tool := _THROWAWAY.search(action)) and given.get("install_only") != "true":
            clusters.throwaway(shell, tool[1].lower(), self.document.at(*path))
        elif action.lower() in _LOGINS:
            # A kubeconfig is named only by the secret that holds it.
            names = [
                name
                for name in _LOGINS[action.lower()]
                if name != "kubeconfig" or MARKER.fullmatch(given.get(name, ""))
            ]
            clusters.choose(shell, "/".join(given[name] for name in names if name in given))
            shell.state.variables[NAMESPACE] = given.get("namespace", "")
        elif action == "actions/checkout" and given.get("path") and "repository" not in given:
            shell.run.copies[join(".", given["path"]) or given["path"]] = "."
        elif re.search(r"(?i)k8s-deploy|(?<!setup-)kubectl(?!-install)", action) and given.keys() - {"version"}:
            shell.run.skip(self.document.at(*path), f"what the action `{action[:80]}` deploys is not followed")


def _marker(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _begin(shell: Shell) -> None:
    shell.state.export({"PWD": ROOT, "GITHUB_WORKSPACE": ROOT, "CI": "true", **_FILES})


def _action(path: str, given: dict[str, str] | None, shell: Shell) -> None:
    if path in shell.run.active or not (document := load(shell, path)):
        return
    shell.run.called.add(path)
    shell.run.active.append(path)
    values = {"github.action_path": places.absolute(path.rpartition("/")[0] or ".")}
    shell.state.export({"GITHUB_ACTION_PATH": values["github.action_path"]})
    if given is None:
        _begin(shell)
    with shell.run.budget.nested():
        _Job(shell, document, values | _inputs(mapping(document.data, "inputs"), given)).run_steps("runs", "steps")
    shell.run.active.pop()


def _inputs(declared: Object, given: dict[str, str] | None) -> dict[str, str]:
    defaults = {
        name: scalar(get(each, "default")) for name, each in declared.items() if get(each, "default") is not None
    }
    return {f"inputs.{name}": value for name, value in (defaults | (given or {})).items() if "${{" not in value}


def _triggers(document: Document) -> Object:
    return mapping(document.data, "on") or mapping(document.data, "true")


def _job(path: str, name: str, given: dict[str, str] | None, shell: Shell) -> None:
    if (path, name) in shell.run.active or not (document := load(shell, path)):
        return
    shell.run.called.add(f"{path}:{name}")
    shell.run.active.append((path, name))
    job, triggers = mapping(document.data, "jobs", name), _triggers(document)
    reader = _Job(
        shell, document, _inputs(mapping(triggers, "workflow_call", "inputs"), given) if given is not None else {}
    )
    _begin(shell)
    _offer_matrix(shell, mapping(job, "strategy", "matrix"))
    for holder in (document.data, job):
        reader.export(holder)
        reader.folder = text(holder, "defaults", "run", "working-directory") or reader.folder
    reader.run_steps("jobs", name, "steps")
    if (called := join(".", text(job, "uses"))) and shell.run.formats.get(called) == "workflow":
        passed = {key: reader.expand(value) for key, value in mapping(job, "with").items()}
        inner = load(shell, called)
        for each in mapping(inner.data, "jobs") if inner else ():
            with shell.run.budget.nested(), shell.subshell():
                _job(called, each, passed, shell)
    shell.run.active.pop()


def _offer_matrix(shell: Shell, matrix: Object) -> None:
    """Where a path names a matrix value, only the matrix's own values fit, along with those that go with them."""
    rows = maps(matrix, "include")
    for key in {*matrix, *(key for row in rows for key in row)} - {"include", "exclude"}:
        listed = matrix.get(key, [row[key] for row in rows if key in row])
        choices: dict[str, dict[str, Choice]] = {}
        for value in listed if isinstance(listed, list) else []:
            shell.run.budget.spend(10 * len(rows) + 10)
            matching = [row for row in rows if row.get(key) == value]
            row = (matching[0] if len(matching) == 1 else {}) | {key: value}
            row |= {f"{key}.{inner}": each for inner, each in mapping(value).items()}
            bindings = {
                _marker(f"matrix.{name}"): scalar(each)
                for name, each in row.items()
                if not isinstance(each, dict | list)
            }
            for name, label in bindings.items():
                if name.startswith(_marker(f"matrix.{key}")) and known(label):
                    choices.setdefault(name, {})[label] = Choice(label, bindings)
        shell.run.alternatives.update({name: list(each.values()) for name, each in choices.items()})


def entries(listing: Shell, path: str) -> Iterator[tuple[str, Callable[[Shell], object]]]:
    if not (document := load(listing, path)):
        return
    if listing.run.formats[path] == "action":
        yield path, partial(_action, path, None)
    for name in mapping(document.data, "jobs"):
        yield f"{path}:{name}", partial(_job, path, name, None)
