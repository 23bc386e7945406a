"""A run on the fabric, and its snapshots."""

from __future__ import annotations

import json
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from csa import _native
from csa._profile import Profile

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Run:
    """One execution of a kernel, with its own memory. Calling or launching a `Kernel` makes one.

    Stepping releases the interpreter's lock. After Ctrl-C the run is paused, and can go on.
    """

    def __init__(self, native: _native.Run) -> None:
        self._native = native

    def step(self, cycles: int = 1) -> bool:
        """Runs this many cycles, or fewer if it ends, and returns whether it has finished.

        At a `FabricException` the run stays where it is, and can be extracted or given a value.
        """
        if cycles < 0:
            raise ValueError(f"a run cannot step by {cycles} cycles")
        return self._native.step(cycles)

    def finish(self) -> Run:
        """Runs to the end, and returns this run."""
        self._native.step(None)
        return self

    def supply(self, value: float) -> None:
        """Gives a halted division, conversion or load its result, so that the run can go on."""
        from csa._numbers import write_number

        self._native.supply(write_number(value))

    def extract(self) -> Snapshot:
        """Saves the whole run as it is now. The run itself does not change."""
        return Snapshot(self._native.extract())

    @property
    def result(self) -> Any:
        """What the entry function returned: `None`, a number, an array or a tuple of those."""
        return self._outputs["result"]

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The `mut` arrays as they ended, by name."""
        return self._outputs["arrays"]

    @property
    def cycles(self) -> int:
        """The cycles since configuration began, across any extractions."""
        return self._native.cycles()

    @property
    def firings(self) -> int:
        """How often operators have fired."""
        return self._native.firings()

    @property
    def printed(self) -> str:
        """The lines that `print` has written since the run was launched or resumed."""
        return self._native.printed()

    @property
    def printed_to_stderr(self) -> str:
        """The lines that a C program has written to `stderr` in that time."""
        return self._native.printed_to_stderr()

    @cached_property
    def profile(self) -> Profile | None:
        """Where the cycles went, if `Kernel.profile` made this run."""
        forms = self._native.profile()
        if forms is None:
            return None
        return Profile(text=forms["text"], data=json.loads(forms["json"]), html=forms["html"])

    @cached_property
    def _outputs(self) -> _native._Outputs:
        return self._native.outputs()

    def __repr__(self) -> str:
        return f"<csa.Run at cycle {self.cycles}>"


class Snapshot:
    """A run between two cycles: what a `.csas` file holds. It needs nothing else to go on."""

    def __init__(self, native: _native.Snapshot) -> None:
        self._native = native

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Snapshot:
        """Reads a `.csas` file. Its contents are checked by `resume`."""
        return Snapshot(_native.Snapshot.load(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.csas` file, or replaces one atomically."""
        self._native.save(path)

    def resume(self) -> Run:
        """Returns a paused run that gives the same results and cycles as the extracted one."""
        return Run(self._native.resume())

    def __bytes__(self) -> bytes:
        return self._native.to_bytes()

    def __getstate__(self) -> bytes:
        return bytes(self)

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.Snapshot.from_bytes(state)

    def __repr__(self) -> str:
        return f"<csa.Snapshot of {len(bytes(self))} bytes>"
