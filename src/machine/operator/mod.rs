//! The operators: what one processing element (PE) can be configured to do.
//!
//! Each operator is described once, by its entry in `Operator::describe`. The text form of a graph,
//! the verifier, the throughput model, the mapper and the estimates of time and energy all read
//! that description. Only the firing rule, which `docs/fabric.md` states, is written again for each
//! engine of the emulator.
//!
//! - `table` has the `Operator` enum and the entries. A new operator starts there.
//! - `ports` names the position of each input and output.
//! - `description` has the types in which an entry is written.
//! - `costs` has the classes of PE and the kinds of latency and energy.
//! - `memory` has the parameters of the memory operators.
//! - `queries` has a short method for each common question about an operator.

mod costs;
mod description;
mod memory;
mod ports;
mod queries;
mod table;
#[cfg(test)]
mod tests;

pub use costs::{Class, EnergyKind, LatencyKind};
pub use description::*;
pub use memory::{Memory, MemoryKind, QueuePlace};
pub use ports::*;
pub use table::Operator;
