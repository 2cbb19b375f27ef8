"""pyproject.toml against what the code imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from datasets import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
RUNNING = PROJECT["project"]["dependencies"]
TESTING = RUNNING + PROJECT["dependency-groups"]["dev"]


def names(requirements):
    return {re.sub(r"[._]", "-", re.match(r"[\w.-]+", each)[0]).lower() for each in requirements}


def imported(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "declared"), [("src", RUNNING), ("workflow", RUNNING), ("tests", TESTING)]
)
def test_every_imported_library_is_declared(folder, declared):
    own = {"mixladder", "benchmarks", *(path.stem for path in (ROOT / "tests").glob("*.py"))}
    providers = packages_distributions()
    modules = set(imported(folder)) - own - sys.stdlib_module_names
    assert {module for module in modules if not names(providers.get(module, ())) & names(declared)} == set()


def test_every_declared_library_is_pinned():
    assert names(PROJECT["tool"]["uv"]["constraint-dependencies"]) == names(TESTING)
