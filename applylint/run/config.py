"""`.applylint.yaml`: checked against config.schema.json, with each mistake at its line. It can load no code."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NoReturn

from applylint.discover.stated import Statement
from applylint.errors import UsageError
from applylint.files.tree import Tree, join
from applylint.manifests import documents
from applylint.manifests.documents import Broken, Document
from applylint.paths import Json, Object, Path, entries, get, mapping, spell
from applylint.run.options import Options
from applylint.source import Source
from applylint.specs.policy import Ignored
from applylint.tools.registry import MODES
from applylint.wording import did_you_mean

FILE_NAME = ".applylint.yaml"
_TYPE_WORDS = {"array": "a list", "object": "a map", "string": "a string", "boolean": "true or false"}


def matches(patterns: Iterable[str], path: str) -> bool:
    """As in `.gitignore`: a pattern without a `/` inside fits at any depth, and a folder's fits all that it holds."""
    parts = path.split("/")
    for pattern in patterns:
        anchored = "/" in pattern.rstrip("/")
        steps = [step for step in pattern.split("/") if step not in ("", ".")]
        if _fits(steps if anchored else ["**", *steps], parts):
            return True
    return False


def _fits(steps: list[str], parts: list[str]) -> bool:
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1)) if reached else reached
        else:
            reached = {index + 1 for index in reached if index < len(parts) and fnmatchcase(parts[index], step)}
    return bool(reached)


def _listed(value: Json) -> list[str]:
    return [value] if isinstance(value, str) else value or []


class Config:
    def __init__(self, source: Source | None, root: str, folder: str) -> None:
        """`root` is the repository's, and `folder` the file's own."""
        self._source, self._root, self._folder = source, root, folder
        self._document: Document | None = None
        self.data: Object = {}
        if source is not None:
            self._read(source)

    def _read(self, source: Source) -> None:
        parsed = documents.read(source)
        for each in parsed:
            if isinstance(each, Broken):
                raise UsageError(f"{source.path}:{each.location.line}: {each.reason}")
        if not parsed:
            return
        assert isinstance(parsed[0], Document)
        self._document, self.data = parsed[0], parsed[0].data
        if len(parsed) > 1 or self._document.quirks:
            path = self._document.quirks[0].path if self._document.quirks else ()
            self.fail(path, f"`{spell(path)}` is set twice" if path else "the file must hold one YAML map")

        from jsonschema import Draft202012Validator

        with open(os.path.join(os.path.dirname(__file__), os.pardir, "config.schema.json"), encoding="utf-8") as file:
            validator = Draft202012Validator(json.load(file))
        mistakes = [_explain(error) for error in validator.iter_errors(self.data)]
        if mistakes:
            self.fail(*min(mistakes, key=lambda each: not each[1].startswith("there is no")))

    def fail(self, path: Path, reason: str) -> NoReturn:
        assert self._document is not None
        place = self._document.at(*path)
        raise UsageError(f"{place.path}:{place.line}: {reason}")

    def check_rule_names(self, known: Iterable[str]) -> None:
        holders: list[Path] = [(), *(("overrides", index) for index in range(len(entries(self.data, "overrides"))))]
        for place in ((*holder, key) for holder in holders for key in ("select", "ignore", "severity")):
            for index, name in enumerate(listed := get(self.data, *place) or ()):
                if name not in known:
                    step = name if isinstance(listed, dict) else index
                    self.fail(
                        (*place, step),
                        f"there is no rule `{name}`{did_you_mean(name, known) or '; your own need --rules'}",
                    )

    def defaults_for(self, options: Options) -> Options:
        """The options with this file's values where no flag gives one."""
        plain = ("new_from", "mode", "namespace", "field_manager", "kubernetes_version", "format", "fail_on")
        values: dict[str, Any] = {
            name: getattr(options, name) or self.data.get(name.replace("_", "-")) for name in plain
        }
        if options.base is None and not options.no_base:
            values |= {"base": self.data.get("base") or None, "no_base": self.data.get("base") is False}
        ignored = [name for name in self.data.get("ignore", ()) if name not in options.select]
        return options._replace(
            **values,
            snapshots=options.snapshots or self._snapshots(("snapshot",)),
            select=options.select or tuple(self.data.get("select", ())),
            ignore=options.ignore or tuple(ignored),
        )

    def _snapshots(self, place: Path) -> tuple[str, ...]:
        paths = [os.path.realpath(os.path.join(self._folder, name)) for name in _listed(get(self.data, *place))]
        for path in paths:
            # A stranger's pull request may have written this file.
            if not any(path.startswith(os.path.join(each, "")) for each in (self._root, self._folder)):
                self.fail(place, "a snapshot outside the repository can only be given with --snapshot")
            if os.path.exists(path) and not os.path.isfile(path):
                self.fail(place, "a snapshot must be a regular file")
        return tuple(os.path.relpath(path) for path in paths)

    def is_excluded(self, path: str) -> bool:
        return "exclude" in self.data and matches(self.data["exclude"], path)

    def severity_of(self, rule: str, paths: list[str]) -> str | None:
        """The configured severity of a finding with these places, which is `off` where it is ignored."""
        chosen = mapping(self.data, "severity").get(rule)
        for override in entries(self.data, "overrides"):
            if any(matches(override["paths"], path) for path in paths):
                chosen = (
                    "off" if rule in override.get("ignore", ()) else mapping(override, "severity").get(rule, chosen)
                )
        # Unquoted, `off` is false.
        return "off" if chosen is False else chosen

    def declared(self, tree: Tree | None = None) -> Iterator[Statement]:
        """With a tree, each path must be in it."""
        names = set()
        for index, each in enumerate(entries(self.data, "deploys")):
            place = ("deploys", index)
            if each["name"] in names:
                self.fail((*place, "name"), f"two deploys are named `{each['name']}`")
            names.add(each["name"])
            paths = [join(".", path) for path in _listed(each["paths"])]
            for written, path in zip(_listed(each["paths"]), paths, strict=True):
                if path is None or (tree is not None and tree.resolve(path) is None):
                    self.fail((*place, "paths"), f"the repository has no `{written}`")
            policy, prune = MODES[each.get("mode", "client")], each.get("prune", False)
            pointers = (
                name if name.startswith("/") else "/" + re.sub(r"\.|\[", "/", name).replace("]", "")
                for name in each.get("ignored-fields", ())
            )
            policy = policy._replace(
                namespace=each.get("namespace", ""),
                default_namespace_only=policy.tool != "kubectl",
                field_manager=each.get("field-manager", policy.field_manager),
                force=each.get("force", False),
                force_conflicts=each.get("force-conflicts", policy.force_conflicts),
                prune=bool(prune),
                selector=prune if isinstance(prune, str) else "",
                applyset=each["name"] if prune is True else "",
                ignored=(*policy.ignored, *map(Ignored, pointers)),
            )
            assert self._document is not None
            location = self._document.at(*place, "name")
            yield Statement(
                each["name"], tuple(filter(None, paths)), policy, location, self._snapshots((*place, "snapshot"))
            )


def _explain(error: Any) -> tuple[Path, str]:
    path: Path = tuple(error.absolute_path)
    name = f"`{spell(path)}`" if path else "the file"
    if error.validator == "additionalProperties":
        valid = error.schema["properties"]
        key = next(key for key in error.instance if key not in valid)
        return (
            *path,
            key,
        ), f"there is no key `{key}`{did_you_mean(key, valid) or '; the keys are ' + ', '.join(valid)}"
    if error.validator == "enum":
        choices = [each for each in error.validator_value if isinstance(each, str)]
        return path, f"{name} must be one of {', '.join(choices)}{did_you_mean(str(error.instance), choices)}"
    if error.validator == "type":
        wanted = " or ".join(_TYPE_WORDS[each] for each in _listed(error.validator_value))
        return path, f"{name} must be {wanted}" + (
            "; put it in quotes" if wanted == "a string" and isinstance(error.instance, int | float) else ""
        )
    if error.validator == "const":
        return path, f"{name} must be {error.validator_value}; a later format needs a later applylint"
    return path, f"{name}: {error.message}"
