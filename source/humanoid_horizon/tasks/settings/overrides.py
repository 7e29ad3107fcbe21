"""Checks of ``KEY=VALUE`` arguments, for mistakes that leave no trace in the resolved configuration."""

from collections.abc import Iterable, Mapping
from typing import Any

from humanoid_horizon.errors import InputError
from humanoid_horizon.tasks.settings import rules
from humanoid_horizon.tasks.settings.tree import get_children, is_config, make_unknown_key_error


def get_override_key(override: str) -> str:
    """Return the KEY of ``KEY=VALUE``."""
    return override.partition("=")[0]


def refuse_overrides(overrides: Iterable[str], table: Mapping[str, str]) -> None:
    """Raise InputError for the first override whose key, or an ancestor of it, has advice in ``table``."""
    for override in overrides:
        if advice := rules.find_advice(get_override_key(override), table):
            raise InputError(f"{override} is not supported: {advice}")


def refuse_ineffective_overrides(overrides: Iterable[str]) -> None:
    """Raise InputError for an override that the task or Isaac Lab's commands would overwrite or ignore."""
    refuse_overrides(overrides, rules.DERIVED_SETTINGS | rules.UNUSED_SETTINGS | rules.PYTHON_ONLY_SETTINGS)


def validate_override_path(override: str, configs: dict[str, Any]) -> None:
    """Raise InputError unless the parent of the key in ``override`` is a group of settings in ``configs``."""
    root, *names = get_override_key(override).split(".")
    node, path = configs.get(root), root
    for name in names[:-1]:
        if name not in (children := get_children(node)):
            raise make_unknown_key_error(path, name, children)
        node, path = children[name], f"{path}.{name}"
        if not (is_config(node) or isinstance(node, dict)):
            state = "is None (disabled)" if node is None else "is not a group of settings"
            raise InputError(f"{override}: {path} {state}")
