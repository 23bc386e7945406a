//! All that the library shows. It must keep working in every later release, so its types are opaque or
//! `#[non_exhaustive]`, and none is of another crate.

mod compiler;
mod error;
pub(crate) mod internal;
pub mod network;
pub(crate) mod pipeline;
mod run;
mod value;

pub use compiler::{Compiler, Configuration};
pub use error::{Error, Exception};
pub use run::{Action, Run, Snapshot, Stop, share};
pub use value::{Element, Value};

pub use crate::sim::emulator::Engine;
pub use crate::sim::host::Switches;
