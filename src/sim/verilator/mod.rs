//! Runs an exported design under Verilator, which is a separate program.
//!
//! | module | job |
//! | --- | --- |
//! | `report` | reads the lines that the test bench prints |
//! | `build` | builds the simulator of a design, or finds it in the cache |
//! | `simulation` | writes the stimulus, and runs the simulator |
//!
//! The README of an export gives the formats of the stimulus and the report.

mod build;
mod report;
mod simulation;

pub use build::{Simulator, check_installed};
pub use report::{Ending, Event};
pub use simulation::{Simulation, write_stimulus};
