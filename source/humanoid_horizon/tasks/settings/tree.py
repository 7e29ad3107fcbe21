"""Validation of a configuration tree against its class defaults: unknown keys, types and ranges."""

import dataclasses
import difflib
import inspect
import math
import numbers
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING
from typing import Any

from isaaclab.managers import ManagerTermBaseCfg, ObservationGroupCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab_tasks.utils import PresetCfg

from humanoid_horizon.errors import InputError
from humanoid_horizon.tasks.settings import rules
from humanoid_horizon.tasks.settings.type_hints import describe_type, is_literal, matches_type, resolve_annotation

_MANAGER_NAMES = ("commands", "actions", "observations", "events", "rewards", "terminations", "curriculum", "recorders")
_MANAGER_PATHS = {f"env.{name}" for name in _MANAGER_NAMES}
_ENV_PARAMETERS = ("self", "env", "env_ids")


def is_config(value: Any) -> bool:
    """Return whether ``value`` is an instance of a configuration class."""
    return dataclasses.is_dataclass(type(value))


def get_children(node: Any) -> dict[Any, Any]:
    """Return the entries of a configuration object or dictionary. Like Isaac Lab, skip names that start with ``__``."""
    entries = node if isinstance(node, dict) else vars(node) if is_config(node) else {}
    return {name: value for name, value in entries.items() if not str(name).startswith("__")}


def make_unknown_key_error(path: str, name: str, known_names: Iterable[Any]) -> InputError:
    """Return the error for the key ``name`` under ``path``, with the nearest of ``known_names``."""
    candidates = [str(known) for known in known_names if not rules.get_refusal(f"{path}.{known}")]
    if nearest := difflib.get_close_matches(name, candidates, n=1):
        advice = f"; did you mean {path}.{nearest[0]}?"
    else:
        advice = f"; {path} has {', '.join(candidates) or 'no settings'}"
    return InputError(f"{path}.{name}: unknown setting{advice}")


def make_group_error(key: str, value: Any) -> InputError:
    """Return the error for the literal ``value`` in place of the configuration object at ``key``."""
    advice = "use env.scenes to select rooms, or " if key == "env.scene" else ""
    return InputError(f"{key}={value!r}: {key} is a group of settings; {advice}set one as {key}.NAME=VALUE")


def validate_tree(cfg: Any, root: str, refused: Mapping[str, str], skipped: Iterable[str] = ()) -> None:
    """Raise InputError for the first invalid setting of ``cfg``, whose keys start with ``root``.

    Args:
        cfg: A configuration with resolved presets. An integer given for a string setting is converted in place.
        root: ``env`` or ``agent``.
        refused: Advice for each path that must keep its default.
        skipped: Paths that are not validated.
    """
    _TreeValidator(refused, set(skipped)).validate_node(cfg, None, root)


@dataclasses.dataclass
class _TreeValidator:
    refused: Mapping[str, str]
    skipped: set[str]

    def validate_node(self, node: Any, default: Any, path: str) -> None:
        """Validate the fields of the configuration object ``node``. ``default`` is the class default at ``path``."""
        defaults = get_children(_select_default(node, default))
        accepts_terms = path in _MANAGER_PATHS or isinstance(node, InteractiveSceneCfg | ObservationGroupCfg)
        fields = {field.name: field.type for field in dataclasses.fields(node)}
        for name, value in get_children(node).items():
            key, field_default = f"{path}.{name}", defaults.get(name, MISSING)
            if self._is_excluded(key, value, field_default):
                continue
            if name not in fields and name not in defaults and not (accepts_terms and is_config(value)):
                raise make_unknown_key_error(path, name, fields | defaults)
            if value is None and accepts_terms and _is_optional_term(key, field_default):
                continue
            if name == "params" and isinstance(node, ManagerTermBaseCfg) and isinstance(value, dict):
                self._validate_params(node, field_default if isinstance(field_default, dict) else {}, key)
                continue
            hint = resolve_annotation(fields.get(name, Any), type(node).__mro__)
            if type(value) is int and not matches_type(value, hint) and _is_text(hint, field_default):
                value = vars(node)[name] = str(value)  # Isaac Lab parses a name such as 2024 as an integer.
            self._validate_value(value, field_default, hint, key)

    def _is_excluded(self, key: str, value: Any, default: Any) -> bool:
        """Return whether ``key`` needs no further check. Raise InputError if it is refused and was changed."""
        if key not in self.skipped and key in self.refused and not _is_equal(value, default):
            setting = f"{key}={value!r}" if is_literal(value) else key
            raise InputError(f"{setting} is not supported: {self.refused[key]}")
        return key in self.skipped or key in self.refused

    def _validate_params(self, term: ManagerTermBaseCfg, defaults: dict[str, Any], path: str) -> None:
        """Validate ``term.params`` against the signature of ``term.func``."""
        if _is_equal(term.params, defaults):
            return
        function = pkgutil.resolve_name(str(term.func)) if isinstance(term.func, str) else term.func
        function = function.__call__ if inspect.isclass(function) else function
        parameters = {
            name: parameter
            for index, (name, parameter) in enumerate(inspect.signature(function).parameters.items())
            if index > 0 and name not in _ENV_PARAMETERS
        }
        accepts_any_name = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        for name, value in term.params.items():
            key, default, hint = f"{path}.{name}", defaults.get(name, MISSING), Any
            if self._is_excluded(key, value, default):
                continue
            if parameter := parameters.get(name):
                if default is MISSING and parameter.default is not parameter.empty:
                    default = parameter.default
                if parameter.annotation is not parameter.empty:
                    hint = resolve_annotation(parameter.annotation, [function])
            elif not accepts_any_name:
                raise make_unknown_key_error(path, name, parameters)
            self._validate_value(value, default, hint, key)

    def _validate_value(self, value: Any, default: Any, hint: Any, key: str) -> None:
        if is_config(value):
            self.validate_node(value, default, key)
            return
        if value is not None and (hint is bool or key in rules.RANGES) and hint is not Any:
            default = MISSING  # Check these even when a subclass declares the value as its default.
        if not _is_equal(value, default):
            _validate_type(value, default, hint, key)
            if isinstance(value, dict):
                defaults = get_children(default)
                for name, item in value.items():
                    self._validate_value(item, defaults.get(name, MISSING), Any, f"{key}.{name}")
            if isinstance(value, str) and key.endswith((".func", ".class_name", ".class_type")):
                _validate_reference(value, key)
            if not all(map(math.isfinite, _iterate_numbers(value))):
                raise InputError(f"{key}={value!r}: expected a finite number")
        if key in rules.CHOICES and value not in rules.CHOICES[key]:
            raise InputError(f"{key}={value!r}: expected one of {', '.join(rules.CHOICES[key])}")
        if (valid_range := rules.RANGES.get(key)) and not all(map(valid_range.includes, _iterate_numbers(value))):
            raise InputError(f"{key}={value!r}: expected a value {valid_range}")


def _select_default(node: Any, default: Any) -> Any:
    """Return the default to compare ``node`` with: ``default``, its most similar preset, or a new instance."""
    alternatives = get_children(default).values() if isinstance(default, PresetCfg) else [default]
    candidates = [alternative for alternative in alternatives if type(alternative) is type(node)]
    if not candidates:
        try:
            return type(node)()
        except (TypeError, ValueError, AttributeError):  # The class cannot be constructed without arguments.
            return node
    children = get_children(node)
    return max(
        candidates,
        key=lambda candidate: sum(type(children.get(k)) is type(v) for k, v in get_children(candidate).items()),
    )


def _is_optional_term(key: str, default: Any) -> bool:
    return is_config(default) and key not in rules.REQUIRED_GROUPS and not key.endswith(".clone_cfg")


def _is_text(hint: Any, default: Any) -> bool:
    return matches_type("", hint) and (default is None or isinstance(default, str | list))


def _is_equal(value: Any, default: Any) -> bool:
    """Compare strictly by type, so that 1 differs from True. Arrays, tensors and callables compare by identity."""
    if isinstance(value, str) and isinstance(default, str):
        return str(value) == str(default)
    if type(value) is not type(default):
        return False
    if isinstance(value, list | tuple):
        return len(value) == len(default) and all(map(_is_equal, value, default))
    if isinstance(value, dict) or is_config(value):
        children, defaults = get_children(value), get_children(default)
        return children.keys() == defaults.keys() and all(_is_equal(children[k], defaults[k]) for k in children)
    return value == default if is_literal(value) else value is default or type(value) is type(MISSING)


def _validate_type(value: Any, default: Any, hint: Any, key: str) -> None:
    if isinstance(default, PresetCfg) and not is_config(default.default):
        default = default.default
    if is_config(default):
        is_optional = hint not in (Any, object) and matches_type(None, hint) and key not in rules.REQUIRED_GROUPS
        if is_literal(value) and not (value is None and is_optional):
            raise make_group_error(key, value)
        return
    if hint in (Any, object, type(None)):  # The setting has no annotation, so its default gives the type.
        if default is None or not is_literal(default):
            return
        hint = float if type(default) is int else str if isinstance(default, str) else type(default)
    # Some of Isaac Lab's defaults contradict their annotations.
    matches_default = not matches_type(default, hint) and type(value) is type(default)
    if not (matches_type(value, hint) or matches_default):
        raise InputError(f"{key}={value!r}: expected {describe_type(hint)}")


def _validate_reference(reference: str, key: str) -> None:
    if type(reference) is str:  # Isaac Lab's ResolvableString may name a module that needs a running Kit.
        try:
            pkgutil.resolve_name(reference)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{key}={reference!r}: cannot import it ({error}); expected MODULE:NAME") from error


def _iterate_numbers(value: Any) -> Iterator[float]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _iterate_numbers(item)
    elif isinstance(value, numbers.Real):
        yield float(value)
