//! Runs a circuit cycle by cycle, by the rules of `docs/fabric.md`.
//!
//! An engine is loaded from a [`State`] and can be read back into one between any two cycles. Nothing that an
//! engine adds for speed changes a value, a count or a cycle: the tests hold it to a plain stepper.

#[path = "driver/emulator.rs"]
mod interpreter;
mod jitter;
mod memory;
mod state;
#[cfg(test)]
mod tests;
pub mod tiles;
mod validate;

pub use interpreter::{Emulator, Engine, OperatorCycle, Status, Wait};
pub use jitter::{Jitter, scramble};
pub use memory::{Cache, HostIsFull, Memory, Pages, Tags};
pub use state::{Activity, Fault, InputState, OperatorState, State, Token};
