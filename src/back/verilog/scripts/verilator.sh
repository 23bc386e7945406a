#!/bin/sh
# Usage: sh verilator.sh [STIMULUS [+max_cycles=N]]
# Lints each top module and builds the test bench. Then runs the stimulus, if one is given.
set -eu

if [ $# -gt 0 ]; then
  stimulus=$(realpath "$1")
  shift
fi
cd "$(dirname "$0")"

while read -r top; do
  verilator --lint-only -Wall -f design.f --top-module "$top"
done <tops.txt
sh build.sh

if [ -n "${stimulus:-}" ]; then
  build/simulation "+stimulus=$stimulus" "$@"
fi
