"""The package's exceptions and warnings.

Each shows as the command prints it, and has the fields of the command's JSON as attributes. They
pickle, because the text is the only argument and the fields are in `__dict__`.
"""

from __future__ import annotations

import inspect
import json
import warnings
from typing import Any

from csa._profile import Profile


class _Diagnostic(Exception):
    """What errors, exceptions and warnings have in common."""

    rendered: str
    """The whole text, with its source lines."""
    kind: str
    """A stable name such as `unknown-name` or `divide-by-zero`, which `csa explain` knows."""
    code: str
    """The same as `kind`."""
    message: str
    """What is wrong, in one sentence."""
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __init__(self, rendered: str, fields_as_json: str = "{}") -> None:
        super().__init__(rendered)
        fields = json.loads(fields_as_json)
        self.rendered = rendered
        self.kind = self.code = fields.get("kind", fields.get("code"))
        vars(self).update(fields)


class Error(_Diagnostic):
    """The base of the package's exceptions. It is itself raised for a bad file or request."""

    __module__ = "csa"

    severity: str = "error"
    notes: list[str]
    """The labels on the source, and the advice."""
    diagnostics: list[dict[str, Any]]
    """Every error and warning that was found. The other attributes are those of the first."""


class CompileError(Error):
    """A program is wrong, cannot be read, or does not fit the fabric; or a setting is wrong."""

    __module__ = "csa"


class ArgumentError(Error, TypeError, ValueError):
    """An argument is missing or unknown, or has the wrong type, shape or value."""

    __module__ = "csa"


class FabricException(Error):
    """A program raised an exception, on the fabric or in `evaluate`, or is deadlocked."""

    __module__ = "csa"

    printed: str
    """The lines that the program had printed."""
    printed_to_stderr: str
    """The lines that a C program had printed to `stderr`."""
    calls: list[dict[str, Any]]
    """The calls that led to it, innermost first: each `function`, `file`, `line` and `column`."""
    other: dict[str, Any] | None = None
    """The place of the other access of a data race."""
    operator: str | None = None
    pe: dict[str, int] | None = None
    cycle: int | None = None
    operands: list[int] | None = None
    phase: int | None = None
    node: int | None = None
    profile: Profile | None = None
    """The profile up to the exception, if `Kernel.profile` raised it."""

    def __init__(
        self,
        rendered: str,
        fields_as_json: str = "{}",
        printed: str = "",
        printed_to_stderr: str = "",
    ) -> None:
        self.printed = printed
        self.printed_to_stderr = printed_to_stderr
        self.calls = []
        self.notes = []
        self.diagnostics = []
        super().__init__(rendered, fields_as_json)


class _Warning(_Diagnostic, UserWarning):
    severity: str
    notes: list[str]


class CompileWarning(_Warning):
    """Something in a program is allowed, but is probably a mistake."""

    __module__ = "csa"


class ArgumentWarning(_Warning):
    """An argument was taken, but perhaps not as it was meant: its numbers were rounded, say."""

    __module__ = "csa"


def warn(warning: Warning) -> None:
    """Gives a warning, at the line that called into this package."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(warning, stacklevel=level)
