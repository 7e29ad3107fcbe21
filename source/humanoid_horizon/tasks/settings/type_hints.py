"""Checks of override values against the type annotations of configuration classes and term functions.

Pydantic cannot build schemas for Isaac Lab's annotations, many of which name types imported under ``TYPE_CHECKING``.
"""

import builtins
import sys
import types
import typing
from collections import ChainMap, abc
from pathlib import PurePath
from typing import Any, Literal

_TYPE_DESCRIPTIONS = {
    bool: "True or False",
    int: "an integer",
    float: "a number",
    str: "a string",
    dict: "a dictionary",
    types.NoneType: "None",
}


class _UnresolvedType:
    """The substitute for a name that is not imported at run time. No literal is an instance of it."""

    __class_getitem__ = classmethod(lambda cls, _: cls)


class _Namespace(ChainMap):
    def __missing__(self, name: str) -> type:
        return _UnresolvedType


def resolve_annotation(annotation: Any, owners: abc.Iterable[Any]) -> Any:
    """Evaluate a string ``annotation`` in the modules of ``owners`` (classes or functions). Return Any on failure."""
    if not isinstance(annotation, str):
        return annotation
    modules = [sys.modules.get(getattr(owner, "__module__", ""), builtins) for owner in owners]
    try:
        return eval(annotation, {}, _Namespace(*map(vars, modules), vars(builtins)))
    except (AttributeError, SyntaxError, TypeError):
        return Any


def is_literal(value: Any) -> bool:
    """Return whether ``value`` has a type that a command-line override can produce."""
    return value is None or isinstance(value, bool | int | float | complex | str | bytes | list | tuple | set | dict)


def matches_type(value: Any, hint: Any) -> bool:
    """Return whether ``value`` conforms to ``hint``.

    An integer is a valid float, a boolean is not a number, and lists and tuples are interchangeable. Values other than
    literals come from Python code and are accepted.
    """
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any or not is_literal(value):
        return True
    if origin in (typing.Union, types.UnionType):
        return any(matches_type(value, argument) for argument in arguments)
    if origin is typing.Annotated:
        return matches_type(value, arguments[0])
    if origin is Literal:
        return value in arguments
    if origin in (int, float):
        return isinstance(value, int | origin) and not isinstance(value, bool)
    if origin in (list, tuple, abc.Sequence):
        if not isinstance(value, list | tuple):
            return False
        if origin is tuple and arguments and ... not in arguments:
            return len(value) == len(arguments) and all(map(matches_type, value, arguments))
        return not arguments or all(matches_type(item, arguments[0]) for item in value)
    if origin in (type, abc.Callable):
        return isinstance(value, str) and ":" in value
    if not isinstance(origin, type):
        return True
    return isinstance(value, str if issubclass(origin, PurePath) else origin)


def describe_type(hint: Any) -> str:
    """Return the values that ``hint`` allows, as a noun phrase for an error message."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return ", or ".join(dict.fromkeys(map(describe_type, arguments)))
    if origin is typing.Annotated:
        return describe_type(arguments[0])
    if origin is Literal:
        return f"one of {', '.join(map(str, arguments))}"
    if origin in (list, tuple, abc.Sequence):
        length = f" of {len(arguments)} items" if origin is tuple and arguments and ... not in arguments else ""
        return f"a list{length} in which each item is {describe_type(arguments[0])}" if arguments else "a list"
    if origin in (type, abc.Callable):
        return "a MODULE:NAME reference"
    return _TYPE_DESCRIPTIONS.get(origin, "a configuration object")
