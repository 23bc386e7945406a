//! What each PE and switch is set to, its encoding, and the circuit that those settings make.

mod circuit;
mod file;
mod flat_signature;
mod seats;
mod settings;
mod stream;
#[cfg(test)]
mod tests;
mod trace;

pub use circuit::{Circuit, Element, Link, Site};
pub use settings::{
    Client, Configuration, DebugSection, Feed, OperatorSetting, Origin, Place, Selector, Source, Track, TrackSetting,
};
pub use trace::trace;
