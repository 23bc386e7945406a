//! Compares the SystemVerilog modules with the emulator, under Verilator. These tests take minutes,
//! and so are ignored: `cargo test --lib testing::verilog -- --ignored`.
//!
//! - `circuits` runs random circuits on random fabrics.
//! - `arithmetic` gives every operation corner cases and random operands.

mod arithmetic;
mod circuits;
