"""The import graph is layered and has no cycles. Imports inside functions count; those for type checking do not."""

import ast
import graphlib
from pathlib import Path

import pytest

import humanoid_horizon

PACKAGE_DIRECTORY = Path(humanoid_horizon.__file__).parent
_BELOW_TASKS = {"robot", "physics", "weights", "rooms", "motion", "learning"}
ALLOWED_IMPORTS = {
    "utils": set(),
    "robot": set(),
    "physics": set(),
    "weights": set(),
    "rooms": {"robot"},
    "motion": {"robot"},
    "learning": {"weights"},
    "tasks": _BELOW_TASKS,
    "warm_start": _BELOW_TASKS | {"tasks"},
    "student": _BELOW_TASKS | {"tasks"},
    "evaluation": _BELOW_TASKS | {"tasks", "student"},
    "drawing": {"robot", "rooms", "motion", "evaluation"},
    "ablation": _BELOW_TASKS | {"tasks", "evaluation"},
    "cli": _BELOW_TASKS | {"tasks", "warm_start", "student", "evaluation", "drawing", "ablation"},
}
"""The packages that each package may import, besides itself, ``utils`` and ``errors``."""


def find_runtime_imports(node):
    """Yield the dotted name of everything that ``node`` imports outside ``if TYPE_CHECKING``."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "relative imports are not resolved by this test"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from find_runtime_imports(child)


def get_module_name(path):
    return ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts).removesuffix(".__init__")


@pytest.fixture(scope="module")
def imports_by_module():
    paths = PACKAGE_DIRECTORY.rglob("*.py")
    return {get_module_name(path): set(find_runtime_imports(ast.parse(path.read_text()))) for path in paths}


def get_package_imports(imports_by_module, package):
    modules = [module for module in imports_by_module if module.split(".")[1:2] == [package]]
    return {name for module in modules for name in imports_by_module[module]}


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE_DIRECTORY.glob("*/__init__.py")} == ALLOWED_IMPORTS.keys()


def test_the_layers_have_no_cycle():
    assert set(graphlib.TopologicalSorter(ALLOWED_IMPORTS).static_order()) == ALLOWED_IMPORTS.keys()


@pytest.mark.parametrize("package", ALLOWED_IMPORTS)
def test_a_package_imports_only_lower_layers(imports_by_module, package):
    names = get_package_imports(imports_by_module, package)
    imported_packages = {name.split(".")[1] for name in names if name.startswith("humanoid_horizon.")}
    assert imported_packages - ALLOWED_IMPORTS[package] - {package, "utils", "errors"} == set()


def test_modules_have_no_import_cycle(imports_by_module):
    graph = {
        module: {name if name in imports_by_module else name.rpartition(".")[0] for name in names}
        & imports_by_module.keys()
        for module, names in imports_by_module.items()
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())  # CycleError lists the modules of a cycle.
    assert order.index("humanoid_horizon.robot.spec") < order.index("humanoid_horizon.tasks.env")


@pytest.mark.parametrize("package", ["utils", "rooms", "motion", "drawing", "learning"])
def test_simulator_independent_packages_import_no_simulator(imports_by_module, package):
    names = get_package_imports(imports_by_module, package)
    assert [name for name in names if name.startswith(("isaaclab", "newton", "mujoco"))] == []
