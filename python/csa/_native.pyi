"""The types of the extension module, whose source is in `../src/`."""

import os
from typing import Any, TypedDict, final, type_check_only

from numpy.typing import NDArray

from csa._arguments import Arguments

__all__ = [
    "MAX_ARRAY_BYTES",
    "MAX_RANK",
    "VERSION",
    "Compiler",
    "Kernel",
    "Run",
    "Snapshot",
    "main",
]

VERSION: str
MAX_ARRAY_BYTES: int
MAX_RANK: int

@type_check_only
class _Outputs(TypedDict):
    result: Any
    arrays: dict[str, NDArray[Any]]

@type_check_only
class _Profile(TypedDict):
    text: str
    json: str
    html: str

@final
class Compiler:
    def __new__(
        cls,
        entry: str | None,
        fabric: str,
        set: list[tuple[str, str]],
        constants: list[tuple[str, str]],
        seed: int,
        fast_math: bool,
        opt: str,
    ) -> Compiler: ...
    def compile(self, source: str) -> Kernel: ...
    def compile_file(
        self,
        path: str | os.PathLike[str],
        macros: list[tuple[str, str]],
        include_folders: list[str],
        other_files: list[str],
    ) -> Kernel: ...

@final
class Kernel:
    @staticmethod
    def load(path: str | os.PathLike[str]) -> Kernel: ...
    @staticmethod
    def from_bytes(data: bytes) -> Kernel: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...
    def to_bytes(self) -> bytes: ...
    def signature(self) -> str: ...
    def launch(self, arguments: Arguments) -> Run: ...
    def evaluate(self, arguments: Arguments) -> tuple[_Outputs, str, str]: ...

@final
class Run:
    def step(self, cycles: int | None) -> bool: ...
    def supply(self, text: str) -> None: ...
    def cycles(self) -> int: ...
    def firings(self) -> int: ...
    def printed(self) -> str: ...
    def printed_to_stderr(self) -> str: ...
    def outputs(self) -> _Outputs: ...
    def extract(self) -> Snapshot: ...
    def start_profile(self) -> None: ...
    def profile(self) -> _Profile | None: ...

@final
class Snapshot:
    @staticmethod
    def load(path: str | os.PathLike[str]) -> Snapshot: ...
    @staticmethod
    def from_bytes(data: bytes) -> Snapshot: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...
    def to_bytes(self) -> bytes: ...
    def resume(self) -> Run: ...

def main(words: list[str]) -> int: ...
