//! Simulation: runs a configuration cycle by cycle.
//!
//! The `emulator` steps one fabric. `cluster` models what lies between several accelerators. The
//! `host` is the processor beside the fabric, and drives both. `verilator` runs an exported design
//! in the emulator's place.

pub mod cluster;
pub mod emulator;
pub mod host;
pub mod verilator;
