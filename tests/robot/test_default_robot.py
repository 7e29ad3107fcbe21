"""Outside ``robot/``, the humanoid is only the default of a parameter or of a configuration field."""

import ast
from pathlib import Path

import humanoid_horizon

PACKAGE_DIRECTORY = Path(humanoid_horizon.__file__).parent
EXCEPTIONS = {
    "cli/scenes.py": "`scenes check` has no option that selects a robot",
    "rooms/generation/__init__.py": "the benchmark's rooms are generated for the humanoid's workspace",
    "tasks/scene_cfg.py": "it compares fields with their defaults, to keep a user's overrides",
    "warm_start/controller/robot_model.py": "the scripted controller is compiled for the humanoid",
}


def list_defaults(node):
    """Return the default values that ``node`` declares, if it is a parameter list or a class."""
    if isinstance(node, ast.arguments):
        return [*node.defaults, *filter(None, node.kw_defaults)]
    if isinstance(node, ast.ClassDef):
        return [statement for statement in node.body if isinstance(statement, ast.Assign | ast.AnnAssign)]
    return []


def has_non_default_use(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    in_defaults = {child for node in nodes for default in list_defaults(node) for child in ast.walk(default)}
    names = [node.id for node in nodes if isinstance(node, ast.Name) and node not in in_defaults]
    return not {"HUMANOID", "JOINT_NAMES"}.isdisjoint(names)


def test_humanoid_is_only_used_as_a_default():
    users = {
        path.relative_to(PACKAGE_DIRECTORY) for path in PACKAGE_DIRECTORY.rglob("*.py") if has_non_default_use(path)
    }
    assert {path.as_posix() for path in users if path.parts[0] != "robot"} == EXCEPTIONS.keys()
