#!/bin/sh
# Usage: sh build.sh [-O1]
# Builds the test bench as build/simulation. It needs Verilator 5, make and a C++ compiler.
set -eu
cd "$(dirname "$0")"

# Make cannot work in a folder whose path has a space, so such a folder is built as a copy.
if pwd -P | grep -q '[[:space:]]'; then
  copy=$(mktemp -d /tmp/csa-build.XXXXXX)
  trap 'rm -rf "$copy"' EXIT
  cp -R build.sh design.f rtl bench "$copy"
  sh "$copy/build.sh" "$@"
  mkdir -p build
  cp "$copy/build/simulation" build
  exit
fi

level=${1:--O0}
# Huge pages make Verilator a fifth faster on a large design. Only glibc reads this setting.
GLIBC_TUNABLES=glibc.malloc.hugetlb=1 verilator -f bench/options.f
make -s -j 3 -C build -f ../bench/simulation.mk OPT_FAST="$level" OPT_GLOBAL="$level" simulation
