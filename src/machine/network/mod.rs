//! A packet network, simulated flit by flit, with buffers, credits and arbitration. It knows nothing of dataflow.
//!
//! Invariant: under [`Settings`] that are accepted, every packet arrives, once and whole. `routes` gives the reason,
//! and the tests overload every topology under every switching method. The same settings and the same calls give the
//! same cycles on every machine.

mod edge_list;
mod load;
mod machines;
mod measures;
mod message;
mod names;
mod random;
mod routes;
mod settings;
mod simulator;
#[cfg(test)]
mod tests;
mod topology;
mod traffic;
mod up_down;
mod wiring;

pub use load::{Experiment, Point};
pub use machines::{Machine, link_rate};
pub use measures::{Measures, Route};
pub use message::{Message, fit_clock};
pub use settings::{MOST_CYCLES, MOST_FLITS, Router, Routing, Settings, Switching};
pub use simulator::Saved;
pub use simulator::{Network, Usage};
pub use topology::Topology;
pub use traffic::Traffic;
