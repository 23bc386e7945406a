//! Runs a circuit cycle by cycle, by the rules of `docs/fabric.md`.
//!
//! An [`Emulator`] is loaded from a [`State`], and can be read back into one between any two
//! cycles. Nothing that it does for speed changes a value, a count or a cycle. The tests check that
//! against a plain stepper, on random circuits.
//!
//! Each module uses only those above it:
//!
//! | module | holds |
//! | --- | --- |
//! | `bits`, `token`, `jitter`, `limits`, `memory`, `tiles` | the parts of a state |
//! | `state` | the machine between two cycles, as plain data |
//! | `validate` | the checks on a state that came from a file |
//! | `ports` | memory accesses, from their issue to their replies |
//! | `live` | the whole machine as linked rings and units, which are fast to step |
//! | `profile` | what a profile counts |
//! | `interpreter` | the engine that defines the timing |
//! | `cases`, `jit` | the firing rules as data, and the machine code that is made from them |
//! | `vector` | the engine that steps all operators side by side |
//! | `driver` | the `Emulator`, which chooses an engine for each span of cycles |
//!
//! All the crate's `unsafe` code is in this module. `docs/emulator.md` lists it.

mod bits;
mod cases;
mod driver;
mod interpreter;
mod jit;
mod jitter;
mod limits;
mod live;
mod memory;
mod ports;
mod profile;
mod state;
#[cfg(test)]
pub mod tests;
pub mod tiles;
mod token;
mod validate;
mod vector;

pub use driver::{Emulator, Engine};
pub use jitter::{Jitter, scramble};
pub use limits::{MAX_COUNT, can_be_due};
pub use memory::{
    Adders, Addition, Cache, HostIsFull, LogEntry, Memory, Pages, StorageRanges, Tags,
};
pub use ports::{Hold, HoldReason};
pub use profile::{
    Firing, Ledger, LoopUsage, OpenCounts, OperatorCycle, Stall, Stretch, Usage, Wait, Waits,
};
pub use state::{Access, Activity, Fault, InputState, Load, OperatorState, PackedWord, State};
