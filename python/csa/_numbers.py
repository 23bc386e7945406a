"""Writes Python's numbers and lists as the command line takes them, so that its rules apply."""

from __future__ import annotations

import math
from decimal import Decimal

import numpy as np

from csa import _native

# A number halfway between two neighbours of type `f32` has this many significant bits at most.
_BITS_OF_A_TIE = 25

_FLOATS = (float, np.float32, np.float16)
_INTEGERS = (int, np.integer, np.bool_)


class NotANumber(TypeError):
    """A value is not a number. `found` describes it, as in "a masked element"."""

    def __init__(self, found: str) -> None:
        super().__init__(found)
        self.found = found

    def __str__(self) -> str:
        return f"a number is needed, but this is {self.found}"


def describe(value: object) -> str:
    """Names a value's type for a message."""
    return "`None`" if value is None else f"a value of type `{type(value).__name__}`"


def has_masked_elements(value: object) -> bool:
    """Returns whether this is a masked array from which a number is missing."""
    # NumPy cannot tell for records, which are refused anyway.
    is_masked_array = isinstance(value, np.ma.MaskedArray) and value.dtype.names is None
    return is_masked_array and bool(np.ma.is_masked(value))


def write_number(value: object) -> str:
    """Returns a text that gives the number exactly, or the nearest float of either type."""
    if isinstance(value, _FLOATS):
        return _write_float(float(value))
    if isinstance(value, _INTEGERS) and not isinstance(value, np.timedelta64):
        # `str` refuses an integer of thousands of digits, and `Decimal` does not.
        return str(Decimal(int(value)))
    if isinstance(value, Decimal):
        return str(value)
    raise NotANumber(describe(value))


def _write_float(value: float) -> str:
    # The shortest digits of a float identify it only as an `f64`. They may stand for another whole
    # number, or lie to one side of a tie between two `f32`s. All the digits are written then.
    significand, _ = math.frexp(value)
    may_be_tie = math.ldexp(significand, _BITS_OF_A_TIE).is_integer()
    may_fit_integer = value.is_integer() and abs(value) <= 2**64
    return str(Decimal(value)) if may_be_tie or may_fit_integer else repr(value)


def write_nested(value: object, depth: int = 0) -> str:
    """Writes a number, or lists, tuples, ranges and arrays that are nested around numbers."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            raise NotANumber(f"an array of `{value.dtype}`")
        if has_masked_elements(value):
            raise NotANumber("a masked element")
        value = value.tolist()
    if not isinstance(value, (list, tuple, range)):
        return write_number(value)
    if depth == _native.MAX_RANK:
        # No parameter takes this, whatever it holds, and a list may hold itself.
        return "[]"
    return "[" + ",".join([write_nested(item, depth + 1) for item in value]) + "]"
