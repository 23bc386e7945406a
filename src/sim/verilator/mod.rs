//! Runs an exported design under Verilator, which is a separate program.
//!
//! | module | job |
//! | --- | --- |
//! | `report` | reads the lines that the test bench prints |
//! | `cache` | keeps the simulators that have been built |
//! | `build` | builds the simulator of a design |
//! | `simulation` | writes the stimulus, and runs the simulator |
//!
//! The README of an export gives the formats of the stimulus and the report.

mod build;
mod cache;
mod report;
mod simulation;

pub use build::{Simulator, check_installed};
pub use report::{Ending, Event};
pub use simulation::{Simulation, Stimulus};
