//! The host: the processor beside the fabric. It launches a program, runs it and reads the results.
//!
//! The host lays out memory and patches arguments into each circuit, but computes no part of the
//! program. Its runtime services (`docs/runtime.md`) read and change the machine's state between
//! two cycles. So the engines know nothing about them, and a run that uses none pays nothing.
//!
//! [`Context`] is one run. It is defined in `context`, and these modules add its methods:
//!
//! | module | job |
//! | --- | --- |
//! | `launch` | builds the state before the first cycle |
//! | `run` | runs the engine, and pauses it whenever a service has work to do |
//! | `phases` | loads the next phase when one has drained |
//! | `printing` | turns the words in the log into text |
//! | `snapshot` | saves a context in a `.csas` file, and resumes it |
//! | `extraction_cost` | says how many cycles the hardware would need to save a context |
//! | `supply` | services an exception with a value |
//! | `soft_error` | flips a bit, detects it by parity, and rolls back to a checkpoint |
//! | `privilege` | runs a privileged context beside a user's |
//! | `cluster` | runs one program on several accelerators |
//! | `network_trace` | collects the packets between tiles or between nodes |
//! | `simulated` | follows a run of the exported design under Verilator |
//!
//! The tests in this folder run small hand-built graphs. `tests/runtime/` tests the services.

mod allocation_check;
mod cluster;
mod context;
mod deadlock;
mod exception;
mod extraction_cost;
mod launch;
mod lead_up;
mod memory_layout;
mod network_trace;
mod observation;
mod observer;
mod patching;
mod phase_state;
mod phases;
mod printing;
mod privilege;
mod run;
mod service_state;
mod share;
mod simulated;
mod snapshot;
mod soft_error;
mod stop;
mod supply;
#[cfg(test)]
mod tests;
mod tile_trace;
mod timeline;

pub use super::emulator::{Firing, Stall, Usage, Waits};
pub use allocation_check::copy_arguments;
pub use cluster::bad_cluster;
pub use context::{Context, Counters};
pub use deadlock::{Deadlock, awaited_operator};
pub use exception::Exception;
pub use launch::RunOptions;
pub use observation::{Observation, PhaseObservation, TracedCycle, Window};
pub use observer::WindowPlan;
pub use share::{Sharing, Switches};
pub use simulated::SimulatedRun;
pub use stop::{Stop, StopFlag};
pub use timeline::PhaseTime;
