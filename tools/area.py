#!/usr/bin/env python3
"""Measures the fabric's building blocks with Yosys, and prints their areas as a fabric file.

The area of each unit goes to standard error as it is measured. `docs/cost.md` gives the method.
"""

import argparse
import functools
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

RTL = Path(__file__).resolve().parent.parent / "src" / "back" / "verilog" / "rtl"
PACKAGE = "csa_pkg.sv"
TRANSISTORS_OF_A_NAND = 4

# Maps to NAND, NOR and NOT gates and plain flip-flops, for the least area and with no clock rate.
FLOW = [
    "synth -flatten -noabc",
    "dffunmap",
    "abc -g cmos2 -script +strash;dc2;map,-a",
    "opt_clean",
    "stat -tech cmos",
]


@dataclass(frozen=True)
class Unit:
    """A module with some of its parameters. A value is a number, or a constant of the package."""

    module: str
    parameters: tuple[tuple[str, int | str], ...]

    def __str__(self) -> str:
        return " ".join([self.module, *(f"{name}={value}" for name, value in self.parameters)])


def unit(name: str, **parameters: int | str) -> Unit:
    return Unit(f"csa_{name}", tuple(parameters.items()))


def plain(names: str) -> list[Unit]:
    return [unit(name) for name in names.split()]


def operations(module: str, scalar: str, names: str) -> list[Unit]:
    return [unit(module, OPERATION=name, TYPE=scalar) for name in names.split()]


def conversion(source: str, target: str) -> Unit:
    return unit("arithmetic", OPERATION="CONVERT", TYPE=source, TO=target)


CONTROL = [
    *plain("pick switch select carry repeat hold all result"),
    *operations("compute", "BOOL", "AND OR XOR NOT"),
]
# The smallest operation stands for the accumulator and the firing rule of any reduction.
REDUCTION = unit("reduce", OPERATION="OR", TYPE="I64")

# Each of these blocks runs one of its units at a time.
BLOCKS = {
    "control_pe_ge": CONTROL,
    "integer_pe_ge": [
        *CONTROL,
        *plain("seq stride check"),
        unit("ahead", LEAST=2, MOST=255),
        unit("cursor", DEPTH=255),
        unit("dispatch", THREADS=255),
        REDUCTION,
        *operations("arithmetic", "I64", "ADD SUB MIN ABS EQ LT AND OR XOR"),
        *operations("arithmetic", "I64", "SHL SHR ROTL CLZ POPCOUNT"),
    ],
    "multiplier_pe_ge": [REDUCTION, *operations("arithmetic", "I64", "MUL DIV")],
    "float_pe_ge": [
        REDUCTION,
        *operations("arithmetic", "F64", "ADD MUL FMA DIV SQRT MIN EQ LT NEAREST"),
        conversion("F64", "I64"),
        conversion("I64", "F64"),
        conversion("F64", "F32"),
        conversion("F32", "F64"),
    ],
    "port_ge": [
        unit("access", CHECKS_LENGTH=1),
        unit("stream", TYPE="U8", CHECKS_LENGTH=1, READS=0, IS_PACKED=1),
        unit("port", TYPE="I64", WRITES=1, LATENCY=1),
    ],
    "atomics_ge": [
        *operations("atomic", "I64", "ADD MIN AND OR XOR CAS"),
        *operations("atomic", "F64", "ADD MIN"),
    ],
}

# Each of these is an equal share of a unit, at the size that the fabric `default` has.
SHARES = {
    "word_slot_ge": (unit("queue", WIDTH=64, DEPTH=4), 4),
    "bit_slot_ge": (unit("queue", WIDTH=1, DEPTH=16), 16),
    "word_stage_ge": (unit("stage", WIDTH=64), 1),
    "bit_stage_ge": (unit("stage", WIDTH=1), 1),
    "word_crosspoint_ge": (unit("switch_mux", WIDTH=64, INPUTS=18), 18),
    "bit_crosspoint_ge": (unit("switch_mux", WIDTH=1, INPUTS=18), 18),
    "queue_entry_ge": (unit("load_store_queue", ENTRIES=32, IN_FLIGHT=16), 32),
}


@functools.cache
def measure(rtl: Path, measured: Unit) -> float:
    """Returns the area of a unit in gate equivalents."""
    package = (rtl / PACKAGE).read_text()
    constants = dict(re.findall(r"localparam \w+ (\w+) = (\d+);", package))
    modules = sorted(str(path.relative_to(rtl)) for path in rtl.glob("*/*.sv"))
    hierarchy = f"hierarchy -check -top {measured.module}"
    for name, value in measured.parameters:
        hierarchy += f" -chparam {name} {constants[value] if isinstance(value, str) else value}"
    command = ["yosys"]
    read = f"read_verilog -sv -noautowire -defer {PACKAGE} {' '.join(modules)}"
    for step in [read, hierarchy, *FLOW]:
        command += ["-p", step]
    yosys = subprocess.run(command, cwd=rtl, capture_output=True, text=True, check=False)
    # Yosys writes a `+` after the number if there are cells whose size it does not know.
    found = re.search(r"Estimated number of transistors: +(\d+)$", yosys.stdout, re.MULTILINE)
    if yosys.returncode != 0 or found is None:
        sys.exit(f"Yosys could not measure {measured}:\n{yosys.stdout[-1000:]}{yosys.stderr}")
    area = int(found[1]) / TRANSISTORS_OF_A_NAND
    print(f"{area:10.1f}  {measured}", file=sys.stderr, flush=True)
    return area


def measure_all(rtl: Path) -> dict[str, float]:
    shares = {key: measure(rtl, whole) / count for key, (whole, count) in SHARES.items()}
    blocks = {}
    for key, units in BLOCKS.items():
        # A multiplexer chooses among the units' results.
        multiplexer = len(units) * shares["word_crosspoint_ge"]
        blocks[key] = multiplexer + sum(measure(rtl, each) for each in units)
    return blocks | shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rtl", nargs="?", type=Path, default=RTL, help="the modules' folder")
    rtl: Path = parser.parse_args().rtl
    if not (rtl / PACKAGE).is_file():
        parser.error(f"{rtl} has no {PACKAGE}")
    if shutil.which("yosys") is None:
        parser.error("yosys is not on the path")
    areas = measure_all(rtl)
    print("version = 1\n\n[area]")
    for key, area in areas.items():
        print(f"{key} = {round(area)}")


if __name__ == "__main__":
    main()
