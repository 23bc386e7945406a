"""Sorts the arguments of a call into the few forms that the library reads.

Nothing is converted or checked here. The library does that, with the command line's code. Each form
holds a copy, so no argument can be changed, and `src/arguments.rs` reads its attributes by name.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from csa import _native
from csa._numbers import NotANumber, describe, has_masked_elements, write_nested


class NumPy(NamedTuple):
    """An array or a NumPy scalar, with its elements in row-major order."""

    dtype: str
    shape: tuple[int, ...]
    elements: bytes


class Written(NamedTuple):
    """What would follow `NAME=` on the command line."""

    written: str


class Text(NamedTuple):
    """A string, whose meaning depends on the parameter's type."""

    text: str


class Bytes(NamedTuple):
    """The elements of a `[u8]`."""

    data: bytes


class Unusable(NamedTuple):
    """A value that no parameter takes."""

    description: str


Argument = NumPy | Written | Text | Bytes | Unusable


class Arguments:
    """All the arguments of a call."""

    def __init__(self, positional: Sequence[object], named: Mapping[str, object]) -> None:
        self.positional = [_sort(value) for value in positional]
        self.named = [(name, _sort(value)) for name, value in named.items()]


def _sort(value: object) -> Argument:
    if isinstance(value, str):
        return _sort_text(value)
    if isinstance(value, bytes | bytearray):
        return Bytes(bytes(value))
    if isinstance(value, os.PathLike):
        return Written("@" + os.fsdecode(value))
    # `numpy.float64` is a `float` too, and counts as one.
    if isinstance(value, int | float | Decimal | list | tuple | range):
        try:
            return Written(write_nested(value))
        except NotANumber as error:
            return Unusable(f"a list that holds {error.found}")
    return _sort_array(value)


def _sort_text(text: str) -> Argument:
    try:
        text.encode()
    except UnicodeEncodeError:
        return Unusable("a string with a lone surrogate, which UTF-8 cannot hold")
    return Text(text)


def _sort_array(value: object) -> Argument:
    """Takes whatever NumPy can see as an array, such as a pandas column or a `memoryview`."""
    if has_masked_elements(value):
        return Unusable("an array with masked elements, which `.filled(…)` would replace")
    array = np.asarray(value)
    is_wrapped_object = array.dtype.kind == "O" and array.ndim == 0 and array is not value
    if is_wrapped_object:
        return Unusable(describe(value))
    # The library refuses any other array by its type or its shape, and reads no element of it.
    is_read = array.dtype.kind in "biuf" and array.nbytes <= _native.MAX_ARRAY_BYTES
    return NumPy(array.dtype.str, array.shape, array.tobytes() if is_read else b"")
