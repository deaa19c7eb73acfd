"""Finds rules: in packages with an `applylint.rules` entry point, ours among them, and in `--rules` folders."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType

from applylint.errors import UsageError
from applylint.views.rule import Rule

GROUP, BUILT_IN = "applylint.rules", "applylint_rules"


def find_rules(folders: list[str]) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    origins = [(name, _import_all) for name in dict.fromkeys([BUILT_IN, *_entry_points()])]
    for origin, modules in origins + [(folder, _import_folder) for folder in folders]:
        try:
            found = [value for module in modules(origin) for value in vars(module).values() if isinstance(value, Rule)]
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise UsageError(f"the rules of {origin} cannot be loaded: {type(error).__name__}: {error}") from None
        for rule in found:
            if rules.setdefault(rule.name, rule) is not rule:
                raise UsageError(f"{origin} has a second rule named {rule.name}")
    return dict(sorted(rules.items()))


def _search_path() -> list[str]:
    """`python -m` puts the working folder on the path, and the checked repository must never supply code."""
    return [entry for entry in sys.path if entry and os.path.realpath(entry) != os.path.realpath(os.curdir)]


def _entry_points() -> list[str]:
    """The modules in our group. Importing `importlib.metadata` for this would take a sixth of a short run."""
    modules = []
    for entry in _search_path():
        with suppress(OSError):
            for name in sorted(os.listdir(entry)):
                if name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError), open(f"{entry}/{name}/entry_points.txt", encoding="utf-8") as file:
                        section = file.read().partition(f"[{GROUP}]")[2].partition("\n[")[0]
                        modules += [line.partition("=")[2].partition(":")[0].strip() for line in section.splitlines()]
    return [module for module in modules if module]


def _module_names(folder: str) -> list[str]:
    return sorted(
        name[:-3] for name in os.listdir(folder) if name.endswith(".py") and not name.startswith(("_", "test_"))
    )


def _import_all(name: str) -> Iterator[ModuleType]:
    yield (package := importlib.import_module(name))
    for folder in getattr(package, "__path__", ()):
        yield from (importlib.import_module(f"{name}.{module}") for module in _module_names(folder))


def _import_folder(folder: str) -> Iterator[ModuleType]:
    if not os.path.isdir(folder):
        raise UsageError(f"--rules takes a folder, and {folder} is none")
    for name in _module_names(folder):
        spec = importlib.util.spec_from_file_location(f"applylint_local_rules_{name}", f"{folder}/{name}.py")
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        yield module
