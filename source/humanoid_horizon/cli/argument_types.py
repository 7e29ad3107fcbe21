"""Parsers of command-line option values."""

import argparse
import contextlib
import math
from collections.abc import Callable


def make_min_int_parser(minimum: int) -> Callable[[str], int]:
    """Return an ``argparse`` type that parses an integer of at least ``minimum``."""

    def parse_int(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    parse_int.__name__ = "integer"  # argparse reports a ValueError as "invalid NAME value".
    return parse_int


def parse_positive_float(text: str) -> float:
    """Parse a finite number greater than 0."""
    with contextlib.suppress(ValueError):
        if 0 < (number := float(text)) < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"expected a finite number > 0, not {text!r}")
