"""pyproject.toml declares every distribution that the package imports."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import humanoid_horizon

PACKAGE_DIRECTORY = Path(humanoid_horizon.__file__).parent
BACKEND_MODULES = {"omni", "ovphysx"}
"""Installed by Isaac Sim and by ``isaaclab[ovphysx]``, and imported only while that backend runs."""


def find_imported_modules():
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((PACKAGE_DIRECTORY.parents[1] / "pyproject.toml").read_text())["project"]
    requirements = sum(project.get("optional-dependencies", {}).values(), project["dependencies"])
    declared = {canonicalize_name(Requirement(requirement).name) for requirement in requirements}
    providers = packages_distributions()
    third_party = set(find_imported_modules()) - sys.stdlib_module_names - {"humanoid_horizon"} - BACKEND_MODULES
    undeclared = [name for name in third_party if declared.isdisjoint(map(canonicalize_name, providers.get(name, ())))]
    assert "torch" in third_party
    assert sorted(undeclared) == []
