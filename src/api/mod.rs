//! The library's interface, and the only way from the command line to the rest of the crate.
//!
//! ```text
//! Compiler ─ analyse → Program ─ compile → Configuration ─ launch → Run ⇄ Snapshot
//!                         └─ eval → Results
//! ```
//!
//! Whatever is `pub` here must keep working in every later release. So each type is opaque or
//! `#[non_exhaustive]`, and none comes from another crate. What only the command line needs so far
//! is `pub(crate)`, and is mostly in `internal`. `pipeline` chains the compiler's stages for both.
//! The exception is `bindings`, which is hidden, and is `pub` only for the Python package.

pub mod bindings;
mod compiler;
mod configuration;
mod digest;
mod error;
mod exception;
pub(crate) mod internal;
mod iterations;
pub mod network;
mod passes;
mod phases;
pub(crate) mod pipeline;
mod printed;
mod profile;
mod program;
mod remark;
mod run;
mod share;
mod signature;
mod snapshot;
mod value;

pub use compiler::{Compiler, OptLevel};
pub use configuration::Configuration;
pub use error::{Error, Warning};
pub use exception::{Call, Exception};
pub use passes::PassDump;
pub use phases::PhaseTotals;
pub use pipeline::Phasing;
pub use profile::{LoopProfile, PhaseProfile, Profile};
pub use program::Program;
pub use remark::Remark;
pub use run::{Action, Run, Stop};
pub use share::share;
pub use signature::{Parameter, Signature};
pub use snapshot::Snapshot;
pub use value::{Element, Results, Value};

pub use crate::sim::emulator::Engine;
pub use crate::sim::host::Switches;
