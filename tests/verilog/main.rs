//! Tests the Verilog export with Verilator and Yosys. A test whose tool is not on the path is
//! skipped, unless `CI` is `true`.
//!
//! The ignored tests take a long time: `cargo test --test verilog -- --ignored`.

#[path = "../common/mod.rs"]
mod common;
mod engine;
mod export;

use std::process::Command;

/// The programs that run in CI. Together they have every operator but the cluster's.
const PROGRAMS: [&str; 3] = [
    "tests/verilog/programs/loops.csa",
    "tests/verilog/programs/memory.csa",
    "tests/verilog/programs/phases.dfg",
];

/// Returns whether `tool` can be started. Under CI it must.
fn is_installed(tool: &str) -> bool {
    let is_installed = Command::new(tool).arg("-V").output().is_ok();
    let is_ci = std::env::var("CI").as_deref() == Ok("true");
    assert!(is_installed || !is_ci, "`{tool}` is not installed");
    if !is_installed {
        eprintln!("skipped: `{tool}` is not installed");
    }
    is_installed
}
