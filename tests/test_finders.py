"""The tables of finders and programs, and what a run loads of them."""

import importlib
import subprocess
import sys

import pytest
from conftest import ENV, deployment

from applylint.discover.finders.registry import FINDERS
from applylint.discover.programs.registry import PROGRAMS

LOADED = """
import sys
from applylint.discover.repository import Guidance, discover
from applylint.files.tree import FolderTree, list_folder
discover(FolderTree(".", list_folder(".")), Guidance())
print(*sys.modules)
"""
APPLICATION = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec: {source: {path: k8s}}\n"


def test_each_row_names_a_function():
    for finder in FINDERS:
        assert callable(importlib.import_module(f"applylint.discover.finders.{finder.name}").find)
    for program in PROGRAMS:
        assert callable(program.load())


def test_no_program_has_two_rows():
    names = [name for program in PROGRAMS for name in program.names.split()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("files", "finders"),
    [({}, []), ({"deploy.sh": "kubectl apply -f k8s\n"}, ["script"]), ({"app.yaml": APPLICATION}, ["argocd"])],
)
def test_only_the_finders_with_work_are_loaded(project, files, finders):
    project.write({"k8s/web.yaml": deployment(), "test.sh": "pytest\n", "Makefile": "all:\n\tcc a.c\n"} | files)
    run = subprocess.run([sys.executable, "-c", LOADED], cwd=project.path, env=ENV, text=True, capture_output=True)
    modules = run.stdout.split()
    assert run.returncode == 0, run.stderr
    assert [finder.name for finder in FINDERS if f"applylint.discover.finders.{finder.name}" in modules] == finders
    for module in ("tree_sitter", "applylint.discover.shell"):
        assert (module in modules) == ("script" in finders)
