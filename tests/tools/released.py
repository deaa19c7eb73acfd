"""Record what a release offers, for test_released.py. Run it in tests/; see released/README.md.

python -m tools.released COMMAND COMMIT
"""

import argparse
import json
import re
import subprocess
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import yaml
from conftest import ENV, Project, above_a_note
from tools.checkout import ROOT
from tools.record import CASES

RELEASED = ROOT / "tests/released"

# The repositories on which the probe reads every member. Between them, most members take more than one value.
PROBED = [
    "released with files",
    "rarities with base",
    "env-replaced-kustomize-json-patch-add with files",
    "exclusive-fields-recreate-server-side with snapshot",
    "field-conflict-set-image with snapshot",
    "field-not-removed-co-owned with snapshot",
    "immutable-field-custom-resource with base",
    "list-replaced-tolerations with snapshot",
    "object-orphaned-renamed with base",
    "replace-loadbalancer-force-in-makefile with snapshot",
    "skipped-file-subfolder with files",
    "unsafe-prune-shared-selector with snapshot",
]

# The keys below these are the user's own, such as a manifest's fields.
FREE_FORM = ("manifest", "result", "before", "after")

PRINT_EXPORTS = """
import inspect
from applylint import api

for name in api.__all__:
    print("export", name)
    value = getattr(api, name)
    if inspect.isfunction(value) or name in ("Finding", "Fix"):
        for position, parameter in enumerate(inspect.signature(value).parameters.values()):
            print("parameter", name, parameter.name)
            if parameter.kind is not parameter.KEYWORD_ONLY:
                print("parameter", name, parameter.name, "at", position)
            if parameter.default is not parameter.empty:
                print("parameter", name, parameter.name, "is optional")
"""


def read_sections(path):
    """A file's lines, by the `[title]` that stands over them."""
    sections = {}
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        title, *lines = block.splitlines()
        sections[title[1:-1]] = lines
    return sections


def write_sections(path, sections):
    blocks = ["\n".join([f"[{title}]", *lines]) for title, lines in sections.items()]
    path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def lay_out(project, repository):
    """Put in place a repository that is given as `NAME with LEVEL`, and return the flags for that level."""
    name, level = repository.split(" with ")
    folder = {"released": RELEASED, "rarities": RELEASED / "rarities"}.get(name, CASES / name)
    return project.lay_out(folder, level)


def flags_in(help):
    """Each flag that a help lists, and each of its choices."""
    for flags, choices in re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)(?: <(\S+\|\S+)>)?", help, re.MULTILINE):
        for flag in flags.split(", "):
            yield flag
            if choices:
                yield from (f"{flag} {choice}" for choice in choices.split("|"))


def keys_in(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"key {path}.{key}"
            if key not in FREE_FORM:
                yield from keys_in(item, f"{path}.{key}")


def interface(project, python, read_file):
    """What a build offers, whatever it is run on. `read_file` gives the text of a file of its source."""
    help = project.run("--help").stdout
    commands = list(flags_in(help))
    listed = help.partition("Commands:\n")[2].partition("\n\n")[0]
    for command in re.findall(r"^  (\w+)", listed, re.MULTILINE):
        commands.append(command)
        commands += [f"{command} {flag}" for flag in flags_in(project.run(command, "--help").stdout)]
    rules = project.json("rules")
    exports = subprocess.run([python, "-I", "-c", PRINT_EXPORTS], env=ENV, text=True, capture_output=True, check=True)
    return {
        "commands": commands,
        "rules": [*sorted(set(keys_in(rules, "rules"))), *(rule["name"] for rule in rules["rules"])],
        "applylint.api": exports.stdout.splitlines(),
        "hooks": [hook["id"] for hook in yaml.safe_load(read_file(".pre-commit-hooks.yaml"))],
        "inputs of the action": list(yaml.safe_load(read_file("action.yml"))["inputs"]),
    }


def reported(project, repository):
    """What `check`, `plan` and `deploys` report on a repository, a fact a line."""
    flags = lay_out(project, repository)
    plugins = ["--rules", "rules"] if repository.startswith("released ") else []
    lines, reports = [], {}
    for command, *words in (["check", *flags, *plugins], ["plan", *flags], ["deploys"]):
        run = project.run(command, "--format", "json", *words)
        assert run.returncode in (0, 1), run.stderr
        reports[command] = json.loads(run.stdout)
        lines += [f"{command} exits {run.returncode}", *keys_in(reports[command], command)]
    lines.append(f"{reports['check']['counts']['suppressed']} suppressed")
    for finding in above_a_note(reports["check"]["findings"]):
        for deploy in finding["deploys"] or ["no deploy"]:
            lines.append("{severity} {rule} {path} {fingerprint} in ".format(**finding) + deploy)
    lines += ["{deploy}: {action} {kind}/{name} from {prior}".format(**change) for change in reports["plan"]["objects"]]
    lines += ["deploy {name} {origin}".format(**deploy) for deploy in reports["deploys"]["deploys"]]
    return list(dict.fromkeys(lines))


def probed(project, repository):
    """The values that the probe reads on a repository: for each subject's title, each member's summary."""
    output = project.path.parent / "probe.jsonl"
    flags = [*lay_out(project, repository), "--rules", RELEASED / "probe", "--select", "probe"]
    project.json("check", *flags, env={"PROBE_OUTPUT": str(output)})
    return dict(map(json.loads, output.read_text(encoding="utf-8").splitlines()))


def values_file(repository):
    return RELEASED / "values" / f"{repository.split()[0]}.txt"


def read_values(path):
    return {title: dict(line.split(" = ", 1) for line in lines) for title, lines in read_sections(path).items()}


def write_values(path, subjects):
    sections = {title: [f"{name} = {value}" for name, value in values.items()] for title, values in subjects.items()}
    write_sections(path, sections)


def class_of(title):
    return title.split()[0]


def recorded_values(repository):
    """What `probed` gave for the release."""
    usual = read_values(values_file("usual"))
    subjects = read_values(values_file(repository))
    return {title: usual.get(class_of(title), {}) | values for title, values in subjects.items()}


def usual_values(repositories):
    """For each class, each member's commonest value, where more than two subjects have it."""
    counts = defaultdict(Counter)
    for subjects in repositories:
        for title, values in subjects.items():
            for name, value in values.items():
                counts[class_of(title), name][value] += 1
    usual = defaultdict(dict)
    for (class_name, name), counter in counts.items():
        ((value, times),) = counter.most_common(1)
        if times > 2:
            usual[class_name][name] = value
    return usual


class ReleaseProject(Project):
    """A scratch repository in which the release's command runs."""

    def __init__(self, command, scratch):
        super().__init__(Path(tempfile.mkdtemp(dir=scratch), "project"))
        self.command = command

    def run(self, *words, env=None):
        return subprocess.run(
            [self.command, *words], cwd=self.path, env=ENV | (env or {}), encoding="utf-8", capture_output=True
        )


def record_interface(command, commit, scratch):
    def read_file(path):
        return Project(ROOT).git("show", f"{commit}:{path}")

    sections = interface(ReleaseProject(command, scratch), command.with_name("python"), read_file)
    write_sections(RELEASED / "interface.txt", sections)


def record_reports(command, scratch):
    repositories = ["released with files"]
    for path in sorted(CASES.glob("*/case.toml")):
        spec = tomllib.loads(path.read_text())
        if "proof" in spec:
            repositories.append(f"{path.parent.name} with {spec['with'][-1]}")
    sections, known_keys = {}, set()
    for repository in repositories:
        lines = reported(ReleaseProject(command, scratch), repository)
        # A JSON key is recorded once, under the first repository that shows it.
        sections[repository] = [line for line in lines if line not in known_keys]
        known_keys |= {line for line in lines if line.startswith("key ")}
    write_sections(RELEASED / "reports.txt", sections)


def record_values(command, scratch):
    found = {repository: probed(ReleaseProject(command, scratch), repository) for repository in PROBED}
    usual = usual_values(found.values())
    write_values(values_file("usual"), usual)
    for repository, subjects in found.items():
        unusual = {}
        for title, values in subjects.items():
            assert not any(value.startswith("raises ") for value in values.values()), (repository, title, values)
            expected = usual[class_of(title)]
            unusual[title] = {name: value for name, value in values.items() if value != expected.get(name)}
        write_values(values_file(repository), unusual)


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.released", description=__doc__)
    parser.add_argument("command", type=Path, help="the release's `applylint`, in its own virtual environment")
    parser.add_argument("commit", help="the release's commit or tag, for the hook and the action")
    options = parser.parse_args()
    command = options.command.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        record_interface(command, options.commit, scratch)
        record_values(command, scratch)
        record_reports(command, scratch)


if __name__ == "__main__":
    main()
