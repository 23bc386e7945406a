//! A [`Configuration`] says what each PE and switch is set to, and a [`Circuit`] is what those
//! settings make. The mapper produces the first, and the emulator runs the second.
//!
//! ```text
//! mapper ──> Configuration ──trace──> Circuit ──> emulator
//!               │     ^                  ^
//!               v     │                  │
//!              .csab file        Circuit::unplaced, from a graph that was not mapped
//! ```
//!
//! Every placed circuit comes from [`trace()`], which shares no code with the mapper. So it checks
//! the mapper's work as well as any file.
//!
//! | files, each row built on those above | what they do |
//! | --- | --- |
//! | `site`, `settings`, `circuit` | define the two forms |
//! | `privilege` | finds or changes the side of the fabric that a configuration lies on |
//! | `resources` | checks that the fabric has the PEs, ports and tracks that are set |
//! | `stream` | works out the cycle in which each setting arrives |
//! | `envelope`, `flat_signature`, `common`, `stored_calls`, `file` | encode and decode configurations |
//! | `routes`, `trace` | follow the switch settings, and build the circuit |
//! | `executable` | joins the circuits of all phases into a program |
//! | `unplaced` | encodes and decodes a program that has no configurations |

mod circuit;
mod common;
mod envelope;
mod executable;
mod file;
mod flat_signature;
mod privilege;
mod resources;
mod routes;
mod settings;
mod site;
mod stored_calls;
mod stream;
#[cfg(test)]
mod tests;
mod trace;
mod unplaced;

pub use circuit::Circuit;
pub use envelope::Envelope;
pub use executable::Executable;
pub use file::encode_phases;
pub use settings::{
    Client, Configuration, DebugSection, Feed, OperatorSetting, Origin, Place, Selector, Source,
    TapSetting, Track, TrackSetting,
};
pub use site::Site;
pub use trace::trace;
pub use unplaced::MAX_UNPLACED_SLOTS;
