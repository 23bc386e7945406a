//! The targets that `fuzz/` drives. This module exists only under `cfg(fuzzing)`.
//!
//! A target takes any bytes, and panics only where the project has a bug. Where a result is thrown
//! away, the test is that computing it does not panic. `docs/fuzzing.md` says how to run them.

mod arguments;
mod common;
mod files;
mod machine;
mod programs;

/// Tries one input.
pub type Target = fn(&[u8]);

/// Each target, with the name that `fuzz/run` takes.
pub const TARGETS: [(&str, Target); 9] = [
    ("csa", programs::fuzz_source),
    ("fmt", programs::fuzz_formatter),
    ("dfg", programs::fuzz_graph),
    ("csab", machine::fuzz_configuration),
    ("csas", machine::fuzz_snapshot),
    ("mtx", files::fuzz_matrix),
    ("arrays", files::fuzz_array),
    ("tables", files::fuzz_table),
    ("arguments", arguments::fuzz_arguments),
];
