"""Error messages for scene files that are not valid JSON or do not match the schema."""

import difflib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

BACKSLASH_HINT = "a backslash starts an escape sequence in JSON; write paths with /"
MAX_LISTED_ERRORS = 5


def suggest_spelling(name: str, valid_names: Iterable[str]) -> str:
    """Return a message suffix that suggests the nearest of ``valid_names``, or "" if none is similar to ``name``."""
    matches = difflib.get_close_matches(name.lower(), valid_names, n=1)
    return f" (did you mean {matches[0]!r}?)" if matches else ""


def _describe_field_error(error: Mapping[str, Any]) -> str:
    """Return one of pydantic's errors in the terms of JSON, prefixed by its location in the file."""
    location = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in error["loc"]).lstrip(".")
    cause = error["msg"].removeprefix("Value error, ").replace("Field required", "missing")
    cause = cause.replace("Tuple", "The list").replace("a valid tuple", "a list").replace(" after validation", "")
    if error["type"] != "value_error" and not isinstance(error["input"], dict | list):
        cause += f", found {json.dumps(error['input'], ensure_ascii=False)[:40]}"
    return f"{location}: {cause}" if location else cause


def describe_validation_error(error: ValidationError) -> str:
    """Return the first ``MAX_LISTED_ERRORS`` field errors of ``error`` as one line."""
    field_errors = error.errors()
    # A list whose entries are all invalid is also reported as too short, which is redundant.
    causes = [field_error for field_error in field_errors if field_error["type"] != "too_short"] or field_errors
    return "; ".join(map(_describe_field_error, causes[:MAX_LISTED_ERRORS]))


def describe_syntax_error(error: json.JSONDecodeError) -> str:
    """Return the parser's message, with the likely cause or else the text at that position."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not before and not after:
        cause = "the file is empty"
    elif before.endswith(",") and after.startswith(("]", "}")):
        cause = "JSON allows no comma after the last item"
    elif after.startswith(("//", "/*", "#")):
        cause = "JSON allows no comments"
    elif "escape" in error.msg:
        cause = BACKSLASH_HINT
    else:
        cause = f"found {after.splitlines()[0][:30]!r}" if after else "the file ends too early"
    return f"{error.msg}: line {error.lineno} column {error.colno}: {cause}"
