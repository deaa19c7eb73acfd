"""GitHub workflows and composite actions."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from applylint.discover.finders.interface import Entry
from applylint.discover.programs.images import note_pushes
from applylint.discover.shell import places
from applylint.discover.shell.interface import Shell
from applylint.discover.shell.kubeconfig import use_context, use_throwaway_cluster
from applylint.discover.shell.reading import Choice
from applylint.discover.shell.sections import load, scalar, script_at
from applylint.discover.shell.state import ROOT, Arm, State
from applylint.discover.shell.streams import Stream
from applylint.discover.shell.unknowns import MARKER, UNKNOWN, blanks_as_unknowns, known, variable_name
from applylint.files.tree import join, parent
from applylint.manifests.documents import Document
from applylint.paths import Json, Object, Path, entries, get, mapping, text
from applylint.source import Location
from applylint.specs.inputs import Text

_WORKFLOWS = ".github/workflows/"
_EXPRESSION = r"\$\{\{((?:[^}$]|\}(?!\})|\$(?!\{\{))*+)\}\}"
_COMPARISON = re.compile(r"(?P<name>[\w.-]+)\s*(?P<operator>[=!]=)\s*'(?P<value>[^']*)'")
_THROWAWAY = re.compile(r"(?i)(?<![a-z])(kind|k3d|k3s|k0s|minikube|microk8s)(?![a-z])")
# Actions that choose a cluster, and the inputs that name it.
_LOGINS = {
    "google-github-actions/get-gke-credentials": ("cluster_name", "project_id", "location"),
    "azure/aks-set-context": ("cluster-name", "resource-group"),
    "azure/k8s-set-context": ("context", "k8s-url", "kubeconfig"),
    "redhat-actions/oc-login": ("openshift_server_url",),
}
# Actions that plainly edit no manifest. Any other action that is not followed may.
_HARMLESS_ACTIONS = (
    r"actions/(?:checkout|cache(?:/\w+)?|upload-artifact|create-github-app-token)",
    r"docker/(?:build-push|metadata)-action",
    r"aws-actions/configure-aws-credentials",
    r"azure/(?:use-kubelogin|k8s-create-secret|k8s-lint)",
    r"hashicorp/vault-action|webfactory/ssh-agent|tailscale/github-action|step-security/harden-runner",
    r"aquasecurity/trivy-action|dorny/paths-filter|tj-actions/changed-files",
    # By a word of the action's name.
    r"[^/]+/(?:.*[-_/])?(?:setup|install|installer|login|auth|doctl|slack)(?:[-_/].*)?",
)
_HARMLESS = re.compile("|".join(_HARMLESS_ACTIONS), re.IGNORECASE)
# The files through which a step hands values to later ones.
_RUNNER_FILES = {"GITHUB_ENV": "/github/env", "GITHUB_OUTPUT": "/github/output"}


def find(shell: Shell, path: str) -> Iterator[Entry]:
    if not (document := load(shell, path)):
        return
    if not path.startswith(_WORKFLOWS):
        yield Entry(path, partial(_read_action_alone, path))
    for name in mapping(document.data, "jobs"):
        yield Entry(f"{path}:{name}", partial(_read_job, path, name, None))


class _Switch(NamedTuple):
    """Conditions that are taken to exclude each other, as the arms of one statement."""

    statement: int
    conditions: list[str]


class _StepReader:
    """Reads the steps of a job or a composite action. `values` holds what expressions can name, as `inputs.env`."""

    def __init__(self, shell: Shell, document: Document, values: dict[str, str]) -> None:
        self._shell, self._document, self._values = shell, document, values
        self.default_folder = ""
        # By the name of the value that their conditions compare.
        self._switches: dict[str, _Switch] = {}

    def _evaluate(self, expression: str) -> str:
        first, *defaults = map(str.strip, expression.split("||"))
        name = first.replace("github.event.inputs.", "inputs.")
        if re.fullmatch(r"'[^']*'", name):
            return name[1:-1]
        if not re.fullmatch(r"[\w.-]+", name):
            return UNKNOWN
        if name.startswith("env."):
            value = self._shell.variable(variable_name(name.removeprefix("env.")))
        elif name == "github.workspace":
            value = ROOT
        else:
            value = self._values.get(name, self._shell.reading.unknown(variable_name(name)))
        return self._evaluate(defaults[-1]) if defaults and not value else value

    def expand(self, value: Json) -> str:
        expanded = re.sub(_EXPRESSION, lambda found: self._evaluate(found[1]), scalar(value))
        self._shell.budget.spend(len(expanded) + 20)
        return expanded

    def export_env(self, holder: Json) -> None:
        for name, value in mapping(holder, "env").items():
            self._shell.assign(name, self.expand(value))
            self._shell.state.exported |= {name}

    def read_steps(self, *path: str) -> None:
        steps = get(self._document.data, *path)
        if not isinstance(steps, list):
            return
        for index, step in enumerate(steps):
            if isinstance(step, dict) and (arms := self.arms(scalar(step.get("if")))) is not None:
                self._read_step(step, (*path, index), arms)

    def _read_step(self, step: Object, path: Path, arms: tuple[Arm, ...]) -> None:
        shell, first = self._shell, len(self._shell.reading.steps)
        with shell.subshell(process=True):
            shell.state.arms += arms
            self.export_env(step)
            if "run" in step:
                self._run(step, (*path, "run"))
            else:
                self._use(step, (*path, "uses"))
        shell.state.export(self._take_values("GITHUB_ENV", conditional=bool(step.get("if"))))
        for name, value in self._take_values("GITHUB_OUTPUT", conditional=False).items():
            self._values[f"steps.{step.get('id')}.outputs.{name}"] = value
        if step.get("continue-on-error"):
            shell.reading.tolerate(first)
        if "failure()" in scalar(step.get("if")):
            shell.reading.mark_as_fallback(first)

    def arms(self, condition: str) -> tuple[Arm, ...] | None:
        """The arms that a step's `if` puts it in, or None where it never runs."""
        condition = condition.strip().removeprefix("${{").removesuffix("}}").strip()
        if condition == "false":
            return None
        if condition in ("", "true", "always()", "success()"):
            return ()
        name = condition.removeprefix("!").strip()
        if name in self._values and known(self._values[name]) and name.startswith("inputs."):
            is_set = self._values[name] not in ("", "false")
            return () if is_set != condition.startswith("!") else None
        comparison = _COMPARISON.fullmatch(condition)
        if comparison and known(value := self._evaluate(comparison["name"])):
            equal = value.lower() == comparison["value"].lower()
            holds = equal if comparison["operator"] == "==" else not equal
            return () if holds else None
        # Two conditions that are not understood may well exclude each other, so they share a switch.
        subject = comparison["name"] if comparison else ""
        switch = self._switches.setdefault(subject, _Switch(self._shell.reading.new_number(), []))
        if condition not in switch.conditions:
            switch.conditions.append(condition)
        return (Arm(switch.statement, switch.conditions.index(condition)),)

    def _take_values(self, file: str, conditional: bool) -> dict[str, str]:
        """The `NAME=VALUE` lines that the last step wrote to one of the runner's files."""
        stream = self._shell.disk.written.pop(_RUNNER_FILES[file], Stream())
        lines = "".join(part.text for part in stream.inputs if isinstance(part, Text))
        values: dict[str, str] = {}
        for name, value in re.findall(r"(?m)^([\w-]+)=(.*)", lines):
            doubtful = conditional or value == UNKNOWN or values.get(name, value) != value
            values[name] = self._shell.reading.unknown(variable_name(name)) if doubtful else value
        return values

    def _run(self, step: Object, path: Path) -> None:
        shell = self._shell
        if not re.match(r"(?:\S*/)?(?:ba|z)?sh\b|pwsh|$", text(step, "shell")):
            shell.disk.doubt()
            return
        shell.state.variables["PWD"], shell.state.arguments = ROOT, ()
        if folder := self.expand(step.get("working-directory", self.default_folder)):
            shell.state.variables["PWD"] = places.from_here(shell, folder)
        shell.execute(script_at(self._document, path).substitute(_EXPRESSION, lambda found: self.expand(found[0])))

    def _use(self, step: Object, path: Path) -> None:
        shell, action = self._shell, text(step, "uses").partition("@")[0]
        given = {name: self.expand(value) for name, value in mapping(step, "with").items()}
        if action.startswith("./"):
            _read_local_action(shell, action, given)
        elif (tool := _THROWAWAY.search(action)) and given.get("install_only") != "true":
            use_throwaway_cluster(shell, tool[1].lower(), self._document.at(*path))
        elif action.lower() in ("azure/k8s-deploy", "azure/k8s-bake"):
            # Imported late, since few workflows use them.
            from applylint.discover.finders.azure_tasks import run_action

            outputs = run_action(shell, action.lower(), given, self._document.at(*path))
            self._values |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
        elif action == "docker/build-push-action" and given.get("push") == "true":
            note_pushes(shell, given.get("tags", "").replace(",", " ").split(), self._document.at(*path))
        elif action.lower() in _LOGINS:
            # A kubeconfig is named only by the secret that holds it, and never by its content.
            if not MARKER.fullmatch(given.get("kubeconfig", "")):
                given.pop("kubeconfig", None)
            context = "/".join(given[name] for name in _LOGINS[action.lower()] if name in given)
            use_context(shell, context, given.get("namespace", ""))
        elif action == "actions/checkout" and given.get("path") and "repository" not in given:
            shell.disk.copies[join(".", given["path"]) or given["path"]] = "."
        elif not _HARMLESS.fullmatch(action[:200]):
            _report_foreign(shell, "action", action, given, self._document.at(*path))
            shell.disk.doubt()


def _report_foreign(shell: Shell, sort: str, name: str, given: dict[str, str], place: Location) -> None:
    # Imported late, since most workflows need no more than the harmless actions.
    from applylint.discover.finders.pipelines import report_foreign

    report_foreign(shell, sort, name, given, place)


def _start_runner(shell: Shell) -> None:
    shell.state.export({"PWD": ROOT, "GITHUB_WORKSPACE": ROOT, "CI": "true", **_RUNNER_FILES})


def _read_action_alone(path: str, shell: Shell) -> None:
    _start_runner(shell)
    shell.disk.doubt()  # The steps of the job that uses it are not known.
    _read_action(shell, path, {})


def _read_local_action(shell: Shell, folder: str, given: dict[str, str]) -> None:
    for name in ("action.yml", "action.yaml"):
        if (path := join(folder, name)) and shell.tree.is_file(path):
            _read_action(shell, path, given)
            return
    shell.disk.doubt()


def _read_action(shell: Shell, path: str, given: dict[str, str]) -> None:
    if path in shell.reading.active or not (document := load(shell, path)):
        return
    shell.reading.called.add(path)
    if not entries(document.data, "runs", "steps"):
        shell.disk.doubt()  # It runs JavaScript or a container.
    folder = places.absolute(parent(path))
    shell.state.export({"GITHUB_ACTION_PATH": folder})
    values = {"github.action_path": folder} | _inputs(mapping(document.data, "inputs"), given)
    with shell.reading.inside(path), shell.budget.nested():
        _StepReader(shell, document, values).read_steps("runs", "steps")


def _inputs(declared: Object, given: dict[str, str]) -> dict[str, str]:
    """The inputs of an action or a reusable workflow. A default that is an expression stays unknown."""
    defaults = {name: get(declaration, "default") for name, declaration in declared.items()}
    values = {name: scalar(default) for name, default in defaults.items() if default is not None} | given
    return {f"inputs.{name}": value for name, value in values.items() if "${{" not in value}


def _read_job(path: str, name: str, given: dict[str, str] | None, shell: Shell) -> None:
    """`given` holds the inputs where another workflow calls this one."""
    if (path, name) in shell.reading.active or not (document := load(shell, path)):
        return
    shell.reading.called.add(f"{path}:{name}")
    job = mapping(document.data, "jobs", name)
    # YAML 1.1 reads the key `on` as true.
    triggers = mapping(document.data, "on") or mapping(document.data, "true")
    declared = mapping(triggers, "workflow_call", "inputs")
    # An input that is left out, and has no default, is empty.
    absent = {key: "" for key, declaration in declared.items() if get(declaration, "default") is None}
    inputs = {} if given is None else _inputs(declared, absent | given)
    reader = _StepReader(shell, document, inputs)
    if given is not None and reader.arms(scalar(job.get("if"))) is None:
        return
    _start_runner(shell)
    # The job is read again for each entry of its matrix.
    parsed, matrix = document.place(0, 0).source.parsed, (_matrix_choices, name)
    if matrix not in parsed:
        parsed[matrix] = dict(_matrix_choices(shell, mapping(job, "strategy", "matrix")))
    shell.reading.alternatives.update(parsed[matrix])
    for holder in (document.data, job):
        reader.export_env(holder)
        reader.default_folder = text(holder, "defaults", "run", "working-directory") or reader.default_folder
    with shell.reading.inside((path, name)):
        reader.read_steps("jobs", name, "steps")
        called = join(".", text(job, "uses")) or ""
        passed = {key: reader.expand(value) for key, value in mapping(job, "with").items()}
        if called.startswith(_WORKFLOWS) and called in shell.reading.formats:
            _read_workflow(shell, called, passed)
        elif "@" in called:
            _report_foreign(shell, "workflow", called.partition("@")[0], passed, document.at("jobs", name, "uses"))


def _read_workflow(shell: Shell, path: str, given: dict[str, str]) -> None:
    if document := load(shell, path):
        for name in mapping(document.data, "jobs"):
            with shell.budget.nested(), shell.subshell():
                shell.state = State()  # It runs on a machine of its own, without the caller's `env`.
                _read_job(path, name, given, shell)


def _matrix_choices(shell: Shell, matrix: Object) -> Iterator[tuple[str, list[Choice]]]:
    """Where a path names a matrix value, only the matrix's own values fit, along with those that go with them."""
    rows = entries(matrix, "include")
    for key in {*matrix, *(key for row in rows for key in row)} - {"include", "exclude"}:
        values = matrix.get(key, [row[key] for row in rows if key in row])
        if not isinstance(values, list):
            continue
        choices: dict[str, dict[str, Choice]] = {}
        for value in values:
            shell.budget.spend(10 * len(rows) + 10)
            bindings = _matrix_bindings(rows, key, value)
            for name, label in bindings.items():
                if name.startswith(variable_name(f"matrix.{key}")) and known(label):
                    choices.setdefault(name, {})[label] = Choice(label, bindings)
        yield from ((name, list(by_label.values())) for name, by_label in choices.items())


def _matrix_bindings(rows: list[Object], key: str, value: Json) -> dict[str, str]:
    """The matrix's values where this key has this value."""
    matching = [row for row in rows if row.get(key) == value]
    settings = dict(matching[0]) if len(matching) == 1 else {}
    settings[key] = value
    settings |= {f"{key}.{field}": inner for field, inner in mapping(value).items()}
    return {
        # An expression in a value is not worked out.
        variable_name(f"matrix.{name}"): blanks_as_unknowns(scalar(setting))
        for name, setting in settings.items()
        if not isinstance(setting, dict | list)
    }
