#!/bin/sh
# Usage: sh yosys.sh
# Synthesises each top module, and prints its size. It fails on a latch or a combinational loop.
set -eu
cd "$(dirname "$0")"

sources=$(tr '\n' ' ' <design.f)
while read -r top; do
  yosys -q -l "$top.log" -p "read_verilog -sv -noautowire -defer $sources; hierarchy -check -top $top" \
    -p "script yosys.ys" -p "tee -o $top.stat stat -tech cmos"
  cat "$top.stat"
done <tops.txt
