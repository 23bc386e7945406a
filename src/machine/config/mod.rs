//! What each PE and switch is set to, its encoding, and the circuit that those settings make.

mod circuit;
mod envelope;
mod file;
mod flat_signature;
mod privilege;
mod resources;
mod settings;
mod stream;
#[cfg(test)]
mod tests;
mod trace;
mod unplaced;

pub use circuit::{Circuit, Element, Link, Site};
pub use envelope::Envelope;
pub use settings::{
    Client, Configuration, DebugSection, Feed, OperatorSetting, Origin, Place, Selector, Source,
    Track, TrackSetting,
};
pub use trace::trace;
pub use unplaced::MAX_UNPLACED_SLOTS;
