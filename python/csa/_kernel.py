"""Compiles programs into kernels, and calls those."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from csa import _native
from csa._errors import FabricException
from csa._run import Run

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from csa._arguments import Arguments

_Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `Kernel.evaluate` gives. The attributes mean what those of a `Run` do."""

    result: Any
    arrays: dict[str, NDArray[Any]]
    printed: str
    printed_to_stderr: str = ""


class Kernel:
    """A program that is placed and routed on a fabric. `compile` and `load` make one.

    Its methods take the entry function's arguments by position or by name, and change none of them.
    A `mut` array or an integer size that the other arguments fix may be left out.
    """

    def __init__(self, native: _native.Kernel) -> None:
        self._native = native

    @property
    def signature(self) -> str:
        """The entry function's name, parameters and result, as the language writes them."""
        return self._native.signature()

    def __call__(self, /, *positional: object, **named: object) -> Run:
        """Runs it on the fabric to the end, as `csa run` does."""
        return self.launch(*positional, **named).finish()

    def launch(self, /, *positional: object, **named: object) -> Run:
        """Returns a run that is paused at cycle 0."""
        return Run(self._native.launch(_arguments(positional, named)))

    def evaluate(self, /, *positional: object, **named: object) -> Evaluation:
        """Evaluates it with no fabric, as `csa eval` does: the reference for what it means."""
        outputs, printed, errors = self._native.evaluate(_arguments(positional, named))
        return Evaluation(**outputs, printed=printed, printed_to_stderr=errors)

    def profile(self, /, *positional: object, **named: object) -> Run:
        """Runs it to the end, more slowly, and returns a run that has a `profile`."""
        native = self._native.launch(_arguments(positional, named))
        native.start_profile()
        run = Run(native)
        try:
            return run.finish()
        except FabricException as exception:
            exception.profile = run.profile
            raise

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.csab` file, or replaces one atomically."""
        self._native.save(path)

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.Kernel.from_bytes(state)

    def __repr__(self) -> str:
        return f"<csa.Kernel {self.signature}>"


def _arguments(positional: Sequence[object], named: Mapping[str, object]) -> Arguments:
    # NumPy is imported at the first call, so that the `csa` command starts without it.
    from csa._arguments import Arguments

    return Arguments(positional, named)


def compile(
    source: str,
    *,
    entry: str | None = None,
    fabric: str | os.PathLike[str] = "default",
    set: Mapping[str, object] | None = None,
    const: Mapping[str, object] | None = None,
    seed: int = 0,
    fast_math: bool = False,
    opt: int | str = 2,
) -> Kernel:
    """Compiles a program that imports only from `std`. Messages call it `main.csa`.

    Args:
        entry: the entry function, if it is not `main`.
        fabric: the name of a built-in fabric, or the path of a TOML file.
        set: keys of the fabric to override, as in `{"memory.banks": 32}`.
        const: constants of the program to override.
        seed: the seed for placement.
        fast_math: whether float sums may be reordered, and multiplications fused with additions.
        opt: how much to optimise: 0, "s" or 2.
    """
    return Kernel(_compiler(entry, fabric, set, const, seed, fast_math, opt).compile(source))


def compile_file(
    path: str | os.PathLike[str],
    *,
    entry: str | None = None,
    fabric: str | os.PathLike[str] = "default",
    set: Mapping[str, object] | None = None,
    const: Mapping[str, object] | None = None,
    seed: int = 0,
    fast_math: bool = False,
    opt: int | str = 2,
    define: Mapping[str, object] | None = None,
    include: _Paths = (),
    with_files: _Paths = (),
) -> Kernel:
    """Compiles a `.csa` or `.c` file, or maps a `.dfg` file, as `compile` does text.

    Args:
        define: macros of a C program, as in `{"N": 100}`. `True` and `None` stand for 1.
        include: a folder of a C program's headers, or several.
        with_files: another C file of the program, or several.
    """
    compiler = _compiler(entry, fabric, set, const, seed, fast_math, opt)
    macros = [(name, _as_macro(value)) for name, value in (define or {}).items()]
    return Kernel(compiler.compile_file(path, macros, _listed(include), _listed(with_files)))


def load(path: str | os.PathLike[str]) -> Kernel:
    """Reads a `.csab` file."""
    return Kernel(_native.Kernel.load(path))


def _compiler(
    entry: str | None,
    fabric: str | os.PathLike[str],
    overrides: Mapping[str, object] | None,
    constants: Mapping[str, object] | None,
    seed: int,
    fast_math: bool,
    opt: int | str,
) -> _native.Compiler:
    return _native.Compiler(
        entry=entry,
        fabric=os.fspath(fabric),
        set=[(key, _as_in_flag(value)) for key, value in (overrides or {}).items()],
        constants=[(name, _as_constant(value)) for name, value in (constants or {}).items()],
        seed=seed,
        fast_math=bool(fast_math),
        opt=str(opt),
    )


def _as_in_flag(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_macro(value: object) -> str:
    if value is None:
        return "1"
    return str(int(value) if isinstance(value, bool) else value)


def _listed(paths: _Paths) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    return [os.fspath(path) for path in paths]


def _as_constant(value: object) -> str:
    from csa._numbers import write_number

    return _as_in_flag(value) if isinstance(value, str | bool) else write_number(value)
