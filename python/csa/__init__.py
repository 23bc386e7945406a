"""A compiler and cycle-stepped emulator for a Configurable Spatial Accelerator.

>>> import csa
>>> squares = csa.compile("fn main(a: [i64]) -> i64 { loop sum = 0 for x in a { sum + x * x } }")
>>> squares([1, 2, 3]).result
14
"""

from csa import _native
from csa._errors import (
    ArgumentError,
    ArgumentWarning,
    CompileError,
    CompileWarning,
    Error,
    FabricException,
)
from csa._kernel import Evaluation, Kernel, compile, compile_file, load
from csa._profile import Profile
from csa._run import Run, Snapshot

__version__ = _native.VERSION

__all__ = [
    "ArgumentError",
    "ArgumentWarning",
    "CompileError",
    "CompileWarning",
    "Error",
    "Evaluation",
    "FabricException",
    "Kernel",
    "Profile",
    "Run",
    "Snapshot",
    "compile",
    "compile_file",
    "load",
]
