//! What each PE and switch is set to, its encoding, and the circuit that those settings make.

mod circuit;

pub use circuit::{Circuit, Element, Link, Site};
