//! Tests that span several layers, and the fuzzer's entry points. None of it is in a normal build.
//!
//! - `program_generator` compares the compiler with `eval`, on random programs and loop nests.
//! - `mapper` maps graphs that are built by hand, and runs them.
//! - `formatter` formats programs in random layouts, and `format_promises` judges the results.
//! - `verilog` compares the SystemVerilog modules with the emulator.
//! - `fuzzing` has the targets that `fuzz/` drives.

#[cfg(any(test, fuzzing))]
mod format_promises;
#[cfg(test)]
mod formatter;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(test)]
mod mapper;
#[cfg(test)]
mod program_generator;
#[cfg(test)]
mod verilog;
