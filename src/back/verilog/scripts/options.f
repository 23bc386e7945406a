// Verilator's options for the test bench.
--cc --exe --main --timing
--top-module csa_test_bench
--Mdir build
--x-assign 0
--x-initial 0
-Wno-fatal

// Most runs take less time than their build, so these favour a quick build.
--output-split 0
--output-split-cfuncs 500
--unroll-count 16
--unroll-stmts 50
--no-decoration
-fno-dfg -fno-expand -fno-subst -fno-const-bit-op-tree -fno-merge-cond -fno-reorder -fno-split
bench/shared_code.vlt

-f design.f
bench/csa_host_pkg.sv
bench/csa_driver.sv
bench/csa_test_bench.sv
