//! The back end, from optimised IR to a configuration.
//!
//! `lower` turns the IR into a dataflow graph, and `map` places and routes that graph on a fabric.
//! `verilog` writes the configured circuit as hardware.

pub mod lower;
pub mod map;
pub mod verilog;
